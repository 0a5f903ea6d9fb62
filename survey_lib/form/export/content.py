"""The form's files. Each platform's is made from form.json's content alone, so they all ask the same."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.form.export import surveyjs, xlsform
from survey_lib.labels import bookkeeping
from survey_lib.labels.page_words import Words, is_right_to_left, without_select_all
from survey_lib.outputs import csv_bytes
from survey_lib.outputs.pages import TEMPLATES
from survey_lib.reading.cells import NO_YES
from survey_lib.responses import Question
from survey_lib.responses.conditions import translate

_GRID = re.compile(r"(?P<stem>.+?)(?: ?\[(?P<a>.+)\]| - (?P<b>.+))", re.DOTALL)  # "Rate [Tea]", "Rate - Tea"


def texts(questions: Sequence[Question]) -> list[str]:
    """All that a respondent reads of each question."""
    return [" ".join([q.wording or str(q.name), q.instruction, *q.labels]) for q in questions]


def described(questions: Sequence[Question], askable: np.ndarray, words: Words) -> list[dict[str, Any]]:
    """The questions as form.json lists them."""
    position = {question.name: j for j, question in enumerate(questions)}

    def by_position(name: str, codes: Sequence) -> dict[str, Any]:
        return {"question": position[name], "options": list(map(questions[position[name]].codes.index, codes))}

    def joined(needs: str, parts: list) -> dict[str, Any]:
        return {needs: parts}

    grids = [_GRID.fullmatch(question.wording or str(question.name)) for question in questions]
    stems = Counter(grid["stem"] for grid in grids if grid)
    found = []
    for question, grid, may_ask in zip(questions, grids, askable.tolist(), strict=True):
        entry: dict[str, Any] = {"name": question.name, "text": question.wording or str(question.name)}
        entry |= {"codes": question.codes, "options": _options(question), "askable": may_ask}
        if grid and stems[grid["stem"]] > 1:
            entry |= {"stem": grid["stem"], "item": grid["a"] or grid["b"]}
        if question.instruction:
            entry["instruction"] = question.instruction
        if grid and len(question.codes) == 2:  # one option of a list, which is now asked on its own
            entry |= {key: without_select_all(entry[key]) for key in ("text", "stem", "instruction") if key in entry}
        if question.labels == NO_YES:  # the reader's words for a tick box
            entry["options"] = [words["no"], words["yes"]]
        if question.dont_know:
            entry["dont_know"] = question.dont_know
        if question.asked_if:
            entry["asked_if"] = translate(question.asked_if, by_position, joined)
        found.append(entry)
    return found


def _options(question: Question) -> list[str]:
    """Where only some points have words, every point shows its number."""
    numbers = [f"{code:g}" for code in question.codes]
    if not any(map(str.__eq__, question.options, numbers)):
        return list(question.options)
    return [text if text.startswith(n) else f"{n} – {text}" for n, text in zip(numbers, question.options, strict=True)]


def files(form: dict[str, Any], words: Words, page: bytes) -> dict[str, bytes]:
    worded = form | {"words": words}
    return {
        "form.json": json.dumps(form).encode(),
        "form.csv": csv_bytes(table(form)),
        "form.html": page,
        "form.xlsx": xlsform.workbook(worded),
        "form.surveyjs.json": json.dumps(surveyjs.survey(worded)).encode(),
    }


def page(form: dict[str, Any], words: Words) -> bytes:
    """Only a page with a result screen has corrections to save."""
    columns = [name for name in bookkeeping.COLUMNS if form["result"] or name != "_corrections"]
    header = csv_bytes(pd.DataFrame(columns=[*columns, *(question["name"] for question in form["questions"])]))
    right_to_left = is_right_to_left(" ".join([q["text"], *q["options"]]) for q in form["questions"])
    template = TEMPLATES.get_template("page/page.html")
    return template.render(form=form, words=words, header=header.decode(), right_to_left=right_to_left).encode()


def table(form: dict[str, Any]) -> pd.DataFrame:
    """The tree with a row for each answer. A fixed list has a row for each of its questions, in order."""
    rows: list[tuple] = []
    end = "probes" if form["probes"] else "end"
    for number, node in enumerate(form["nodes"]):
        if "ask" in node:
            question = form["questions"][node["ask"]]
            answers = zip([*question["codes"], "declined"], [*question["options"], ""], node["next"], strict=True)
            rows += [(number, question["name"], code, label, then or end) for code, label, then in answers]
        for k, j in enumerate(node.get("list", []), start=1):
            rows.append(
                (number, form["questions"][j]["name"], "any", "", end if k == len(node["list"]) else "next row")
            )
    return pd.DataFrame(rows, columns=["node", "question", "answer", "label", "next"])
