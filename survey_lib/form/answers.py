"""Answer files, as the page, ODK, KoboToolbox and SurveyJS export them, merged into one table."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.form import slots
from survey_lib.form.fieldwork import Fieldwork, marked, marks
from survey_lib.form.form import Form
from survey_lib.reading.files import read_table
from survey_lib.responses import BOOKKEEPING, Responses, levels_for

_RECORD = re.compile(
    rf"{slots.MARK}\|(?P<form>\w+)\|(?P<core>[^|]*)\|(?P<probes>[^|]*)\|(?P<id>.*)\|(?P<start>[^|]*)", re.DOTALL
)


def read_answers(form: Form, *paths: str | Path) -> pd.DataFrame:
    """Every interview in these files once, however they overlap, in the page's own layout and indexed by id.

    If an id was used for several interviews, the first finished one keeps it. The others are marked "repeat" under
    `_finished`, so that they are kept but not counted.
    """
    tables = []
    for path in map(Path, paths):
        try:
            tables.append(_read(form, path))
        except (ValueError, OSError) as error:
            raise ValueError(f"{path.name}: {error}") from None
    merged = pd.concat(_numbered(tables), ignore_index=True)
    merged = merged.assign(_given=merged[list(form.model.names_)].count(axis=1), _open=merged["_finished"] != "yes")
    latest = merged.sort_values(["_ended", "_given"], kind="stable").drop_duplicates(["_id", "_started"], keep="last")
    latest = latest.sort_values(["_open", "_started"], kind="stable")
    repeat = latest.groupby("_id").cumcount()
    latest.loc[repeat > 0, "_finished"] = "repeat"
    latest.loc[repeat > 0, "_id"] += " (" + (repeat[repeat > 0] + 1).astype(str) + ")"
    return latest.drop(columns=["_given", "_open"]).set_index("_id").sort_index()


def join_people(answers: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """`people`'s row for each interview, or a blank one. Spreadsheets change ids, so 007 matches 7 and AB1 ab1."""
    ours, theirs = (each.index.astype(str).str.strip() for each in (answers, people))
    loose = [ids.str.casefold().str.replace(r"^0+(?=\d+$)", "", regex=True) for ids in (ours, theirs)]
    if not (loose[0].has_duplicates or loose[1].has_duplicates):
        ours, theirs = loose
    if not ours.isin(theirs).any():
        raise ValueError(f"no interview's id, such as {answers.index[0]!r}, is in the column {people.index.name!r}")
    return people.set_axis(theirs).reindex(ours).set_axis(answers.index)


def _read(form: Form, path: Path) -> pd.DataFrame:
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        text = path.read_text(encoding="utf-8-sig")
        documents = [text] if path.suffix.lower() == ".json" else text.splitlines()
        return _from_records(form, [record for each in documents for record in _records_in(each)])
    frame = read_table(path, None, None).frame.astype(object)
    for _, column in frame.items():
        if column.dropna().head(1).astype(str).str.startswith(f"{slots.MARK}|").any():
            if column.isna().any():
                raise ValueError(f"submission {column.isna().argmax() + 1} has no record, so it is not from this form")
            return _from_records(form, column.tolist())
    return _from_page(form, frame.rename(columns=lambda name: name.lower() if name.lower() in BOOKKEEPING else name))


def _records_in(value: Any) -> Iterator[str]:
    """Services wrap their results in lists, in objects and in JSON text."""
    if isinstance(value, str) and value.startswith(f"{slots.MARK}|"):
        yield value
    elif isinstance(value, str) and f"{slots.MARK}|" in value:
        yield from _records_in(json.loads(value))
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _records_in(part)


def _require_own(form: Form, ids: Sequence[str]) -> None:
    if others := set(ids) - {form.id}:
        raise ValueError(
            f"it holds answers to another form, {min(others)}, and this one is {form.id}; a form that `shorten` has "
            f"replaced is kept in its folder earlier/{min(others)}"
        )


def _from_records(form: Form, texts: list[str]) -> pd.DataFrame:
    records = [match for match in map(_RECORD.fullmatch, texts) if match]
    if not records or len(records) < len(texts):
        raise ValueError("it holds no records of this form's interviews, or a damaged one")
    _require_own(form, [record["form"] for record in records])
    questions = form.model.questions_
    levels = np.full((len(records), len(questions)), -1, dtype=np.int8)
    asked = {part: np.zeros(levels.shape, dtype=bool) for part in ("core", "probes")}
    for i, record in enumerate(records):
        for part, chosen in asked.items():
            for number, option in re.findall(r"q(\d+)_(\d+)", record[part]):
                j = int(number) - 1
                if not 0 <= j < len(questions) or len(questions[j].codes) < int(option) != slots.DECLINED:
                    raise ValueError(f"submission {i + 1} has an answer that this form does not offer")
                chosen[i, j], levels[i, j] = True, -1 if int(option) == slots.DECLINED else int(option) - 1
    planned = form.field(levels, np.random.default_rng(0))
    done = (planned.core == asked["core"]).all(axis=1) & (planned.probed.sum(axis=1) == asked["probes"].sum(axis=1))
    table = Fieldwork(levels, asked["core"], asked["probes"], *planned[3:]).to_frame(
        questions, pd.RangeIndex(len(levels))
    )
    # Two SurveyJS interviews can draw the same seed, but hardly the same answers too.
    ids = [r["id"].strip() or hashlib.sha256((r["start"] + r["core"]).encode()).hexdigest()[:12] for r in records]
    starts = [record["start"] for record in records]
    return table.assign(_id=ids, _form=form.id, _started=starts, _ended="", _finished=np.where(done, "yes", "no"))


def _from_page(form: Form, frame: pd.DataFrame) -> pd.DataFrame:
    """The page's answers.csv, a table from `Form.simulate`, or the bare answers that a version 1 page saved."""
    if "_form" in frame:
        _require_own(form, frame["_form"].dropna().astype(str).str.lower().tolist())
    names = list(frame)
    if "_id" not in frame and names[0] == "column 1":  # a saved index
        frame = frame.rename(columns={names[0]: "_id"})
    questions = form.model.questions_
    table = Responses(levels_for(frame, questions), questions).to_frame()
    for name in ("_probes", "_declined"):
        if name in frame:
            table[name] = marks(marked(frame[name], len(questions)))
    texts = frame.reindex(columns=["_id", "_started", "_ended", "_finished"]).astype(object).fillna("").astype(str)
    ids = texts["_id"].str.strip().str.replace(r"^'(?=[-=+@])|(?<=\d)\.0$", "", regex=True)
    done = texts["_finished"].str.lower().isin(["yes", "true", "1"]) | ("_finished" not in frame)
    return table.assign(
        _id=ids,
        _form=form.id,
        _started=texts["_started"],
        _ended=texts["_ended"],
        _finished=np.where(done, "yes", "no"),
    )


def _numbered(tables: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Rows with no id get one. Each save of a version 1 page began with all the rows of the save before it."""
    kept: list[pd.DataFrame] = []
    for table in sorted(tables, key=len, reverse=True):
        blank = table["_id"] == ""
        if blank.all() and any(other.iloc[: len(table)].equals(table) for other in kept):
            continue
        kept.append(table)
        yield table.assign(_id=table["_id"].mask(blank, [f"file {len(kept)} row {i + 1}" for i in range(len(table))]))
