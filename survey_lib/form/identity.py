"""Which rows are saves of the same interview.

Each interview has an identity of its own, `_interview`, which the device makes. The typed `_id` only says whose it is.
"""

import hashlib
from collections import defaultdict

import pandas as pd

from survey_lib.labels import bookkeeping, is_rounded, text_key

TEXTS = ["_id", "_started", "_ended", "_finished", "_interview"]
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
COPY = r" \(\d+\)$"  # ends an id that is used again: "17", "17 (2)"


def digest(*parts: object) -> str:
    """An identity, for an interview that its device gave none."""
    return "i" + hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def states(finished: pd.Series) -> pd.Series:
    """The column `_finished` as "yes", "no" or a reason to set it aside, however a spreadsheet has rewritten it."""
    state = finished.astype("string").fillna("").astype(object).str.strip().str.lower()
    state = state.mask(state.isin(["true", "1", "1.0"]), "yes")
    return state.where(state.isin(["yes", *bookkeeping.SET_ASIDE]), "no")


def with_texts(frame: pd.DataFrame) -> pd.DataFrame:
    """With each of the columns `TEXTS` as text, and empty where it is unknown."""
    texts = frame.reindex(columns=TEXTS).astype("string").fillna("").astype(object)
    texts["_finished"] = states(texts["_finished"]) if "_finished" in frame else "yes"
    texts["_id"] = texts["_id"].str.strip().str.replace(r"^'(?=[-=+@])|(?<=\d)\.0$", "", regex=True)
    return frame.assign(**texts)


def merged(saves: pd.DataFrame) -> pd.DataFrame:
    """Each interview's latest save, in the order that they began. `saves` is as `with_texts` leaves it."""
    saves = saves.reset_index(drop=True)
    answers, state = saves.drop(columns=list(bookkeeping.COLUMNS), errors="ignore"), saves["_finished"]
    saves["_id"] = saves["_id"].mask(state != "yes", saves["_id"].str.replace(COPY, "", regex=True))
    started, ended = _times(saves["_started"]), _times(saves["_ended"])
    saves["_interview"] = _identities(saves, started, answers)
    _require_distinct(saves, started)
    interview = saves["_interview"]

    # A rejection or a discard overrides the rest. Then the later save wins, if all have a time that can be read;
    # then the fuller; then one not yet judged a repeat; and then the one that comes last.
    ended = ended.where(~interview.isin(interview[ended.isna()]))
    ranks = [state.isin(["discarded", "rejected"]), ended, answers.count(axis=1), state == "yes", state != "repeat"]
    by_rank = pd.concat(ranks, axis=1, keys=range(len(ranks))).sort_values(list(range(len(ranks)))).index
    latest = saves.loc[by_rank].drop_duplicates("_interview", keep="last")
    latest = latest[latest["_finished"] != "discarded"]

    began = started.groupby(interview).transform("min")[latest.index]
    latest = latest.assign(_id=_as_typed(latest, saves[interview.duplicated(keep=False)]))
    return latest.loc[began.sort_index().sort_values(kind="stable").index]


def _require_distinct(saves: pd.DataFrame, started: pd.Series) -> None:
    """Saves of one interview may differ in their ids or, after a spreadsheet, in their starts; but not in both."""
    shared = saves["_interview"].duplicated(keep=False)
    marks = pd.DataFrame({"id": saves["_id"][shared].map(text_key), "started": started[shared]})
    clash = (marks.groupby(saves["_interview"][shared]).nunique() > 1).all(axis=1)
    if clash.any():
        raise ValueError(
            f"different interviews share the _interview {clash.idxmax()}: use the files as they were saved"
        )


def _as_typed(latest: pd.DataFrame, others: pd.DataFrame) -> list[str]:
    """The latest save's id, unless that is only what a spreadsheet made of a longer one in another save."""
    spellings = defaultdict(list)
    for interview, id in zip(others["_interview"], others["_id"], strict=True):
        spellings[interview].append(id)

    def restored(interview: str, id: str) -> str:
        if interview not in spellings:
            return id
        alike = [each for each in spellings[interview] if is_rounded(id) or text_key(each) == text_key(id)]
        return max([id, *alike], key=len)

    return list(map(restored, latest["_interview"], latest["_id"]))


def _times(texts: pd.Series) -> pd.Series:
    return pd.to_datetime(texts.where(texts.str.match(r"\d{4}-\d\d-")), format="ISO8601", utc=True, errors="coerce")


def _identities(saves: pd.DataFrame, started: pd.Series, answers: pd.DataFrame) -> pd.Series:
    """Earlier releases saved no `_interview`, so a row without one takes that of a row like it, or is given one."""
    written = saves["_started"]
    own = saves["_interview"].str.lower()
    own = own.mask((own == "") & written.str.fullmatch(_UUID), written)  # they kept ODK's UUID under `_started`
    if (own != "").all():
        return own

    # Two of the page's saves match if they have one id, and began in the same millisecond.
    person = saves["_id"].map(text_key)
    lost = (person == "") | person.map(is_rounded)  # wiped by Discard, or rounded: another save may still have it
    known = pd.DataFrame({"started": started, "person": person})[~lost].dropna().drop_duplicates()
    known = known.drop_duplicates("started", keep=False).set_index("started")["person"].to_dict()
    person = [known.get(time, "") if gone else key for key, time, gone in zip(person, started, lost, strict=True)]
    # With no time to go by, they need the same answers, and the same id or SurveyJS seed.
    content = pd.util.hash_pandas_object(answers.apply(pd.to_numeric, errors="coerce").astype(float), index=False)
    likeness = pd.Series(
        digest(text if text.startswith("seed") else (text, key), codes) if pd.isna(time) else digest(str(time), key)
        for time, text, key, codes in zip(started, written, person, content.tolist(), strict=True)
    )
    # Where a spreadsheet has rewritten the time, the same id and answers must do.
    timed = started.notna() & written.str.contains(r"\.\d")
    answered = pd.Series(zip(person, content.tolist(), strict=True))
    timely = dict(zip(answered[timed], likeness[timed], strict=True))
    likeness = likeness.where(timed | (written == ""), list(map(timely.get, answered, likeness)))
    lent = dict(zip(likeness[own != ""], own[own != ""], strict=True))
    return own.mask(own == "", likeness.map(lambda like: lent.get(like, like)))
