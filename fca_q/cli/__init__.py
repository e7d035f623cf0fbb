"""The `fca-q` command: arguments in, results out."""

from fca_q.cli.app import main

__all__ = ["main"]
