"""Survey files as people save them: find the header, and hand the cells to `columns.interpret`."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
import pyreadstat

from .columns import Table, interpret
from .labels import is_answer, normalise
from .responses import Responses

MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_BYTES = 1_000_000, 5_000, 250_000_000, 2_000_000_000
HEAD = 60  # the header is looked for in this many rows


def read_responses(
    path: str | Path,
    *,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    scales: Mapping[str, Any] | None = None,
    missing: Sequence[Any] | Mapping[str, Sequence[Any]] = (),
    sheet: str | None = None,
) -> Responses:
    """Read CSV, TSV, Excel, SPSS or Stata. The result's `columns` table says how each column was read.

    columns, exclude: the only columns to use, and columns to leave out. In any name, * stands for any text.
    scales: column -> its codes, its labels from lowest to highest, or {label: code}.
    missing: values that mean no answer, for every column or as column -> values.
    sheet: the Excel sheet, where several hold tables.
    """
    path = Path(path)
    try:
        if not path.is_file():
            raise ValueError("no such file")
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES / 1e9:g} GB")
        return interpret(_read_table(path, sheet), columns, exclude, scales or {}, missing)
    except (ValueError, OSError, csv.Error, zipfile.BadZipFile, pyreadstat.ReadstatError) as error:
        raise ValueError(f"{path.name}: {str(error).strip()}") from None


def _check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ValueError(f"it has {count:,} {what}; the limit is {limit:,}")


def _read_table(path: Path, sheet: str | None) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".sav", ".zsav", ".dta"):
        return _read_labelled(path, pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav)
    if suffix in (".xlsx", ".xlsm", ".xls"):
        return _read_text(_sheet_as_csv(path, sheet))
    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252, nor named .xlsx, .xls, .sav or .dta")
    return _read_text(str(text))


def _read_labelled(path: Path, read: Any) -> Table:
    meta = read(path, metadataonly=True)[1]
    _check_size(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(path, user_missing=True)
    table = Table(frame, {name: text for name, text in meta.column_names_to_labels.items() if text})
    for name, labels in meta.variable_value_labels.items():
        table.value_labels[name] = {code: text for code, text in labels.items() if not isinstance(code, str)}
    for name, spans in meta.missing_ranges.items():
        codes = {*frame[name].dropna().unique().tolist(), *table.value_labels.get(name, ())}
        table.missing[name] = [code for code in codes if any(span["lo"] <= code <= span["hi"] for span in spans)]
    table.missing |= meta.missing_user_values  # Stata's .a to .z
    table.ordinal = {name for name, measure in meta.variable_measure.items() if measure == "ordinal"}
    return table


def _sheet_as_csv(path: Path, sheet: str | None) -> str:
    with pd.ExcelFile(path) as book:
        if sheet is None:
            heads = pd.read_excel(book, None, header=None, nrows=HEAD)
            tables = [name for name, head in heads.items() if (head.count(axis=1) > 2).sum() > 2] or list(heads)[:1]
            if len(tables) > 1:
                raise ValueError(f"several sheets hold tables ({', '.join(map(str, tables))}); declare which sheet")
            sheet = tables[0]
            _check_size(0, heads[sheet].shape[1])
        return pd.read_excel(book, sheet, header=None, dtype=object, keep_default_na=False).to_csv(
            header=False, index=False
        )


def _read_text(text: str) -> Table:
    stream = io.StringIO(text.lstrip("\ufeff"), newline=None)

    def head(separator: str) -> list[list[str]]:
        stream.seek(0)
        return list(islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), HEAD))

    # The separator is the one that splits the most rows into the same number of cells, and then into the most cells.
    def evenness(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in head(separator) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    separator = max(",;\t|", key=evenness)
    rows = head(separator)
    if not evenness(separator)[0]:
        raise ValueError("it has no columns separated by commas, semicolons, tabs or bars")
    _check_size(text.count("\n") - HEAD, max(map(len, rows)))
    names, wording, groups, header, skip = _header([[" ".join(cell.split()) for cell in row] for row in rows])

    stream.seek(0)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    next(islice(reader, skip - 1, None))
    frame = pd.read_csv(
        io.StringIO("\n" * reader.line_num + stream.read()), sep=separator, header=None, names=range(len(names) + 1),
        index_col=False, dtype="category", na_values=[""], keep_default_na=False, skipinitialspace=True,
        low_memory=False,
    )  # fmt: skip
    if (extra := frame.pop(len(names)).notna()).any():
        raise ValueError(f"respondent {extra.argmax() + 1} has more cells than the header has names")
    frame = _respondents(frame, header).set_axis(names, axis=1)
    for group in groups:
        _read_tick_boxes(frame, group)
    return Table(frame, {name: text for name, text in zip(names, wording, strict=True) if text and text != name})


def _header(rows: list[list[str]]) -> tuple[list[str], list[str], list[dict[str, str]], list[str], int]:
    """Column names, their wording, SurveyMonkey's groups of columns, the header row, and the rows before the data."""
    filled = [sum(map(bool, row)) for row in rows]
    fullest, width = max(filled), Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0][0]
    rows = [row + [""] * (width - len(row)) for row in rows] + [[""] * width] * 2
    monkey = [
        row[0].casefold().replace(" ", "") == "respondentid"
        and not after[0]
        and any(after)
        and not all(map(is_answer, after))
        for row, after in zip(rows, rows[1:], strict=False)
    ]
    at = next(i for i, count in enumerate(filled) if monkey[i] or count == fullest or count > max(2, fullest / 2))
    top, second, skip = rows[at], (rows[at + 1] + [""] * len(rows[at]))[: len(rows[at])], at + 1
    if 2 * sum(is_answer(cell) for cell in top if cell) > filled[at] and len(set(top) - {""}) < filled[at]:
        raise ValueError(f"row {at + 1} holds answers, not names; add a header row that names the questions")

    names, wording, groups = list(top), [""] * len(top), []
    if monkey[at]:  # a question heads its first column only, and the row below names each part
        skip, stem = skip + 1, ""
        for j, part in enumerate(second):
            if top[j]:
                stem = top[j]
                groups.append(dict[str, str]())
            if part not in ("", "Response", "Open-Ended Response"):
                names[j] = f"{stem} [{part}]"
                groups[-1][names[j]] = part
    elif _is_wording(second, rows[at + 2 :], filled[at]):  # Qualtrics, and files like it
        wording, skip = second, skip + 1 + any('"importid"' in cell.casefold() for cell in rows[at + 2])

    seen: Counter[str] = Counter()
    for j, name in enumerate(names):
        seen[name] += 1
        names[j] = f"column {j + 1}" if not name else name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names, wording, groups, top, skip


def _is_wording(row: list[str], below: list[list[str]], named: int) -> bool:
    """A second heading is a full row, with no answers in it and nothing that recurs below."""
    cells = [(j, cell) for j, cell in enumerate(row) if cell]
    recurs = any(other[j : j + 1] == [cell] for other in below for j, cell in cells)
    answers_follow = any(is_answer(cell) for other in below for cell in other if cell)
    return len(cells) >= 0.9 * named and not recurs and answers_follow and not any(is_answer(cell) for _, cell in cells)


def _respondents(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Without empty rows, repeats of the header, and totals or notes under the table."""
    repeats = sum((frame[j] == name).to_numpy(dtype=int) for j, name in enumerate(header))
    blank = {j: [cell for cell in frame[j].cat.categories if not str(cell).strip(" -._\xa0")] for j in frame}
    frame = frame[(frame.notna() & ~frame.isin(blank)).any(axis=1) & (repeats <= len(header) / 2)]
    while len(frame):
        cells = frame.iloc[-1].dropna()
        note = len(cells) == 1 and not is_answer(cells.iloc[0]) and (frame[cells.index[0]] == cells.iloc[0]).sum() == 1
        if not note and normalise(cells.iloc[0]).rstrip(":") not in ("total", "totals", "sum", "mean", "average"):
            return frame.reset_index(drop=True)
        frame = frame.iloc[:-1]
    raise ValueError("it has a header but no respondents")


def _read_tick_boxes(frame: pd.DataFrame, group: dict[str, str]) -> None:
    """In "select all that apply", a blank is a no from anyone who ticked another box."""
    boxes = [
        name for name, part in group.items() if set(map(normalise, frame[name].dropna().unique())) <= {normalise(part)}
    ]
    if len(boxes) > 1:
        ticked = frame[boxes].notna()
        for name in boxes:
            frame[name] = ticked[name].map({True: "Yes", False: "No"}).where(ticked.any(axis=1))
