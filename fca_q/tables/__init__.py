"""Named Q-matrices, responses and contexts; reading and writing them."""

from fca_q.tables.named import MISSING, Bank, QMatrix, Responses, names_in

__all__ = ["MISSING", "Bank", "QMatrix", "Responses", "names_in"]
