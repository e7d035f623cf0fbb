"""Neural diagnosis on Math1: the table of measures, or the time beside the paper's recipe.

    python benchmarks/neural.py FOLDER [--speed]

FOLDER holds q_matrix.csv, train.csv, valid.csv and test.csv, as split by Li et al. (2024).
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, linear

import fca_q
from fca_q.neural import metrics
from fca_q.tables import Log, QMatrix, read_answers
from fca_q.tables.people import places_among

SEEDS = range(3)
MODELS = ("id-cdm", "no-monotonicity", "no-encoder", "neuralcdm")


class Positive(nn.Linear):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return linear(values, self.weight.abs(), self.bias)


class Published(nn.Module):
    """ID-CDM as its paper describes it, on the dense table of signs."""

    def __init__(self, q: QMatrix, log: Log) -> None:
        super().__init__()
        (items, skills), s = q.entries.shape, nn.Sigmoid()
        self.q, self.rows = torch.tensor(q.entries).float(), torch.zeros(log.n_people, items)
        self.rows[log.person, log.item] = torch.tensor(2.0 * log.score - 1).float()
        self.columns = self.rows.T.contiguous()
        self.theta = nn.Sequential(Positive(items, 256), s, Positive(256, skills), s)
        self.psi = nn.Sequential(
            nn.Linear(log.n_people, 512), s, nn.Linear(512, 256), s, nn.Linear(256, skills), s
        )
        self.u, self.v, drop = Positive(skills, 32), nn.Linear(skills, 32), nn.Dropout(0.5)
        self.y = nn.Sequential(
            nn.Linear(32, 64), s, drop, nn.Linear(64, 32), s, drop, nn.Linear(32, 1)
        )
        for part in self.modules():
            if isinstance(part, nn.Linear):
                nn.init.xavier_normal_(part.weight)

    def forward(self, person: torch.Tensor, item: torch.Tensor) -> torch.Tensor:
        theta, psi, q = self.theta(self.rows[person]), self.psi(self.columns[item]), self.q[item]
        return self.y(self.u(theta * q) - self.v(psi * q))[:, 0]


def log_loss(test: Log, chances: np.ndarray) -> float:
    return float(-np.log(np.where(test.score, chances, 1 - chances)).mean())


def report(name: str, seconds: float, test: Log, chances: np.ndarray) -> None:
    accuracy, rmse = metrics.accuracy(test.score, chances), metrics.rmse(test.score, chances)
    found = f"test loss {log_loss(test, chances):.4f}  accuracy {accuracy:.3f}  RMSE {rmse:.3f}"
    print(f"{name:24} {seconds:6.2f} s  {found}", flush=True)


def published(q: QMatrix, train: Log, test: Log) -> list[tuple[float, float]]:
    """Rate 0.0005, batch 32, 5 epochs: the seconds spent and the test loss after each epoch."""
    torch.manual_seed(0)
    net, spent, marks = Published(q, train), 0.0, []
    optimiser = torch.optim.Adam(net.parameters(), 0.0005, fused=True)
    answers = torch.tensor(np.c_[train.person, train.item, train.score]).long()
    asked = torch.tensor(np.c_[places_among(train, test)[test.person], test.item]).long()
    for epoch in range(1, 6):
        start = time.perf_counter()
        net.train()
        for batch in answers[torch.randperm(len(answers))].split(32):
            person, item, score = batch.T
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(net(person, item), score.float()).backward()
            optimiser.step()
        spent += time.perf_counter() - start
        with torch.no_grad():
            chances = torch.cat([net.eval()(*part.T) for part in asked.split(512)]).sigmoid()
        report(f"paper, epoch {epoch}", spent, test, chances.numpy())
        marks.append((spent, log_loss(test, chances.numpy())))
    return marks


def speed(q: QMatrix, train: Log, valid: Log, test: Log) -> None:
    """Both on one thread, and with PyTorch's imports done."""
    torch.set_num_threads(1)
    seconds, loss = min(published(q, train, test), key=lambda mark: mark[1])
    for seed in SEEDS:
        start = time.perf_counter()
        fit = fca_q.neural.fit(q, train, validation=valid, seed=seed)
        spent, chances = time.perf_counter() - start, fit.predict_answers(train, test)
        report(f"default, seed {seed}", spent, test, chances)
        verdict = "reached" if log_loss(test, chances) <= loss else "NOT reached"
        print(f"  the paper's best loss {verdict}, {seconds / spent:.0f} times as fast")


def doubled(log: Log) -> Log:
    people = [*log.people, *(f"copy of {person}" for person in log.people)]
    person = np.r_[log.person, log.person + log.n_people]
    return Log(people, len(people), log.items, person, np.tile(log.item, 2), np.tile(log.score, 2))


def table(q: QMatrix, train: Log, valid: Log, test: Log) -> None:
    """Means over the seeds. IDS is from one more fit, with every learner entered twice."""
    dina = fca_q.fit(q, train)
    runs = []
    for seed in SEEDS:
        fits = {m: fca_q.neural.fit(q, train, m, validation=valid, seed=seed) for m in MODELS}
        runs.append(fca_q.neural.evaluate(fits | {"DINA": dina}, train, test))
    models = pd.concat(runs).groupby("model", sort=False)
    means, twice = models.mean(), doubled(train)
    fits = {m: fca_q.neural.fit(q, twice, m, validation=valid) for m in MODELS}
    for name, fit in (fits | {"DINA": fca_q.fit(q, twice)}).items():
        means.loc[name, "ids"] = metrics.ids(fit.diagnose(twice), twice)
    print(means.round(3).to_string())
    print("Range over seeds", (models.max() - models.min()).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    q, train = read_answers(folder / "q_matrix.csv", folder / "train.csv")
    valid, test = (read_answers(q, folder / f"{part}.csv")[1] for part in ("valid", "test"))
    (speed if "--speed" in sys.argv else table)(q, train, valid, test)
