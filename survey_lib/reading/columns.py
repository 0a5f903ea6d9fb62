"""From a table to `Responses`: which columns are questions, and what the user has declared about them."""

import re
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import as_number, is_no_answer, name_key, natural_scale, normalise
from survey_lib.reading.scales import Column, Doubt, infer_scales
from survey_lib.reading.titles import ruled_out
from survey_lib.responses import MAX_LEVELS, MAX_QUESTIONS, Question, Responses


@dataclass
class Table:
    """A file's cells under their column names, and whatever else the file says about each column."""

    frame: pd.DataFrame
    wording: dict[Hashable, str] = field(default_factory=dict)
    value_labels: dict[Hashable, dict[float, str]] = field(default_factory=dict)
    missing: dict[Hashable, list[float]] = field(default_factory=dict)
    ordinal: set[Hashable] = field(default_factory=set)
    problems: dict[Hashable, str] = field(default_factory=dict)


def interpret(
    table: Table, wanted: Sequence[str] | None, exclude: Sequence[str], scales: Mapping[str, Any], missing: Any
) -> Responses:
    """A file's table, in which only some columns are questions. See `read_responses` for the arguments."""
    names = list(table.frame.columns)
    chosen, unwanted = None if wanted is None else _matching(wanted, names), _matching(exclude, names)
    declared = {name: scale for pattern, scale in scales.items() for name in _matching([pattern], names)}
    for pattern, values in (missing if isinstance(missing, Mapping) else {"*": missing}).items():
        for name in _matching([pattern], names):
            table.missing[name] = [*table.missing.get(name, []), *_listed(values)]

    columns = []
    for name, series in table.frame.items():
        columns.append(column := _column(name, series))
        column.value_labels, column.ordinal = dict(table.value_labels.get(name, {})), name in table.ordinal
        column.missing = {normalise(value) for value in table.missing.get(name, [])}
        if name in unwanted or (chosen is not None and name not in chosen):
            column.problem = "left out on request"
        elif name in declared:
            _declare(column, declared[name])
        elif name in table.problems:
            column.problem = table.problems[name]
        elif len(column.values) > 10 * MAX_LEVELS:
            column.problem = (
                _not_a_question(column, "") or "too many different values: an id, a time, text or a measure"
            )
        else:
            column.split_numbered_labels()
            _drop_missing_labels(column)
            column.problem = "" if chosen is not None else _not_a_question(column, table.wording.get(name, ""))
    infer_scales([column for column in columns if not column.codes and not column.problem])
    if not any(column.codes for column in columns):
        raise ValueError(f"no column reads as a question; column {len(columns)}, for one: {columns[-1].problem}")
    return _assemble(columns, table.wording)


def _column(name: Hashable, series: pd.Series) -> Column:
    which, values = pd.factorize(series.array if series.dtype == "category" else series.to_numpy())
    which[which < 0] = len(values)
    return Column(name, which.astype(np.min_scalar_type(len(values))), [*values.tolist(), np.nan])


def _listed(values: Any) -> list:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _matching(patterns: Sequence[str], names: list) -> set:
    """The columns that these names pick out, whatever their case; * stands for any text."""
    found = set()
    for pattern in _listed(patterns):
        regex = re.compile(".*".join(map(re.escape, name_key(pattern).split("*"))))
        matches = [pattern] if pattern in names else [name for name in names if regex.fullmatch(name_key(name))]
        if not matches:
            raise ValueError(f"the file has no column {pattern!r}")
        found.update(matches)
    return found


def _drop_missing_labels(column: Column) -> None:
    for code, label in list(column.value_labels.items()):
        if is_no_answer(label) or {normalise(code), normalise(label)} & column.missing:
            column.missing |= {normalise(code), normalise(label)}
            del column.value_labels[code]


def _declare(column: Column, scale: Any) -> None:
    """A scale is a list of codes, a list of labels from lowest to highest, or a mapping from label to code."""
    codes = [as_number(code) for code in (scale.values() if isinstance(scale, Mapping) else _listed(scale))]
    if isinstance(scale, Mapping) and None in codes:
        raise ValueError(f"the scale of {column.name!r} must map each label to a number")
    if isinstance(scale, Mapping) or None not in codes:
        pairs = sorted(zip([code or 0.0 for code in codes], map(str, scale), strict=True))
        column.codes = tuple(int(code) if code.is_integer() else code for code, _ in pairs)
        column.labels = tuple(label for _, label in pairs) if isinstance(scale, Mapping) else ()
    else:
        column.codes, column.labels = tuple(range(len(codes))), tuple(map(str, _listed(scale)))
    if column.labels:  # the file's own codes give way to its words
        column.values = [
            np.nan if normalise(value) in column.missing else column.value_labels.get(value, normalise(value))
            for value in column.values
        ]
        strange = column.count().keys() - set(map(normalise, column.labels))
        if strange and not isinstance(scale, Mapping):  # a bare 1 might be the first label, or the second
            text = min(strange)
            raise ValueError(f"respondent {column.row_of(text)}: {text!r} is not in the scale of {column.name!r}")
    else:
        column.split_numbered_labels()
        _drop_missing_labels(column)
    column.notes.append("scale as declared")


def _not_a_question(column: Column, wording: str) -> str:
    """Why a column's name or shape rules it out, if it does."""
    counts = column.count()
    words = set(counts) if None in map(as_number, counts) else set(map(normalise, column.value_labels.values()))
    words = {word for word in words if as_number(word) is None}
    scale = natural_scale(words) if 0 < len(words) <= MAX_LEVELS else None
    unique = not scale and len(counts) == counts.total() > 11
    return ruled_out(str(column.name), wording, len(scale or ())) or (
        "a different value in every row" if unique else ""
    )


def _assemble(columns: list[Column], wording: Mapping[Hashable, str]) -> Responses:
    kept = [column for column in columns if column.codes]
    if not 0 < len(kept) <= MAX_QUESTIONS:
        raise ValueError(f"there are {len(kept):,} questions; a survey has 1 to {MAX_QUESTIONS:,}")
    questions, levels = [], np.empty((len(kept[0].which), len(kept)), dtype=np.int8)
    for j, column in enumerate(kept):
        missing = tuple(sorted(column.missing))
        questions.append(Question(column.name, column.codes, column.labels, wording.get(column.name, ""), missing))
        table = np.empty(len(column.values), dtype=np.int8)
        for v, value in enumerate(column.values):
            try:
                table[v] = questions[j].level(value)
            except ValueError as error:
                raise ValueError(f"respondent {column.row_of(value)}: {error}") from None
        levels[:, j] = table[column.which]

    doubts = [f"{c.name!r}: {text}" for c in columns for text in (c.problem, *c.notes) if isinstance(text, Doubt)]
    if doubts:
        warnings.warn("; ".join(doubts[:5]) + (f"; and {len(doubts) - 5} more" if doubts[5:] else ""), stacklevel=4)
    notes = {column.name: str(column.problem) or "; ".join(column.notes) for column in columns}
    return Responses(levels, tuple(questions), notes)
