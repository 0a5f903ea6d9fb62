"""Reading a survey file, from end to end."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from survey_lib.reading import files, rows
from survey_lib.reading.codebook import Codebook
from survey_lib.reading.declarations import Declarations
from survey_lib.responses import Responses

Source: TypeAlias = str | Path | pd.DataFrame


def read_responses(path: Source, **declarations: Any) -> Responses:
    """Read CSV, TSV, Excel, SPSS, Stata or a DataFrame. The result's `columns` table says how each column was read.

    Columns that may be questions, but that the evidence does not settle, are held back with one warning. These optional
    arguments settle them. In any column's name, * stands for any text.

    columns, exclude: the only columns to use, and columns to leave out.
    scales: column -> its codes, its labels from lowest to highest, or {label: code}.
    missing: values that mean no answer, for every column or as column -> values.
    questions: entries as `survey-lib codebook` drafts them, which also declare sliders and select-all answers.
    wording, labels: column -> the question, and its options, as the form should show them.
    id, weight, background: the columns of the result's `people`.
    sheet: the Excel sheet, where several hold tables. encoding: the text's, such as "cp1250".
    long: the respondent, question and answer columns of a file with a row for each answer.
    """
    codebook = read_codebook(path, **declarations)
    with _naming(path):
        responses = codebook.responses()
    doubts = list(codebook.table.notes)
    if codes := codebook.by_convention():
        doubts.append(f"codes far off the scale count as no answer: {codes}")
    if columns := codebook.held_back():
        doubts.append(f"held back {columns}; `survey-lib codebook` drafts the fix")
    if doubts:
        warnings.warn(". ".join(doubt[0].upper() + doubt[1:] for doubt in doubts), stacklevel=2)
    return responses


def read_codebook(path: Source, **declarations: Any) -> Codebook:
    """How `read_responses`, with the same arguments, reads each column."""
    declared = Declarations(**{key: value for key, value in declarations.items() if value is not None})
    with _naming(path):
        table = files.read_table(path, declared.sheet, declared.encoding)
        rows.drop_trial_runs(table)
        rows.drop_repeats(table)
        return Codebook(rows.widened(table, declared.long), declared)


@contextmanager
def _naming(path: Source) -> Iterator[None]:
    """Every refusal is a ValueError that names the file."""
    try:
        yield
    except (ValueError, OSError) as error:
        name = "the table" if isinstance(path, pd.DataFrame) else Path(path).name
        raise ValueError(f"{name}: {str(error).strip()}") from None
