"""The simulated inputs of interfaces.py, and each feature as a call and as a command."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import fca_q

HIERARCHY = "A1 -> A2 -> A4, A1 -> A3"
BOOKLETS = 24
REPORTED = 10  # one person in this many gets a score report, and at least a class
CLASS = 30


class Size(NamedTuple):
    people: int
    tagged: int
    raw: int
    attributes: int
    seen: int  # items in a booklet
    replications: int  # of a study's conditions
    context: tuple[int, int]  # objects and attributes, for the lattice


SIZES = {
    "classroom": Size(30, 12, 8, 4, 20, 1, (20, 5)),
    "usual": Size(2_000, 30, 50, 6, 48, 4, (200, 16)),
    "tenfold": Size(20_000, 30, 50, 6, 48, 40, (2_000, 16)),
    "large": Size(100_000, 60, 180, 9, 60, 100, (20_000, 24)),
}


class Feature(NamedTuple):
    """`call` takes the `tables` as DataFrames; `command` names their files."""

    tables: str
    call: Callable[..., Any]
    command: str = ""


def _named(name: str) -> Callable[..., Any]:
    """Import only when called: a child's peak memory starts from its parent's."""
    return lambda *tables: getattr(fca_q, name)(*tables)


def _simulate(size: Size, **changes: Any) -> Any:
    settings = {"people": size.people, "items": size.tagged, "raw": size.raw, "seed": 7}
    settings |= {"attributes": size.attributes, "hierarchy": HIERARCHY}
    return fca_q.simulate(population="higher-order", **settings | changes)


def _size() -> Size:
    """The size of the inputs in the current folder, which is named after it."""
    return SIZES[Path.cwd().name]


def _lattice(context: Any) -> Any:
    lattice = fca_q.Lattice(context)
    return lattice, lattice.implications(), lattice.draw("out.svg")


def _fit(q: Any, responses: Any) -> Any:
    return fca_q.fit(q, responses, "gdina").to_dict(statistics=True)


def _irt(scores: Any) -> Any:
    return fca_q.irt.fit(scores).to_dict(True, item_fit=True)


def _steps(q: Any, scores: Any) -> Any:
    from fca_q.tables import Reading

    return fca_q.check(q, scores, reading=Reading(max_score=3))


def _calibration(q: Any, responses: Any) -> Any:
    loop = fca_q.Calibration(q, responses)
    return [step.distance for step in loop], loop.result


def _compare(q: Any, responses: Any) -> Any:
    fits = {model: fca_q.fit(q, responses, model) for model in ("dina", "rrum", "gdina")}
    return fca_q.compare(fits | {name: fca_q.irt.fit(responses, name) for name in ("pcm", "gpcm")})


def _figures(q: Any, responses: Any) -> Any:
    from fca_q.models.statistics.figures import figures

    return figures(fca_q.fit(q, responses, "gdina"))


def _dif(q: Any, responses: Any, people: Any) -> Any:
    return fca_q.fit(q, responses, groups=people["group"].to_numpy()).dif()


def _reports(responses: Any, people: Any) -> Any:
    reports = fca_q.load_fit("fit.json").score_reports(responses, people=people, by="class")
    return reports.save("out")


FEATURES = {
    "check, Q alone": Feature("all_q", _named("check"), "check all_q.csv"),
    "check": Feature("q answers", _named("check"), "check q.csv answers.csv"),
    "check --out": Feature(
        "q answers",
        lambda q, answers: fca_q.check(q, answers).save("out"),
        "check q.csv answers.csv --out out",
    ),
    "panel": Feature(
        "q answers",
        lambda q, answers: fca_q.check(q, answers).workbook("out.xlsx"),
        "panel q.csv answers.csv --out out.xlsx",
    ),
    "Calibration": Feature("q answers", _calibration),
    "hierarchy": Feature("q answers", _named("hierarchy"), "hierarchy q.csv answers.csv"),
    "test_hierarchy": Feature(
        "own_q own_answers",
        lambda q, answers: fca_q.test_hierarchy(q, answers, HIERARCHY, replications=19),
        f"hierarchy own_q.csv own_answers.csv --test --hierarchy '{HIERARCHY}' --replications 19",
    ),
    "lattice": Feature("context", _lattice, "lattice context.csv --implications --out out.svg"),
    "fit": Feature("q tagged", _fit, "fit q.csv tagged.csv --model gdina"),
    "classify": Feature(
        "tagged",
        lambda answers: fca_q.load_fit("fit.json").classify(answers),
        "classify fit.json tagged.csv",
    ),
    "score reports": Feature(
        "learners learners_people",
        _reports,
        "classify fit.json learners.csv --people learners_people.csv --by class --reports out",
    ),
    "compare": Feature("q tagged", _compare, "compare q.csv tagged.csv"),
    "figures": Feature("q tagged", _figures, "figures q.csv tagged.csv"),
    "DIF": Feature(
        "q tagged people", _dif, "fit q.csv tagged.csv --people people.csv --groups group --dif"
    ),
    "occasions": Feature(
        "q tagged later",
        lambda q, *occasions: fca_q.fit_occasions(q, occasions),
        "occasions q.csv tagged.csv later.csv",
    ),
    "assemble": Feature(
        "",
        lambda: fca_q.assemble(fca_q.load_fit("fit.json"), 0.8, complete=False),
        "assemble fit.json --accuracy 0.8 --no-complete",
    ),
    "calibrate": Feature("q answers", _named("calibrate"), "calibrate q.csv answers.csv"),
    "validate": Feature("flawed_q tagged", _named("validate"), "validate flawed_q.csv tagged.csv"),
    "estimate": Feature(
        "tagged",
        lambda answers: fca_q.estimate(answers, _size().attributes),
        "estimate tagged.csv -k {attributes}",
    ),
    "simulate": Feature(
        "",
        lambda: _simulate(_size()).save("out"),
        "simulate --people {people} --items {tagged} --raw {raw} --attributes {attributes} "
        f"--hierarchy '{HIERARCHY}' --population higher-order --out out",
    ),
    "adaptive tests": Feature("", lambda: fca_q.simulate_adaptive(_simulate(_size()), length=10)),
    "study": Feature("", lambda: fca_q.study("study.toml", "out"), "study study.toml --out out"),
    "irt": Feature("graded", _irt, "irt graded.csv --se"),
    "partial credit": Feature("step_q graded", _steps, "check step_q.csv graded.csv --max-score 3"),
    "neural": Feature(
        "all_q answers",
        lambda q, answers: fca_q.neural.fit(q, answers, epochs=3).diagnose(),
        "neural all_q.csv answers.csv --epochs 3",
    ),
}

STUDY = """task = "validation"
methods = ["posterior", "pvaf"]
replications = {}
fixed = {{ items = 20, attributes = 4, wrong = 0.1 }}
grid = {{ people = [200, 500] }}
"""


def _after_a_lesson(bank: Any) -> Any:
    """Answers to the expert's items, once everyone has gained 30% of the attributes they lacked."""
    import numpy as np

    rng = np.random.default_rng(8)
    lacks = (bank.states == 0) & (rng.random(bank.states.shape) > 0.3)
    chance = np.where(lacks * 1 @ bank.q.T, 0.2, 0.85)
    return bank.responses[bank.q.index] * 0 + (rng.random(chance.shape) < chance)


def write_inputs() -> None:
    """Fill the current folder. Skills are correlated, and each person answers one booklet."""
    import numpy as np
    import pandas as pd

    size, rng = _size(), np.random.default_rng(7)

    def in_booklets(answers: pd.DataFrame) -> pd.DataFrame:
        asked = rng.permuted(
            np.tile(np.arange(answers.shape[1]) < size.seen, (BOOKLETS, 1)), axis=1
        )
        return answers.where(asked[np.arange(len(answers)) % BOOKLETS])

    def write_answers(name: str, answers: pd.DataFrame) -> None:
        cells = np.array(["", *"0123"])[answers.fillna(-1).to_numpy(int) + 1].tolist()
        lines = (f"P{at},{','.join(row)}" for at, row in enumerate(cells))
        Path(f"{name}.csv").write_text("\n".join([",".join(["id", *answers]), *lines]))

    bank, graded = _simulate(size), _simulate(size, steps=(2, 3), raw=size.tagged // 3)
    answers = in_booklets(bank.responses)
    write_answers("answers", answers)
    write_answers("tagged", answers[bank.q.index])
    write_answers("graded", in_booklets(graded.responses))
    # Only rows that leave out their prerequisites can test a hierarchy.
    own = _simulate(size, people=1, hierarchy=None).q
    tested = fca_q.simulate(own, people=size.people, hierarchy=HIERARCHY, population="higher-order")
    write_answers("own_answers", in_booklets(tested.responses))
    flawed = _simulate(size, people=1, wrong=0.05).q
    for name, q in {
        "q": bank.q,
        "own_q": own,
        "all_q": bank.true_q,
        "flawed_q": flawed,
        "step_q": graded.q,
    }.items():
        q.to_csv(f"{name}.csv")
    crosses = rng.random(size.context) < 3 / size.context[1]
    people = pd.DataFrame({"group": rng.choice(["a", "b"], size.people)})
    people["class"] = [f"C{at // CLASS}" for at in people.index]
    people = people.add_prefix("P", axis=0).rename_axis("id")
    people.to_csv("people.csv")
    learners = max(size.people // REPORTED, CLASS)
    people[:learners].to_csv("learners_people.csv")
    write_answers("learners", answers[bank.q.index][:learners])
    write_answers("later", _after_a_lesson(bank).where(answers[bank.q.index].notna()))
    pd.DataFrame(crosses * 1).add_prefix("A").add_prefix("Item", axis=0).to_csv("context.csv")
    fca_q.fit(bank.q, answers[bank.q.index][:2000]).save("fit.json")
    Path("study.toml").write_text(STUDY.format(size.replications))


def ready(feature: Feature) -> Callable[[], str]:
    """The call on the current folder's tables, with the display of its result."""
    import pandas as pd

    shutil.rmtree("out", ignore_errors=True)
    tables = [pd.read_csv(f"{name}.csv", index_col=0) for name in feature.tables.split()]
    return lambda: repr(feature.call(*tables))
