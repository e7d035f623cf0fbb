"""All guessing of layouts: what the rows and columns of a table stand for."""
