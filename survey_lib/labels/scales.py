"""The scale of each column, in a table whose columns are all questions.

It is the column's ordered categories, its run of whole numbers, or its labels in their natural order. Unlike the file
reader, this never decides that a column is no question, or that a code is no answer: it refuses what it cannot take.
"""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels.text import as_number, normalise
from survey_lib.labels.vocabulary import is_no_answer, natural_scale

Scale = tuple[Any, ...]  # codes or labels, lowest first
ADVICE = "make it an ordered Categorical, or pass the table through read_responses"


def scales_of(frame: pd.DataFrame, max_levels: int) -> dict[Hashable, Scale]:
    declared = {name: _declared(column) for name, column in frame.items() if getattr(column.dtype, "ordered", False)}
    seen = {name: _answers(column) for name, column in frame.items() if name not in declared}
    used = set().union(*seen.values())
    own = {name: _own_scale(name, seen[name], used, max_levels) for name in seen}
    shared = Counter(scale for scale in own.values() if len(scale) > 1)
    return declared | {name: _with_unchosen_levels(name, own[name], seen[name], shared) for name in own}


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


def _answers(column: pd.Series) -> set:
    """The different answers: as numbers if they all are, and otherwise as labels."""
    texts = {normalise(value) for value in column.dropna().unique().tolist() if not is_no_answer(value)}
    numbers = set(map(as_number, texts))
    return {text.capitalize() for text in texts} if None in numbers else numbers


def _own_scale(name: Hashable, seen: set, used: set, max_levels: int) -> Scale:
    """The scale that one column's values show. `used` holds the values of the whole table."""
    if any(isinstance(value, str) for value in seen):
        return tuple(label.capitalize() for label in natural_scale(map(normalise, seen)) or ())
    if not all(code.is_integer() for code in seen):
        raise ValueError(f"{name!r} holds measurements, not whole-number codes: if they are a scale, {ADVICE}")
    codes = sorted(map(int, seen))
    if len(codes) < 2 or codes in ([-1, 1], [0, 10], [0, 100]):
        return tuple(codes)
    step = int(np.gcd.reduce(codes)) if len(codes) > 2 else 1
    scale = range(codes[0], codes[-1] + 1, step if step >= 5 else 1)  # 0, 25, 50, 75, 100 is five levels
    if len(scale) > max_levels or (len(codes) > 2 and _has_stray_end(scale, used)):
        raise ValueError(
            f"{name!r} runs from {codes[0]} to {codes[-1]}, with gaps or over {max_levels} levels: replace codes that "
            f"mean no answer with NaN, or {ADVICE}"
        )
    return tuple(scale)


def _has_stray_end(scale: range, used: set) -> bool:
    """As in 1, 2, 3, 9: an end code lies beyond a gap that nobody filled, in any column."""
    return not {scale[1], scale[-2]} <= used and len(set(scale) - used) > 1


def _with_unchosen_levels(name: Hashable, own: Scale, seen: set, shared: Counter[Scale]) -> Scale:
    """The longer scale of other columns, where this one is plainly theirs with some levels that nobody chose."""
    for other, n_columns in shared.most_common():
        is_unusual = shared[own] == 1 or 4 * shared[own] <= n_columns
        if len(other) > len(own) and seen <= set(other) and _is_part(own, other, is_unusual):
            return other
    if not own:
        raise ValueError(f"{name!r} has {f'labels with no known order: {ADVICE}' if seen else 'no answers'}")
    if len(own) == 1:
        return (0, 1) if own[0] in (0, 1) else (own[0] - 1, own[0])
    return own


def _is_part(own: Scale, other: Scale, is_unusual: bool) -> bool:
    if len(own) < 2:  # one value is no scale
        return True
    if isinstance(own[0], str):
        return is_unusual and own != ("No", "Yes")
    if own[0] > 1 >= other[0]:  # nor is 3, 4, 5
        return True
    return is_unusual and len(own) > 2 and len(other) == len(own) + 1
