"""Do the form's intervals cover the truth, and what do the probes cost? A seeded simulation on real respondents.

The model learns from 499 people. The others are the population: new waves are drawn from them with replacement, so
the truth is their own weighted mean. `python benchmarks/coverage.py [WAVES] [SEED]`
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from survey_lib import CalibratedDRAL, Form, Responses, load_dataset, toplines
from survey_lib.validation.folds import Fold

WAVES, SEED = (int(sys.argv[i]) if len(sys.argv) > i else default for i, default in ((1, 100), (2, 0)))
SIZE, GROUPS = 1000, 5


def split(data: str) -> tuple[Responses, Responses, np.ndarray]:
    survey = load_dataset(data)
    rows = np.random.default_rng(SEED).permutation(len(survey))
    people = survey.take(rows[499:])
    return survey.take(rows[:499]), people, people.people.get("weight", pd.Series(1.0, people.people.index)).to_numpy()


def waves(form: Form, people: Responses, weights: np.ndarray) -> dict[str, float]:
    """A wave of 1,000 falls into five groups of about 200, who answer differently."""
    rng, frame = np.random.default_rng(SEED), people.to_frame()
    part = pd.qcut(frame.iloc[:, :6].mean(axis=1).fillna(0).rank(method="first"), GROUPS, labels=False)
    weights = pd.Series(weights, frame.index)
    truths = [
        toplines(people, weights, by, what=what)["estimate"] for what in ("means", "shares") for by in (None, part)
    ]
    found = []
    for wave in range(WAVES):
        rows = rng.choice(frame.index, SIZE)
        interviews = form.read(form.simulate(frame.loc[rows].reset_index(drop=True), wave))
        w, by = (series.loc[rows].reset_index(drop=True) for series in (weights, part))
        tables = [interviews.estimate(w, group, what=what) for what in ("means", "shares") for group in (None, by)]
        covered = [
            truth.between(t["low"], t["high"])[t["note"] == ""].mean() for t, truth in zip(tables, truths, strict=True)
        ]
        found.append([*covered, (tables[1]["note"] != "").mean()])
    return dict(
        zip(["means", "in groups", "shares", "shares in groups", "no number"], np.nanmean(found, axis=0), strict=True)
    )


def moved(people: Responses, j: int) -> Responses:
    """Raise one question's mean by 15% of its scale, by sending people chosen at random to its top."""
    levels, top = people.levels.copy(), people.n_levels[j] - 1
    given = levels[:, j] >= 0
    share = 0.15 * top / (top - levels[given, j].mean())
    levels[given & (np.random.default_rng(SEED).random(len(levels)) < share), j] = top
    return replace(people, levels=levels)


def efficiency(model: CalibratedDRAL, people: Responses) -> float:
    """All probes at a quarter of the length: the effective sample, over that of a random split with plain means."""
    frame = people.complete().to_frame() if len(people.complete()) > 200 else people.to_frame()
    form = Form(model, round(frame.shape[1] / 4), probes="all")
    many = pd.concat([frame] * max(1, 20_000 // len(frame)), ignore_index=True)
    answers = form.simulate(many, SEED)
    plain = many.var() / answers[many.columns].count()
    return float((plain.to_numpy() / form.estimate(answers)["standard_error"] ** 2).mean())


if __name__ == "__main__":
    coverage, costs = {}, {}
    for data, length in (("ces2018", 20), ("bfi", 12), ("epi", 20)):
        train, people, weights = split(data)
        fold = Fold(CalibratedDRAL().fit(train), train, people.complete(), {"probes": None})
        form = Form(fold.model, length)
        ours, fixed = fold.take(form, SEED), fold.take_fixed(length)
        costs[data] = {
            "error / best fixed form's": (ours.errors**2).mean() / (fixed.errors**2).mean(),
            "effective sample / random split's": efficiency(fold.model, people),
        }
        if data != "epi":
            j = int(np.where(people.means() < np.median(people.means()), ours.asked.mean(axis=0), 1).argmin())
            scrambled = replace(
                train, levels=(train.n_levels - 1 - train.levels[:, ::-1]) * (train.levels[:, ::-1] >= 0)
            )
            coverage[data, "as it is"] = waves(form, people, weights)
            coverage[data, "one question moved"] = waves(form, moved(people, j), weights)
            coverage[data, "a wrong model"] = waves(Form(CalibratedDRAL().fit(scrambled), length), people, weights)
    print(pd.DataFrame(coverage).T.round(3).to_string(), pd.DataFrame(costs).T.round(3).to_string(), sep="\n\n")
