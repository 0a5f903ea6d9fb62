"""Survey files as people save them: from bytes to a table, for `columns.interpret`."""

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

from survey_lib.reading import layouts
from survey_lib.reading.columns import Table, interpret
from survey_lib.responses import Responses

MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_BYTES = 1_000_000, 5_000, 250_000_000, 2_000_000_000
HEAD = 60  # the header is looked for in this many rows


def read_responses(
    path: str | Path | pd.DataFrame,
    *,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    scales: Mapping[str, Any] | None = None,
    missing: Sequence[Any] | Mapping[str, Sequence[Any]] = (),
    sheet: str | None = None,
) -> Responses:
    """Read CSV, TSV, Excel, SPSS, Stata or a DataFrame. The result's `columns` table says how each column was read.

    columns, exclude: the only columns to use, and columns to leave out. In any name, * stands for any text.
    scales: column -> its codes, its labels from lowest to highest, or {label: code}.
    missing: values that mean no answer, for every column or as column -> values.
    sheet: the Excel sheet, where several hold tables.
    """
    if isinstance(path, pd.DataFrame):
        return interpret(Table(path), columns, exclude, scales or {}, missing)
    path = Path(path)
    try:
        if not path.is_file():
            raise ValueError("no such file")
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES / 1e9:g} GB")
        table = _read_table(path, sheet)
        layouts.drop_trial_runs(table)
        layouts.read_tick_boxes(table)
        return interpret(table, columns, exclude, scales or {}, missing)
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
    names, wording, header, skip = layouts.headings([[" ".join(cell.split()) for cell in row] for row in rows])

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
    frame = layouts.respondents(frame, header).set_axis(names, axis=1)
    return Table(frame, {name: text for name, text in zip(names, wording, strict=True) if text and text != name})
