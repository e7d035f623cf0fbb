"""Text and diagrams. Results reach this part only inside their display methods."""
