"""The one object that an interview consults about skip logic, required questions, quotas and scores.

Its methods take one respondent's `levels` (-1 = no answer) and `history` (the positions asked so far).
"""

import copy
from collections.abc import Iterable, Sequence

import numpy as np

from survey_lib._utils.arguments import require_count
from survey_lib.beliefs import WithProbabilities
from survey_lib.constraints.objective import Objective
from survey_lib.constraints.quota import Quota, within_quota
from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.responses import Question, code_table
from survey_lib.responses.conditions import filters_in
from survey_lib.scores import Keys, Scores


class Constraints:
    """A questionnaire's own constraints, to which `narrowed` adds those of one interview.

    With no skip logic and nothing added, this is the paper's setting: any unasked question may come next.
    """

    def __init__(self, questions: Sequence[Question], importance: np.ndarray, askable: np.ndarray) -> None:
        self.questions = questions
        self.codes = code_table(questions)
        self.importance = importance
        self.askable = askable
        self.skip_logic = SkipLogic(questions)
        self.max_questions = len(questions)
        self.required: list[int] = []
        self.scores: Scores | None = None
        self.min_per_score = 0

    def narrowed(
        self,
        max_questions: int | None = None,
        required: Sequence[int] = (),
        excluded: Sequence[int] = (),
        scores: Keys | None = None,
        min_per_score: int = 0,
    ) -> "Constraints":
        """A copy with these options of `Interview`. Questions are given by position."""
        new = copy.copy(self)
        new.max_questions = len(self.questions) if max_questions is None else max_questions
        new.required = self.skip_logic.with_filters(required)
        new.askable = self.askable.copy()
        new.askable[new.required] = True
        new.askable[list(excluded)] = False
        new.scores = Scores(scores, self.questions) if scores else None
        new.min_per_score = min_per_score
        new._require_possible()
        return new

    def _require_possible(self) -> None:
        require_count("max_questions", self.max_questions, 0)
        require_count("min_per_score", self.min_per_score, 0)
        if len(self.required) > self.max_questions:
            raise ValueError(f"{len(self.required)} questions are required, but at most {self.max_questions} are asked")
        for j in self.required:
            if not self.askable[j]:
                raise ValueError(f"{self.questions[j].name!r} is both required and excluded")
        if self.min_per_score and self.scores is None:
            raise ValueError("min_per_score and target_standard_error need scores")
        if self.min_per_score and (needed := self.least_length(self.required)) > self.max_questions:
            raise ValueError(f"min_per_score needs {needed} questions, but at most {self.max_questions} are asked")

    # What may be asked

    def available(self, levels: np.ndarray, history: list[int]) -> np.ndarray:
        """A mask of the unasked questions that are known to apply."""
        available = self.askable.copy()
        available[history] = False
        if self.skip_logic.filtered:
            available &= self.skip_logic.open(levels)
        return available

    def candidates(self, levels: np.ndarray, history: list[int]) -> np.ndarray:
        """A mask of the questions among which the rule may choose."""
        available = self.available(levels, history)
        for j in self.required:
            if available[j]:
                return np.arange(len(levels)) == j
        turns_left = self.max_questions - len(history)
        if turns_left <= 0:
            return np.zeros_like(available)
        if self.min_per_score:
            return within_quota(available, self.quota(history), turns_left)
        return available

    def compulsory(self, levels: np.ndarray, history: list[int]) -> np.ndarray:
        """A mask of what is asked however precise the interview is: required questions, and any that a quota wants."""
        members, owed = self.quota(history)
        compulsory = ((owed > 0) @ members > 0) & self.may_apply(levels)
        if not (compulsory & self.available(levels, history)).any():  # they may be behind unasked filter questions
            compulsory[self.skip_logic.with_filters(np.flatnonzero(compulsory).tolist())] = True
        compulsory[self.required] = True
        return compulsory

    def still_required(self, levels: np.ndarray, history: list[int]) -> list[int]:
        """The required questions that are unasked and may yet apply."""
        may_apply = self.may_apply(levels)
        return [j for j in self.required if j not in history and may_apply[j]]

    def quota(self, history: list[int]) -> Quota:
        """How many more of its questions each score needs."""
        no_scores = np.zeros((0, len(self.questions)), dtype=int)
        members = no_scores if self.scores is None else self.scores.members.astype(int)
        least = np.minimum(self.min_per_score, members @ self.askable)
        return Quota(members, owed=least - members[:, history].sum(axis=1))

    def least_length(self, first: list[int]) -> int:
        """Enough turns for these questions, and then for what the scores are still owed."""
        return len(first) + int(self.quota(first).owed.clip(0).sum())

    def may_apply(self, levels: np.ndarray) -> np.ndarray:
        """A mask of the questions that no answer to a filter question has ruled out."""
        return ~self.skip_logic.closed(levels)

    def require_applicable(self, levels: np.ndarray) -> None:
        """Refuse an answer to a question that another answer rules out."""
        if not self.skip_logic.filtered:
            return
        clash = (levels >= 0) & ~self.may_apply(levels)
        if clash.any():
            question = self.questions[clash.argmax()]
            filters = " and ".join(map(repr, filters_in(question.asked_if)))
            raise ValueError(f"{question.name!r} does not apply, given the answer to {filters}")

    # What it aims at

    def weights(self, levels: np.ndarray) -> np.ndarray:
        """What each question's squared error counts for."""
        if not self.skip_logic.filtered:
            return self.importance
        # To be wrong about a filter question is to be wrong about all the questions that depend on it.
        return self.importance * (1 + self.skip_logic.dependants()) * self.may_apply(levels)

    def objective(self, levels: np.ndarray) -> Objective:
        """The errors in the scores if there are any, and otherwise the errors in the answers."""
        d = len(self.questions)
        if self.scores:
            return Objective(weights=np.zeros(d), scores=self.scores.standardised)
        return Objective(weights=self.weights(levels), scores=np.zeros((0, d)))

    # What is reported

    def completed(self, levels: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Codes, for one respondent or many: as given, or as expected, or NaN where a question is unlikely to apply."""
        given = self.codes[np.arange(len(self.codes)), levels]
        codes = np.where(levels >= 0, given, expected)
        likely = levels.copy()
        for j in self.skip_logic.filters:  # an unanswered filter stands at the level nearest to its prediction
            distances = np.abs(np.array(self.questions[j].codes) - codes[..., j, None])
            likely[..., j] = distances.argmin(axis=-1)
        for j in self.skip_logic.filtered:
            ruled_out = (levels[..., j] < 0) & ~self.skip_logic.is_open(j, likely)
            codes[..., j] = np.where(ruled_out, np.nan, codes[..., j])
            likely[..., j] = np.where(ruled_out, -1, likely[..., j])
        return codes

    def completed_probabilities(self, levels: np.ndarray, belief: WithProbabilities) -> np.ndarray:
        """(d, L): `completed`, as the probability of each level."""
        certain = levels[:, None] == np.arange(self.codes.shape[1])
        probabilities = np.where(levels[:, None] >= 0, certain, belief.probabilities)
        probabilities[np.isnan(self.completed(levels, belief.expected))] = np.nan
        return probabilities

    def estimate_scores(self, rows: np.ndarray, beliefs: Iterable[WithProbabilities]) -> np.ndarray:
        """(n, scores, 2): each score's estimate and standard error, from the levels and beliefs of n respondents."""
        assert self.scores is not None
        expected = np.empty(rows.shape)
        variances = np.empty((len(rows), len(self.scores.names)))
        for i, belief in enumerate(beliefs):
            expected[i] = belief.expected
            variances[i] = belief.covariance().variance_of(self.scores.matrix)
        estimates = self.scores.of(self.completed(rows, expected))
        standard_errors = np.where(np.isnan(estimates), np.nan, np.sqrt(variances))
        return np.stack([estimates, standard_errors], axis=2)
