"""One respondent's interview: ask, record, predict, stop."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd

from survey_lib.beliefs import Belief, WithProbabilities
from survey_lib.checks import require_count, require_size
from survey_lib.rules import RULES, Rule, best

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
        random_state: int = 0,
    ) -> None:
        self.model, self.random_state = model, random_state
        rule = model.default_rule if rule is None else rule
        if not callable(rule) and rule not in RULES:
            raise ValueError(f"unknown rule {rule!r}: choose from {', '.join(RULES)}, or pass a function")
        self.rule = rule if callable(rule) else RULES[rule]
        self.levels = np.full(len(model.questions_), -1, dtype=np.int8)
        self.available = np.ones(len(self.levels), dtype=bool)  # may still be asked
        self._required, self._excluded = self.positions(required), self.positions(excluded)
        self.available[self._excluded] = False
        self._history: list[int] = []
        self._belief: Belief | None = None

        self.max_questions = len(self.levels) if max_questions is None else max_questions
        self.min_questions, self.target_error = min_questions, target_error
        self._check_limits()
        for question, answer in ({} if answers is None else answers).items():
            if not (pd.api.types.is_scalar(answer) and pd.isna(answer)):  # a gap in a row was never asked
                self.answer(question, answer)
        for j in self.positions(skipped):
            self._record(j, -1)

    def _check_limits(self) -> None:
        require_count("max_questions", self.max_questions, 0)
        require_count("min_questions", self.min_questions, 0)
        if self.min_questions > self.max_questions:
            raise ValueError(f"min_questions is {self.min_questions}, but at most {self.max_questions} can be asked")
        if len(self._required) > self.max_questions:
            raise ValueError(
                f"{len(self._required)} questions are required, but at most {self.max_questions} are asked"
            )
        if self.target_error is not None:
            require_size("target_error", self.target_error)
        if both := set(self._required) & set(self._excluded):
            raise ValueError(f"{self.model.names_[min(both)]!r} is both required and excluded")

    def position(self, question: Hashable) -> int:
        if question not in self.model.positions_:
            raise ValueError(f"{question!r} is not a question of this survey")
        return self.model.positions_[question]

    def positions(self, questions: Iterable[Hashable]) -> list[int]:
        return list(dict.fromkeys(map(self.position, [questions] if isinstance(questions, str) else questions)))

    def _record(self, j: int, level: int) -> None:
        if j in self._history:
            raise ValueError(f"{self.model.names_[j]!r} was already asked; undo() takes an answer back")
        self._history.append(j)
        self.levels[j], self.available[j], self._belief = level, False, None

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
        for j in self._required:
            if self.available[j]:
                return self.model.questions_[j].name
        asked = len(self._history)
        if asked >= self.max_questions or not self.available.any():
            return None
        if self.target_error is not None and asked >= self.min_questions and self.expected_error() <= self.target_error:
            return None
        return self.model.questions_[best(self._scores(), self.available)].name

    def _scores(self) -> np.ndarray:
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
        self._record(j, self.model.questions_[j].level(answer))

    def skip(self, question: Hashable) -> None:
        """Decline a question: it is never asked again, and still predicted."""
        self._record(self.position(question), -1)

    def undo(self) -> None:
        """Take back the last answer or skip."""
        if not self._history:
            raise ValueError("there is no answer to undo")
        j = self._history.pop()
        self.levels[j], self.available[j], self._belief = -1, j not in self._excluded, None

    def predict(self) -> pd.Series:
        """Predict: the expected answer to every question. Given answers stay as given."""
        expected = np.array(self.belief.expected, dtype=float)
        for j in np.flatnonzero(self.levels >= 0):
            expected[j] = self.model.questions_[j].codes[self.levels[j]]
        return pd.Series(expected, index=self.model.names_)

    def probabilities(self) -> pd.DataFrame:
        """Questions x codes. A code outside a question's scale has probability 0."""
        codes = sorted({code for question in self.model.questions_ for code in question.codes})
        table = np.zeros((len(self.levels), len(codes)))
        for j, (question, level) in enumerate(zip(self.model.questions_, self.levels, strict=True)):
            size = len(question.codes)
            p = self.bayesian_belief.probabilities[j, :size] if level < 0 else np.eye(size)[level]
            table[j, np.searchsorted(codes, question.codes)] = p
        return pd.DataFrame(table, index=self.model.names_, columns=codes)

    def expected_error(self) -> float:
        """The mean squared error that the model expects over the whole questionnaire; answers count zero."""
        return float(self.bayesian_belief.variance[self.levels < 0].sum() / len(self.levels))
