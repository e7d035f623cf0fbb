"""Populations whose shares of the knowledge states follow from a few coefficients."""
