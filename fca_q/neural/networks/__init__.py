"""The parts that import PyTorch. Users' own modules are built from `Design` and fed `Batch`."""

from fca_q.extras import require_extra

require_extra("neural")

from fca_q.neural.networks.framework import Batch, Design  # noqa: E402

__all__ = ["Batch", "Design"]
