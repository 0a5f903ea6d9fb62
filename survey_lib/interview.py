"""One respondent's interview: ask, record, predict, stop."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd

from survey_lib._utils.argmax import best
from survey_lib._utils.arguments import require_count, require_size
from survey_lib.beliefs import Belief, WithProbabilities
from survey_lib.constraints.objective import Objective
from survey_lib.constraints.quota import Quota, within_quota
from survey_lib.responses.conditions import filters_in
from survey_lib.rules import RULES, Rule
from survey_lib.scores import Keys, Scores

if TYPE_CHECKING:
    from survey_lib.model import SurveyModel


Kind = TypeVar("Kind")
_OFFERS: set[tuple[type, type]] = set()  # (a belief's class, a protocol): checking one takes as long as a question


class Interview:
    """The next question depends only on the answers so far, never on their order.

    rule: a name in `RULES`, or a function from the interview to a score for each question; the highest is asked.
    answers, skipped: resume from these answers (codes or labels) and declined questions.
    max_questions: stop after this many questions, declined ones included.
    target_error: stop once `expected_error()` is this low, but not before `min_questions`.
    required: always ask these, first. excluded: never ask these; they are still predicted.
    scores: aim at these, as in {"Calm": {"Q1": 1, "Q4": -1}}, asking at least `min_per_score` of each one's questions.
    target_standard_error: stop once every score's standard error is this low.
    random_state: seeds the "random" rule.
    """

    def __init__(
        self,
        model: "SurveyModel",
        rule: str | Rule | None = None,
        *,
        answers: Mapping[Any, Any] | pd.Series | None = None,
        skipped: Iterable[Hashable] = (),
        max_questions: int | None = None,
        min_questions: int = 0,
        target_error: float | None = None,
        required: Iterable[Hashable] = (),
        excluded: Iterable[Hashable] = (),
        scores: Keys | None = None,
        min_per_score: int = 0,
        target_standard_error: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.model, self.random_state = model, random_state
        self.aimed = Scores(scores, model.questions_) if scores else None
        if rule is None:
            rule = "score_error" if self.aimed else model.default_rule
        if not callable(rule) and rule not in RULES:
            raise ValueError(f"unknown rule {rule!r}: choose from {', '.join(RULES)}, or pass a function")
        self.rule = rule if callable(rule) else RULES[rule]
        self.levels = np.full(len(model.questions_), -1, dtype=np.int8)
        self._required, self._excluded = model.skips_.with_filters(self.positions(required)), self.positions(excluded)
        self._history: list[int] = []
        self._belief: Belief | None = None
        self.askable = model.n_answers_ > 0  # the model knows nothing of a question that nobody has answered
        self.askable[self._required], self.askable[self._excluded] = True, False

        self.max_questions = len(self.levels) if max_questions is None else max_questions
        self.min_questions, self.min_per_score = min_questions, min_per_score
        self.target_error, self.target_standard_error = target_error, target_standard_error
        self._check_limits()
        for question, answer in ({} if answers is None else answers).items():
            if not (pd.api.types.is_scalar(answer) and pd.isna(answer)):  # a gap in a row was never asked
                self.answer(question, answer)
        for j in self.positions(skipped):
            self.record(j, -1)

    def _check_limits(self) -> None:
        require_count("max_questions", self.max_questions, 0)
        require_count("min_questions", self.min_questions, 0)
        require_count("min_per_score", self.min_per_score, 0)
        if self.min_questions > self.max_questions:
            raise ValueError(f"min_questions is {self.min_questions}, but at most {self.max_questions} can be asked")
        if len(self._required) > self.max_questions:
            raise ValueError(
                f"{len(self._required)} questions are required, but at most {self.max_questions} are asked"
            )
        if both := set(self._required) & set(self._excluded):
            raise ValueError(f"{self.model.names_[min(both)]!r} is both required and excluded")
        for name in ("target_error", "target_standard_error"):
            if getattr(self, name) is not None:
                require_size(name, getattr(self, name))
        if self.aimed is None and (self.min_per_score or self.target_standard_error is not None):
            raise ValueError("min_per_score and target_standard_error need scores")
        if self.min_per_score and (needed := self.least_length(self._required)) > self.max_questions:
            raise ValueError(f"min_per_score needs {needed} questions, but at most {self.max_questions} are asked")

    def least_length(self, first: list[int]) -> int:
        """Enough turns for these questions, and then for what the scores are still owed."""
        members, owed = self.quota()
        return len(first) + int((owed - members[:, first].sum(axis=1)).clip(0).sum())

    def position(self, question: Hashable) -> int:
        if question not in self.model.positions_:
            raise ValueError(f"{question!r} is not a question of this survey")
        return self.model.positions_[question]

    def positions(self, questions: Iterable[Hashable]) -> list[int]:
        return list(dict.fromkeys(map(self.position, [questions] if isinstance(questions, str) else questions)))

    def record(self, j: int, level: int) -> None:
        """`answer` and `skip`, by position and level; -1 declines."""
        if j in self._history:
            raise ValueError(f"{self.model.names_[j]!r} was already asked; undo() takes an answer back")
        self.levels[j] = level
        if self.model.skips_.filtered and (clash := self.model.skips_.closed(self.levels) & (self.levels >= 0)).any():
            self.levels[j], question = -1, self.model.questions_[clash.argmax()]
            filters = " and ".join(map(repr, filters_in(question.asked_if)))
            raise ValueError(f"{question.name!r} does not apply, given the answer to {filters}")
        self._history.append(j)
        self._belief = None

    def after(self, j: int, level: int) -> "Interview":
        """A copy of the interview that has gone one step further."""
        further = copy.copy(self)
        further.levels, further._history = self.levels.copy(), self._history.copy()
        further.record(j, level)
        return further

    @property
    def available(self) -> np.ndarray:
        """The questions that may be asked now."""
        available = self.askable.copy()
        available[self._history] = False
        return available & self.model.skips_.open(self.levels) if self.model.skips_.filtered else available

    @property
    def choices(self) -> np.ndarray:
        """The available questions, less any that would leave a score short of its minimum."""
        if not self.min_per_score:
            return self.available
        return within_quota(self.available, self.quota(), self.max_questions - len(self._history))

    @property
    def still_required(self) -> list[int]:
        """The required questions that are unasked and may yet apply."""
        closed = self.model.skips_.closed(self.levels)
        return [j for j in self._required if j not in self._history and not closed[j]]

    def quota(self) -> Quota:
        members = np.zeros((0, len(self.levels)), dtype=int) if self.aimed is None else self.aimed.members.astype(int)
        least = np.minimum(self.min_per_score, members @ self.askable)
        return Quota(members, least - members[:, self._history].sum(axis=1))

    def objective(self, at_scores: bool = True) -> Objective:
        """The scores' errors if there are scores, and otherwise the errors in the questions that may apply."""
        skips, weights = self.model.skips_, self.model.importance_
        if self.aimed and at_scores:
            return Objective(np.zeros(len(weights)), self.aimed.alike)
        if skips.filtered:  # to be wrong about a filter question is to be wrong about all that it decides on
            weights = weights * (1 + skips.dependants()) * ~skips.closed(self.levels)
        return Objective(weights, np.zeros((0, len(weights))))

    @property
    def belief(self) -> Belief:
        """What the model makes of the answers so far."""
        if self._belief is None:
            self._belief = self.model.condition(self.levels)
        return self._belief

    def belief_with(self, kind: type[Kind], what: str) -> Kind:
        """The belief, for a caller that needs it to be of this kind, one of the protocols in `beliefs`."""
        belief = self.belief
        if (type(belief), kind) not in _OFFERS:
            if not isinstance(belief, kind):
                raise ValueError(f"this needs {what}, which {type(self.model).__name__} does not give")
            _OFFERS.add((type(belief), kind))
        return cast(Kind, belief)

    @property
    def bayesian_belief(self) -> WithProbabilities:
        return self.belief_with(WithProbabilities, "probabilities")

    @property
    def asked(self) -> list[Hashable]:
        """The questions answered or declined, in order."""
        return [self.model.questions_[j].name for j in self._history]

    @property
    def answers(self) -> dict[Hashable, float]:
        """The answers so far, as codes."""
        pairs = ((self.model.questions_[j], self.levels[j]) for j in self._history)
        return {question.name: question.codes[level] for question, level in pairs if level >= 0}

    @property
    def skipped(self) -> list[Hashable]:
        return [self.model.questions_[j].name for j in self._history if self.levels[j] < 0]

    def next_question(self) -> Any:
        """Acquire: the name of the question to ask now, or None when the interview is over."""
        available = self.available
        for j in self._required:
            if available[j]:
                return self.model.questions_[j].name
        if len(self._history) >= self.max_questions or not available.any():
            return None
        if self._is_precise_enough():
            if not self.min_per_score or self.quota().owed.max() <= 0:
                return None
            available = within_quota(available, self.quota(), 0)
        elif self.min_per_score:
            available = self.choices
        return self.model.questions_[best(self._rule_scores(), available)].name

    def _is_precise_enough(self) -> bool:
        if len(self._history) < self.min_questions:
            return False
        if self.target_error is not None and self.expected_error() <= self.target_error:
            return True
        target = self.target_standard_error
        return target is not None and not (self._estimate_scores()[:, 1] > target).any()

    def _rule_scores(self) -> np.ndarray:
        scores = self.rule(self)
        if isinstance(scores, pd.Series):
            scores = scores.reindex(self.model.names_)
        if np.shape(scores) != self.levels.shape:
            raise ValueError(f"a rule must return one score for each of the {len(self.levels)} questions")
        return np.asarray(scores, dtype=float)

    def answer(self, question: Hashable, answer: Any) -> None:
        """Record a code or a label. "Don't know" and the like count as declining."""
        j = self.position(question)
        if answer is None or (isinstance(answer, float) and np.isnan(answer)):
            raise ValueError(f"{answer!r} is not an answer to {question!r}; skip() declines a question")
        self.record(j, self.model.questions_[j].level(answer))

    def skip(self, question: Hashable) -> None:
        """Decline a question: it is never asked again, and still predicted."""
        self.record(self.position(question), -1)

    def undo(self) -> None:
        """Take back the last answer or skip."""
        if not self._history:
            raise ValueError("there is no answer to undo")
        j = self._history.pop()
        self.levels[j], self._belief = -1, None

    def predict(self) -> pd.Series:
        """Predict: the expected answer to every question, or NaN if it does not apply. Given answers stay as given."""
        return pd.Series(self.model.completed(self.levels, self.belief.expected), index=self.model.names_)

    def probabilities(self) -> pd.DataFrame:
        """Questions x codes. A code outside a question's scale has probability 0."""
        codes = sorted({code for question in self.model.questions_ for code in question.codes})
        table, by_level = (
            np.zeros((len(self.levels), len(codes))),
            self.model.chances(self.levels, self.bayesian_belief),
        )
        for j, question in enumerate(self.model.questions_):
            table[j, np.searchsorted(codes, question.codes)] = by_level[j, : len(question.codes)]
        table[np.isnan(by_level[:, 0])] = np.nan
        return pd.DataFrame(table, index=self.model.names_, columns=codes)

    def expected_error(self) -> float:
        """The mean squared error that the model expects over the whole questionnaire; answers count zero."""
        applies = ~self.model.skips_.closed(self.levels)
        errors = self.bayesian_belief.variance * self.model.importance_
        return float(errors[applies & (self.levels < 0)].sum() / applies.sum())

    def scores(self) -> pd.DataFrame:
        """Each score's estimate, and its standard error as an estimate of the score from the full questionnaire."""
        if self.aimed is None:
            raise ValueError("there are no scores: pass scores= to interview()")
        return pd.DataFrame(self._estimate_scores(), pd.Index(self.aimed.names), ["estimate", "standard_error"])

    def _estimate_scores(self) -> np.ndarray:
        assert self.aimed is not None
        return self.model.scored(self.levels, self.bayesian_belief, self.aimed)
