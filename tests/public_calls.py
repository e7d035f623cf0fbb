"""The calls that docs/reference.md shows."""

import inspect
import pkgutil
import re
from pathlib import Path

REFERENCE = Path(__file__).parents[1] / "docs" / "reference.md"


def public_objects():
    for name in re.findall(r"^::: (\S+)", REFERENCE.read_text("utf-8"), re.MULTILINE):
        found = pkgutil.resolve_name(name)
        if not inspect.ismodule(found):
            yield found
        elif hasattr(found, "__all__"):
            yield from (getattr(found, member) for member in found.__all__)
        else:
            members = (value for key, value in vars(found).items() if not key.startswith("_"))
            yield from (value for value in members if inspect.getmodule(value) is found)


def public_calls():
    """Functions, methods that take arguments, and the classes that users build themselves."""
    calls = []
    for found in public_objects():
        if inspect.isfunction(found):
            calls.append(found)
        elif inspect.isclass(found):
            if found.__name__ in {"AdaptiveTest", "Calibration", "Lattice"}:
                calls.append(found)
            for name, member in inspect.getmembers(found):
                member = getattr(member, "__func__", member)
                if inspect.isfunction(member) and not name.startswith("_") and parameters(member):
                    calls.append(member)
    return [call for call in dict.fromkeys(calls) if call.__module__.startswith("fca_q")]


def parameters(call):
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    found = inspect.signature(call).parameters.values()
    return [stars.get(p.kind, "") + p.name for p in found if p.name not in {"self", "cls"}]
