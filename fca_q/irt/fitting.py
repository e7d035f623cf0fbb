"""`fit`: from responses to a fitted model."""

from __future__ import annotations

from fca_q.arguments import require_whole
from fca_q.irt.coding import code_for_fitting
from fca_q.irt.designs import model_name
from fca_q.irt.diagnostics import fit_warnings, require_fittable
from fca_q.irt.results import IrtFit
from fca_q.irt.scoring import empirical_reliability
from fca_q.irt.solution import solve
from fca_q.saving import knows_inputs
from fca_q.tables import Design, PerPerson, Reading, Responses, Sample, Source
from fca_q.tables.responses import scores_and_sample
from fca_q.threads import one_blas_thread, threaded

MAX_ITER = 2000

_TOLERANCE, _TOLERANCE_PER_ANSWER = 1e-6, 1e-9  # gains in log-likelihood


@threaded
@knows_inputs
def fit(
    responses: Source,
    model: str = "grm",
    *,
    max_iter: int = MAX_ITER,
    people: Source | None = None,
    weights: PerPerson | None = None,
    counts: PerPerson | None = None,
    reading: Reading | None = None,
    threads: int | None = None,
) -> IrtFit:
    """Fit "grm", "pcm", "gpcm", "rsm" or "nrm" to whole-number scores, a row per person.

    Parameters
    ----------
    responses
        Whole-number scores, a table with a row per person.
    model
        grm, pcm, gpcm, rsm or nrm.
    max_iter
        The most EM steps.
    people
        A table of people that holds the columns named below: matched by ID, or row for row.
    weights
        Sampling weights: a column's name, or a value per row. They are rescaled to the people.
    counts
        How many people each row stands for, in the same forms.
    reading
        How to read the tables, where they are ambiguous.
    threads
        How many threads to use; by default `OMP_NUM_THREADS`, or else every core allowed.

    Returns
    -------
    IrtFit
        The item parameters, which score people and give the curves.
    """
    model, design = model_name(model), Design(people, weights=weights, counts=counts)
    return fit_scores(*scores_and_sample(responses, reading, design), model, max_iter)


def fit_scores(given: Responses, sample: Sample, model: str, max_iter: int) -> IrtFit:
    """`fit`, on tables that have been read."""
    require_whole("max_iter", max_iter, 1)
    coded = code_for_fitting(given, model == "rsm", sample)
    require_fittable(coded, model)
    tolerance = max(_TOLERANCE, _TOLERANCE_PER_ANSWER * len(coded.answers.cells))
    with one_blas_thread():
        solution = solve(coded, model, tolerance, max_iter)
        reliability = empirical_reliability(solution)
    return IrtFit(
        solution.curves,
        solution.loglik,
        solution.converged,
        solution.n_iter,
        round(coded.answers.people),
        solution.engine.design.n_parameters,
        reliability,
        given.items,
        given.named,
        (*coded.notes, *coded.answers.weighting_notes(), *fit_warnings(solution, reliability)),
        solution,
    )
