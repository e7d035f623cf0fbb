"""The parts that import PyTorch. Users' own modules are built from `Design` and fed `Batch`."""

from fca_q.neural.extra import require_extra

require_extra()

from fca_q.neural.networks.framework import Batch, Design  # noqa: E402

__all__ = ["Batch", "Design"]
