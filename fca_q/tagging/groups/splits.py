"""Find an attribute that is really two: items with one row that fall into halves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fca_q import thresholds
from fca_q.latent.answers import Floats, Integers
from fca_q.tagging.groups.causes import with_cause
from fca_q.tagging.groups.pairs import Pairs, telling
from fca_q.tagging.sources.gathering import RESIDUALS, Sources

_COMPARED = 400_000  # pairs of items, shared out among the attributes
_FEWEST, _OTHERS = 24, 60  # items compared for each attribute, however many; others beside them
_ROUNDS = 10


@dataclass(frozen=True)
class Split:
    """The expert's items for an `attribute`: the smaller half in `columns`, the other in `rest`.

    Answers correlate more by `gap` within a half than across.
    """

    attribute: int
    columns: Sequence[int]
    rest: Sequence[int]
    gap: float
    sure: bool


def splits(sources: Sources) -> list[Split]:
    """The clearest first. Wording alone always falls into topics, so it takes answers.

    Only items that need nothing else are compared, as the Q-matrix says that those are alike.
    """
    bank, alone = sources.bank, defaultdict(list)
    if RESIDUALS not in sources.similarities:
        return []
    seen = bank.answers.counts.sum(axis=1)
    usable = [c for c, row in bank.rows.items() if row and seen[c] >= thresholds.PAIR_PEOPLE]
    for column in usable:
        if bank.varied[column] and (row := bank.order.own(bank.rows[column])).bit_count() == 1:
            alone[row.bit_length() - 1].append(column)
    tried = {k: np.array(own) for k, own in alone.items() if len(own) >= 2 * thresholds.GROUP}
    most, found = max(int((_COMPARED / (len(tried) + 1)) ** 0.5), _FEWEST), []
    for attribute, own in tried.items():
        compared = own[np.argsort(-seen[own], kind="stable")]
        compared = compared[:: -(-len(own) // most)] if np.ptp(seen[own]) == 0 else compared[:most]
        if split := _split(sources, attribute, compared, usable):
            found.append(split)
    return sorted(found, key=lambda split: (not split.sure, -split.gap))


def _split(sources: Sources, attribute: int, own: Integers, usable: list[int]) -> Split | None:
    bank, names = sources.bank, telling(sources)
    tables = {name: Pairs.of(sources, name, own) for name in names}
    if not tables[RESIDUALS].weights.any():
        return None
    steadied = [pairs.steadied() for pairs in tables.values()]
    together = np.sum([table / (table.std() + 1e-9) for table in steadied], axis=0)
    others = [c for c in usable if not bank.order.close(bank.rows[c]) >> attribute & 1]
    columns = np.array([*own, *others[:: len(others) // _OTHERS + 1]])
    passed = []
    for half in map(_halves, [together, *steadied[1:]]):
        if (
            min(half.sum(), (~half).sum()) >= thresholds.GROUP
            and tables[RESIDUALS].contrast(half.astype(float)) >= thresholds.BEYOND_NOISE
        ):
            side = np.append(half, np.full(len(columns) - len(own), 2))
            means = [_means(Pairs.of(sources, name, columns), side) for name in names]
            if (
                sources.similarities[RESIDUALS].small
                and _weaker(means[0]) < thresholds.SHARED_CAUSE
            ):
                means[0] = _or_plain(means[0], _means(Pairs.plain(bank, columns), side))
            shares, faint = list(map(_shared, means)), _weaker(means[0]) < thresholds.SHARED_CAUSE
            if max(shares) < thresholds.HALVES_APART and not (
                faint and shares[0] >= thresholds.FAINT_HALVES_APART
            ):
                passed.append((sum(shares), half, means[0]))
    if not passed:
        return None
    _, half, answers = min(passed, key=lambda each: each[0])
    halves = _all_items(sources, names, attribute, own, half)
    sure = _weaker(answers) >= thresholds.SHARED_CAUSE
    causes = {with_cause(each, sources).cause for each in halves if sure}
    if "copies" in causes:
        return None
    sure = causes == {"attribute"}
    return Split(attribute, *halves, float(answers[:2].mean() - answers[2]), sure)


def _halves(table: Floats) -> NDArray[np.bool_]:
    """Two means on a table of similarities, from the signs of its first component."""
    table = table - table.mean(axis=0)
    table -= table.mean(axis=1, keepdims=True)
    half = np.linalg.eigh(table)[1][:, -1] > 0
    for _ in range(_ROUNDS):
        if min(half.sum(), (~half).sum()) < thresholds.GROUP:
            break
        lean = table @ (half / half.sum() - ~half / (~half).sum())
        half = lean > (lean[half].mean() + lean[~half].mean()) / 2
    return half if half[0] else ~half


def _means(pairs: Pairs, side: Integers) -> Floats:
    """Within each half, between them, and from both to the other items."""
    first, second, others = ((side == each) * 1.0 for each in range(3))
    chosen = (first, first), (second, second), (first, second), (first + second, others)
    found = np.array([pairs.mean(*each) for each in chosen])
    found[-1] = np.nan_to_num(found[-1])
    return found


def _weaker(means: Floats) -> float:
    """How much more the less close half shares within itself than with the other."""
    return float(means[:2].min() - means[2])


def _or_plain(residual: Floats, plain: Floats) -> Floats:
    """Where attributes hardly correlate, general ability can be one half, which then shows none."""
    clear = _weaker(plain) >= max(thresholds.SHARED_CAUSE, abs(plain[2] - plain[3]))
    return plain if clear else residual


def _shared(means: Floats) -> float:
    """How much of what the halves have within, beyond other items, they have between them too."""
    first, second, between, outside = means
    within = (first + second) / 2
    if not _weaker(means) > thresholds.BOTH_HALVES * (within - between) > 0 or within <= outside:
        return 1.0
    return float((between - outside) / (within - outside))


def _all_items(
    sources: Sources, names: Sequence[str], attribute: int, own: Integers, half: NDArray[np.bool_]
) -> tuple[list[int], list[int]]:
    """The attribute's items in two lists, the shorter first; each where it is most alike."""
    similarity = sources.resemblance(names).similarity
    marks = np.zeros((len(similarity), 1), np.float32)
    marks[own, 0] = half / half.sum() - ~half / (~half).sum()
    lean = similarity.sums(sparse.csr_array(marks), sources.labels(False))[:, 0]
    side = lean > (lean[own[half]].mean() + lean[own[~half]].mean()) / 2
    side[own] = half
    users = [column for column, row in sources.bank.rows.items() if row >> attribute & 1]
    fewer, more = sorted(([c for c in users if side[c] == each] for each in (0, 1)), key=len)
    return fewer, more
