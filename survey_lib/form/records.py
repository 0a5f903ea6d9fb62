"""The results that ODK, KoboToolbox and SurveyJS export. Each holds a `record` of its interview; see `slots.py`."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.form.export import slots
from survey_lib.form.fieldwork import Fieldwork
from survey_lib.form.form import Form
from survey_lib.form.identity import digest
from survey_lib.labels import fold
from survey_lib.labels.bookkeeping import RECORD

_FIELDS = re.compile(
    rf"{re.escape(RECORD)}(?P<form>\w+)\|(?P<core>[^|]*)\|(?P<probes>[^|]*)\|(?P<id>.*)\|(?P<own>[^|]*)", re.DOTALL
)
_SEED = re.compile(r"seed \S*( at (?P<milliseconds>\d+))?")  # SurveyJS's; ODK has a UUID
_STARTS, _ENDS = ("start", "submissiondate", "_submission_time"), ("end",)
_REVIEWS = ("reviewstate", "_validation_status")  # Central's, and KoboToolbox's
_REJECTIONS = ("rejected", "not approved", "validation status not approved")

Result = dict[str, Any]  # its `record`, and whatever else the platform says of it, under lower-case names


def in_table(frame: pd.DataFrame) -> list[Result] | None:
    """The results, or None if no column holds records."""
    for _, column in frame.items():
        if str(next((cell for cell in column.to_numpy() if not pd.isna(cell)), "")).startswith(RECORD):
            if column.isna().any():
                raise ValueError(f"submission {column.isna().argmax() + 1} has no record, so it is not from this form")
            about = frame.rename(columns=str.lower).filter([*_STARTS, *_ENDS, *_REVIEWS])
            return about.assign(record=column).to_dict("records")
    return None


def in_json(value: Any) -> Iterator[Result]:
    """Services wrap their results in lists, in objects and in JSON text."""
    if isinstance(value, str) and value.startswith(RECORD):
        yield {"record": value}
    elif isinstance(value, str) and RECORD in value:
        yield from in_json(json.loads(value))
    elif isinstance(value, dict) and len(value) > 2 and all(isinstance(part, dict) for part in value.values()):
        yield from in_json(list(value.values()))  # results, keyed by their ids
    elif isinstance(value, list):
        parts = [list(in_json(part)) for part in value]
        if any(parts) and [] in parts:
            raise ValueError(f"result {parts.index([]) + 1} has no record, so it is not from this form")
        yield from (result for part in parts for result in part)
    elif isinstance(value, dict):
        about = value | (value.get("__system") or {})  # where Central keeps its review
        about = {name.lower(): fact for name, fact in about.items() if name.lower() in (*_STARTS, *_ENDS, *_REVIEWS)}
        yield from (about | result for part in value.values() for result in in_json(part))


def as_saved(form: Form, results: list[Result]) -> pd.DataFrame:
    """The same interviews in the layout that the page saves."""
    records = [match for result in results if (match := _FIELDS.fullmatch(str(result["record"])))]
    if len(records) < len(results):
        raise ValueError("it holds a damaged record")
    form.require_own(record["form"] for record in records)
    questions = form.model.questions_
    offered = [dict(slots.choices({"options": q.options, "dont_know": q.dont_know})) for q in questions]
    levels = np.full((len(records), len(questions)), -1, dtype=np.int8)
    asked = {part: np.zeros(levels.shape, dtype=bool) for part in ("core", "probes")}
    for i, record in enumerate(records):
        for part, chosen in asked.items():
            for number, option in re.findall(r"q(\d+)_(\d+)", record[part]):
                j = int(number) - 1
                if not 0 <= j < len(questions) or int(option) not in offered[j]:
                    raise ValueError(f"submission {i + 1} has an answer that this form does not offer")
                chosen[i, j], levels[i, j] = True, int(option) % slots.DECLINED - 1
    planned = form.field(levels, np.random.default_rng(0))
    done = (planned.core == asked["core"]).all(axis=1) & (planned.probed.sum(axis=1) == asked["probes"].sum(axis=1))
    work = Fieldwork(levels, asked["core"], asked["probes"], planned.inclusion_probability, planned.applies)
    return work.to_frame(questions, pd.RangeIndex(len(levels))).assign(
        _id=[record["id"].strip() for record in records],
        _started=list(map(_start, records, results)),
        _ended=[_first(result, _ENDS) for result in results],
        _finished=np.select([np.array([*map(_is_rejected, results)]), done], ["rejected", "yes"], "no"),
        _interview=_identities(records, done),
    )


def _first(result: Result, names: tuple[str, ...]) -> str:
    return next((result[name] for name in names if isinstance(result.get(name), str)), "")


def _start(record: re.Match, result: Result) -> str:
    seed = _SEED.fullmatch(record["own"])
    if not seed or not seed["milliseconds"]:
        return _first(result, _STARTS) or (seed[0] if seed else "")
    return datetime.fromtimestamp(int(seed["milliseconds"]) / 1000, UTC).isoformat(timespec="milliseconds")


def _is_rejected(result: Result) -> bool:
    reviews = [result.get(name) for name in _REVIEWS]
    return any(fold(str(each.get("uid") if isinstance(each, Mapping) else each)) in _REJECTIONS for each in reviews)


def _identities(records: list[re.Match], done: np.ndarray) -> list[str]:
    """ODK makes a UUID. SurveyJS has only a seed, one of a thousand at any moment, and the millisecond of its start.

    But it has no Back button, so a finished record never changes, and all of it can serve as the identity.
    """
    found, seen = [], Counter[str]()
    for record, finished in zip(records, done, strict=True):
        if not (seed := _SEED.fullmatch(record["own"])):
            found.append(record["own"] or digest(record[0]))
        elif not finished:
            found.append(digest(record["id"], record["own"]))
        else:
            # Earlier forms kept no time, so two people with the same answers can leave the same record.
            seen[record[0]] += not (seed["milliseconds"] or record["id"])
            found.append(digest(record[0], seen[record[0]]))
    return found
