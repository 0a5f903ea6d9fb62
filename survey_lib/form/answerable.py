"""Questions that a respondent could not answer as the form shows them."""

import re
from typing import Any

from survey_lib.form.form import Form
from survey_lib.labels import as_number, listed

_NAME = re.compile(r"[!->@-~]*|[A-Za-z]+ \d+")  # such as "Q4_2", "trust_gov" or "Item 7"


def unanswerable(form: Form) -> str:
    """Sentences that name them, or "" if there are none."""
    shown = [question for question in form.questions if question["askable"]]
    unworded = [question["name"] for question in shown if _lacks_wording(question)]
    bare = [question["name"] for question in shown if _has_bare_numbers(question)]
    faults = [f"- No wording ({len(unworded)}): {listed(unworded)}. Add it under [wording]."] * bool(unworded)
    faults += [f"- Options that are bare numbers ({len(bare)}): {listed(bare)}. Add words under [labels]."] * bool(bare)
    if not faults:
        return ""
    opening = "Some questions cannot be answered as they stand. Before you field the form, draft a codebook with "
    return "\n".join([f"{opening}`survey-lib codebook FILE`, mend it, and pass it with --declare.", *faults])


def _lacks_wording(question: dict[str, Any]) -> bool:
    """The name Q4 [Bus] lacks its question, but "Rate [Tea]" does not."""
    text = question["text"]
    return bool(_NAME.fullmatch(text) or re.fullmatch(r"[A-Za-z_]+\d\w* ?\[.*\]", text))


def _has_bare_numbers(question: dict[str, Any]) -> bool:
    """Numbers will do if the question itself explains both ends. One box of a list can be a bare number too."""
    options, text = question["options"], f"{question['text']} {question.get('instruction', '')}"
    if len(options) == 2 and as_number(question.get("item")) is not None:
        return True
    explained = {options[0], options[-1]} <= set(re.findall(r"(?<!\w)-?\d+(?:\.\d+)?", text))
    return not explained and all(as_number(option) is not None for option in options)
