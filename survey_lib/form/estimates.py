"""Estimates that stay valid however wrong the model is: augmented inverse-probability weighting.

With y an answer, f its prediction from the other answers, and pi its inclusion probability (the probability
that it was asked), the adjusted answer is

    z = f + (y - f) / pi   if it was asked,        z = f   if not.

E[z] = y whatever f is (Robins, Rotnitzky and Zhao 1994). A good f only makes z less noisy.
"""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.form.fieldwork import Fieldwork
from survey_lib.form.intervals import TINY, Mean, place_and_dispersion, with_change
from survey_lib.form.others import from_other_answers
from survey_lib.form.sample import Sample
from survey_lib.form.tables import Figure, figures_of, table
from survey_lib.responses import Question, Responses, code_table
from survey_lib.scores import Keys, Scores

LEAST_ASKED, LEAST_EFFECTIVE = 10, 5  # the fewest answers for an interval, and their least effective sample size
NEVER_INCLUDED, TOO_FEW = "some people had no chance of being asked it", "too few were asked to support an interval"


class Base(NamedTuple):
    """The people whom one question's figures describe: those who would answer it. The first three are by respondent."""

    f: np.ndarray  # levels x respondents: the predicted probabilities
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

    def _predicted(self, j: int) -> np.ndarray:
        return np.ascontiguousarray(self._f[:, j, : len(self.questions[j].codes)].T, dtype=float)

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
        note = why_no_figure(asked, effective, empty=size <= 0, never_included=total @ (applies & (pi == 0)) > 0)
        given = np.column_stack([total @ (weight * (levels == r)) for r in range(len(self.questions[j].codes))])
        given /= np.maximum(given.sum(axis=1, keepdims=True), TINY)
        return Base(self._predicted(j), member, weight, size, given, eligible, asked, effective, planned, note)

    def _adjusted(self, j: int, values: np.ndarray, base: Base) -> np.ndarray:
        """z. Its expectation is y for somebody who would answer, and 0 for anybody else."""
        f = values @ base.f
        residual = values.take(self.work.levels[:, j]) - f
        return base.member * f + base.inverse_probability_weight * residual

    def _mean(self, j: int, values: np.ndarray, sample: Sample, base: Base) -> tuple[Mean, np.ndarray]:
        """The weighted mean of z, over the people who would have answered, and its influence function.

        That is each respondent's term in the error of their group's estimate.
        """
        z = self._adjusted(j, values, base)
        size = np.where(base.size > 0, base.size, 1)
        estimate = sample.total @ z / size
        influence = sample.weights * (z - estimate[sample.group] * base.member) / size[sample.group]
        place, dispersion = place_and_dispersion(base.given, values)
        variance = _variance(influence, sample)
        return Mean(estimate, variance, base.effective, place, dispersion, base.asked, base.note), influence

    def estimate(
        self, weights: pd.Series | None = None, by: pd.Series | None = None, *, what: str = "means",
        since: pd.DataFrame | None = None,
    ) -> pd.DataFrame:  # fmt: skip
        """See `Form.estimate`."""
        if what not in ("means", "shares", "nets", "scores"):
            raise ValueError(f'what must be "means", "shares", "nets" or "scores", not {what!r}')
        sample = Sample.of(self.index, weights, by)
        figures = self._score_figures(sample) if what == "scores" else self._question_figures(sample, what)
        found = table(figures, sample.labels)
        return found if since is None else with_change(found, since)

    def bases(self, weights: pd.Series | None = None, by: pd.Series | None = None) -> pd.DataFrame:
        """How many in each group would answer each question, with weights that average 1."""
        sample = Sample.of(self.index, weights, by)
        mean_weight = sample.weights[sample.weights > 0].mean()
        rows = [
            (question.name, group, size / mean_weight)
            for j, question in enumerate(self.questions)
            for group, size in zip(sample.labels, self._base(j, sample).size, strict=True)
        ]
        return pd.DataFrame(rows, columns=["question", "group", "base"], dtype=object).astype({"base": float})

    def _question_figures(self, sample: Sample, what: str) -> Iterator[Figure]:
        for j, question in enumerate(self.questions):
            base = self._base(j, sample)
            for names, values in figures_of(question, what):
                mean, _ = self._mean(j, values, sample, base)
                yield Figure(names, mean, values.min(), values.max())

    def _score_figures(self, sample: Sample) -> Iterator[Figure]:
        """A score's mean is the mean of its questions' means, and it rests on all their answers together."""
        if not self.scores:
            raise ValueError("there are no scores: declare them, or pass scores= when you make the form")
        scores = Scores(self.scores, self.questions)
        for s, name in enumerate(scores.names):
            bases = {j: self._base(j, sample) for j in np.flatnonzero(scores.members[s]).tolist()}
            parts = [self._mean(j, np.array(self.questions[j].codes) * 1.0, sample, b) for j, b in bases.items()]
            means, influences = zip(*parts, strict=True)
            key = scores.matrix[s, list(bases)]
            mean = Mean(*map(np.array, zip(*means, strict=True)))  # with a row for each question

            # Kish's effective sample size: the smaller of what the design predicts, and what the answers come to.
            planned = 1 / (key**2 @ [1 / np.maximum(base.planned, 1e-9) for base in bases.values()])
            effective = np.minimum(planned, mean.effective.sum(axis=0))
            asked = mean.asked.sum(axis=0)
            empty = np.any([(base.eligible < LEAST_ASKED) | (base.size <= 0) for base in bases.values()], axis=0)
            note = why_no_figure(asked, effective, empty, never_included=(mean.note == NEVER_INCLUDED).any(axis=0))

            estimate = key @ mean.estimate + scores.offset[s]
            dispersion = mean.dispersion.mean(axis=0)
            place = 0.5 + key @ (mean.place - 0.5)
            score = Mean(estimate, _variance(key @ influences, sample), effective, place, dispersion, asked, note)
            yield Figure({"question": name}, score, scores.lowest[s], scores.highest[s])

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
        tests = pd.DataFrame(rows, columns=["question", "probes", "shift", "p", "drifted"])
        tests = tests.sort_values("p", ignore_index=True)
        holm = (tests["p"] * (len(tests) - tests.index)).cummax().clip(upper=1)
        return tests.assign(p=holm, drifted=tests["drifted"].astype(bool) & (holm < 0.05))

    def _shift(self, j: int) -> tuple:
        assert self.model is not None
        codes = np.array(self.questions[j].codes, dtype=float)
        probes = self.work.probed[:, j] & (self.work.levels[:, j] >= 0)
        probabilities = self._f[probes, j, : len(codes)]
        f = probabilities @ codes
        residual = codes[self.work.levels[probes, j]] - f
        weight = 1 / self.work.inclusion_probability[probes, j]
        share = weight / weight.sum()
        shift = share @ residual
        # A few probes can agree by luck, so their variance is taken to be no less than the model expects.
        observed_variance = share @ (residual - shift) ** 2
        expected_variance = share @ (probabilities @ codes**2 - f**2)
        variance = max(observed_variance, expected_variance)
        # The predictions have sampling error too. They rest on the first wave's respondents who are like these.
        learned_from = max(self.model.n_answers_[j] * weight.sum() / self.work.applies[:, j].sum(), 1)
        standard_error = np.sqrt(variance * (share @ share + 1 / learned_from) + 1e-12)
        p = 2 * special.ndtr(-abs(shift) / standard_error)
        return self.questions[j].name, probes.sum(), shift, p, abs(shift) > 0.03 * np.ptp(codes)


def why_no_figure(
    asked: np.ndarray, effective: np.ndarray, empty: Any = False, never_included: Any = False
) -> np.ndarray:
    """Why each group gets no figure, or "" if it gets one."""
    too_few = (asked < LEAST_ASKED) | (effective < LEAST_EFFECTIVE) | empty
    return np.select([never_included, too_few], [NEVER_INCLUDED, TOO_FEW], "")


def _variance(influence: np.ndarray, sample: Sample) -> np.ndarray:
    """Of each group's estimate."""
    n = len(influence)
    return sample.members @ influence**2 * n / max(n - 1, 1)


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
    what : {"means", "shares", "nets", "scores"}, default "means"
        As for `Form.estimate`.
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
