"""The optional libraries."""

from importlib import import_module

from fca_q.errors import FcaQError

_EXTRAS = {
    "neural": ("Neural diagnosis", ("torch", "safetensors")),
    "formats": ("Reading this format", ("pyarrow", "pyreadstat", "rdata")),
    "text": ("A sentence model", ("sentence_transformers",)),
}


class MissingExtraError(FcaQError, ImportError):
    """A library of an extra is not installed."""


def require_extra(extra: str, job: str = "", *libraries: str) -> None:
    """Refuse to go on without an extra, or without those of its `libraries` that a `job` needs."""
    job, libraries = job or _EXTRAS[extra][0], libraries or _EXTRAS[extra][1]
    for name in libraries:
        try:
            import_module(name)
        except ImportError as error:
            raise MissingExtraError(
                f"{job} needs {name}, which cannot be imported ({error}). "
                f'Install the extra from a clone of fca-q: pip install ".[{extra}]".'
            ) from None
