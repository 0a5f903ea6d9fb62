"""What the XLSForm and SurveyJS forms share: one *slot* for each position, which looks its question up in the tree.

Both keep lists as text, in pieces of a fixed width, and both leave one `record` of the interview, whatever else the
platform exports:

    survey-lib|the form's id|q0003_2,q0017_99,|q0008_1,|the respondent's id|the interview's own

The core's answers come first, and then the probes'. q0003_2 is option 2 of question 3. Option 99 declines, and 198,
297 and so on are the question's "don't know" options, so any multiple of 99 is no answer. The interview's own id is a
UUID in ODK. In SurveyJS it is "seed 123 at 1700000000000", with its start in milliseconds.
"""

from typing import Any, NamedTuple

from survey_lib.responses.conditions import ALL, ANY, Condition, Several

DECLINED = 99
JOINER = "\u2060"  # has no width, and parts characters that would otherwise be read as markup
WIDTH = 5  # of "q0003", and of a node's number


class Row(NamedTuple):
    """One node of the tree."""

    plan: str  # the question that it asks, or its list
    depth: int  # how many slots come before it
    following: str  # the next node after declining, and then after each option; empty for a list


def code(j: int) -> str:
    return f"q{j + 1:04}"


def rows(form: dict[str, Any]) -> list[Row]:
    """A node that ends the tree leads to a last, empty list."""
    nodes, depths, found = form["nodes"], {0: 0}, []
    if len(nodes) >= 10**WIDTH:
        raise ValueError(f"a tree of {len(nodes):,} nodes is too large to export: lower its budget")
    for number, node in enumerate(nodes):
        following = [len(nodes) if then is None else then for then in node.get("next", [])]
        depths |= dict.fromkeys(following, depths[number] + 1)
        plan = "".join(map(code, node.get("list", [node.get("ask")])))
        found.append(Row(plan, depths[number], "".join(f"{then:0{WIDTH}}" for then in following[-1:] + following[:-1])))
    return [*found, Row("", 0, "")]


def choices(question: dict[str, Any], decline: str = "") -> list[tuple[int, str]]:
    """Each option's number in the record, and its text."""
    dont_know = [(DECLINED * k, text) for k, text in enumerate(question.get("dont_know", ()), start=2)]
    return [*enumerate(question["options"], start=1), *dont_know, (DECLINED, decline)]


def condition(stored: dict[str, Any]) -> Condition:
    """An `asked_if`, with each filter's opening answers as the record writes them."""
    for needs in (ANY, ALL):
        if needs in stored:
            return Several(needs, tuple(map(condition, stored[needs])))
    return stored["question"], [f"{code(stored['question'])}_{level + 1}," for level in stored["options"]]


def heading(question: dict[str, Any]) -> tuple[str, str]:
    """A question's title, and the smaller text beside it: its grid's stem, and its instruction."""
    return question.get("item", question["text"]), " ".join(filter(None, map(question.get, ("stem", "instruction"))))
