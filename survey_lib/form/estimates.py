"""Estimates that stay valid however wrong the model is: augmented inverse-probability weighting.

With y an answer, f its prediction from the other answers, and pi its chance of being asked, the adjusted answer is

    z = f + (y - f) / pi   if it was asked,        z = f   if not.

E[z] = y whatever f is (Robins, Rotnitzky and Zhao 1994). A good f only makes z less noisy.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from survey_lib.dral.bayesian import BayesianModel
from survey_lib.form.fieldwork import Fieldwork
from survey_lib.form.others import from_other_answers
from survey_lib.labels import normalise
from survey_lib.responses import Question, Responses, code_table
from survey_lib.scores import Keys, Scores
from survey_lib.skips import Skips

EVERYBODY = "all"
LEAST_ASKED, LEAST_EFFECTIVE = 10, 5  # for an interval: answers, and their worth once weighted (Kish)
NO_CHANCE, TOO_FEW = "some people had no chance of being asked it", "too few were asked to support an interval"


class Sample(NamedTuple):
    weights: np.ndarray
    group: np.ndarray  # each respondent's, or -1 for none
    labels: list
    total: sparse.csr_array  # total @ x is each group's weighted sum of x
    members: sparse.csr_array  # and members @ x is its plain sum, over those with any weight


class Mean(NamedTuple):
    """One quantity's estimate in each group, and how much each respondent sways their group's."""

    estimate: np.ndarray
    influence: np.ndarray
    jump: np.ndarray  # the squared sway of one more answer, as surprising as its scale allows
    asked: np.ndarray
    note: np.ndarray


class Interviews:
    """Finished interviews. The methods take `weights` and `by` as Series on their index."""

    def __init__(
        self, work: Fieldwork, questions: Sequence[Question], index: pd.Index, scores: Keys, model: BayesianModel | None
    ) -> None:
        if not len(index):
            raise ValueError("there are no finished interviews")
        self.work = Fieldwork(*map(np.asfortranarray, work))  # it is read a question at a time
        self.questions, self.index, self.scores, self.model = questions, index, scores, model

    @cached_property
    def _f(self) -> np.ndarray:
        if self.model is None or not self.work.probed.any():
            return np.broadcast_to(0.0, (*self.work.levels.shape, code_table(self.questions).shape[1]))
        return from_other_answers(self.model, self.work)

    def _parts(self, j: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For question j, with these values for its levels: f, y - f where answered, and 1 / pi where asked."""
        work, levels = self.work, self.work.levels[:, j]
        f = np.einsum("ir,r->i", self._f[:, j, : len(values)], values)
        asked = work.core[:, j] | work.probed[:, j]
        return f, np.where(levels >= 0, values[levels] - f, 0), asked / np.where(asked, work.chance[:, j], 1)

    def _mean(self, j: int, values: np.ndarray, sample: Sample) -> Mean:
        """The weighted mean of z, over the people who would have answered."""
        work, (f, surprise, stands_for) = self.work, self._parts(j, values)
        answered, chance = work.levels[:, j] >= 0, work.chance[:, j]
        # Whether somebody would answer is estimated in the same way, with a prediction of 1.
        counts = work.applies[:, j] * (1 - stands_for * ~answered)
        z = counts * f + stands_for * surprise
        size = sample.total @ counts
        empty, size = size <= 0, np.where(size > 0, size, 1)
        estimate = sample.total @ z / size
        influence = sample.weights * (z - estimate[sample.group] * counts) / size[sample.group]

        asked = (sample.members @ answered).astype(int)
        reach = sample.weights * answered * stands_for
        effective = (sample.total @ (answered * stands_for)) ** 2 / np.maximum(
            sample.total @ (reach * stands_for), 1e-300
        )
        note = np.where((asked < LEAST_ASKED) | (effective < LEAST_EFFECTIVE) | empty, TOO_FEW, "")
        note = np.where(sample.total @ (work.applies[:, j] & (chance == 0)) > 0, NO_CHANCE, note)

        # Who would supply the next surprise? Each person in proportion to their share of the variance, w^2 / pi.
        sway = np.where(chance > 0, sample.weights / np.maximum(chance, 1e-9), 0)
        typical = (sample.total @ (sway**2 * chance)) / np.maximum(sample.total @ (chance > 0), 1e-300)
        jump = typical * (np.ptp(values) / size) ** 2 / (4 if len(set(values)) == 2 else 8)
        return Mean(estimate, influence, jump, asked, note)

    def estimate(
        self, weights: pd.Series | None = None, by: pd.Series | None = None, *, what: str = "means",
        since: pd.DataFrame | None = None,
    ) -> pd.DataFrame:  # fmt: skip
        """See `Form.estimate`."""
        sample = self._sample(weights, by)
        if what == "scores":
            parts = self._score_rows(sample)
        elif what == "means":
            parts = [
                _rows(self._mean(j, np.array(q.codes) * 1.0, sample), sample, q.codes[0], q.codes[-1], question=q.name)
                for j, q in enumerate(self.questions)
            ]
        elif what == "shares":
            parts = [
                _rows(self._mean(j, chose, sample), sample, 0, 1, question=q.name, code=code, label=label)
                for j, q in enumerate(self.questions)
                for chose, code, label in zip(np.eye(len(q.codes)), q.codes, q.options, strict=True)
            ]
        else:
            raise ValueError(f'what must be "means", "shares" or "scores", not {what!r}')
        table = pd.DataFrame({key: [cell for part in parts for cell in part[key]] for key in parts[0]})
        return table if since is None else _with_change(table, since)

    def _score_rows(self, sample: Sample) -> list[dict]:
        """A score's mean is the mean of its questions' means."""
        if not self.scores:
            raise ValueError("there are no scores: declare them, or pass scores= when you make the form")
        scores, parts = Scores(self.scores, self.questions), []
        for s, name in enumerate(scores.names):
            members = np.flatnonzero(scores.members[s]).tolist()
            means = [self._mean(j, np.array(self.questions[j].codes, dtype=float), sample) for j in members]
            estimate, influence, jump, asked, notes = (np.array(each) for each in zip(*means, strict=True))
            key, note = scores.matrix[s, members], notes[(notes != "").argmax(axis=0), range(notes.shape[1])]
            mean = Mean(
                key @ estimate + scores.offset[s], key @ influence, key**2 @ jump / len(key), asked.min(axis=0), note
            )
            parts.append(_rows(mean, sample, scores.lowest[s], scores.highest[s], question=name))
        return parts

    def adjusted(self, weights: pd.Series | None = None) -> pd.DataFrame:
        """z for every person and question. A refusal counts as the question's mean, and what does not apply is NaN."""
        sample, columns = self._sample(weights, None), {}
        for j, question in enumerate(self.questions):
            codes = np.array(question.codes, dtype=float)
            mean, (f, surprise, stands_for) = self._mean(j, codes, sample), self._parts(j, codes)
            surprise = np.where(self.work.levels[:, j] >= 0, surprise, mean.estimate[0] - f)
            usable = self.work.applies[:, j] & (mean.note[0] != NO_CHANCE)
            columns[question.name] = np.where(usable, f + stands_for * surprise, np.nan)
        return pd.DataFrame(columns, self.index)

    def drift(self) -> pd.DataFrame:
        """Do the probes' answers differ from their predictions, on average? If so, new respondents are unlike the old.

        `drifted` needs a shift of over 3% of the scale that passes Holm's test of all the questions at 5%.
        """
        answered_probes = (self.work.probed & (self.work.levels >= 0)).sum(axis=0)
        rows = [self._shift(j) for j in np.flatnonzero(answered_probes >= 30).tolist()]
        table = pd.DataFrame(rows, columns=["question", "probes", "shift", "p", "drifted"])
        table = table.sort_values("p", ignore_index=True)
        holm = (table["p"] * (len(table) - table.index)).cummax().clip(upper=1)
        return table.assign(p=holm, drifted=table["drifted"].astype(bool) & (holm < 0.05))

    def _shift(self, j: int) -> tuple:
        assert self.model is not None
        codes = np.array(self.questions[j].codes, dtype=float)
        probes = self.work.probed[:, j] & (self.work.levels[:, j] >= 0)
        f, surprise, stands_for = (part[probes] for part in self._parts(j, codes))
        share = stands_for / stands_for.sum()
        shift = share @ surprise
        # A few probes can agree by luck, so their spread is taken to be no less than the model expects.
        spread = max(share @ (surprise - shift) ** 2, share @ (self._f[probes, j, : len(codes)] @ codes**2 - f**2))
        # The model's own level is an estimate too, from the first wave's people who would have been left for a probe.
        learned_from = max(self.model.n_answers_[j] * stands_for.sum() / self.work.applies[:, j].sum(), 1)
        p = 2 * special.ndtr(-abs(shift) / np.sqrt(spread * (share @ share + 1 / learned_from) + 1e-12))
        return self.questions[j].name, probes.sum(), shift, p, abs(shift) > 0.03 * np.ptp(codes)

    def _sample(self, weights: pd.Series | None, by: pd.Series | None) -> Sample:
        w = (
            np.ones(len(self.index))
            if weights is None
            else self._aligned(weights, "weights").to_numpy(float, na_value=np.nan)
        )
        if not (good := np.isfinite(w) & (w >= 0)).all() or not w.any():
            raise ValueError(f"weights must be numbers, 0 or more and not all 0: see row {self.index[good.argmin()]}")
        group, labels = (
            (np.zeros(len(w), dtype=int), [EVERYBODY])
            if by is None
            else pd.factorize(self._aligned(by, "by"), sort=True)
        )
        if not len(labels):
            raise ValueError("by puts nobody in a group")
        rows = np.flatnonzero(group >= 0)
        total = sparse.csr_array((w[rows], (group[rows], rows)), (len(labels), len(w)))
        return Sample(w, group, list(labels), total, (total > 0).astype(float))

    def _aligned(self, series: pd.Series, name: str) -> pd.Series:
        if not isinstance(series, pd.Series):
            raise ValueError(f"{name} must be a Series on the same index as the answers")
        if series.index.equals(self.index):
            return series
        if series.index.has_duplicates:
            raise ValueError(f"the index of {name} has repeats, so it cannot be matched to the answers")
        if len(lacking := self.index.difference(series.index)):
            raise ValueError(f"{name} has no value for row {lacking[0]}")
        return series.reindex(self.index)


def _rows(mean: Mean, sample: Sample, lowest: float, highest: float, **names: object) -> dict:
    """The columns of the table, with a cell for each group."""
    n, square = len(mean.influence), mean.influence**2
    squares, fourths = sample.members @ square, sample.members @ square**2
    variance = squares * n / max(n - 1, 1)
    # A few probes can agree by luck. So the interval allows for one more surprise, and has fewer degrees of freedom
    # (Satterthwaite) when a few people carry most of the variance.
    freedom = np.maximum(2 * (squares + mean.jump) ** 2 / np.maximum(fourths + mean.jump**2, 1e-300), 1)
    half = special.stdtrit(freedom, 0.975) * np.sqrt(variance + mean.jump)
    estimate = np.where(mean.note == "", mean.estimate, np.nan)
    within = estimate.clip(lowest, highest)
    return {
        **{key: [name] * len(sample.labels) for key, name in names.items()},
        "group": sample.labels,
        "estimate": within,
        "low": (within - half).clip(lowest, highest),
        "high": (within + half).clip(lowest, highest),
        "asked": mean.asked,
        "standard_error": np.where(mean.note == "", np.sqrt(variance), np.nan),
        "margin": np.where(mean.note == "", half, np.nan),
        "note": mean.note.tolist(),
    }


def _with_change(table: pd.DataFrame, since: pd.DataFrame) -> pd.DataFrame:
    """The two waves are taken to be separate samples."""
    keys = [key for key in ("question", "code", "group") if key in table]
    same_kind = isinstance(since, pd.DataFrame) and ("code" in since) == ("code" in table)
    if not same_kind or {*keys, "estimate", "margin"} - set(since):
        raise ValueError("since must be the same kind of table for the first wave, from toplines() or estimate()")
    now, then = (each.astype({"question": str}).assign(group=each["group"].map(normalise)) for each in (table, since))
    before = now[keys].merge(then.drop_duplicates(keys, keep=False), "left", keys)
    change, half = table["estimate"] - before["estimate"], np.hypot(table["margin"], before["margin"])
    return table.assign(before=before["estimate"], change=change, change_low=change - half, change_high=change + half)


def toplines(
    full: Responses, weights: pd.Series | None = None, by: pd.Series | None = None, *, what: str = "means",
    scores: Keys | None = None,
) -> pd.DataFrame:  # fmt: skip
    """`Form.estimate`'s table for a wave that asked everybody everything. The Series are on `full.people`'s index."""
    asked = np.ones(full.levels.shape, dtype=bool, order="F")
    work = Fieldwork(full.levels, asked, ~asked, asked.astype(np.float32), Skips(full.questions).open(full.levels))
    interviews = Interviews(work, full.questions, full.people.index, scores or full.scores, None)
    return interviews.estimate(weights, by, what=what)
