"""How alike items are, and each item's nearest neighbours, in time that grows with the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from _fca_q import neighbours as kernel
from numpy.typing import NDArray
from scipy import sparse

from fca_q.latent.answers import Answers, Integers

Singles = NDArray[np.float32]

_TABLE = 1500  # items up to which all products are held in a table of at most 9 MB
_COMMON = 0.04  # share of the items past which a feature is multiplied faster as a dense column
_MOST_DENSE = 6000  # items that one of a dense bank is compared with
_BUDGET = 8000  # postings that one item of a sparse bank is compared with
_FACTORS = 64
_CELLS = 1 << 22  # held at once


class Neighbours(NamedTuple):
    """(items, count), the nearest first. Where too few are alike at all, the rest are -1 and 0."""

    items: Integers
    similarity: Singles


def _compact(matrix: sparse.sparray) -> sparse.csr_array:
    """The form that the kernels take."""
    found = sparse.csr_array(matrix, dtype=np.float32)
    found.indptr, found.indices = (
        part.astype(np.int32, copy=False) for part in (found.indptr, found.indices)
    )
    return found


def by_item(answers: Answers, values: NDArray) -> sparse.csr_array:
    """(items, patterns), from a value for each answer."""
    shape = len(answers), answers.n_items
    parts = values.astype(np.float32), answers.cells // answers.width, answers.starts
    return _compact(_compact(sparse.csr_array(parts, shape)).T)


@dataclass(frozen=True, eq=False)
class Similarity:
    """The dot products of the rows of `features`, which has a row for each item.

    `groups` arguments label the items, and no item is compared with one of its own label.
    """

    features: sparse.csr_array

    @classmethod
    def cosine(cls, features: sparse.sparray) -> Self:
        """Of rows scaled to length one."""
        rows = _compact(features)
        rows.eliminate_zeros()
        lengths = np.sqrt(rows.power(2).sum(axis=1)) + 1e-20
        scaled = rows.data / np.repeat(lengths, np.diff(rows.indptr))
        return cls(_compact(sparse.csr_array((scaled, rows.indices, rows.indptr), rows.shape)))

    @classmethod
    def mixed(cls, parts: Sequence[Similarity], shares: Sequence[float]) -> Self:
        """The weighted sum of some similarities."""
        pairs = list(zip(parts, shares, strict=True))
        found = cls(_compact(sparse.hstack([p.features * s**0.5 for p, s in pairs], format="csr")))
        if found.small:
            vars(found)["_table"] = sum(part._table * np.float32(share) for part, share in pairs)
        return found

    def __len__(self) -> int:
        return self.features.shape[0]

    @property
    def present(self) -> NDArray[np.bool_]:
        """Which items have any feature."""
        return np.diff(self.features.indptr) > 0

    @property
    def small(self) -> bool:
        """Whether the items are few enough to hold all their products."""
        return len(self) <= _TABLE

    @cached_property
    def _table(self) -> Singles:
        """All products, with a last row and column of zeros for the index -1."""
        table, postings = np.zeros((len(self) + 1,) * 2, np.float32), self.features.T.tocsr()
        common = np.diff(postings.indptr) > _COMMON * len(self)
        for part in slices(len(common), len(self)):
            if common[part].any():
                dense = postings[part][common[part]].toarray()
                table[:-1, :-1] += dense.T @ dense
        if not common.all():
            rare = postings[~common]
            table[:-1, :-1] += (rare.T @ rare).toarray()
        return table

    def nearest(self, among: Integers, groups: Integers, count: int) -> Neighbours:
        """Each item's `count` nearest items `among` some."""
        if self.small or self.features.nnz > 4 * _COMMON * np.prod(
            self.features.shape, None, float
        ):
            return self._compared(among[:: -(-len(among) // _MOST_DENSE) or 1], groups, count)
        rarest = np.argsort(np.bincount(self.features.indices, minlength=self.features.shape[1]))
        rows = _compact(self.features[:, rarest].sorted_indices())
        offered = np.isin(np.arange(len(self)), among)
        postings = _compact((sparse.diags_array(offered, dtype=np.float32) @ rows).T)
        found = kernel.shortlist(rows, postings, groups, 2 * count, _BUDGET)
        lists = np.column_stack([np.arange(len(self)), found])
        return _top(found, kernel.products(self.features, lists, 1)[:, 0, 1:], count)

    def _compared(self, among: Integers, groups: Integers, count: int) -> Neighbours:
        """By comparing each item with all of `among`."""
        others = None if self.small else self.features[among].toarray().T
        found = []
        for part in slices(len(self), len(among) + (0 if others is None else len(others))):
            if others is None:
                products = self._table[:-1][part][:, among]
            else:
                products = self.features[part].toarray() @ others
            products[groups[part, None] == groups[among]] = -np.inf
            found.append(_top(np.broadcast_to(among, products.shape), products, count))
        return Neighbours(*map(np.concatenate, zip(*found, strict=True)))

    def common_parts(self) -> list[Similarity]:
        """Cosines on the factors that items share, without what is each item's alone.

        In the first the broad factors count most. In the second all count nearly alike, so that a
        broad factor does not hide the narrow ones within it. It needs a `small` similarity.
        """
        values, vectors = np.linalg.eigh(self._table[:-1, :-1])
        shared, vectors = (values[-_FACTORS:] - 1).clip(0), vectors[:, -_FACTORS:]
        loadings = (vectors * shared**power * self.present[:, None] for power in (1, 0.25))
        return [Similarity.cosine(sparse.csr_array(each)) for each in loadings]

    def within(self, lists: Integers) -> Singles:
        """(lists, length, length): the products among the items of each list."""
        if self.small:
            return self._table[lists[:, :, None], lists[:, None, :]]
        return kernel.products(self.features, np.ascontiguousarray(lists), lists.shape[1])

    def sums(self, marks: sparse.csr_array, groups: Integers) -> Singles:
        """(items, columns): for each column of `marks`, the products with the items it marks."""
        if self.small:
            return (marks.T @ (self._table[:-1, :-1] * (groups[:, None] != groups))).T
        rows, (apart, _) = self.features, apart_by_group(self.features, groups)
        return (rows @ (rows.T @ marks) - apart @ (apart.T @ marks)).toarray()


def apart_by_group(rows: sparse.csr_array, groups: Integers) -> tuple[sparse.csr_array, Integers]:
    """The rows with features of their own for each group, and the feature that each stands for."""
    keys = np.repeat(groups, np.diff(rows.indptr)) * rows.shape[1] + rows.indices
    distinct, which = np.unique(keys, return_inverse=True)
    apart = sparse.csr_array((rows.data, which, rows.indptr), (rows.shape[0], len(distinct)))
    return apart, distinct % rows.shape[1]


def slices(length: int, width: int) -> list[slice]:
    """Runs of `length` lines of some `width`, each small enough to hold."""
    step = max(_CELLS // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, length, step)]


def _top(index: Integers, products: Singles, count: int) -> Neighbours:
    if products.shape[1] > count:
        kept = np.sort(np.argpartition(-products, count - 1)[:, :count])
        index, products = np.take_along_axis(index, kept, 1), np.take_along_axis(products, kept, 1)
    order = np.argsort(-products, kind="stable")
    index, products = np.take_along_axis(index, order, 1), np.take_along_axis(products, order, 1)
    unlike = ~np.isfinite(products) | (products == 0)
    return Neighbours(np.where(unlike, -1, index), np.where(unlike, np.float32(0), products))
