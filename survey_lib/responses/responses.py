"""The paper's matrix D: the level that each respondent gave to each question."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import bookkeeping, listed
from survey_lib.responses.conditions import filters_in
from survey_lib.responses.frames import as_frame, levels_for, questions_of
from survey_lib.responses.question import Question, checked_levels, code_table


@dataclass(frozen=True, eq=False)
class Responses:
    """The answers of n respondents to d questions. `read_responses` and `load_dataset` return one.

    Parameters
    ----------
    levels : ndarray of shape (n, d)
        The paper's D: each answer's place on its scale, counting from 0, or -1 for no answer.
    questions : tuple of Question
        One for each column.
    notes, roles : dict, optional
        What the reader made of each column of the file. `columns` shows them as a table.
    people : DataFrame, optional
        Each respondent's weight and background, indexed by their id.
    scores : dict, optional
        The scale scores that were declared, as `Interview` takes them.
    remarks : tuple of str, optional
        How the file was read, in plain lines.
    words : dict, optional
        The words that were declared for its form, as `Form` takes them.

    Examples
    --------
    >>> import numpy as np
    >>> from survey_lib import Question, Responses
    >>> questions = (Question("tea", (0, 1)), Question("coffee", (1, 2, 3)))
    >>> responses = Responses(np.array([[1, 2], [0, -1]]), questions)
    >>> responses
    <Responses: 2 respondents x 2 questions, 75% answered>
    >>> responses.to_frame()
       tea  coffee
    0  1.0     3.0
    1  0.0     NaN
    >>> len(responses.complete())
    1
    """

    levels: np.ndarray
    questions: tuple[Question, ...]
    notes: Mapping[Hashable, str] = field(default_factory=dict)
    roles: Mapping[Hashable, str] = field(default_factory=dict)
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    scores: Mapping[str, Mapping[Hashable, int]] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    words: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        levels = np.asarray(self.levels)
        if levels.ndim != 2 or levels.dtype.kind not in "iu":
            raise ValueError("levels must be whole numbers, with a row for each respondent")
        extremes = [levels.min(axis=0, initial=0), levels.max(axis=0, initial=0)]
        checked_levels(extremes, self.questions, self.n_levels, ndim=2)
        if len(levels) and not len(self.people):
            object.__setattr__(self, "people", self.people.reindex(pd.RangeIndex(len(levels))))
        if len(self.people) != len(levels):
            raise ValueError(f"there are {len(levels)} rows of levels, but {len(self.people)} people")
        object.__setattr__(self, "levels", levels.astype(np.int8, copy=False))

    def __len__(self) -> int:
        return len(self.levels)

    def __repr__(self) -> str:
        left_out = f", {len(self.notes) - len(self.questions)} columns left out" if self.notes else ""
        answered = f"{(self.levels >= 0).mean():.0%} answered"
        return f"<Responses: {len(self)} respondents x {len(self.questions)} questions, {answered}{left_out}>"

    @property
    def names(self) -> list[Hashable]:
        """The questions' names."""
        return [question.name for question in self.questions]

    @cached_property
    def n_levels(self) -> np.ndarray:
        """The length of each question's scale."""
        return np.array([len(question.codes) for question in self.questions])

    @property
    def columns(self) -> pd.DataFrame:
        """How each column of the file was read: its scale, or why it was left out."""
        scales = {question.name: question.scale for question in self.questions}
        rows = [
            (name, name in scales, self.roles.get(name, "question"), scales.get(name, ""), self.notes.get(name, ""))
            for name in self.notes or scales
        ]
        return pd.DataFrame(rows, columns=["column", "used", "role", "scale", "note"])

    @property
    def weights(self) -> pd.Series | None:
        """The column of `people` that was declared as the weight. Somebody with no weight counts for nothing."""
        return next((self.people[name].fillna(0) for name, role in self.roles.items() if role == "weight"), None)

    def to_numpy(self) -> np.ndarray:
        """Give the answers as an array.

        Returns
        -------
        ndarray of shape (n, d)
            Their codes, with NaN for no answer.
        """
        codes = [np.array([*q.codes, np.nan])[levels] for q, levels in zip(self.questions, self.levels.T, strict=True)]
        return np.column_stack(codes)

    def to_frame(self, labels: bool = False) -> pd.DataFrame:
        """Give the answers as a table.

        Parameters
        ----------
        labels : bool, default False
            Use words in place of codes, where a scale has them.

        Returns
        -------
        DataFrame
            A row for each respondent, and a column for each question.
        """
        frame = pd.DataFrame(self.to_numpy(), self.people.index, self.names)
        for question, levels in zip(self.questions, self.levels.T, strict=True):
            if labels and question.labels:
                frame[question.name] = np.array([*question.labels, None])[levels]
        return frame

    def take(self, rows: Any) -> "Responses":
        """Choose some of the respondents.

        Parameters
        ----------
        rows : slice, mask or array of int
            Which, by position.

        Returns
        -------
        Responses
            Those respondents, on the same questions.
        """
        people = self.people.iloc[rows]
        if not people.index.name:  # they have no ids to keep
            people = people.reset_index(drop=True)
        return replace(self, levels=self.levels[rows], people=people)

    def select(self, columns: Sequence[int] | np.ndarray) -> "Responses":
        """Choose some of the questions.

        Parameters
        ----------
        columns : list of int
            Which, by position.

        Returns
        -------
        Responses
            Those questions, and the scores within them. One that loses its filter question applies to everybody.
        """
        chosen = [self.questions[j] for j in columns]
        names = {question.name for question in chosen}
        questions = tuple(q if names.issuperset(filters_in(q.asked_if)) else replace(q, asked_if=()) for q in chosen)
        scores = {name: key for name, key in self.scores.items() if key.keys() <= names}
        return replace(self, levels=self.levels[:, columns], questions=questions, notes={}, scores=scores, remarks=())

    def complete(self) -> "Responses":
        """Keep the complete cases.

        Returns
        -------
        Responses
            The respondents who answered everything.
        """
        return self.take((self.levels >= 0).all(axis=1))

    def usable(self) -> "Responses":
        """Keep those on whom a method can be tested.

        Returns
        -------
        Responses
            The respondents with one answer to ask for and another to predict.
        """
        return self.take((self.levels >= 0).sum(axis=1) >= 2)

    def thin(self, p: float, rng: np.random.Generator) -> "Responses":
        """Delete answers at random, as the paper's experiments do.

        Parameters
        ----------
        p : float
            The probability that an answer is kept.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        Responses
            The same respondents, with fewer answers.
        """
        kept = rng.random(self.levels.shape) < p
        return replace(self, levels=np.where(kept, self.levels, np.int8(-1)))

    def pool(self, *later: "Responses | pd.DataFrame") -> "Responses":
        """Add later respondents, such as a form's. Refit on the result to update a model.

        Parameters
        ----------
        *later : Responses or DataFrame
            Answers to any of these questions. Interviews that `read_answers` has set aside are left out.

        Returns
        -------
        Responses
            Everybody, on these scales.
        """
        frames = [each.to_frame(labels=True) if isinstance(each, Responses) else each for each in later]
        added = [levels_for(bookkeeping.without_set_aside(frame), self.questions) for frame in frames]
        return Responses(np.vstack([self.levels, *added]), self.questions, scores=self.scores)

    def seldom_answered(self) -> str:
        """Look for questions with too few answers to learn from.

        Returns
        -------
        str
            A sentence that names them, or "" if there are none.
        """
        counts = (self.levels >= 0).sum(axis=0)
        enough = min(30, 0.1 * counts.max())
        few = [f"{self.questions[j].name!r} ({counts[j]})" for j in np.flatnonzero(counts < enough)]
        if not few:
            return ""
        return (
            f"Too few answers to learn from: {listed(few)}. Their predictions will be poor, and one with none is never "
            "asked. If these are a form's answers, pool them with the first wave."
        )

    def counts(self) -> np.ndarray:
        """Count the answers.

        Returns
        -------
        ndarray of shape (d, L)
            How many chose each level of each question. L is the length of the longest scale.
        """
        bins = self.n_levels.max() + 1  # the first is for no answer
        return np.array([np.bincount(levels + 1, minlength=bins)[1:] for levels in self.levels.T])

    def means(self) -> np.ndarray:
        """Average the answers.

        Returns
        -------
        ndarray of shape (d,)
            Each question's mean code, or the middle of its scale if nobody answered.
        """
        means, _ = self._moments()
        return means

    def covariance(self) -> np.ndarray:
        """Find how the answers vary together.

        Returns
        -------
        ndarray of shape (d, d)
            The covariance of the codes. Each pair's comes from those who answered both.
        """
        centred = self.to_numpy() - self.means()
        centred[self.levels < 0] = 0
        answered = (self.levels >= 0).astype(np.float32)
        answered_both = answered.T @ answered
        return centred.T @ centred / np.maximum(answered_both, 1)

    def importance(self) -> np.ndarray:
        """Weigh the questions so that every scale counts alike.

        Returns
        -------
        ndarray of shape (d,)
            What each question's squared error is multiplied by. It is 1 throughout if there is one scale.
        """
        _, variances = self._moments()
        return importance(self.questions, variances)

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        codes = code_table(self.questions)
        on_scale = np.arange(codes.shape[1]) < self.n_levels[:, None]
        counts = self.counts() + 1e-12 * on_scale  # with no answers, every level counts alike
        means = np.average(codes, axis=1, weights=counts)
        variances = np.average((codes - means[:, None]) ** 2, axis=1, weights=counts)
        return means, variances


def importance(questions: Sequence[Question], variances: np.ndarray) -> np.ndarray:
    """weight_j = the mean variance of all questions / the mean variance of the questions on j's scale"""
    scales = np.array([(len(q.codes), q.codes[-1] - q.codes[0]) for q in questions], dtype=float)
    _, which = np.unique(scales, axis=0, return_inverse=True)
    if not which.any():
        return np.ones(len(questions))
    mean_by_scale = np.bincount(which, variances) / np.bincount(which)
    floor = 0.02 * scales[:, 1] ** 2  # so that a lone, nearly constant question cannot take over
    typical = np.maximum(mean_by_scale[which], floor)
    return typical.mean() / typical


def as_responses(data: Any) -> Responses:
    """A DataFrame or an array, in which every column is a question, as `Responses`."""
    if isinstance(data, Responses):
        return data
    frame = as_frame(data)
    questions = questions_of(frame)
    return Responses(levels_for(frame, questions), questions)
