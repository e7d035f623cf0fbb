"""Which attributes are worth a score of their own."""

from fca_q.models.subscores.advising import advise
from fca_q.models.subscores.estimates import Subscores, subscores
from fca_q.models.subscores.results import AttributeAdvice

__all__ = ["AttributeAdvice", "Subscores", "advise", "subscores"]
