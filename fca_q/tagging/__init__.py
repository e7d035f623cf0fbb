"""Giving items their rows: the row-scoring routine and the methods built on it."""
