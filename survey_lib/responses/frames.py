"""A DataFrame or an array, in which every column is a question, as `Responses`.

Nothing is dropped or recoded here. Files, whose columns are not all questions, go through `read_responses`.
"""

import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import as_number, is_no_answer, name_key, natural_scale, normalise
from survey_lib.labels.bookkeeping import BOOKKEEPING
from survey_lib.responses.question import MAX_LEVELS, MAX_QUESTIONS, Question

Scale = tuple[Any, ...]  # codes or labels, lowest first
ADVICE = "make it an ordered Categorical, or pass the table through read_responses"


def as_frame(data: Any, names: pd.Index | None = None) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if np.ndim(data) != 2:
        raise ValueError("expected a table of respondents x questions: a DataFrame or a 2-D array")
    if names is not None and np.shape(data)[1] != len(names):
        raise ValueError(f"the array has {np.shape(data)[1]} columns, but the model has {len(names)} questions")
    return pd.DataFrame(data, columns=names)


def _question(name: Hashable, scale: Scale) -> Question:
    if isinstance(scale[0], str):
        return Question(name, tuple(range(len(scale))), scale)
    return Question(name, tuple(int(code) if code == int(code) else code for code in scale))


def _declared(column: pd.Series) -> Scale:
    """An ordered Categorical. "Don't know" is no answer at either end, but between two levels it is one of them."""
    scale = column.cat.categories.tolist()
    real = [r for r, label in enumerate(scale) if not is_no_answer(label)]
    if not real:
        raise ValueError(f"{column.name!r} has no levels")
    if not natural_scale(map(normalise, scale)):  # "Not sure" belongs below "Very sure"
        scale = scale[real[0] : real[-1] + 1]
    codes = [code for code in map(as_number, scale) if code is not None]
    return tuple(sorted(codes)) if len(codes) == len(scale) else tuple(map(str, scale))


def _shown(columns: dict[Hashable, list]) -> dict[Hashable, Scale]:
    """The scale that each column's values show. Levels that nobody chose in one column are known from the others."""
    seen: dict[Hashable, set] = {}
    for name, values in columns.items():
        texts = {normalise(value) for value in values if not is_no_answer(value)}
        numbers = set(map(as_number, texts))
        seen[name] = {text.capitalize() for text in texts} if None in numbers else numbers
    used = set().union(*seen.values())
    own = {name: _own_scale(name, values, used) for name, values in seen.items()}
    shared = Counter(scale for scale in own.values() if len(scale) > 1)
    return {name: _completed(name, scale, seen[name], shared) for name, scale in own.items()}


def _own_scale(name: Hashable, seen: set, used: set) -> Scale:
    """`used` holds the values of the whole table."""
    if any(isinstance(value, str) for value in seen):
        return tuple(label.capitalize() for label in natural_scale(map(normalise, seen)) or ())
    if not all(code.is_integer() for code in seen):
        raise ValueError(f"{name!r} holds measurements, not whole-number codes: if they are a scale, {ADVICE}")
    codes = sorted(map(int, seen))
    if len(codes) < 2 or codes in ([-1, 1], [0, 10], [0, 100]):
        return tuple(codes)
    step = int(np.gcd.reduce(codes)) if len(codes) > 2 else 1
    scale = range(codes[0], codes[-1] + 1, step if step >= 5 else 1)  # 0, 25, 50, 75, 100 is five levels
    if len(scale) > MAX_LEVELS or (len(codes) > 2 and not {scale[1], scale[-2]} <= used and len(set(scale) - used) > 1):
        raise ValueError(
            f"{name!r} runs from {codes[0]} to {codes[-1]}, with gaps or over {MAX_LEVELS} levels: replace codes that "
            f"mean no answer with NaN, or {ADVICE}"
        )
    return tuple(scale)


def _completed(name: Hashable, own: Scale, seen: set, shared: Counter[Scale]) -> Scale:
    """The scale of the columns beside this one, where it is plainly theirs with some levels unchosen."""
    for other, count in shared.most_common():
        if len(other) <= len(own) or not seen <= set(other):
            continue
        if len(own) < 2 or (not isinstance(own[0], str) and own[0] > 1 >= other[0]):
            return other
        worded = isinstance(own[0], str) and own != ("No", "Yes")
        if (worded or (len(own) > 2 and len(other) == len(own) + 1)) and (shared[own] == 1 or 4 * shared[own] <= count):
            return other
    if not own:
        raise ValueError(f"{name!r} has {f'labels with no known order: {ADVICE}' if seen else 'no answers'}")
    if len(own) == 1:
        return (0, 1) if own[0] in (0, 1) else (own[0] - 1, own[0])
    return own


def levels_for(frame: pd.DataFrame, questions: Sequence[Question]) -> np.ndarray:
    """Answers to known questions, whose columns are found by name, whatever its case or spacing."""
    position = {name_key(q.name): j for j, q in enumerate(questions)} | {q.name: j for j, q in enumerate(questions)}
    levels, found, unknown = np.full((len(frame), len(questions)), -1, dtype=np.int8), set(), []
    for name, column in frame.items():
        j = position.get(name, position.get(name_key(name)))
        if j is None:
            unknown += [] if name in BOOKKEEPING else [name]
        elif j in found:
            raise ValueError(f"two columns hold the question {questions[j].name!r}")
        else:
            found.add(j)
            levels[:, j] = coded(questions[j], pd.factorize(column), frame.index)
    if unknown and not found:
        raise ValueError(f"no column is one of the model's questions: {unknown[0]!r} is not, for one")
    if unknown:
        warnings.warn(f"not questions of this model, so not used: {', '.join(map(repr, unknown))}", stacklevel=4)
    return levels


def coded(question: Question, cells: tuple[np.ndarray, pd.Index], rows: pd.Index) -> np.ndarray:
    """The levels of one factorised column."""
    which, values = cells  # row i holds values[which[i]], or nothing where that is -1
    table = np.full(len(values) + 1, -1, dtype=np.int8)
    for v, value in enumerate(values.tolist()):
        try:
            table[v] = question.level(value)
        except ValueError as error:
            raise ValueError(f"row {rows[np.argmax(which == v)]}: {error}") from None
    return table[which]


def read_frame(data: Any) -> tuple[np.ndarray, tuple[Question, ...]]:
    """A column's scale is its ordered categories, its run of whole numbers, or its labels in their natural order."""
    frame = as_frame(data)
    if "_probes" in frame.columns:
        raise ValueError("these are a form's answers, too thin to fit alone: fit first_wave.pool(answers) instead")
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    if not 0 < frame.shape[1] <= MAX_QUESTIONS:
        raise ValueError(f"there are {frame.shape[1]:,} questions; a survey has 1 to {MAX_QUESTIONS:,}")
    cells = {name: pd.factorize(column) for name, column in frame.items()}
    scales = {name: _declared(column) for name, column in frame.items() if getattr(column.dtype, "ordered", False)}
    scales |= _shown({name: values.tolist() for name, (_, values) in cells.items() if name not in scales})
    questions = tuple(_question(name, scales[name]) for name in cells)
    levels = [coded(question, cells[question.name], frame.index) for question in questions]
    return np.column_stack(levels), questions
