"""A fitted diagnostic model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.arguments import Seed, seed_number
from fca_q.errors import InputError
from fca_q.latent.answers import Answers, Floats
from fca_q.latent.criteria import aic, bic
from fca_q.models import classification, summaries
from fca_q.models.estimates import Draws, Estimates
from fca_q.models.packing import packed
from fca_q.models.pages import fit_page
from fca_q.models.people import in_groups, left_out_note, logged_scores, scores_on
from fca_q.models.populations import fitted
from fca_q.models.sequential import chains_of
from fca_q.models.training import Record, Training
from fca_q.render.page import Page
from fca_q.results import Result
from fca_q.saving import SavedAsFile, knows_inputs
from fca_q.tables import FilePath, Log, QMatrix, Reading, Source, json_bytes, read_answers
from fca_q.tables.people import places_among
from fca_q.tables.samples import PerPerson
from fca_q.threads import KeepsThreads
from fca_q.thresholds import ERROR
from fca_q.writing import Writer

if TYPE_CHECKING:
    import pandas as pd

    from fca_q.models.dif_results import Dif
    from fca_q.models.em import Solution
    from fca_q.models.groups import GroupMastery
    from fca_q.models.reports.scores import ScoreReports
    from fca_q.models.statistics import FitStatistics
    from fca_q.models.statistics.delta import Delta
    from fca_q.models.subscores import AttributeAdvice
    from fca_q.render.plots import Plot


def _frame(rows: summaries.Rows, index: Any) -> pd.DataFrame:
    import pandas as pd

    flat = [{k: "; ".join(v) if isinstance(v, list) else v for k, v in r.items()} for r in rows]
    return pd.DataFrame(flat).set_index(index)


class Fit(Result, SavedAsFile, KeepsThreads):
    """What `fit` and `load_fit` return. Tables are in the order of the Q-matrix.

    `n_people` counts those who gave an answer. `left_out` names the response columns that have no
    row in the Q-matrix. An item scored in steps has a row for each, with the chances of passing
    that step once it is reached.
    """

    KIND = "fit"

    FORMAT = "fca-q fit"

    VERSION = 2  # of a fit with groups, weights or a structured population; any other has 1

    def __init__(
        self,
        basis: Training | Record,
        left_out: tuple[str, ...],
        remarks: tuple[str, ...] = (),
        unlinked: tuple[str, ...] = (),
    ) -> None:
        self._basis, self.left_out, self._remarks = basis, left_out, remarks
        self.loglik, self.converged, self.n_iter = basis.loglik, basis.converged, basis.n_iter
        self.n_people, self.monotone = basis.n_people, basis.monotone
        self.repeated, self.unlinked = basis.repeated, unlinked

    @property
    def _draws(self) -> Draws:
        return self._basis.draws or self.estimates.alone

    @property
    def estimates(self) -> Estimates:
        """The numbers behind the tables."""
        return self._basis.estimates

    @property
    def training(self) -> Training:
        """The solution with its answers, which a loaded fit lacks."""
        if isinstance(self._basis, Record):
            raise InputError(
                "A saved fit holds nobody's answers. Give classify() or predict() some responses; "
                "for statistics and standard errors, fit the model again."
            )
        return self._basis

    @property
    def q(self) -> QMatrix:
        """The Q-matrix, with a row for each step of an item that has several."""
        return self.estimates.q

    @property
    def model(self) -> str:
        """The model of every item, or "mixed"."""
        models = {curve.model for curve in self.estimates.curves.values()}
        return models.pop() if len(models) == 1 else "mixed"

    @property
    def steps(self) -> dict[str, list[str]]:
        """The steps of each item that has several. With any, the model is sequential."""
        return {item: list(names) for item, names in self.estimates.q.steps.of.items()}

    @property
    def hierarchy(self) -> list[tuple[str, str]]:
        """The (before, after) pairs that confine the states."""
        return self.estimates.order.edges

    @property
    def population(self) -> str:
        """The form of the distribution of states, as `fit` names it."""
        return fitted.saved(self.estimates)["name"]

    @cached_property
    def population_parameters(self) -> pd.DataFrame:
        """By term and attributes: a structured population's `estimate` and `se`."""
        fitted.structure_of(self.estimates)
        found, refusal = self._delta.information, str(self._delta.refusal)
        return fitted.parameter_table(self.estimates, found.population_errors if found else refusal)

    def ability(
        self, responses: Source | None = None, reading: Reading | None = None
    ) -> pd.DataFrame:
        """Each person's higher-order ability, which is standard normal in the population.

        Parameters
        ----------
        responses
            New answers; by default those of the people fitted.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        pd.DataFrame
            By person: the posterior mean, `ability`, and standard deviation, `se`.
        """
        answers, people, _ = self._answers(responses, reading)
        return fitted.ability_table(
            fitted.ability_moments(self.estimates, answers), answers, people
        )

    @property
    def n_parameters(self) -> int:
        """Free item parameters, and the population's: if saturated, the classes less one."""
        return self._basis.n_parameters

    @property
    def aic(self) -> float:
        return aic(self.loglik, self.n_parameters)

    @property
    def bic(self) -> float:
        return bic(self.loglik, self.n_parameters, self.n_people)

    @property
    def notes(self) -> list[str]:
        """How the input was read, and what to beware of."""
        notes = [*self._remarks, *summaries.fit_warnings(self.estimates, self.unlinked)]
        if self.sampling and (count := self.sampling["replicates"]):
            notes.append(f"Standard errors come from refits under {count} replicate weights.")
        if self.left_out:
            notes.append(left_out_note(self.left_out))
        if not self.repeated:
            notes.insert(
                0,
                "Too few starts ended at the best maximum, so the estimates are unsettled. Try a "
                "simpler model or a hierarchy.",
            )
        elif not self.converged:
            notes.insert(0, "The fit did not converge. Try a simpler model or a hierarchy.")
        return notes

    @cached_property
    def items(self) -> pd.DataFrame:
        """By item: model, guess, slip, discrimination, attributes, anchored."""
        return _frame(summaries.item_rows(self.estimates), "item")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """By item and pattern of its attributes: the chance of success, and the people's share."""
        rows = [
            {"item": item, **row}
            for item in self.estimates.q.items
            for row in summaries.pattern_rows(self.estimates, item)
        ]
        return _frame(rows, ["item", "mastered"])

    def categories(self, item: str) -> pd.DataFrame:
        """By pattern of the item's attributes: the chance of each score, from 0 to its top.

        Parameters
        ----------
        item
            The item's name.

        Returns
        -------
        pd.DataFrame
            Patterns of the item's attributes by steps passed.
        """
        rows = summaries.score_rows(self.estimates, str(item))
        return _frame(rows, "mastered").rename_axis(columns="score")

    @cached_property
    def mastery(self) -> pd.DataFrame:
        """By attribute: its rate, the range that fits as well, and whether it is identified."""
        return _frame(summaries.mastery_rows(self.estimates), "attribute")

    @cached_property
    def states(self) -> pd.DataFrame:
        """By permitted state, as a digit per attribute: its share, and its class's."""
        import pandas as pd

        classes, prior = self.estimates.classes, self.estimates.prior
        digits = [(classes.states >> k & 1).astype(np.uint8) + 48 for k in self.estimates.bits]
        words = np.column_stack(digits).view(f"S{len(digits)}").ravel().astype(str)
        of, sizes = classes.class_of, classes.sizes[classes.class_of]
        columns = {"share": prior[of] * classes.within, "identified": sizes == 1}
        columns |= {"class": of, "class_share": prior[of]}
        return pd.DataFrame(columns, pd.Index(words, name="state")).sort_index()

    @cached_property
    def accuracy(self) -> pd.Series:
        """By attribute: the share of people expected to be classified rightly."""
        import pandas as pd

        shares = pd.Series(self._basis.accuracy, name="accuracy").rename_axis("attribute")
        return shares.loc[list(self.estimates.q.attributes)]

    @property
    def attribute_advice(self) -> tuple[AttributeAdvice, ...] | None:
        """Whether to report each attribute, by the people fitted. An older file has None."""
        return self._basis.advice

    @property
    def solution(self) -> Solution:
        """The EM's own result, with items and attributes in name order."""
        return self.training.solution

    @cached_property
    def standard_errors(self) -> pd.DataFrame:
        """By item: those of guess and slip. Where one is NaN, `attrs["reason"]` says why."""
        import pandas as pd

        from fca_q.models.statistics import standard_errors

        found = standard_errors(self.solution)
        frame = pd.DataFrame({"guess": found.guess, "slip": found.slip}, list(self.training.names))
        frame = frame.reindex(self.items.index)
        frame.attrs["reason"] = found.reason
        return frame

    @cached_property
    def statistics(self) -> FitStatistics:
        """M2 with RMSEA, SRMSR, and the fit of items and pairs."""
        from fca_q.models.statistics import fit_statistics

        names = self.training.names
        found = fit_statistics(self.solution, names, chains_of(self.estimates.q.steps, names))
        place = {item: at for at, item in enumerate(self.estimates.q.items)}
        order = np.argsort([place[name] for name in names])
        return replace(found, _items={name: row[order] for name, row in found._items.items()})

    @property
    def groups(self) -> GroupMastery | None:
        """Mastery in each group of people and tests of the differences; None without groups."""
        return self._basis.groups

    @property
    def sampling(self) -> dict[str, Any] | None:
        """The weighting, the effective number of people and the replicates; None without any."""
        return self._basis.sampling

    @knows_inputs
    def dif(
        self,
        anchors: Iterable[str] | str | None = None,
        level: float = 0.05,
        *,
        threads: int | None = None,
    ) -> Dif:
        """Test whether each item works alike in every group, for people with the same attributes.

        Parameters
        ----------
        anchors
            Items that are taken to work alike, and are not tested; or "all", for all items but the
            one under test. By default every item may differ.
        level
            The allowed chance of flagging any item that works alike.
        threads
            How many threads to use; by default, as many as the fit was given.

        Returns
        -------
        Dif
            The `flagged` items, Wald and likelihood-ratio tests, effect sizes and a `plot()`.
        """
        from fca_q.models.dif import find_dif

        return find_dif(self.training, anchors, level)

    @cached_property
    def _delta(self) -> Delta:
        from fca_q.models.statistics.delta import Delta

        return Delta.of(self._basis)

    def coefficients(self, link: str = "identity") -> pd.DataFrame:
        """Each item's intercept, main effects and interactions, with attributes coded 0 and 1.

        Parameters
        ----------
        link
            identity (G-DINA's deltas), logit (the LCDM's lambdas) or log.

        Returns
        -------
        pd.DataFrame
            By item and term: `estimate` and `se`. `attrs["reason"]` explains any NaN.
        """
        from fca_q.models.statistics.coefficients import coefficients

        return coefficients(self.estimates, self._delta, link)

    def rrum_parameters(self) -> pd.DataFrame:
        """The reduced RUM's `pi_star`, and its `r_star` for each attribute that an item needs.

        Returns
        -------
        pd.DataFrame
            By item and parameter: `estimate` and `se`. Items of other models are left out.
        """
        from fca_q.models.statistics.coefficients import rrum_parameters

        return rrum_parameters(self.estimates, self._delta)

    def wald_tests(self, known_shares: bool = False) -> pd.DataFrame:
        """Tests of five reduced models for each G-DINA item that needs several attributes.

        Parameters
        ----------
        known_shares
            Ignore the error in the states' shares, as R's GDINA does by default.

        Returns
        -------
        pd.DataFrame
            By item and model: `statistic`, `df`, `p` and `selected`, which marks the largest p if
            it is above 0.05. `attrs["selected"]` maps each item to that model, or to gdina.
        """
        from fca_q.models.statistics.wald import wald_tests

        delta = self._delta.with_known_shares() if known_shares else self._delta
        return wald_tests(self.estimates, delta)

    def mastery_errors(self) -> pd.DataFrame:
        """The precision of the mastery rates.

        Returns
        -------
        pd.DataFrame
            By attribute: `rate`, `se`, and a 95% interval from `ci_low` to `ci_high`.
        """
        from fca_q.models.statistics.attributes import mastery_errors

        return mastery_errors(self.estimates, self._delta)

    def attribute_correlations(self) -> pd.DataFrame:
        """Tetrachoric correlations in the fitted population.

        Returns
        -------
        pd.DataFrame
            Attributes by attributes.
        """
        from fca_q.models.statistics.attributes import attribute_correlations

        return attribute_correlations(self.estimates)

    def reliability(self, method: str = "eap") -> pd.DataFrame:
        """How often a classification is right, and how often a parallel test would repeat it.

        Parameters
        ----------
        method
            eap, map or mle, as in `classify`.

        Returns
        -------
        pd.DataFrame
            `accuracy` and `consistency`, for the "whole profile" and then for each attribute.
        """
        from fca_q.models.statistics.reliability import reliability

        return reliability(self.estimates, self._draws, self._answers(None, None)[0], method)

    def discrimination(self, by_attribute: bool = False) -> pd.DataFrame:
        """How well each item tells states apart.

        Parameters
        ----------
        by_attribute
            Give `idi` and `cdi` for each attribute that an item needs, between states that differ
            in it alone.

        Returns
        -------
        pd.DataFrame
            By item: `p1_minus_p0`, `gdi` (the variance of the chance of success), `idi` (its
            range) and `cdi` (the Kullback-Leibler index).
        """
        from fca_q.models.statistics.discrimination import attribute_discrimination, discrimination

        return (attribute_discrimination if by_attribute else discrimination)(self.estimates)

    def person_fit(
        self,
        responses: Source | None = None,
        method: str = "mle",
        reading: Reading | None = None,
        seed: Seed = 0,
    ) -> pd.DataFrame:
        """How likely each person's answers are in that person's state. A small `p` is misfit.

        Parameters
        ----------
        responses
            New answers; by default those of the people fitted.
        method
            mle or map: how the state is estimated.
        reading
            How to read the tables, where they are ambiguous.
        seed
            Fixes the simulated people with whom each person is compared.

        Returns
        -------
        pd.DataFrame
            By person: `answered`, `lz`, its simulated one-sided `p`, and `lz_corrected`, the
            normal deviate of that p.
        """
        from fca_q.models.statistics.person_fit import person_fit

        answers, people, notes = self._answers(responses, reading)
        frame = person_fit(self.estimates, answers, people, method, seed_number(seed))
        frame.attrs["notes"] = notes
        return frame

    def classify(
        self,
        responses: Source | None = None,
        method: str = "map",
        reading: Reading | None = None,
        *,
        groups: PerPerson | None = None,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """A row per row of `responses` (by default, those fitted), indexed by ID.

        `method` is "map" (the likeliest state), "eap" (each attribute that is more likely held
        than not) or "mle" (the state that best explains the answers, however rare it is).

        Parameters
        ----------
        responses
            New answers; by default those of the people fitted.
        method
            map, eap or mle.
        reading
            How to read the tables, where they are ambiguous.
        groups
            The new people's groups: a column's name, or a value per row. Each is then judged
            under their own group's population, not under the pooled one.
        threads
            How many threads to use; by default, as many as the fit was given.

        Returns
        -------
        pd.DataFrame
            A row per person, with the state and each attribute's probability.
        """
        answers, people, notes = self._answers(responses, reading, groups)
        frame = self._classified(answers, people, method)
        frame.attrs["notes"] = notes
        return frame

    @knows_inputs
    def score_reports(
        self,
        responses: Source,
        *,
        by: str | None = None,
        name: str | None = None,
        people: Source | None = None,
        error: float = ERROR,
        reading: Reading | None = None,
    ) -> ScoreReports:
        """What each learner has mastered and can learn next, as pages for learners and classes.

        Parameters
        ----------
        responses
            The learners' answers, with any columns of your own.
        by
            The column of classes; by default one headed `class`.
        name
            The column of learners' names; by default one headed `name`.
        people
            A table with further columns about the learners, matched by ID.
        error
            The ceiling on the share of wrong calls, from 0.02 to 0.5. At 0.05 a call needs 97%.
        reading
            How to read the tables, where they are ambiguous.

        Returns
        -------
        ScoreReports
            Its `table` has the calls, and `save(folder)` writes the pages.
        """
        from fca_q.models.reports.scores import score_reports

        return score_reports(self, responses, by, name, people, error, reading)

    def diagnose(
        self,
        responses: Source | None = None,
        reading: Reading | None = None,
        *,
        groups: PerPerson | None = None,
    ) -> pd.DataFrame:
        """Each person's probability of holding each attribute.

        `attrs["unanswered"]` lists the people with no answers, who get the population's rates.

        Parameters
        ----------
        responses
            New answers; by default those of the people fitted.
        reading
            How to read the tables, where they are ambiguous.
        groups
            The new people's groups: a column's name, or a value per row. Each is then judged
            under their own group's population, not under the pooled one.

        Returns
        -------
        pd.DataFrame
            People by attributes.
        """
        answers, people, notes = self._answers(responses, reading, groups)
        frame = self._diagnosed(answers, people)
        frame.attrs["notes"] = notes
        return frame

    def predict(
        self,
        responses: Source | None = None,
        reading: Reading | None = None,
        *,
        groups: PerPerson | None = None,
    ) -> pd.DataFrame:
        """Each person's chance of success on each item, given all of that person's answers.

        For a step, it is the chance of passing if the step were reached.

        Parameters
        ----------
        responses
            New answers; by default those of the people fitted.
        reading
            How to read the tables, where they are ambiguous.
        groups
            The new people's groups: a column's name, or a value per row. Each is then judged
            under their own group's population, not under the pooled one.

        Returns
        -------
        pd.DataFrame
            People by items.
        """
        answers, people, notes = self._answers(responses, reading, groups)
        frame = self._predicted(answers, people)
        frame.attrs["notes"] = notes
        return frame

    def predict_answers(self, known: Source, asked: Source) -> Floats:
        """The chance that each answer of `asked` is right, given that person's `known` answers.

        It is NaN for an item that nobody answered when the model was fitted.

        Parameters
        ----------
        known
            The answers that people are diagnosed from.
        asked
            The answers to predict, of the same people.

        Returns
        -------
        Floats
            A chance for each answer of `asked`.
        """
        (_, known), (_, asked) = read_answers(self.q, known), read_answers(self.q, asked)
        answers, person = self._answers(known, None)[0], places_among(known, asked)[asked.person]
        return classification.predict_answers(
            self.estimates, self._draws, answers, person, asked.item
        )

    def _classified(
        self, answers: Answers, people: Sequence[str] | None, method: str
    ) -> pd.DataFrame:
        return classification.classify(self.estimates, self._draws, answers, people, method)

    def _diagnosed(self, answers: Answers, people: Sequence[str] | None) -> pd.DataFrame:
        return classification.diagnose(self.estimates, self._draws, answers, people)

    def _predicted(self, answers: Answers, people: Sequence[str] | None) -> pd.DataFrame:
        return classification.predict(self.estimates, self._draws, answers, people)

    def _answers(
        self, responses: Source | None, reading: Reading | None, groups: PerPerson | None = None
    ) -> tuple[Answers, Sequence[str] | None, list[str]]:
        known = self.estimates.groups
        if groups is not None and (known is None or responses is None):
            raise InputError("groups goes with new responses, and a fit that was made with groups.")
        if responses is None:
            return self.solution.model.answers, self.training.people, []
        q, wanted = self.estimates.q, list(self.estimates.curves)
        source: Any = responses
        if known and groups is not None:
            source, places = in_groups(q, known.names, responses, groups, reading or Reading())
        if isinstance(responses, Log):
            given = logged_scores(read_answers(q, responses, reading)[1], wanted)
        else:
            given = scores_on(q, wanted, self.left_out, source, reading or Reading())
        answers, notes = Answers.from_scores(given.scores), list(given.notes)
        if known and groups is not None:
            answers = answers.split(places, len(known.names))
        elif known:
            notes.append("No groups were given, so everybody's pooled population is used.")
        return answers, given.people, notes

    def to_dict(self, statistics: bool = False) -> dict[str, Any]:
        """The fit in JSON's types, with standard errors and fit `statistics` if asked.

        It holds nobody's answers or ID.

        Parameters
        ----------
        statistics
            Add standard errors and fit statistics.

        Returns
        -------
        dict[str, Any]
            JSON types only.
        """
        if statistics:
            errors = self.standard_errors
            by_item = errors.astype(object).where(errors.notna(), None).to_dict("index")
            return self.to_dict() | {
                "standard_errors": {"items": by_item, "reason": errors.attrs["reason"]},
                "statistics": self.statistics.to_dict(),
            }
        return super().to_dict()

    def _data(self) -> dict[str, Any]:
        found, advice = self.estimates, self.attribute_advice
        designed = self.groups or self.sampling or found.structure
        return {
            "version": self.VERSION if designed else 1,
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            "attributes": list(found.q.attributes),
            "hierarchy": [list(edge) for edge in self.hierarchy],
            "population": fitted.saved(found),
            "named": found.q.named,
            "steps": self.steps,
            **found.q.steps.saved(),
            "items": [
                row | {"probabilities": summaries.pattern_rows(found, row["item"])}
                for row in summaries.item_rows(found)
            ],
            "mastery": summaries.mastery_rows(found),
            "accuracy": {name: self._basis.accuracy[name] for name in found.q.attributes},
            "attribute_advice": advice and [each.to_dict() for each in advice],
            "classes": summaries.class_rows(found) if found.listed else None,
            "groups": self.groups and self.groups.to_dict(),
            "sampling": self.sampling,
            "left_out": list(self.left_out),
            "unlinked": list(self.unlinked),
            "notes": self.notes,
            "draws": packed(self._basis.draws),
        }

    def _file(self, path: FilePath) -> bytes:
        return json_bytes(self.to_dict())

    def save_report(
        self, path: FilePath, *, dif: Dif | None = None, overwrite: bool = False
    ) -> Path:
        """Write the technical report, one HTML file that holds nobody's answers or ID.

        Parameters
        ----------
        path
            The file.
        dif
            The result of `dif()`, to be shown as well.
        overwrite
            Also replace files that fca-q did not write, or that were changed since; never an input.

        Returns
        -------
        Path
            Where it was written.
        """
        from fca_q.models.reports.technical import technical_report

        writer = Writer(self.KIND, [self], overwrite)
        writer.check([path])
        return writer.write_file(path, technical_report(self, dif).encode())

    @knows_inputs
    def plot_items(self, items: Sequence[str] | None = None) -> Plot:
        """Each item's chances of success with none, some and all of its attributes.

        Parameters
        ----------
        items
            The names of the items to show.

        Returns
        -------
        Plot
            A figure, which `write(path)` saves.
        """
        from fca_q.models.plots import item_profiles

        return item_profiles(self, items)

    @knows_inputs
    def plot_mastery(self) -> Plot:
        """Each attribute's mastery rate, with its range where it is not identified."""
        from fca_q.models.plots import mastery_rates

        return mastery_rates(self)

    def _page(self) -> Page:
        return fit_page(self)


_PLAIN_FIELDS = (
    "model",
    "monotone",
    "loglik",
    "converged",
    "repeated",
    "n_iter",
    "n_people",
    "n_parameters",
    "aic",
    "bic",
)
