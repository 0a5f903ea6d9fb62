"""The paper's experiment: draw a training sample, thin it, interview held-out respondents, record the error."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.interview import Interview
from survey_lib.model import SurveyModel
from survey_lib.responses import Responses

METRICS = ["mse", "wrong", "whole"]
Method = tuple[SurveyModel, Any]  # a model, and a rule or None for its default


def interview_errors(
    model: SurveyModel, levels: np.ndarray, length: int, rule: Any = None, **options: Any
) -> np.ndarray:
    """Interview one respondent. Row k holds each question's prediction minus their answer, after k questions.

    It is NaN for questions already asked, and for those they never answered. Such a question, if it comes up, is
    declined and uses up a turn: choosing only among their answers would leave easy ones to score, and flatter us.
    """
    questions, interview = model.questions_, model.interview(rule, **options)
    truth = np.array([(*q.codes, np.nan)[level] for q, level in zip(questions, levels.tolist(), strict=True)], float)
    errors = np.full((length + 1, len(truth)), np.nan)
    for k in range(length + 1):
        np.subtract(interview.belief.expected, truth, out=errors[k])
        if k < length and (question := interview.next_question()) is not None:
            truth[reply(interview, question, levels)] = np.nan
    return errors


def reply(interview: Interview, question: Hashable, levels: np.ndarray) -> int:
    """Answer as the respondent with these levels did, or decline. Returns the question's column."""
    j = interview.position(question)
    interview.record(j, int(levels[j]))
    return j


def score(errors: np.ndarray, held_out: Responses, importance: np.ndarray) -> np.ndarray:
    """Errors (respondent, k, question) to scores (respondent, k, metric), NaN where nothing is left to predict.

    The metrics are squared error and share wrong on the unasked questions, and error over the whole questionnaire,
    in which asked questions count zero and those that do not apply do not count.
    """
    counted = np.isfinite(errors).sum(axis=2)
    half_step = np.array([np.diff(question.codes).min() / 2 for question in held_out.questions])
    share = np.where(counted > 0, 1 / np.maximum(counted, 1), np.nan)
    mse, wrong = np.nan_to_num(errors**2) @ importance * share, (np.abs(errors) > half_step - 1e-9).sum(axis=2) * share
    d = (~SkipLogic(held_out.questions).closed(held_out.levels)).sum(axis=1, keepdims=True)
    return np.stack([mse, wrong, mse * (d - np.arange(errors.shape[1])).clip(0) / d], axis=2)


@dataclass(frozen=True)
class Protocol:
    """Everything that a trial depends on besides its number, so any machine draws the same one."""

    pool: Responses
    train_size: int
    targets: int
    seed: int

    def draw(self, trial: int, p: float = 1.0) -> tuple[Responses, Responses]:
        """The training sample, thinned to a share p, and the held-out respondents. Smaller p keeps a subset."""
        rng = np.random.default_rng([self.seed, trial])
        rows = rng.permutation(len(self.pool))
        train, held_out = rows[: self.train_size], rows[self.train_size :][: self.targets]
        return self.pool.take(train).thin(p, rng), self.pool.take(held_out)

    def run(self, trial: int, p: float, methods: Sequence[Method], length: int) -> list[np.ndarray]:
        """Each method's mean `score` over the held-out respondents. Rules that share a model share its fit."""
        train, held_out = self.draw(trial, p)
        fitted: dict[int, SurveyModel] = {}
        results, importance = [], self.pool.importance()
        with threadpool_limits(1):  # trials are the unit of parallel work, and one thread adds in one order
            for model, rule in methods:
                if id(model) not in fitted:
                    fitted[id(model)] = clone(model).fit(train)
                seeds = np.random.default_rng([self.seed, trial, 1]).integers(2**31, size=len(held_out))
                errors = [
                    interview_errors(fitted[id(model)], levels, length, rule, random_state=seed)
                    for levels, seed in zip(held_out.levels, seeds, strict=True)
                ]
                scores = score(np.array(errors), held_out, importance)
                results.append(np.ma.masked_invalid(scores).mean(axis=0).filled(np.nan))
        return results
