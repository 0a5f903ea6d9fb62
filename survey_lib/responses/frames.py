"""From a DataFrame to questions and levels. Nothing is dropped or recoded here.

Files, whose columns are not all questions, go through `read_responses`.
"""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import bookkeeping, name_key
from survey_lib.labels.scales import Scale, scales_of
from survey_lib.responses.question import MAX_LEVELS, MAX_QUESTIONS, Question


def as_frame(data: Any, names: pd.Index | None = None) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if np.ndim(data) != 2:
        raise ValueError("expected a table of respondents x questions: a DataFrame or a 2-D array")
    if names is not None and np.shape(data)[1] != len(names):
        raise ValueError(f"the array has {np.shape(data)[1]} columns, but the model has {len(names)} questions")
    return pd.DataFrame(data, columns=names)


def questions_of(frame: pd.DataFrame) -> tuple[Question, ...]:
    """A question for each column."""
    bookkeeping.require_full_questionnaire(frame)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    if not 0 < frame.shape[1] <= MAX_QUESTIONS:
        raise ValueError(f"there are {frame.shape[1]:,} questions; a survey has 1 to {MAX_QUESTIONS:,}")
    scales = scales_of(frame, MAX_LEVELS)
    return tuple(_question(name, scales[name]) for name in frame)


def _question(name: Hashable, scale: Scale) -> Question:
    if isinstance(scale[0], str):
        return Question(name, codes=tuple(range(len(scale))), labels=scale)
    return Question(name, codes=tuple(int(code) if code == int(code) else code for code in scale))


def levels_for(frame: pd.DataFrame, questions: Sequence[Question]) -> np.ndarray:
    """Answers to known questions, whose columns are found by name, whatever its case or spacing."""
    position: dict[Hashable, int] = {name_key(question.name): j for j, question in enumerate(questions)}
    position |= {question.name: j for j, question in enumerate(questions)}
    levels = np.full((len(frame), len(questions)), -1, dtype=np.int8)
    found, unknown = set(), []
    for name, column in frame.items():
        j = position.get(name, position.get(name_key(name)))
        if j is None:
            if name not in bookkeeping.COLUMNS:
                unknown.append(name)
        elif j in found:
            raise ValueError(f"two columns hold the question {questions[j].name!r}")
        else:
            found.add(j)
            levels[:, j] = _levels(column, questions[j])
    if unknown and not found:
        raise ValueError(f"no column is one of the model's questions: {unknown[0]!r} is not, for one")
    if unknown:
        warnings.warn(f"not questions of this model, so not used: {', '.join(map(repr, unknown))}", stacklevel=4)
    return levels


def _levels(column: pd.Series, question: Question) -> np.ndarray:
    """Each distinct value is looked up once."""
    which, values = pd.factorize(column)  # row i holds values[which[i]], or nothing where that is -1
    table = np.full(len(values) + 1, -1, dtype=np.int8)
    for v, value in enumerate(values.tolist()):
        try:
            table[v] = question.level(value)
        except ValueError as error:
            raise ValueError(f"row {column.index[np.argmax(which == v)]}: {error}") from None
    return table[which]
