"""What survey tools and spreadsheets put around the answers: titles, headings and footers."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from survey_lib.labels import as_number, is_answer, is_no_answer, natural_scale, normalise
from survey_lib.labels.bookkeeping import RECORD
from survey_lib.reading.table import STATUS

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|avg|median|mode|count|variance|std|std?\.? ?dev|standard deviation)"
    r"( score| of \d+| \(.*\))?[.:]?"
)
_ALSO_SUMMARY = ("n", "sd", "min", "max", "minimum", "maximum")  # only beside another: Max may be the last respondent


class NoRespondents(ValueError):
    pass


class Headings(NamedTuple):
    names: list[str]
    wording: dict[Hashable, str]
    bookkeeping: dict[Hashable, str]  # columns that the tool added, and what they are
    top: list[str]  # the header row as it stands
    rows: int  # before the data


def headings(rows: list[list[str]]) -> Headings:
    rows = [[re.sub(r"^Unnamed: \d+$", "", cell) for cell in row] for row in rows]  # as pandas saves a blank heading
    places = [place for place, row in enumerate(rows) if any(row)] or [0]
    rows = [rows[place] for place in places]
    filled = [sum(map(bool, row)) for row in rows]
    fullest, width = max(filled), Counter([len(row) for row in rows if len(row) > 1] or [2]).most_common(1)[0][0]
    rows = [row + [""] * (width - len(row)) for row in rows] + [[""] * width] * 2
    monkey = [_heads_parts(row, after) for row, after in zip(rows, rows[1:], strict=False)]
    at = next(i for i, count in enumerate(filled) if monkey[i] or count == fullest or count > max(2, fullest / 2))
    top, second, skip = rows[at], (rows[at + 1] + [""] * len(rows[at]))[: len(rows[at])], at + 1
    if _holds_answers(top, rows[at + 1 :]):
        raise ValueError(f"row {places[at] + 1} holds answers, not names; add a header row that names the questions")

    names, wording = list(top), [""] * len(top)
    ids = [match[1] if (match := re.search(r"importid\W+(\w+)", cell.casefold())) else "" for cell in rows[at + 2]]
    import_ids = any(ids)
    if monkey[at]:  # a question heads its first column only, and the row below names each part
        skip, stem = skip + 1, ""
        for j, part in enumerate(second):
            stem = top[j] or stem
            if part not in ("", "Response", "Open-Ended Response"):
                names[j] = f"{stem} [{part}]"
    elif import_ids or _is_wording(second, rows[at + 2 :], filled[at]):  # Qualtrics, and files like it
        wording, skip = second, skip + 1 + import_ids

    seen: Counter[str] = Counter()
    for j, name in enumerate(names):
        seen[name] += 1
        names[j] = f"column {j + 1}" if not name else name if seen[name] == 1 else f"{name} ({seen[name]})"
    worded: dict[Hashable, str] = {
        name: text for name, text in zip(names, wording, strict=True) if text not in ("", name)
    }
    return Headings(
        names, worded, _qualtrics_own(dict(zip(names, ids, strict=False))), top, places[min(skip, len(places)) - 1] + 1
    )


def _heads_parts(row: list[str], after: list[str]) -> bool:
    """SurveyMonkey's two header rows."""
    by_id = row[0].casefold().replace(" ", "") == "respondentid" and not after[0] and not all(map(is_answer, after))
    return by_id or (after.count("Response") > 1 and any(row))


def _holds_answers(row: list[str], below: list[list[str]]) -> bool:
    """Names such as 1, 2, 3 differ from one another. Answers repeat, along the row or down their columns."""
    answers = {j: cell for j, cell in enumerate(row) if cell and is_answer(cell)}
    recurring = [cell for j, cell in answers.items() if any(other[j : j + 1] == [cell] for other in below)]
    numbers = [number for number in map(as_number, answers.values()) if number is not None]
    disordered = len(set(answers.values())) < len(answers) or numbers != sorted(numbers)
    return disordered and (2 * len(answers) > sum(map(bool, row)) or len(recurring) > max(2, len(answers) / 2))


def _qualtrics_own(ids: dict[str, str]) -> dict[Hashable, str]:
    """Import ids are the same in every language, and a question's starts with QID."""
    own: dict[Hashable, str] = {}
    for name, import_id in ids.items() if any("qid" in each for each in ids.values()) else ():
        if import_id and (
            "qid" not in import_id or re.search(r"_(do|click|submit|count|group|browser|os)$", import_id)
        ):
            own[name] = "Qualtrics's bookkeeping or embedded data"
    return own | {name: STATUS for name, import_id in ids.items() if import_id == "status"}


def _is_wording(row: list[str], below: list[list[str]], named: int) -> bool:
    """A second heading is a full row, with no answers in it and nothing that recurs below."""
    cells = [(j, cell) for j, cell in enumerate(row) if cell]
    recurs = any(other[j : j + 1] == [cell] for other in below for j, cell in cells)
    answers_follow = any(is_answer(cell) for other in below for cell in other if cell)
    return len(cells) >= 0.9 * named and not recurs and answers_follow and not any(is_answer(cell) for _, cell in cells)


def respondents(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Without empty rows, repeats of the header, and totals or notes under the table."""
    repeats = sum(_holds(frame[j], name.__eq__) for j, name in enumerate(header))
    filled = sum(_holds(frame[j], lambda cell: bool(cell.strip(" -._\xa0"))) for j in frame)
    frame = frame[(filled > 0) & (repeats <= len(header) / 2)]
    end, sure = len(frame), False
    for i in reversed(range(len(frame))):
        cells = frame.iloc[i].dropna()
        column, label = frame[cells.index[0]], normalise(cells.iloc[0])
        if (column == cells.iloc[0]).sum() > 1 or natural_scale(map(normalise, column.dropna().unique()[:30])):
            break  # an answer, such as "Average"
        if _is_like_the_rest(frame, cells) or label.startswith(RECORD):
            break  # somebody whose name or id is Sum, or an interview that is all in one cell
        if _SUMMARY.fullmatch(label) or (len(cells) == 1 and not is_answer(label)):
            end, sure = i, sure or len(cells) > 1
        elif label.rstrip(":") not in _ALSO_SUMMARY:
            break
        elif sure or i + 1 < end:
            end = i
    if not end:
        raise (ValueError if len(frame) else NoRespondents)("it has a header but no respondents")
    return frame.iloc[:end].reset_index(drop=True)


def _holds(column: pd.Series, test: Callable[[str], bool]) -> np.ndarray:
    """Which cells of a categorical column pass the test. An empty one never does."""
    return np.array([*map(test, column.array.categories.tolist()), False])[column.array.codes]


def _is_like_the_rest(frame: pd.DataFrame, cells: pd.Series) -> bool:
    """A row of totals has no words that others also gave, and its sums are no values that others gave."""
    shared = [(frame[j] == cell).sum() > 1 for j, cell in cells.iloc[1:].items()]
    worded = [as_number(cell) is None and not is_no_answer(cell) and "%" not in cell for cell in cells.iloc[1:]]
    is_sum = re.match("sum|total", normalise(cells.iloc[0]))
    return any(map(min, shared, worded)) or bool(is_sum and len(shared) > 2 and all(shared))
