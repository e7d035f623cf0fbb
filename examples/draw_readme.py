"""Draw the README's two diagrams, which are those of `fca-q demo`.

python examples/draw_readme.py [FOLDER]
"""

import sys
from pathlib import Path

import fca_q

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "images"

result = fca_q.check(*fca_q.example_bank())
result.draw(folder / "lattice.svg")
result.hierarchy.draw(folder / "hierarchy.svg")
