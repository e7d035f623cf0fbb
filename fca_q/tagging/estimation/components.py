"""Principal components of the item correlations, and their rotation."""

from __future__ import annotations

import numpy as np

from fca_q.errors import InputError, LimitError
from fca_q.latent.answers import Answers, Floats
from fca_q.memory import require_memory

MOST_ITEMS = 2000
_BLOCK = 4096  # patterns held densely at once
_FEWEST_SHARED = 5  # people who answered both items
_PROMAX_POWER = 4
_TURNS, _TURN_STEPS = 30, 10
_TINY = 1e-12


def correlations(answers: Answers) -> Floats:
    """Pearson correlations (items, items), each over the people who answered both items.

    A pair is given 0 if under five people answered both, or if one item is constant among them.
    """
    n_items = answers.n_items
    if n_items > MOST_ITEMS:
        raise LimitError(
            f"Principal components take at most {MOST_ITEMS} items, not {n_items}. "
            "Split the bank by topic."
        )
    require_memory(24 * n_items * n_items, "Correlating the items", "Split the bank by topic.")
    people, right, both = np.zeros((3, n_items, n_items))
    for first in range(0, len(answers), _BLOCK):
        starts = answers.starts[first : first + _BLOCK + 1]
        items, scores = np.divmod(answers.cells[starts[0] : starts[-1]], answers.width)
        patterns = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        seen, correct = np.zeros((2, len(starts) - 1, n_items))
        seen[patterns, items], correct[patterns, items] = 1, scores > 0
        weights = answers.weights[first : first + _BLOCK]
        people += (seen.T * weights) @ seen
        weighted = correct.T * weights
        right += weighted @ seen
        both += weighted @ correct
    spread = right * (people - right)
    scale = np.sqrt(spread * spread.T)
    known = (people >= _FEWEST_SHARED) & (scale > 0)
    matrix = np.divide(people * both - right * right.T, scale, np.zeros_like(scale), where=known)
    np.fill_diagonal(matrix, 1)
    return matrix


def principal_components(matrix: Floats) -> tuple[Floats, Floats]:
    """A correlation matrix's eigenvalues, largest first, and the loadings (items, components)."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], (vectors * np.sqrt(np.maximum(values, _TINY)))[:, ::-1]


def rotate(loadings: Floats, oblique: bool = False) -> Floats:
    """Varimax with Kaiser's normalisation; if `oblique`, the promax pattern that follows from it.

    Columns come strongest first, each with a positive sum.
    """
    unit = _unit(loadings)
    turn, reached = np.eye(loadings.shape[1]), 0.0
    for _ in range(500):
        turned = unit @ turn
        squares = turned * turned
        left, sizes, right = np.linalg.svd(unit.T @ (turned * (squares - squares.mean(axis=0))))
        turn = left @ right
        if sizes.sum() <= reached * (1 + 1e-9):
            break
        reached = sizes.sum()
    rotated = loadings @ turn
    if oblique:
        target = rotated * np.abs(rotated) ** (_PROMAX_POWER - 1)
        turn = np.linalg.lstsq(rotated, target, rcond=None)[0]
        rotated = rotated @ turn * np.linalg.norm(np.linalg.pinv(turn), axis=1)
    rotated = rotated * np.where(rotated.sum(axis=0) < 0, -1, 1)
    return rotated[:, np.argsort(-(rotated**2).sum(axis=0), kind="stable")]


def require_components(answers: Answers, n_components: int) -> None:
    """Refuse more components than there are items."""
    if not 1 <= n_components <= answers.n_items:
        raise InputError(
            f"{answers.n_items} items have no {n_components} components. "
            f"Ask for 1 to {answers.n_items}."
        )


def rotated_loadings(answers: Answers, n_components: int, oblique: bool = False) -> Floats:
    """The rotated loadings of the first components: (items, components)."""
    require_components(answers, n_components)
    loadings = principal_components(correlations(answers))[1]
    return rotate(loadings[:, :n_components], oblique)


def contrasts(answers: Answers, n_attributes: int, rng: np.random.Generator) -> Floats:
    """How much more each item leans on each attribute than on the others, up to one sign for all.

    With the general component left out, the attributes are the corners of a simplex and an item
    points to the middle of its own. The simplex is turned to fit that, from random angles.
    """
    require_components(answers, n_attributes)
    loadings = _unit(principal_components(correlations(answers))[1][:, 1:n_attributes])
    corners = np.linalg.svd(np.eye(n_attributes) - 1 / n_attributes)[2][:-1]
    turns = np.linalg.qr(rng.normal(size=(_TURNS, len(corners), len(corners))))[0]
    for _ in range(_TURN_STEPS):
        middles = _unit((loadings @ turns @ corners > 0) @ corners.T)
        left, sizes, right = np.linalg.svd(loadings.T @ middles)
        turns = left @ right
    return loadings @ turns[sizes.sum(axis=1).argmax()] @ corners


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), _TINY)
