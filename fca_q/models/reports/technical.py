"""A fit as one HTML page, for a psychometrician. It holds no person's answers or ID."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fca_q.errors import InputError, LimitError
from fca_q.models.advice import UNJUDGED
from fca_q.models.choices import TITLES
from fca_q.models.dif_results import Dif
from fca_q.models.pages import headlines
from fca_q.models.reports.figures import Figure, plot, table
from fca_q.render.document import Cell, render
from fca_q.sentences import conjoined, listed

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.results import Fit

WORST_PAIRS = 20
# Patterns of answers x classes x draws for another pass over the people: about five seconds.
MOST_WORK = 2e9
_NO_DIF = Figure(
    "dif",
    "Differential item functioning",
    reason="Left out, as it refits every item: give --dif, or dif=fit.dif() in Python.",
)


def technical_report(fit: Fit, dif: Dif | None = None) -> str:
    """The whole page. The tests of DIF refit every item, so they are shown only if given."""
    if not isinstance(dif, Dif | None):
        raise InputError(f"dif takes the result of fit.dif(), not {dif!r}.")
    sections = {
        "Fit": _fit(fit),
        "Attributes": _attributes(fit),
        "Items": _items(fit),
        "Population": _population(fit),
        "Groups": _groups(fit),
        "DIF": _dif(dif) if dif else [_NO_DIF] * bool(fit.groups),
    }
    alerts = [] if fit.converged else fit.notes[:1]
    return render(
        __package__,
        "technical.html.j2",
        headlines=headlines(fit),
        alerts=alerts,
        findings=[*_fit_findings(fit), _advice_finding(fit), *([_dif_finding(dif)] if dif else [])],
        sections={title: figures for title, figures in sections.items() if figures},
        notes=fit.notes[len(alerts) :],
    )


def _fit_findings(fit: Fit) -> list[str]:
    try:
        found = fit.statistics
    except (InputError, LimitError) as error:
        return [f"Fit statistics are left out. {error}"]
    return [line + "." * (not line.endswith(".")) for line in repr(found).split("\n")]


def _advice_finding(fit: Fit) -> str:
    if fit.attribute_advice is None:
        return UNJUDGED
    names: dict[str, list[str]] = {}
    for each in fit.attribute_advice:
        names.setdefault(each.advice, []).append(each.attribute)
    parts = (f"{advice.capitalize()}: {conjoined(own)}." for advice, own in names.items())
    return " ".join(["Advice on the attributes.", *parts])


def _dif_finding(dif: Dif) -> str:
    return f"Items with DIF at a level of {dif.level:g}: {conjoined(dif.flagged, 12) or 'none'}."


def _fit(fit: Fit) -> list[Figure]:
    def items() -> pd.DataFrame:
        found = fit.statistics
        frame = found.items.sort_values(["p", "rmsea"], ascending=[True, False])
        misfits = set(found.misfitting)
        if misfits:
            frame["verdict"] = [
                Cell("misfits", kind="misfit") if i in misfits else "" for i in frame.index
            ]
        frame.attrs["reason"] = found.declined.get("item_tests")
        return frame

    def pairs() -> pd.DataFrame:
        frame = fit.statistics.pairs.head(WORST_PAIRS)
        frame.attrs["reason"] = fit.statistics.declined.get("pairs")
        return frame

    lead = "The worst first. An item misfits if its Holm-adjusted p is below 0.05."
    most = f"Up to {WORST_PAIRS} with the largest residual correlations."
    return [
        table("item-fit", "Item fit", lead, items),
        table("pairs", "Pairs of items", most, pairs),
    ]


def _attributes(fit: Fit) -> list[Figure]:
    def advice() -> pd.DataFrame:
        frame = fit.accuracy.to_frame()
        if (found := fit.attribute_advice) is None:
            frame.attrs["reason"] = UNJUDGED
            return frame
        frame["advice"] = [Cell(each.advice, kind=each.advice) for each in found]
        frame["why"] = [Cell(each.reason, kind="prose") for each in found]
        return frame

    def reliability() -> pd.DataFrame:
        patterns = len(fit.solution.model.answers)
        if patterns * fit._draws.prior.size > MOST_WORK:
            raise LimitError(
                "it would take long with so many people and states: call reliability()."
            )
        return fit.reliability()

    return [
        table(
            "advice",
            "Which attributes to report",
            "Accuracy is the share of people expected to be classified rightly.",
            advice,
        ),
        table("mastery", "Mastery", "The share of people who hold each.", fit.mastery_errors),
        plot("mastery-plot", "Mastery rates", fit.plot_mastery),
        table(
            "reliability",
            "Accuracy and consistency",
            "How often a call at a probability of one half is right, and how often a parallel "
            "test would repeat it.",
            reliability,
        ),
        table(
            "correlations",
            "Correlations of attributes",
            "Tetrachoric, in the fitted population.",
            fit.attribute_correlations,
            named=True,
        ),
    ]


def _items(fit: Fit) -> list[Figure]:
    def parameters() -> pd.DataFrame:
        frame = fit.items.drop(
            columns=["discrimination"] + ["anchored"] * (not fit.items["anchored"].any())
        )
        frame["model"] = frame["model"].map(TITLES)
        try:
            errors = fit.standard_errors
        except (InputError, LimitError) as error:
            frame.attrs["reason"] = str(error)
            return frame
        for at, name in ((2, "guess"), (4, "slip")):
            frame.insert(at, f"{name}_se", errors[name])
        frame.attrs["reason"] = errors.attrs["reason"]
        return frame

    models = set(fit.items["model"])
    link = "logit" if fit.model == "llm" else "identity"
    figures = [
        table(
            "items",
            "Item parameters",
            "Guess is the chance of success with none of an item's attributes, and slip the chance "
            "of failure with all.",
            parameters,
        ),
        plot("items-plot", "Chances of success", fit.plot_items),
        table(
            "discrimination",
            "Discrimination",
            "GDI is the variance of the chance of success, IDI its range, and CDI the "
            "Kullback-Leibler index.",
            fit.discrimination,
        ),
    ]
    if models - {"dina", "dino", None}:
        lead = f"On the {link} scale, with attributes coded 0 and 1."
        figures.append(table("coefficients", "Coefficients", lead, lambda: fit.coefficients(link)))
    if "rrum" in models:
        figures.append(table("rrum", "The reduced RUM's parameters", "", fit.rrum_parameters))
    if "gdina" in models:
        lead = "A small p rejects the reduced model for that item."
        figures.append(table("wald", "Wald tests of reduced models", lead, fit.wald_tests))
    return figures


def _population(fit: Fit) -> list[Figure]:
    if fit.estimates.structure is None:
        return []
    return [table("population", "Its parameters", "", lambda: fit.population_parameters)]


def _groups(fit: Fit) -> list[Figure]:
    if (groups := fit.groups) is None:
        return []
    sizes = listed((f"{name}: {size:,}" for name, size in groups.people.items()), 12, "; ")
    rates = table("groups", "Mastery by group", f"People in {sizes}.", lambda: groups.mastery)
    gaps = "The rate of the group, less that of the one it is set against."
    return [
        rates._replace(reason=" ".join(groups.notes) or None),
        table("differences", "Differences in mastery", gaps, lambda: groups.differences),
        table("group-tests", "Tests that all groups are equal", "", lambda: groups.tests),
    ]


def _dif(dif: Dif) -> list[Figure]:
    def items() -> pd.DataFrame:
        frame = dif.items.sort_values(["flagged", "unsigned"], ascending=False)
        frame.attrs["reason"] = " ".join(dif.notes) or None
        return frame

    lead = "Flagged items first. Unsigned and signed are the groups' gap in the chance of success."
    return [
        table("dif", _NO_DIF.title, lead, items),
        plot("dif-plot", "The items by group", dif.plot),
    ]
