"""Ways to find a Q-matrix from nothing: a module each, with `suggest(problem, **options)`.

A module may also have `choose(problem)`, which returns a number of attributes and its evidence.
"""

METHODS = ("posterior", "barnes", "pca", "penalized")
