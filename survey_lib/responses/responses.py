"""The survey in memory: its questions, and the level that each respondent chose."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import listed
from survey_lib.labels.bookkeeping import SET_ASIDE
from survey_lib.responses.conditions import filters_in
from survey_lib.responses.frames import levels_for, read_frame
from survey_lib.responses.question import Question, code_table


@dataclass(frozen=True, eq=False)
class Responses:
    """The paper's matrix D. `levels[i, j]` counts from 0 along question j's scale, and -1 is no answer."""

    levels: np.ndarray
    questions: tuple[Question, ...]
    notes: Mapping[Hashable, str] = field(default_factory=dict)  # on every column of the source, used or not
    roles: Mapping[Hashable, str] = field(default_factory=dict)  # of the columns that are not questions
    people: pd.DataFrame = field(default_factory=pd.DataFrame)  # by id: each respondent's weight and background
    scores: Mapping[str, Mapping[Hashable, int]] = field(default_factory=dict)  # as declared; see `Scores`
    remarks: tuple[str, ...] = ()  # how its file was read, in plain lines

    def __post_init__(self) -> None:
        levels = np.asarray(self.levels)
        if levels.ndim != 2 or levels.shape[1] != len(self.questions) or levels.dtype.kind not in "iu":
            raise ValueError(
                "levels must be whole numbers, with a row for each respondent and a column for each question"
            )
        outside = (levels.min(axis=0, initial=0) < -1) | (levels.max(axis=0, initial=0) >= self.n_levels)
        if outside.any():
            question = self.questions[outside.argmax()]
            raise ValueError(f"the levels of {question.name!r} must be from 0 to {len(question.codes) - 1}, or -1")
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
        return [question.name for question in self.questions]

    @property
    def columns(self) -> pd.DataFrame:
        """How each column was read: its scale, or why it was left out."""
        scales = {question.name: question.scale for question in self.questions}
        names = self.notes or scales
        rows = [
            (n, n in scales, self.roles.get(n, "question"), scales.get(n, ""), self.notes.get(n, "")) for n in names
        ]
        return pd.DataFrame(rows, columns=["column", "used", "role", "scale", "note"])

    @property
    def weights(self) -> pd.Series | None:
        """The column of `people` that was declared as the weight. Somebody with no weight counts for nothing."""
        return next((self.people[name].fillna(0) for name, role in self.roles.items() if role == "weight"), None)

    @cached_property
    def n_levels(self) -> np.ndarray:
        return np.array([len(question.codes) for question in self.questions])

    def to_numpy(self) -> np.ndarray:
        """Respondents x questions, as numeric codes, with NaN for no answer."""
        codes = [np.array([*q.codes, np.nan])[levels] for q, levels in zip(self.questions, self.levels.T, strict=True)]
        return np.column_stack(codes)

    def to_frame(self, labels: bool = False) -> pd.DataFrame:
        """The same as a table; with `labels`, in words where a scale has them."""
        frame = pd.DataFrame(self.to_numpy(), self.people.index, self.names)
        for question, levels in zip(self.questions, self.levels.T, strict=True):
            if labels and question.labels:
                frame[question.name] = np.array([*question.labels, None])[levels]
        return frame

    def take(self, rows: Any) -> "Responses":
        people = self.people.iloc[rows]
        return replace(
            self, levels=self.levels[rows], people=people if people.index.name else people.reset_index(drop=True)
        )

    def select(self, columns: Sequence[int] | np.ndarray) -> "Responses":
        """Some of the questions, and the scores within them. One that loses a filter applies to everybody."""
        chosen = [self.questions[j] for j in columns]
        names = {question.name for question in chosen}
        questions = [q if names.issuperset(filters_in(q.asked_if)) else replace(q, asked_if=()) for q in chosen]
        scores = {name: key for name, key in self.scores.items() if key.keys() <= names}
        return replace(
            self, levels=self.levels[:, columns], questions=tuple(questions), notes={}, scores=scores, remarks=()
        )

    def complete(self) -> "Responses":
        """The respondents who answered everything."""
        return self.take((self.levels >= 0).all(axis=1))

    def usable(self) -> "Responses":
        """The respondents with one answer to ask for and another to predict."""
        return self.take((self.levels >= 0).sum(axis=1) >= 2)

    def thin(self, p: float, rng: np.random.Generator) -> "Responses":
        """Keep each answer with probability p."""
        return replace(self, levels=np.where(rng.random(self.levels.shape) < p, self.levels, np.int8(-1)))

    def pool(self, *later: "Responses | pd.DataFrame") -> "Responses":
        """These respondents and later ones, such as a form's, on these scales. Refit on this to update a model."""
        frames = [each.to_frame(labels=True) if isinstance(each, Responses) else each for each in later]
        frames = [each[~each["_finished"].isin(SET_ASIDE)] if "_finished" in each else each for each in frames]
        levels = np.vstack([self.levels, *(levels_for(frame, self.questions) for frame in frames)])
        return Responses(levels, self.questions, scores=self.scores)

    def seldom_answered(self) -> str:
        """A sentence on the questions with too few answers to learn from, if there are any."""
        counts = (self.levels >= 0).sum(axis=0)
        few = [f"{self.names[j]!r} ({counts[j]})" for j in np.flatnonzero(counts < min(30, 0.1 * counts.max()))]
        if not few:
            return ""
        return (
            f"Too few answers to learn from: {listed(few)}. Their predictions will be poor, and one with none is never "
            "asked. If these are a form's answers, pool them with the first wave."
        )

    def counts(self) -> np.ndarray:
        """Questions x levels: how many chose each."""
        return np.array([np.bincount(levels + 1, minlength=self.n_levels.max() + 1)[1:] for levels in self.levels.T])

    def means(self) -> np.ndarray:
        """Each question's mean code, or the middle of its scale if nobody answered."""
        return self._moments()[0]

    def importance(self) -> np.ndarray:
        """What each question's squared error is multiplied by, so that every scale counts alike."""
        return importance(self.questions, self._moments()[1])

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        counts, codes = self.counts(), code_table(self.questions)
        counts = counts + 1e-12 * (np.arange(codes.shape[1]) < self.n_levels[:, None])
        means = np.average(codes, axis=1, weights=counts)
        return means, np.average((codes - means[:, None]) ** 2, axis=1, weights=counts)

    def covariance(self) -> np.ndarray:
        """The covariance of the codes, each pair of questions from those who answered both."""
        centred, answered = self.to_numpy() - self.means(), (self.levels >= 0).astype(np.float32)
        centred[self.levels < 0] = 0
        return centred.T @ centred / np.maximum(answered.T @ answered, 1)


def importance(questions: Sequence[Question], variances: np.ndarray) -> np.ndarray:
    """The average question's variance over that of the average one on the same scale: all 1, if there is one scale."""
    spans = np.array([(len(q.codes), q.codes[-1] - q.codes[0]) for q in questions], dtype=float)
    _, scale = np.unique(spans, axis=0, return_inverse=True)
    if not scale.any():
        return np.ones(len(questions))
    typical = (np.bincount(scale, variances) / np.bincount(scale))[scale]
    typical = np.maximum(typical, 0.02 * spans[:, 1] ** 2)  # so a lone, nearly constant question cannot take over
    return typical.mean() / typical


def as_responses(data: Any) -> Responses:
    return data if isinstance(data, Responses) else Responses(*read_frame(data))
