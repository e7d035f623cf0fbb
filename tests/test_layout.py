"""The parts import one another in the order that docs/architecture.md gives."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "fca_q"
PARTS = [
    "tables",
    "render",
    "lattices",
    "structure",
    "latent",
    "irt",
    "neural",
    "models",
    "prerequisites",
    "tagging",
    "sufficiency",
    "simulation",
    "cli",
]


def imports(tree):
    """Each name that is imported: at the top, in a function or for annotations."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def out_of_order(source, part):
    """The imports that `part` may not make. A shared module, whose part is None, uses no part."""
    allowed = {"__version__", *(path.stem for path in PACKAGE.glob("*.py"))}
    allowed |= set(PARTS[: PARTS.index(part) + 1] if part else [])
    for name in imports(ast.parse(source)):
        package, target, *_ = *name.split("."), None
        if package == "fca_q" and part != "cli" and target not in allowed:
            yield name


def test_a_part_imports_only_parts_above_it():
    files = {*PACKAGE.rglob("*.py")} - {PACKAGE / "__main__.py"}
    parts = {p: None if p.parent == PACKAGE else p.relative_to(PACKAGE).parts[0] for p in files}
    assert set(parts.values()) == {None, *PARTS}
    found = {p: list(out_of_order(p.read_text("utf-8"), part)) for p, part in parts.items()}
    assert {str(path): names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from fca_q.tagging.diagnostic.scoring import x",
        "from fca_q import check",
        "import fca_q",
        "if TYPE_CHECKING:\n    from fca_q.sufficiency import CheckResult",
        "def __repr__():\n    from fca_q.sufficiency.pages import check_page",
        "def draw():\n    from fca_q.cli import main",
    ],
)
def test_a_wrong_import_is_caught(source):
    assert list(out_of_order(source, "models"))


def test_the_architecture_page_gives_the_same_order():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    table = page.split("## Parts")[1].split("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE) == PARTS


def test_the_declared_libraries_are_those_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = [
        *project["dependencies"],
        *extras["formats"],
        *extras["neural"],
        *extras["dask"],
        *extras["text"],
    ]
    declared = {re.match(r"(?:dask\[)?([\w-]+)", line)[1].replace("-", "_") for line in lines}
    declared = declared - {"scikit_learn"} | {"sklearn"}
    trees = [ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")]
    imported = {name.split(".")[0] for tree in trees for name in imports(tree)}
    assert imported - sys.stdlib_module_names - {"fca_q", "_fca_q"} == declared
