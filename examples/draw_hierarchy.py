"""Find the prerequisites among the skills, and draw them in ./results."""

from pathlib import Path

import fca_q

bank = Path(__file__).parent / "fractions"

hierarchy = fca_q.hierarchy(bank / "q.csv", bank / "responses.csv")
print(hierarchy)
hierarchy.draw("results/hierarchy.svg")

diagram = hierarchy.draw()  # a graphviz.Digraph, to edit before saving
diagram.attr(rankdir="LR")
diagram.write("results/hierarchy_sideways.svg")
