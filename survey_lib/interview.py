"""The paper's Algorithm 1, for one respondent: ask, record, predict, stop.

    while the interview is not over:
        j = Acquire(D, x)          `next_question`: a rule values every question, and the best is asked
        x_j = their answer         `answer`, or `record` by position
    Predict(D, x, j) for each j    `predict`

D is the training sample, which the fitted `model` stands for, and x is `levels`. Whatever a real survey adds to the
paper, such as skip logic, required questions and scores, is left to `constraints`.
"""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from survey_lib._utils.argmax import best
from survey_lib._utils.arguments import require_count, require_size
from survey_lib.beliefs import Belief, WithProbabilities, require_member
from survey_lib.constraints import Constraints
from survey_lib.responses.question import Question, require_level
from survey_lib.scores import Keys

Rule = Callable[["Interview"], Any]  # gives each question a value, and the highest is asked


class FittedModel(Protocol):
    """What an interview needs of a `SurveyModel`."""

    questions_: tuple[Question, ...]
    names_: pd.Index
    positions_: dict[Hashable, int]
    importance_: np.ndarray
    constraints_: Constraints

    def condition(self, levels: np.ndarray) -> Belief: ...

    def find_rule(self, rule: str | Rule | None, has_scores: bool) -> Rule: ...


class Interview:
    """One respondent's interview. Start one with `SurveyModel.interview`.

    The next question depends only on the answers so far, and never on their order.

    Parameters
    ----------
    model : SurveyModel
        A fitted model.
    rule : str or callable, optional
        How to choose a question: the name of one in `survey_lib.rules`, or a function from the interview to a value
        for each question, of which the highest is asked. By default it is the model's `default_rule`, or
        "score_error" if there are `scores`.
    answers : dict or Series, optional
        Resume from these answers, as codes or labels.
    skipped : list of names, optional
        Resume with these questions declined.
    max_questions : int, optional
        Stop after this many questions, declined ones included.
    min_questions : int, default 0
        Neither target ends the interview before this many questions.
    target_error : float, optional
        Stop once `expected_error()` is this low.
    required : list of names, optional
        Always ask these, first.
    excluded : list of names, optional
        Never ask these. They are still predicted.
    scores : dict, optional
        Aim at these scale scores, as in ``{"Calm": {"Q1": 1, "Q4": -1}}``, where -1 reverses a question.
    min_per_score : int, default 0
        Ask at least this many of each score's questions.
    target_standard_error : float, optional
        Stop once every score's standard error is this low.
    random_state : int, default 0
        The seed of the "random" rule.

    Attributes
    ----------
    levels : ndarray of shape (d,)
        The paper's x: the level given to each question, counting from 0, or -1 for no answer.
    history : list of int
        The positions of the questions that were answered or declined, in order.
    constraints : Constraints
        What may be asked, and what the interview aims at.

    Examples
    --------
    >>> from survey_lib import DRAL, simulate
    >>> model = DRAL().fit(simulate(300, 8).responses)
    >>> interview = model.interview(max_questions=3)
    >>> while (question := interview.next_question()) is not None:
    ...     interview.answer(question, 1)
    >>> len(interview.asked), len(interview.predict())
    (3, 8)
    """

    def __init__(
        self,
        model: FittedModel,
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
        self.model = model
        self.rule = model.find_rule(rule, has_scores=bool(scores))
        self.random_state = random_state
        self.constraints = model.constraints_.narrowed(
            max_questions, self.positions(required), self.positions(excluded), scores, min_per_score
        )
        self.min_questions = min_questions
        self.target_error = target_error
        self.target_standard_error = target_standard_error
        self._check_stopping_rule()

        self.levels = np.full(len(model.questions_), -1, dtype=np.int8)
        self.history: list[int] = []
        self._belief: Belief | None = None
        for question, answer in ({} if answers is None else answers).items():
            was_asked = not (pd.api.types.is_scalar(answer) and pd.isna(answer))
            if was_asked:
                self.answer(question, answer)
        for j in self.positions(skipped):
            self.record(j, -1)

    # Ask

    def next_question(self) -> Any:
        """Acquire: choose the question to ask now.

        Returns
        -------
        name or None
            The question's name, or None when the interview is over.
        """
        candidates = self.candidates
        if self._is_precise_enough():
            candidates &= self.constraints.compulsory(self.levels, self.history)
        count = np.count_nonzero(candidates)
        if count == 0:
            return None
        j = best(self._values(), candidates) if count > 1 else candidates.argmax()
        return self.model.questions_[j].name

    @property
    def available(self) -> np.ndarray:
        """A mask of the questions that have not been asked, and that could be."""
        return self.constraints.available(self.levels, self.history)

    @property
    def candidates(self) -> np.ndarray:
        """A mask of the available questions that may come next. It is empty once there have been `max_questions`."""
        return self.constraints.candidates(self.levels, self.history)

    def _values(self) -> np.ndarray:
        """What the rule makes of each question."""
        values = self.rule(self)
        if isinstance(values, pd.Series):
            values = values.reindex(self.model.names_)
        if np.shape(values) != self.levels.shape:
            raise ValueError(f"a rule must return one score for each of the {len(self.levels)} questions")
        return np.asarray(values, dtype=float)

    # Record

    def answer(self, question: Hashable, answer: Any) -> None:
        """Record an answer.

        Parameters
        ----------
        question : name
            Any question that has not been asked, not only the one that `next_question` chose.
        answer : number or str
            A code or a label on its scale. "Don't know" and the like count as declining.
        """
        j = self.position(question)
        if answer is None or (isinstance(answer, float) and np.isnan(answer)):
            raise ValueError(f"{answer!r} is not an answer to {question!r}; skip() declines a question")
        self.record(j, self.model.questions_[j].level(answer))

    def skip(self, question: Hashable) -> None:
        """Decline a question. It is never asked again, and it is still predicted.

        Parameters
        ----------
        question : name
            A question that has not been asked.
        """
        self.record(self.position(question), -1)

    def record(self, j: int, level: int) -> None:
        """`answer` and `skip`, by number.

        Parameters
        ----------
        j : int
            The question's position, counting from 0.
        level : int
            The answer's place on its scale, counting from 0, or -1 to decline.
        """
        if j not in range(len(self.levels)):
            raise ValueError(f"a question's position must be from 0 to {len(self.levels) - 1}, not {j}")
        question = self.model.questions_[j]
        require_level(level, question)
        if j in self.history:
            raise ValueError(f"{question.name!r} was already asked; undo() takes an answer back")
        levels = self.levels.copy()
        levels[j] = level
        self.constraints.require_applicable(levels)
        self.levels = levels
        self.history = [*self.history, j]
        self._belief = None

    def after(self, j: int, level: int) -> "Interview":
        """Imagine one more answer, and leave this interview as it is.

        Parameters
        ----------
        j, level : int
            As for `record`.

        Returns
        -------
        Interview
            A copy that has gone one step further.
        """
        further = copy.copy(self)
        further.record(j, level)
        return further

    def undo(self) -> None:
        """Take back the last answer or skip."""
        if not self.history:
            raise ValueError("there is no answer to undo")
        self.levels[self.history.pop()] = -1
        self._belief = None

    @property
    def asked(self) -> list[Hashable]:
        """The names of the questions that were answered or declined, in order."""
        return [self.model.questions_[j].name for j in self.history]

    @property
    def answers(self) -> dict[Hashable, float]:
        """The answers so far, as a code for each name."""
        pairs = ((self.model.questions_[j], self.levels[j]) for j in self.history)
        return {question.name: question.codes[level] for question, level in pairs if level >= 0}

    @property
    def skipped(self) -> list[Hashable]:
        """The names of the questions that were declined."""
        return [self.model.questions_[j].name for j in self.history if self.levels[j] < 0]

    def position(self, question: Hashable) -> int:
        """Find a question's place in `levels`, and in every other array.

        Parameters
        ----------
        question : name
            One of the model's questions.

        Returns
        -------
        int
            The paper's j, counting from 0.
        """
        if question not in self.model.positions_:
            raise ValueError(f"{question!r} is not a question of this survey")
        return self.model.positions_[question]

    def positions(self, questions: Iterable[Hashable]) -> list[int]:
        """`position`, for several questions.

        Parameters
        ----------
        questions : list of names, or one name
            Some of the model's questions.

        Returns
        -------
        list of int
            Their positions, with each one once.
        """
        names = [questions] if isinstance(questions, str) else questions
        return list(dict.fromkeys(map(self.position, names)))

    # Predict

    def predict(self) -> pd.Series:
        """Predict: the expected answer to every question.

        Returns
        -------
        Series
            A code for each question. Given answers stay as given, and a question that does not apply is NaN.
        """
        codes = self.constraints.completed(self.levels, self.belief.expected)
        return pd.Series(codes, index=self.model.names_)

    def probabilities(self) -> pd.DataFrame:
        """Predict each answer's whole distribution. Only a Bayesian model can.

        Returns
        -------
        DataFrame
            A row for each question, and a column for each code. A code outside a question's scale has probability 0.
        """
        by_level = self.constraints.completed_probabilities(self.levels, self.bayesian_belief)
        codes = sorted({code for question in self.model.questions_ for code in question.codes})
        by_code = np.zeros((len(self.levels), len(codes)))
        for j, question in enumerate(self.model.questions_):
            by_code[j, np.searchsorted(codes, question.codes)] = by_level[j, : len(question.codes)]
        by_code[np.isnan(by_level[:, 0])] = np.nan
        return pd.DataFrame(by_code, index=self.model.names_, columns=codes)

    def scores(self) -> pd.DataFrame:
        """Predict the scores that the full questionnaire would give.

        Returns
        -------
        DataFrame
            A row for each of the interview's `scores`, with its `estimate` and `standard_error`.
        """
        if self.constraints.scores is None:
            raise ValueError("there are no scores: pass scores= to interview()")
        return pd.DataFrame(self._scores(), pd.Index(self.constraints.scores.names), ["estimate", "standard_error"])

    def _scores(self) -> np.ndarray:
        return self.constraints.estimate_scores(self.levels[None], [self.bayesian_belief])[0]

    @property
    def belief(self) -> Belief:
        """What the model makes of the answers so far. `survey_lib.beliefs` lists what it may hold."""
        if self._belief is None:
            self._belief = self.model.condition(self.levels)
        return self._belief

    @property
    def bayesian_belief(self) -> WithProbabilities:
        """`belief`, for a caller that needs it to have probabilities."""
        return self.belief_with("probabilities")

    def belief_with(self, member: str) -> Any:
        """`belief`, with a clear error if this model's lacks something.

        Parameters
        ----------
        member : str
            What the caller needs, such as "training_error".

        Returns
        -------
        Belief
            A belief that has it.
        """
        return require_member(self.belief, member, self.model)

    # Stop

    def expected_error(self) -> float:
        """How wrong the model expects its predictions to be.

        Returns
        -------
        float
            The mean squared error over the whole questionnaire, in which given answers count as zero.
        """
        errors = self.bayesian_belief.variance * self.model.importance_
        applies = self.constraints.may_apply(self.levels)
        return float(errors[applies & (self.levels < 0)].sum() / applies.sum())

    @property
    def max_questions(self) -> int:
        """The most questions that it asks."""
        return self.constraints.max_questions

    def _is_precise_enough(self) -> bool:
        if len(self.history) < self.min_questions:
            return False
        if self.target_error is not None and self.expected_error() <= self.target_error:
            return True
        if self.target_standard_error is None:
            return False
        _, standard_errors = self._scores().T
        return not (standard_errors > self.target_standard_error).any()

    def _check_stopping_rule(self) -> None:
        require_count("min_questions", self.min_questions, 0)
        if self.min_questions > self.max_questions:
            raise ValueError(f"min_questions is {self.min_questions}, but at most {self.max_questions} can be asked")
        if self.target_error is not None:
            require_size("target_error", self.target_error)
        if self.target_standard_error is not None:
            require_size("target_standard_error", self.target_standard_error)
            if self.constraints.scores is None:
                raise ValueError("min_per_score and target_standard_error need scores")
