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
from fca_q.tables import Reading, Source, read_scores
from fca_q.threads import one_blas_thread

MAX_ITER = 2000

_TOLERANCE, _TOLERANCE_PER_ANSWER = 1e-6, 1e-9  # gains in log-likelihood


@knows_inputs
def fit(
    responses: Source,
    model: str = "grm",
    *,
    max_iter: int = MAX_ITER,
    reading: Reading | None = None,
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
    reading
        How to read the tables, where they are ambiguous.

    Returns
    -------
    IrtFit
        The item parameters, which score people and give the curves.
    """
    model = model_name(model)
    require_whole("max_iter", max_iter, 1)
    given = read_scores(responses, reading)
    coded = code_for_fitting(given, one_scale=model == "rsm")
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
        int(coded.answers.people),
        solution.engine.design.n_parameters,
        reliability,
        given.items,
        given.named,
        (*coded.notes, *fit_warnings(solution, reliability)),
        solution,
    )
