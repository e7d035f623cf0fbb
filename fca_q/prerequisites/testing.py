"""`test_hierarchy`."""

# ruff: noqa: PT028

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fca_q import progress
from fca_q.arguments import Seed, one_of, require_whole, seed_number
from fca_q.errors import InputError
from fca_q.latent.answers import Answers
from fca_q.models.forms import CONJUNCTIVE, FREE
from fca_q.models.information import require_room
from fca_q.models.sequential import chains_of, links, require_earlier_steps, with_coded_steps
from fca_q.prerequisites.outcomes import LEVEL, HierarchyTest, Verdict
from fca_q.prerequisites.proposal import Proposal
from fca_q.prerequisites.significance import bootstrap_p, compare, z_test
from fca_q.sentences import conjoined
from fca_q.structure import HierarchySource, read_hierarchy
from fca_q.tables import Bank, QMatrix, Reading, Source, read_bank
from fca_q.threads import threaded

_FORMS = {"gdina": FREE, "dina": CONJUNCTIVE}
_FEWEST_REPLICATIONS = round(1 / LEVEL) - 1


@threaded
def test_hierarchy(
    q: Source,
    responses: Source,
    hierarchy: HierarchySource,
    *,
    model: str = "gdina",
    replications: int = 500,
    seed: Seed = 0,
    reading: Reading | None = None,
    threads: int | None = None,
) -> HierarchyTest:
    """Test a proposed hierarchy, such as "a -> b -> c", against the answers to the items of `q`.

    The likelihood ratio compares `model` with and without the hierarchy. The z-test asks of each
    knowledge state whether anybody is in it.

    Parameters
    ----------
    q
        The Q-matrix, a table with a row per item and a column per attribute.
    responses
        The answers, a table with a column per item or a log.
    hierarchy
        The proposed prerequisites, such as "a -> b -> c".
    model
        gdina or dina.
    replications
        How many bootstrap samples give the p-value.
    seed
        Fixes the random draws.
        A whole number, a NumPy Generator, or None to draw afresh.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    HierarchyTest
        The `verdict`, the likelihood ratio with its p-values, and the `z_test`.
    """
    model, seed = one_of("model", model, _FORMS), seed_number(seed)
    require_whole("replications", replications)
    if hierarchy is None:
        raise InputError('Give the hierarchy to test, such as "a -> b -> c".')
    bank = with_coded_steps(read_bank(q, responses, reading))
    require_earlier_steps(bank.q)
    given = read_hierarchy(hierarchy, bank.q.attributes, reading)
    table, answers, notes = _usable(bank)
    names = table.attributes
    proposal = Proposal.of(given.over(names), table.rows, _FORMS[model])
    blind = [e for e in given.edges if not proposal.can_see((names.index(e[0]), names.index(e[1])))]
    result = HierarchyTest(
        verdict="untestable",
        model=model,
        edges=tuple(given.edges),
        untestable=tuple(blind),
        people=int(answers.people),
        items=len(bank.q.steps.items_behind(table.items)),
        seed=seed,
        notes=notes,
    )
    if proposal.permitted.all():
        return result

    from scipy.special import chdtrc

    require_room(proposal.models(answers)[1])
    progress.report("Fitting with and without the hierarchy")
    fits = compare(proposal, answers).finished()
    chains = chains_of(bank.q.steps, table.items)
    p = bootstrap_p(proposal, fits, replications, seed, chains) if replications else None
    verdict: Verdict = "undecided"
    if p is not None and replications >= _FEWEST_REPLICATIONS:
        verdict = "rejected" if p <= LEVEL else "not rejected"
    else:
        notes += (f"A verdict takes at least {_FEWEST_REPLICATIONS} replications.",)
    ratio = round(fits.ratio, 3)
    progress.report("Testing each state's share")
    return replace(
        result,
        verdict=verdict,
        replications=int(replications),
        likelihood_ratio=ratio,
        df=fits.df,
        p_bootstrap=p,
        p_chi_square=float(chdtrc(fits.df, ratio)),
        z_test=z_test(proposal, fits.full),
        converged=fits.full.climb.converged and fits.restricted.climb.converged,
        notes=notes,
    )


vars(test_hierarchy)["__test__"] = False  # or pytest collects it from modules that import it


def _usable(bank: Bank) -> tuple[QMatrix, Answers, tuple[str, ...]]:
    """The items that can inform the test, their answers, and notes on those left out.

    Items and attributes are sorted by their answers and then by name, so that the order of the
    input cannot change what the bootstrap draws.
    """
    q, scores = bank.q, bank.responses.scores[:, : len(bank.q.items)]
    right = scores == 1
    rights, wrongs = right.sum(axis=0), (scores == 0).sum(axis=0)
    company = np.einsum("i,ij->j", right.sum(axis=1), right)
    marks = list(zip(rights.tolist(), wrongs.tolist(), company.tolist(), strict=True))
    varied, tagged = (rights > 0) & (wrongs > 0), q.entries.sum(axis=1) > 0
    for before, after in reversed(links(chains_of(q.steps, q.items))):
        tagged[before] |= tagged[after]  # even with an empty row, it decides who goes on
    items = sorted(np.flatnonzero(varied & tagged).tolist(), key=lambda j: (marks[j], q.items[j]))
    attributes = sorted(
        range(len(q.attributes)),
        key=lambda k: ([marks[j] for j in items if q.entries[j, k]], q.attributes[k]),
    )
    table = QMatrix(
        tuple(q.items[j] for j in items),
        tuple(q.attributes[k] for k in attributes),
        np.ascontiguousarray(q.entries[items][:, attributes]),
    )
    left_out = {
        "no row in Q": bank.raw_items,
        "an empty row in Q": [q.items[j] for j in np.flatnonzero(~tagged)],
        "answers that never vary": [q.items[j] for j in np.flatnonzero(tagged & ~varied)],
    }
    notes = [
        f"Left out, with {reason}: {conjoined(sorted(names), 5)}."
        for reason, names in left_out.items()
        if names
    ]
    if q.steps:
        notes.append("Items scored in steps were fitted and drawn under the sequential model.")
    return table, Answers.from_scores(scores[:, items]), (*bank.notes, *notes)
