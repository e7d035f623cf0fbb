"""Ways to revise a provisional Q-matrix: a module each, with `suggest(problem, **options)`."""

METHODS = ("posterior", "chiu", "tmatrix", "bayes", "delta", "gamma", "pvaf", "wald", "hull")
