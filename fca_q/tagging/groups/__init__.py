"""Groups of items that share something which the expert's attributes do not cover."""
