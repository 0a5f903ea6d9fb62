"""What survey tools and spreadsheets put around the answers: headings, footers, test rows and tick boxes."""

import re
from collections import Counter
from itertools import groupby

import pandas as pd

from survey_lib.labels import as_number, is_answer, natural_scale, normalise
from survey_lib.reading.columns import Table
from survey_lib.reading.scales import Doubt

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|avg|median|mode|count|variance|std|std?\.? ?dev|standard deviation)"
    r"( score| of \d+| \(.*\))?[.:]?"
)
_ALSO_SUMMARY = ("n", "sd", "min", "max", "minimum", "maximum")  # only beside another: Max may be the last respondent
_TRIAL_RUNS = ("1", "2", "survey preview", "survey test")  # in Qualtrics's Status column
_TICKS = ("1", "y", "x", "checked", "selected")


def headings(rows: list[list[str]]) -> tuple[list[str], list[str], list[str], int]:
    """Column names, their wording, the header row, and the rows before the data."""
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

    names, wording = list(top), [""] * len(top)
    import_ids = any('"importid"' in cell.casefold() for cell in rows[at + 2])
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
    return names, wording, top, skip


def _is_wording(row: list[str], below: list[list[str]], named: int) -> bool:
    """A second heading is a full row, with no answers in it and nothing that recurs below."""
    cells = [(j, cell) for j, cell in enumerate(row) if cell]
    recurs = any(other[j : j + 1] == [cell] for other in below for j, cell in cells)
    answers_follow = any(is_answer(cell) for other in below for cell in other if cell)
    return len(cells) >= 0.9 * named and not recurs and answers_follow and not any(is_answer(cell) for _, cell in cells)


def respondents(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Without empty rows, repeats of the header, and totals or notes under the table."""
    repeats = sum((frame[j] == name).to_numpy(dtype=int) for j, name in enumerate(header))
    blank = {j: [cell for cell in frame[j].cat.categories if not str(cell).strip(" -._\xa0")] for j in frame}
    frame = frame[(frame.notna() & ~frame.isin(blank)).any(axis=1) & (repeats <= len(header) / 2)]
    end, sure = len(frame), False
    for i in reversed(range(len(frame))):
        cells = frame.iloc[i].dropna()
        column, label = frame[cells.index[0]], normalise(cells.iloc[0])
        if (column == cells.iloc[0]).sum() > 1 or natural_scale(map(normalise, column.dropna().unique()[:30])):
            break  # an answer, such as "Average"
        if _SUMMARY.fullmatch(label) or (len(cells) == 1 and not is_answer(label)):
            end, sure = i, sure or len(cells) > 1
        elif label.rstrip(":") not in _ALSO_SUMMARY:
            break
        elif sure or i + 1 < end:
            end = i
    if not end:
        raise ValueError("it has a header but no respondents")
    return frame.iloc[:end].reset_index(drop=True)


def drop_trial_runs(table: Table) -> None:
    """Qualtrics exports previews and generated answers among the real ones. A file of nothing else is kept whole."""
    if table.wording.get("Status") == "Response Type":
        trial = table.frame["Status"].astype(object).map(normalise).isin(_TRIAL_RUNS)
        if 0 < trial.sum() < len(trial):
            table.frame = table.frame[~trial].reset_index(drop=True)
            table.problems["Status"] = Doubt(
                f"bookkeeping; its {trial.sum()} previews and tests count as no respondent"
            )


def read_tick_boxes(table: Table) -> None:
    """In "select all that apply", a blank is a no from anyone who ticked another box."""
    frame = table.frame
    for _, group in groupby(frame.columns, lambda name: re.sub(r" ?\[.*\]$|_\d+$", "", name)):
        names, marks = list(group), {}
        for position, name in enumerate(names, start=1):
            if len(values := frame[name].dropna().unique()) < 2:
                mark = normalise(values[0]) if len(values) else ""
                title = normalise(table.wording.get(name, name).removesuffix("]"))
                if mark in (*_TICKS, str(position)) or (as_number(mark) is None and title.endswith(mark)):
                    marks[name] = mark
        ticked, words = frame[list(marks)].notna(), set(marks.values()) - {"", *_TICKS}
        answered = ticked.any(axis=1)
        if 2 * len(marks) <= len(names) or len(marks) < 2 or ticked[answered].all(axis=None):
            continue
        for name in marks:
            if len(words) > 1 and natural_scale(words):
                table.problems[name] = Doubt("one choice of a scale; export the file with one column for each question")
            else:
                frame[name] = ticked[name].astype(float).where(answered)
                table.value_labels[name] = {0: "No", 1: "Yes"}
