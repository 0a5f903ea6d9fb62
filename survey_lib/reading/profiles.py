"""Profiles to match respondents with: parties, candidates or products, each with its own answers."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import as_number, name_key
from survey_lib.labels.page_words import as_no_or_yes, without_select_all
from survey_lib.reading import files
from survey_lib.reading.cells import NO_YES
from survey_lib.reading.read import Source, naming
from survey_lib.responses import Question

MAX_PROFILES = 5_000
LAYOUT = "it needs a header row, and then a row for each profile: its name, and then its answers"


def read_profiles(path: Source, questions: Sequence[Question], others: Collection = ()) -> pd.DataFrame:
    """Read and check a table of profiles.

    Parameters
    ----------
    path : str, Path or DataFrame
        A CSV or Excel file with a row for each profile: its name, and then its answers under the questions' names or
        wording. A DataFrame may have the names as its index. An answer is a label, a code, an average of codes, or
        blank for no position.
    questions : tuple of Question
        The survey's questions.
    others : list of names, optional
        Columns to pass over. Any other column that is not a question is an error.

    Returns
    -------
    DataFrame
        The codes, with a row for each profile and a column for each question. No position is NaN.

    Examples
    --------
    >>> import pandas as pd
    >>> from survey_lib import Question
    >>> from survey_lib.reading import read_profiles
    >>> questions = [Question(name, (0, 1), ("No", "Yes")) for name in ("tax", "trams")]
    >>> read_profiles(pd.DataFrame({"party": ["Red", "Blue"], "Tax": ["yes", "no"], "Trams": [0.8, None]}), questions)
          tax  trams
    Red   1.0    0.8
    Blue  0.0    NaN
    """
    position = {name_key(without_select_all(q.wording or str(q.name))): j for j, q in enumerate(questions)}
    position |= {name_key(q.wording): j for j, q in enumerate(questions) if q.wording}
    position |= {name_key(q.name): j for j, q in enumerate(questions)}
    with naming(path):
        header, rows = _header_and_rows(path, position)
        columns = _columns(header, rows, position, set(map(name_key, others)))
        codes = np.full((len(rows), len(questions)), np.nan)
        for profile, (where, row) in zip(codes, rows.items(), strict=True):
            for j, column in columns.items():
                profile[j] = _code(row[column], questions[j], where)
        _require_comparable(rows, np.isfinite(codes))
    return pd.DataFrame(codes, [row[0] for row in rows.values()], [question.name for question in questions])


def _header_and_rows(path: Source, position: dict[str, int]) -> tuple[list[str], dict[str, list[str]]]:
    """Each row is keyed by how an error should point to it."""
    if isinstance(path, pd.DataFrame):
        table = path.reset_index() if not path.shape[1] or name_key(path.columns[0]) in position else path
        cells = [list(table.columns), *table.astype(object).where(table.notna(), "").to_numpy().tolist()]
    else:
        cells = files.read_rows(Path(path))
    width = max(map(len, cells))
    cells = [[_tidy(cell, column) for column, cell in enumerate(row)] + [""] * (width - len(row)) for row in cells]
    named = [sum(name_key(cell) in position for cell in row[1:]) for row in cells[: files.HEAD]]
    if not any(named):
        raise ValueError(f"no row names any of the survey's questions; {LAYOUT}")
    top = named.index(max(named))  # a title may stand above it
    if name_key(cells[top][0]) in position:
        raise ValueError(f"its first column is the question {cells[top][0]!r}; {LAYOUT}")
    rows = {f"row {i + 1} ({row[0] or 'no name'})": row for i, row in enumerate(cells) if i > top and set(row) != {""}}
    if not 2 <= len(rows) <= MAX_PROFILES:
        raise ValueError(f"there must be 2 to {MAX_PROFILES:,} profiles, and it has {len(rows):,}")
    return cells[top], rows


def _tidy(cell: Any, column: int) -> Any:
    """A DataFrame's numbers stay numbers: as text, the code 2 could be taken for a label "2"."""
    return str(cell).strip() if isinstance(cell, str) or not column else cell


def _columns(header: list[str], rows: dict[str, list[str]], position: dict[str, int], others: set) -> dict[int, int]:
    """The column that holds each question."""
    columns: dict[int, int] = {}
    for column, name in enumerate(header[1:], start=1):
        j = position.get(name_key(name))
        if j in columns:
            raise ValueError(f"two columns hold the question {name!r}")
        if j is not None:
            columns[j] = column
        elif name_key(name) not in others and (filled := [at for at, row in rows.items() if row[column] != ""]):
            raise ValueError(f"{filled[0]} has a value in column {column + 1}, {name!r}, which is not a question")
    return columns


def _code(cell: Any, question: Question, where: str) -> float:
    lowest, highest = question.codes[0], question.codes[-1]
    if question.labels == NO_YES and isinstance(cell, str):  # a form shows these in its own language
        cell = as_no_or_yes(cell)
    try:
        return (*question.codes, np.nan)[question.level(cell)]
    except ValueError:
        average = as_number(str(cell).replace(",", "."))
    if average is None or not lowest <= average <= highest:
        raise ValueError(
            f"{where}: {cell!r} is not an answer to {question.name!r}, which takes {question.scale}, or an average "
            f"from {lowest:g} to {highest:g}"
        )
    return average


def _require_comparable(rows: dict[str, list[str]], answered: np.ndarray) -> None:
    """A profile with few answers could come first by luck."""
    seen, covered = set(), answered.any(axis=0).sum()
    for (where, row), count in zip(rows.items(), answered.sum(axis=1), strict=True):
        if not row[0] or row[0].casefold() in seen:
            raise ValueError(f"{where}: each profile needs a name of its own, in the first column")
        if not count or 2 * count < covered:
            raise ValueError(f"{where} has {count} answers, and needs half of the {covered} that the profiles cover")
        seen.add(row[0].casefold())
