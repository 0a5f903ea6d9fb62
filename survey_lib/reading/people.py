"""Who the respondents are: the columns declared as their id, their weight and their background."""

import numpy as np
import pandas as pd

from survey_lib.labels import as_number
from survey_lib.reading.table import Column


def table(ids: list[Column], weights: list[Column], background: list[Column], rows: int) -> pd.DataFrame:
    index = _index(ids[0]) if ids else pd.RangeIndex(rows)
    columns = {column.name: _weights(column) for column in weights}
    columns |= {column.name: _background(column) for column in background}
    return pd.DataFrame(columns, index=index)


def _index(column: Column) -> pd.Index:
    """Whole numbers, unless that would change an id such as 007."""
    texts = pd.Series([str(value).strip().removesuffix(".0") for value in column.values] + [""]).iloc[column.which]
    if (texts == "").any():
        raise ValueError(f"respondent {(texts == '').argmax() + 1} has no id in {column.name!r}")
    if texts.duplicated().any():
        raise ValueError(f"respondent {texts.duplicated().argmax() + 1} has an earlier one's id in {column.name!r}")
    return pd.Index(texts.astype(int) if texts.str.fullmatch(r"0|[1-9]\d{0,17}").all() else texts, name=column.name)


def _weights(column: Column) -> np.ndarray:
    numbers = [as_number(str(value).replace(",", ".")) for value in column.values]
    for text, number in zip(column.texts, numbers, strict=True):
        if not column.is_missing(text) and (number is None or number < 0):
            raise ValueError(
                f"respondent {column.row_of(text)}: the weight in {column.name!r} is not a number, 0 or more"
            )
    known = [None if column.is_missing(text) else number for text, number in zip(column.texts, numbers, strict=True)]
    return np.array([*known, None], dtype=float)[column.which]


def _background(column: Column) -> np.ndarray:
    """Numbers if every value is one. Otherwise the file's labels, each spelt as it first appears."""
    if all(as_number(column.label(text) or text) is not None for text in column.answers):
        return column.numbers()
    spelt: dict[str, str] = {}
    for text, value in zip(column.texts, column.values, strict=True):
        spelt.setdefault(text, column.value_labels.get(text) or str(value).strip())
    return np.array([None if column.is_missing(text) else spelt[text] for text in column.texts] + [None])[column.which]
