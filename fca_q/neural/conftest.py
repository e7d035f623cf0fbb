"""Keeps pytest's search for doctests out of the modules that import PyTorch, where it is absent."""

from importlib.util import find_spec

collect_ignore = [] if find_spec("torch") else ["networks"]
