"""Ways to give new items their rows: a module each, with `suggest(problem, **options)`."""

METHODS = (
    "posterior",
    "mle",
    "mmle",
    "intersection",
    "jea",
    "sie",
    "sie-r-bic",
    "rmsea-n",
    "igeocm",
)
