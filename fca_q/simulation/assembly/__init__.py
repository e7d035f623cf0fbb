"""The shortest form of a calibrated bank that classifies well enough."""
