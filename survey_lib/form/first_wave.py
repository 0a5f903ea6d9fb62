"""first_wave.json: the full questionnaire's totals, kept so that later waves can show change.

For each question, group and level, it has the sum of the weights of those who gave that answer, and the sum of their
squares. Without weights, both are the count. Every mean and share, and its interval, follows from those.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.form.disclosure import Publishable, publishable
from survey_lib.form.estimates import TOO_FEW, Interviews, why_no_figure
from survey_lib.form.intervals import TINY, Mean, place_and_dispersion
from survey_lib.form.sample import Sample
from survey_lib.form.tables import Figure, figures_of, table
from survey_lib.labels import name_key
from survey_lib.responses import Question, Responses

FORMAT, VERSION = "survey-lib first wave", 3
KEPT = ["question", "code", "group", "estimate", "low", "high"]
LEAST_GROUP, MOST_GROUPS = 30, 60  # a smaller group's totals could give a person away


def first_wave_bytes(full: Responses, survey: str = "") -> bytes:
    """For everybody, and by each background column. `survey` is the name that reports will give it."""
    breakdowns: dict[str, pd.Series] = {}
    for name, column in full.people.items():
        sizes = column.value_counts()
        large = column.where(column.isin(sizes.index[sizes >= LEAST_GROUP]))
        if full.roles.get(name) != "weight" and 0 < large.nunique() <= MOST_GROUPS:
            breakdowns[name_key(name)] = large
    everybody = Interviews.in_full(full)
    sources = {"": Publishable(everybody, full.weights, False), **publishable(everybody, full.weights, breakdowns)}
    content = {
        "format": FORMAT,
        "version": VERSION,
        "survey": survey,
        "weighted": full.weights is not None,
        "respondents": len(full),
        "questions": [{"name": question.name, "codes": question.codes} for question in full.questions],
        "by": {name: _breakdown(source, breakdowns.get(name)) for name, source in sources.items()},
    }
    return json.dumps(content, separators=(",", ":"), default=_as_json).encode()


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _breakdown(source: Publishable, by: pd.Series | None) -> dict[str, Any]:
    interviews, weights, _ = source
    sample = Sample.of(interviews.index, weights, by)
    # Within each group the weights are scaled to average 1, so that two decimals are enough.
    mean_weight = sample.total.sum(axis=1) / np.maximum(sample.members.sum(axis=1), 1)
    w = sample.weights / np.where(mean_weight > 0, mean_weight, 1)[sample.group]
    stored: dict[str, Any] = {"groups": sample.labels, "totals": []}
    for j, question in enumerate(interviews.questions):
        levels = interviews.work.levels[:, j]
        counted = (levels >= 0) & interviews.work.applies[:, j] & (sample.group >= 0) & (w > 0)
        shape = len(sample.labels), len(question.codes)
        cell = np.ravel_multi_index((sample.group[counted], levels[counted]), shape)
        counts, sums, squares = (np.bincount(cell, w[counted] ** k, np.prod(shape)).reshape(shape) for k in (0, 1, 2))
        note = why_no_figure(counts.sum(axis=1), _effective(sums, squares))
        totals = np.array([counts], dtype=int) if weights is None else np.round([sums, squares], 2)
        totals[:, note != ""] = 0  # withheld
        stored["totals"].append(totals)
    if interviews.scores:  # a score's interval depends on how its answers go together, so its figures are kept instead
        scores = interviews.estimate(weights, by, what="scores").filter(KEPT)
        stored["scores"] = json.loads(scores.to_json(orient="split", index=False))
    return stored


def _effective(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Kish's effective sample size, in each group."""
    return sums.sum(axis=1) ** 2 / np.maximum(squares.sum(axis=1), TINY)


def _figures(question: Question, totals: list, what: str, n: int) -> Iterator[Figure]:
    """What `Interviews.estimate` comes to, when all n respondents were asked."""
    sums, squares = np.array(totals[0]), np.array(totals[-1])
    size = sums.sum(axis=1)
    note = np.where(size > 0, "", TOO_FEW)
    size = np.where(size > 0, size, 1)
    given = sums / size[:, None]
    for names, values in figures_of(question, what):
        estimate = given @ values
        variance = (squares * (values - estimate[:, None]) ** 2).sum(axis=1) / size**2 * n / max(n - 1, 1)
        mean = Mean(estimate, variance, _effective(sums, squares), *place_and_dispersion(given, values), size, note)
        yield Figure(names, mean, values.min(), values.max())


class FirstWave:
    """`obstacle` says why no change can be given, if it cannot."""

    def __init__(self, folder: str | Path, weighted: bool) -> None:
        path, self.obstacle = Path(folder) / "first_wave.json", ""
        self._stored: dict[str, Any] = {"by": {}}
        stored = json.loads(path.read_bytes()) if path.exists() else None
        self.survey: str = (stored or {}).get("survey", "")
        if stored is None:
            self.obstacle = "the folder has no first_wave.json"
        elif stored["version"] > VERSION:
            raise ValueError(f"{path} has format version {stored['version']}, newer than {VERSION}: upgrade survey-lib")
        elif stored["weighted"] != weighted:
            self.obstacle = f"{'this' if weighted else 'the first'} wave is weighted, and the other is not"
        else:
            self._stored = stored

    def table(self, what: str, by: str = "") -> pd.DataFrame | None:
        """To pass as `since`."""
        breakdown = self._stored["by"].get(name_key(by) if by else "", {})
        if what in breakdown:  # scores; and before version 3, every table
            found = pd.DataFrame(**breakdown[what])
            return found.astype(dict.fromkeys(found.columns.difference(["question", "code", "group"]), float))
        if what == "scores" or "totals" not in breakdown:
            return None
        figures: list[Figure] = []
        for question, totals in zip(self._stored["questions"], breakdown["totals"], strict=True):
            question = Question(question["name"], tuple(question["codes"]))
            figures += _figures(question, totals, what, self._stored["respondents"])
        return table(figures, breakdown["groups"]).filter(KEPT)
