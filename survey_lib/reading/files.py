"""Survey files as people save them: from bytes to a `Table`."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from survey_lib.labels.bookkeeping import RECORD
from survey_lib.reading import layouts, packages
from survey_lib.reading.limits import MAX_ROWS, check_bytes, check_size, count_records, count_sheet_rows
from survey_lib.reading.table import Table

HEAD = 60  # the header is looked for in this many rows
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
FORMATS = "as CSV, Excel (.xlsx), SPSS (.sav), Stata (.dta), SAS (.sas7bdat, .xpt) or R (.rds)"
UNREAD = {  # anything else is taken for text
    ".7z", ".accdb", ".arrow", ".bz2", ".db", ".doc", ".docx", ".feather", ".gz", ".h5", ".htm", ".html", ".jasp",
    ".jmp", ".json", ".jsonl", ".lsa", ".lss", ".mat", ".mdb", ".ndjson", ".npy", ".npz", ".numbers", ".omv",
    ".parquet", ".pdf", ".pickle", ".pkl", ".por", ".qsf", ".rar", ".rtf", ".sas7bcat", ".sps", ".spv", ".sqlite",
    ".tar", ".xml", ".xz",
}  # fmt: skip


def read_table(source: str | Path | pd.DataFrame, sheet: str | None, encoding: str | None) -> Table:
    if isinstance(source, pd.DataFrame):
        if source.columns.has_duplicates:
            raise ValueError(f"two columns are named {source.columns[source.columns.duplicated()][0]!r}")
        return Table(source.reset_index(drop=True))
    path = Path(source)
    if not path.is_file():
        raise ValueError("no such file")
    if (suffix := path.suffix.lower()) in UNREAD:
        raise ValueError(f"{suffix} files cannot be read: save the answers {FORMATS}")
    check_bytes(size := path.stat().st_size)
    try:
        if suffix in packages.READSTAT:
            return packages.read_readstat(path, encoding)
        if suffix in packages.R:
            return packages.read_r(path, encoding)
        if suffix in WORKBOOKS:
            return _read_text(_sheet_as_csv(path, sheet))
        if suffix == ".zip":
            return _read_zipped(path, encoding)
        return _read_csv(path, size, encoding)
    except (csv.Error, LookupError) as error:
        raise ValueError(error) from None


def _read_zipped(path: Path, encoding: str | None) -> Table:
    """ODK Central and Qualtrics export a zip with one CSV file in it."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = [each for each in archive.infolist() if re.fullmatch(r"[^/]+\.[ct]sv", each.filename.lower())]
            if len(found) != 1:
                raise ValueError(f"it holds {len(found)} CSV files, not one: unzip it, and name the one to read")
            check_bytes(found[0].file_size)
            return _read_csv(zipfile.Path(archive, found[0].filename), found[0].file_size, encoding)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ValueError(f"it is damaged, locked with a password, or not a zip file ({error})") from None


def read_rows(path: Path) -> list[list[str]]:
    """Every cell of a small CSV or Excel file, with nothing taken for a heading or a total."""
    if not path.is_file():
        raise ValueError("no such file")
    check_bytes(path.stat().st_size)
    if path.suffix.lower() in (*UNREAD, *packages.READSTAT, *packages.R, ".zip"):
        raise ValueError("save it as CSV or Excel (.xlsx)")
    text = _sheet_as_csv(path, None) if path.suffix.lower() in WORKBOOKS else decoded(path, None)[0]
    try:
        rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=head(text)[0], skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(error) from None
    margin = min((place for row in rows for place, cell in enumerate(row) if cell), default=0)  # empty columns
    return [row[margin:] for row in rows]


def read_sheets(path: Path) -> dict[str, list[list]]:
    return {name: sheet.to_python() for name, sheet in _sheets(path, None).items()}


def _sheets(path: Path, wanted: str | None) -> dict[str, Any]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        if wanted is None and path.suffix.lower() in (".xlsx", ".xlsm"):
            check_size(count_sheet_rows(path) - 1, 1)
        # Newer versions warn that they will stop looking up merged ranges, which we never ask for.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            book = CalamineWorkbook.from_path(path)
        with book:
            names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            if wanted is not None and wanted not in names:
                raise ValueError(f"it has no sheet {wanted!r}, only {', '.join(names)}")
            return {name: book.get_sheet_by_name(name) for name in ([wanted] if wanted else names)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"it is damaged, locked with a password, or not a workbook ({error})") from None


def _sheet_as_csv(path: Path, sheet: str | None) -> str:
    sheets = {name: each for name, each in _sheets(path, sheet).items() if each.height}
    heads = {name: each.to_python(nrows=HEAD) for name, each in sheets.items()}
    tables = [name for name, rows in heads.items() if sum(len(row) - row.count("") > 2 for row in rows) > 2]
    tables = [name for name in tables if "_parent_index" not in heads[name][0]] or tables  # KoboToolbox's repeats
    if len(tables) > 1:
        raise ValueError(f"several sheets hold tables ({', '.join(tables)}); declare which sheet")
    if not sheets:
        raise ValueError("the workbook is empty")
    chosen = sheets[(tables or list(sheets))[0]]
    check_size(0, chosen.width)
    rows = chosen.to_python()
    rows[:HEAD] = [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows[:HEAD]
    ]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _read_csv(path: Path | zipfile.Path, size: int, encoding: str | None) -> Table:
    if size > MAX_ROWS:  # large enough to be past a limit, so count before decoding it
        with path.open(encoding="latin-1", newline="") as stream:
            rows = head(stream.read(2**22).replace("\0", ""))[1]
        headings = layouts.headings(rows)
        check_size(count_records(path) - sum(map(bool, rows[: headings.rows])), len(headings.names))
    text, encoding = decoded(path, encoding)
    table = _read_text(text)
    table.encoding = encoding
    return table


def decoded(path: Path | zipfile.Path, encoding: str | None) -> tuple[str, str]:
    """A file's text, and its encoding."""
    if encoding is None:
        import charset_normalizer

        match = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0).best()
        text, encoding = (str(match), match.encoding) if match else ("\0", "")
    else:
        text = path.read_bytes().decode(encoding)
    if "\0" in text:
        raise ValueError(f"it is not text in UTF-8, UTF-16 or Windows-1252: declare its encoding, or save it {FORMATS}")
    return text.lstrip("\ufeff"), encoding


def head(text: str) -> tuple[str, list[list[str]]]:
    """The separator, which splits the most rows into the same number of cells, and the first rows."""

    def split(separator: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(text[: 2**22], newline=None), delimiter=separator, skipinitialspace=True)
        return [[" ".join(cell.split()) for cell in row] for row in islice(reader, HEAD)]

    def evenness(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in heads[separator] if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    records = RECORD in text[: 2**22]  # each is one cell, bars and all, and may be its row's only one
    heads = {separator: split(separator) for separator in (",;\t" if records else ",;\t|")}
    separator = max(heads, key=evenness)
    if not records and not evenness(separator)[0]:
        raise ValueError("it has no columns separated by commas, semicolons, tabs or bars")
    check_size(0, max(map(len, heads[separator])))
    return separator, heads[separator]


def _read_text(text: str) -> Table:
    separator, rows = head(text)
    headings = layouts.headings(rows)
    names = headings.names

    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    next(islice(reader, headings.rows - 1, None), None)
    body = "\n" * reader.line_num + stream.read()  # blank lines keep the line numbers of errors right
    width = max(map(len, [names, *rows])) + 1
    frame = pd.read_csv(
        io.StringIO(body), sep=separator, header=None, names=range(width), index_col=False, skipinitialspace=True,
        dtype=object, na_values=[""], keep_default_na=False, low_memory=False,  # as text, so the id 007 is not 7
    )  # fmt: skip
    if (extra := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise ValueError(f"respondent {extra.argmax() + 1} has more cells than the header has names")
    frame = frame.iloc[:, : len(names)].astype("category")
    frame = layouts.respondents(frame, headings.top).set_axis(names, axis=1)
    check_size(*frame.shape)
    return Table(frame, headings.wording, left_out=headings.bookkeeping)
