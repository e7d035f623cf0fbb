"""Tagging under the diagnostic model: rounds of fitting and weighing, and tests of the model."""
