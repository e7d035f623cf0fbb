"""Monte Carlo studies: a grid of conditions, replications of each, and methods to compare."""
