"""Two similarities of the items' wording: its letters, and its meaning."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from fca_q.errors import InputError
from fca_q.extras import require_extra
from fca_q.latent.similarity import Similarity


def letters(wording: Sequence[str]) -> Similarity:
    """Shared runs of characters, the rare ones counting most. It needs no words, so any script."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [f" {unicodedata.normalize('NFKC', text)} " if text else "" for text in wording]
    runs = TfidfVectorizer(
        analyzer="char", ngram_range=(1, 5), min_df=2, binary=True, dtype=np.float32
    )
    return Similarity.cosine(runs.fit_transform(texts))


def meaning(wording: Sequence[str], model: str) -> Similarity:
    """By a sentence model, given by its name or its folder; less what all the items share."""
    worded = [at for at, text in enumerate(wording) if text]
    found = _loaded(model).encode(
        [wording[at] for at in worded], normalize_embeddings=True, show_progress_bar=False
    )
    vectors = np.zeros((len(wording), found.shape[1]), np.float32)
    vectors[worded] = found - found.mean(axis=0)
    return Similarity.cosine(sparse.csr_array(vectors))


@lru_cache(maxsize=1)
def _loaded(model: str) -> Any:
    require_extra("text")
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(os.path.expanduser(model))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the sentence model {model!r}: {str(error).splitlines()[0]} Give the "
            "name of a sentence-transformers model, or its folder."
        ) from None
