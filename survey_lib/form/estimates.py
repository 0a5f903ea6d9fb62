"""Estimates that stay valid however wrong the model is: augmented inverse-probability weighting.

With y an answer, f its prediction from the other answers, and pi its inclusion probability (the probability
that it was asked), the adjusted answer is

    z = f + (y - f) / pi   if it was asked,        z = f   if not.

E[z] = y whatever f is (Robins, Rotnitzky and Zhao 1994). A good f only makes z less noisy.
"""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.form.fieldwork import Fieldwork
from survey_lib.form.intervals import Mean, score_interval, with_change
from survey_lib.form.others import from_other_answers
from survey_lib.form.sample import Sample
from survey_lib.responses import Question, Responses, code_table
from survey_lib.scores import Keys, Scores

LEAST_ASKED, LEAST_EFFECTIVE = 10, 5  # the fewest answers for an interval, and their least effective sample size
NEVER_INCLUDED, TOO_FEW = "some people had no chance of being asked it", "too few were asked to support an interval"
TINY = 1e-300  # keeps an empty group from dividing by zero


class Base(NamedTuple):
    """The people whom one question's figures describe: those who would answer it. The first two are by respondent."""

    member: np.ndarray  # an unbiased estimate of 1 if they would answer, and 0 if not
    inverse_probability_weight: np.ndarray  # 1 / pi for an answer, and 0 for none
    size: np.ndarray  # each group's weighted sum of `member`
    given: np.ndarray  # groups x levels: each level's weighted share of the answers
    eligible: np.ndarray  # how many it applies to
    asked: np.ndarray
    effective: np.ndarray  # Kish's effective sample size: (sum of w / pi)^2 / sum of (w / pi)^2
    planned: np.ndarray  # the same, as the form's design would lead one to expect
    note: np.ndarray


class Interviews:
    """Finished interviews. The methods take `weights` and `by` as Series on their index."""

    def __init__(
        self, work: Fieldwork, questions: Sequence[Question], index: pd.Index, scores: Keys, model: BayesianModel | None
    ) -> None:
        if not len(index):
            raise ValueError("there are no finished interviews")
        self.work = Fieldwork(*map(np.asfortranarray, work))  # it is read a question at a time
        self.questions = questions
        self.index = index
        self.scores = scores
        self.model = model

    @classmethod
    def in_full(cls, full: Responses, scores: Keys | None = None) -> "Interviews":
        """A wave that asked everybody everything."""
        asked = np.ones(full.levels.shape, dtype=bool, order="F")
        applies = SkipLogic(full.questions).open(full.levels)
        work = Fieldwork(full.levels, asked, ~asked, asked.astype(np.float32), applies)
        return cls(work, full.questions, full.people.index, scores or full.scores, None)

    def without(self, left_out: np.ndarray) -> "Interviews":
        """As if the question did not apply, wherever this respondents x questions array is true."""
        others = copy.copy(self)
        others._f, others.work = self._f, self.work._replace(applies=self.work.applies & ~left_out)
        return others

    @cached_property
    def _f(self) -> np.ndarray:
        if self.model is None or not self.work.probed.any():
            return np.broadcast_to(0.0, (*self.work.levels.shape, code_table(self.questions).shape[1]))
        return from_other_answers(self.model, self.work)

    def _predicted(self, j: int, values: np.ndarray) -> np.ndarray:
        """f, for question j with these values for its levels."""
        return np.einsum("ir,r->i", self._f[:, j, : len(values)], values)

    def _base(self, j: int, sample: Sample) -> Base:
        work, total = self.work, sample.total  # total @ x is each group's weighted sum of x
        levels, applies, pi = work.levels[:, j], work.applies[:, j], work.inclusion_probability[:, j]
        answered = levels >= 0
        declined = (work.core[:, j] | work.probed[:, j]) & ~answered
        inverse_pi = applies / np.where(pi > 0, pi, np.inf)
        weight = answered * inverse_pi
        # Whether somebody would answer is adjusted like an answer, with a prediction of 1.
        member = applies - declined * inverse_pi

        size = total @ member
        eligible = sample.members @ applies
        asked = (sample.members @ (weight > 0)).astype(int)
        effective = (total @ weight) ** 2 / np.maximum(total @ (sample.weights * weight**2), TINY)
        planned = (total @ applies) ** 2 / np.maximum(total @ (sample.weights * inverse_pi), TINY)
        note = _note(asked, effective, empty=size <= 0, never_included=total @ (applies & (pi == 0)) > 0)
        given = np.column_stack([total @ (weight * (levels == r)) for r in range(len(self.questions[j].codes))])
        given /= np.maximum(given.sum(axis=1, keepdims=True), TINY)
        return Base(member, weight, size, given, eligible, asked, effective, planned, note)

    def _adjusted(self, j: int, values: np.ndarray, base: Base) -> np.ndarray:
        """z. Its expectation is y for somebody who would answer, and 0 for anybody else."""
        f = self._predicted(j, values)
        residual = values[self.work.levels[:, j]] - f
        return base.member * f + base.inverse_probability_weight * residual

    def _mean(self, j: int, values: np.ndarray, sample: Sample, base: Base) -> Mean:
        """The weighted mean of z, over the people who would have answered."""
        z = self._adjusted(j, values, base)
        size = np.where(base.size > 0, base.size, 1)
        estimate = sample.total @ z / size
        influence = sample.weights * (z - estimate[sample.group] * base.member) / size[sample.group]
        # With u an answer's place on the scale, from 0 to 1, Var(u) = E[u] (1 - E[u]) - E[u (1 - u)].
        u = (values - values.min()) / np.ptp(values)
        place = base.given @ u
        largest_variance = np.maximum(place * (1 - place), TINY)
        dispersion = (1 - base.given @ (u * (1 - u)) / largest_variance).clip(0, 1)
        return Mean(estimate, influence, base.effective, place, dispersion, base.asked, base.note)

    def estimate(
        self, weights: pd.Series | None = None, by: pd.Series | None = None, *, what: str = "means",
        since: pd.DataFrame | None = None,
    ) -> pd.DataFrame:  # fmt: skip
        """See `Form.estimate`."""
        if what not in ("means", "shares", "scores"):
            raise ValueError(f'what must be "means", "shares" or "scores", not {what!r}')
        sample = Sample.of(self.index, weights, by)
        rows = {"means": self._mean_rows, "shares": self._share_rows, "scores": self._score_rows}[what]
        parts = list(rows(sample))
        table = pd.DataFrame({key: [cell for part in parts for cell in part[key]] for key in parts[0]})
        return table if since is None else with_change(table, since)

    def _mean_rows(self, sample: Sample) -> Iterator[dict]:
        for j, q in enumerate(self.questions):
            mean = self._mean(j, np.array(q.codes, dtype=float), sample, self._base(j, sample))
            yield _rows(mean, sample, q.codes[0], q.codes[-1], question=q.name)

    def _share_rows(self, sample: Sample) -> Iterator[dict]:
        """A share is the mean of a value that is 1 for its level, and 0 for the others."""
        for j, q in enumerate(self.questions):
            base = self._base(j, sample)
            for chose, code, label in zip(np.eye(len(q.codes)), q.codes, q.options, strict=True):
                yield _rows(self._mean(j, chose, sample, base), sample, 0, 1, question=q.name, code=code, label=label)

    def _score_rows(self, sample: Sample) -> Iterator[dict]:
        """A score's mean is the mean of its questions' means, and it rests on all their answers together."""
        if not self.scores:
            raise ValueError("there are no scores: declare them, or pass scores= when you make the form")
        scores = Scores(self.scores, self.questions)
        for s, name in enumerate(scores.names):
            bases = {j: self._base(j, sample) for j in np.flatnonzero(scores.members[s]).tolist()}
            means = [self._mean(j, np.array(self.questions[j].codes) * 1.0, sample, b) for j, b in bases.items()]
            key = scores.matrix[s, list(bases)]
            mean = Mean(*map(np.array, zip(*means, strict=True)))  # with a row for each question

            # Kish's effective sample size: the smaller of what the design predicts, and what the answers come to.
            planned = 1 / (key**2 @ [1 / np.maximum(base.planned, 1e-9) for base in bases.values()])
            effective = np.minimum(planned, mean.effective.sum(axis=0))
            asked = mean.asked.sum(axis=0)
            empty = np.any([(base.eligible < LEAST_ASKED) | (base.size <= 0) for base in bases.values()], axis=0)
            note = _note(asked, effective, empty, never_included=(mean.note == NEVER_INCLUDED).any(axis=0))

            estimate = key @ mean.estimate + scores.offset[s]
            dispersion = mean.dispersion.mean(axis=0)
            place = 0.5 + key @ (mean.place - 0.5)
            score = Mean(estimate, key @ mean.influence, effective, place, dispersion, asked, note)
            yield _rows(score, sample, scores.lowest[s], scores.highest[s], question=name)

    def adjusted(self, weights: pd.Series | None = None) -> pd.DataFrame:
        """z for every person and question, allowing for refusals. What does not apply is NaN.

        Somebody who declines is given the question's mean. That alone would shrink every difference between people by
        the response rate r, so the distances from the mean are divided by r: the probability of an answer is pi r.
        """
        sample, columns = Sample.of(self.index, weights, None), {}
        for j, question in enumerate(self.questions):
            base, applies = self._base(j, sample), self.work.applies[:, j]
            columns[question.name] = np.full(len(applies), np.nan)
            if base.note[0] != NEVER_INCLUDED and base.size[0] > 0:
                z = self._adjusted(j, np.array(question.codes, dtype=float), base)
                mean = sample.total @ z / base.size
                response_rate = base.size / (sample.total @ applies)
                columns[question.name] = np.where(applies, mean + (z - mean * base.member) / response_rate, np.nan)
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
        f = self._predicted(j, codes)[probes]
        residual = codes[self.work.levels[probes, j]] - f
        weight = 1 / self.work.inclusion_probability[probes, j]
        share = weight / weight.sum()
        shift = share @ residual
        # A few probes can agree by luck, so their variance is taken to be no less than the model expects.
        observed_variance = share @ (residual - shift) ** 2
        expected_variance = share @ (self._f[probes, j, : len(codes)] @ codes**2 - f**2)
        variance = max(observed_variance, expected_variance)
        # The predictions have sampling error too. They rest on the first wave's respondents who are like these.
        learned_from = max(self.model.n_answers_[j] * weight.sum() / self.work.applies[:, j].sum(), 1)
        standard_error = np.sqrt(variance * (share @ share + 1 / learned_from) + 1e-12)
        p = 2 * special.ndtr(-abs(shift) / standard_error)
        return self.questions[j].name, probes.sum(), shift, p, abs(shift) > 0.03 * np.ptp(codes)


def _note(asked: np.ndarray, effective: np.ndarray, empty: np.ndarray, never_included: np.ndarray) -> np.ndarray:
    """Why each group gets no figure, or "" if it gets one."""
    too_few = (asked < LEAST_ASKED) | (effective < LEAST_EFFECTIVE) | empty
    return np.select([never_included, too_few], [NEVER_INCLUDED, TOO_FEW], "")


def _rows(mean: Mean, sample: Sample, lowest: float, highest: float, **names: object) -> dict:
    """The columns of the table, with a cell for each group."""
    n = len(mean.influence)
    variance = sample.members @ mean.influence**2 * n / max(n - 1, 1)
    low, high = score_interval(mean, variance, lowest, highest)
    given = np.where(mean.note == "", 1, np.nan)
    return {
        **{key: [name] * len(sample.labels) for key, name in names.items()},
        "group": sample.labels,
        "estimate": given * mean.estimate.clip(lowest, highest),
        "low": given * low,
        "high": given * high,
        "asked": mean.asked,
        "standard_error": given * np.sqrt(variance),
        "margin": given * (high - low) / 2,
        "note": mean.note.tolist(),
    }


def toplines(
    full: Responses, weights: pd.Series | None = None, by: pd.Series | None = None, *, what: str = "means",
    scores: Keys | None = None,
) -> pd.DataFrame:  # fmt: skip
    """Make `Form.estimate`'s table for a wave that asked everybody everything.

    Parameters
    ----------
    full : Responses
        The answers.
    weights : Series, optional
        Survey weights, on the index of `full.people`.
    by : Series, optional
        Each respondent's group, on the same index, for a crosstab.
    what : {"means", "shares", "scores"}, default "means"
        Each question's mean code, the share who chose each level, or each score's mean.
    scores : dict, optional
        The scale scores, if they are not those declared in `full`.

    Returns
    -------
    DataFrame
        A row for each figure in each group, with its `estimate` and its 95% interval from `low` to `high`.

    Examples
    --------
    >>> from survey_lib import load_dataset, toplines
    >>> toplines(load_dataset("bfi"))[["question", "estimate", "low", "high"]].head(2).round(1)
      question  estimate  low  high
    0       A1       2.4  2.4   2.5
    1       A2       4.8  4.8   4.8
    """
    return Interviews.in_full(full, scores).estimate(weights, by, what=what)
