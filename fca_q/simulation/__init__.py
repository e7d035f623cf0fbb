"""Simulated banks, adaptive tests and Monte Carlo studies."""
