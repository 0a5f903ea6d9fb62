"""Answer files, as the page, ODK, KoboToolbox and SurveyJS export them, merged into one table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from survey_lib.form import records
from survey_lib.form.fieldwork import corrected, marked, marks
from survey_lib.form.form import Form
from survey_lib.form.identity import TEXTS, merged, with_texts
from survey_lib.form.respondents import one_for_each_person
from survey_lib.labels import as_number, bookkeeping, fold, name_key
from survey_lib.reading.files import read_table
from survey_lib.reading.layouts import NoRespondents
from survey_lib.responses import Responses, levels_for

_NOT_SPACE = re.compile(r"\S")
_LISTS = ("results", "value", "data", "Data")  # where the services put their list of results


def read_answers(form: Form, *paths: str | Path, repeats: str = "") -> pd.DataFrame:
    """Read a form's answers, as its page, ODK, KoboToolbox or SurveyJS saved them.

    Parameters
    ----------
    form : Form
        The form that was fielded.
    *paths : str or Path
        The files. They may overlap, since each interview is kept once.
    repeats : {"first", "count"}, optional
        What to do with several interviews under one id. By default only the first counts, but many repeats are refused,
        since the ids then probably do not tell people apart. "first" accepts them so, and "count" counts them all.

    Returns
    -------
    DataFrame
        A row for each interview, indexed by id. Its `_finished` is "yes" if it counts, and otherwise says why not:
        "no", "rejected" by the platform's reviewer, or a "repeat".

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from survey_lib import DRAL, Form, read_answers, simulate
    >>> people = simulate(300, 8).responses
    >>> form = Form(DRAL().fit(people), length=4)
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder) / "answers.csv"
    ...     form.simulate(people).to_csv(path, index_label="_id")
    ...     len(read_answers(form, path, path))
    300
    """
    tables = _read_all(form, list(map(Path, paths)))
    if not tables:
        raise ValueError("the files hold no interviews")
    saves = pd.concat(sorted(_numbered(tables), key=len), ignore_index=True)  # a later save has more rows
    if repeats == "count":  # also those that an interviews.csv marks
        saves.loc[(saves["_finished"] == "repeat") & (saves["_interview"] != ""), "_finished"] = "yes"
    interviews = one_for_each_person(merged(saves), repeats).assign(_form=form.id)
    marking = [name for name in ("_probes", "_declined", "_corrections") if name in interviews]
    return interviews[[*form.model.names_, *marking, "_form", "_started", "_ended", "_finished", "_interview"]]


def _read_all(form: Form, paths: list[Path]) -> list[pd.DataFrame]:
    """Each save of the page repeats the interviews before it, so a file that only begins a longer one is not parsed."""
    tables: dict[Path, pd.DataFrame] = {}
    parsed: list[bytes] = []
    for path in sorted(paths, key=lambda path: path.stat().st_size if path.is_file() else 0, reverse=True):
        try:
            if parsed and path.is_file() and _begins_any(path.read_bytes(), parsed):
                continue
            tables[path] = _read(form, path)
            parsed.append(path.read_bytes())
        except NoRespondents:  # saved before the first interview
            continue
        except (ValueError, OSError) as error:
            raise ValueError(f"{path.name}: {error}") from None
    return [tables[path] for path in dict.fromkeys(paths) if path in tables]


def _begins_any(lines: bytes, files: list[bytes]) -> bool:
    return lines.endswith(b"\n") and any(file.startswith(lines) for file in files)


def _read(form: Form, path: Path) -> pd.DataFrame:
    if path.is_file() and not path.stat().st_size:
        raise NoRespondents
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return records.as_saved(form, _json_results(path))
    frame = read_table(path, None, None).frame.astype(object)
    if results := records.in_table(frame):
        return records.as_saved(form, results)
    # Other programs make _id into "Id" or "X_id".
    ours = {prefix + fold(name): name for name in bookkeeping.COLUMNS for prefix in ("", "x ")}
    questions = set(map(name_key, form.model.names_))
    names = {name: ours.get(fold(name), name) for name in frame if name_key(name) not in questions}
    return _from_page(form, frame.rename(columns={old: new for old, new in names.items() if new not in frame}))


def _json_results(path: Path) -> list[records.Result]:
    text = path.read_text(encoding="utf-8-sig")
    documents, decoder, at = [], json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, at):  # one document, or one after another
        document, at = decoder.raw_decode(text, start.start())
        documents.append(document)
    if results := list(records.in_json(documents)):
        return results
    if all(each == [] or (isinstance(each, dict) and [] in map(each.get, _LISTS)) for each in documents):
        raise NoRespondents
    raise ValueError("it holds no records of this form's interviews")


def _from_page(form: Form, frame: pd.DataFrame) -> pd.DataFrame:
    """The page's answers.csv, a table from `Form.simulate`, or the bare answers that a version 1 page saved."""
    if "_form" in frame:
        form.require_own(frame["_form"].dropna().astype(str).str.lower())
    if "_id" not in frame and frame.columns[0] == "column 1":  # a saved index
        frame = frame.rename(columns={"column 1": "_id"})
    questions = form.model.questions_
    table = Responses(levels_for(with_codes(frame), questions), questions).to_frame()
    for name in ("_probes", "_declined"):
        if name in frame:
            table[name] = marks(marked(frame[name], len(questions)))
    if "_corrections" in frame:
        corrected(frame["_corrections"], questions)  # refuses any that this form does not offer
        table["_corrections"] = frame["_corrections"].fillna("")
    return table.assign(**with_texts(frame.filter(TEXTS)))


def with_codes(frame: pd.DataFrame) -> pd.DataFrame:
    """Saved answers are codes. Left as text, the code 2 would be taken for a label "2", which may be another level."""
    table = frame.to_numpy(object, copy=True)
    is_answer = ~frame.columns.isin(bookkeeping.COLUMNS)
    which, cells = pd.factorize(table[:, is_answer].ravel())
    codes = [cell if (code := as_number(cell)) is None else code for cell in cells]
    table[:, is_answer] = np.array([*codes, None], dtype=object)[which].reshape(len(table), is_answer.sum())
    return pd.DataFrame(table, frame.index, frame.columns, dtype=object)


def _numbered(tables: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Rows with nothing to tell them by get an id. Each save of a version 1 page began with the save before it."""
    kept: list[pd.DataFrame] = []
    for table in sorted(tables, key=len, reverse=True):
        blank = (table[["_id", "_started", "_interview"]] == "").all(axis=1)
        if blank.all() and any(other.iloc[: len(table)].equals(table) for other in kept):
            continue
        kept.append(table)
        yield table.assign(_id=table["_id"].mask(blank, [f"file {len(kept)} row {i + 1}" for i in range(len(table))]))
