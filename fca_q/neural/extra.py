"""The optional libraries."""

from importlib import import_module

from fca_q.errors import FcaQError


class MissingExtraError(FcaQError, ImportError):
    """A library of the `neural` extra is not installed."""


def require_extra() -> None:
    for name in ("torch", "safetensors"):
        try:
            import_module(name)
        except ImportError as error:
            raise MissingExtraError(
                f"Neural diagnosis needs {name}, which cannot be imported ({error}). "
                'Install the extra from a clone of fca-q: pip install ".[neural]".'
            ) from None
