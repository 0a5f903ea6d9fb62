"""How a file was read, in plain lines. Like a reason, a line never quotes a cell that may be somebody's own words."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from textwrap import shorten
from typing import Protocol

from survey_lib.labels import as_number, listed
from survey_lib.reading.batteries import RARE_ZERO
from survey_lib.reading.cells import TICK, Coded
from survey_lib.reading.declarations import matching
from survey_lib.reading.entry import BACKGROUND, HELD_BACK, LEFT_OUT, QUESTION, Entry
from survey_lib.reading.table import Column, Table
from survey_lib.responses import Question
from survey_lib.responses.conditions import in_words

DRAFTS = "`survey-lib codebook` drafts the fix"
WIDTH = 75  # characters of names on one line


class Findings(Protocol):
    """The parts of a `Codebook` that are remarked on."""

    table: Table
    columns: dict[Hashable, Column]
    entries: dict[Hashable, Entry]
    coded: list[Coded]
    splits: dict[Hashable, Hashable]
    overridden: dict[str, Hashable]
    unseen: list[str]

    def having(self, role: str) -> list[Column]: ...


def account(codebook: Findings, questions: Sequence[Question], strays: Mapping, unsure: Mapping) -> tuple[str, ...]:
    """Each scale and what was dropped from it, the skip logic, and the columns that are not used.

    By question, `strays` counts answers against its condition, and `unsure` those with no answer to its filters.
    """
    unseen = [f"{value} is listed as missing, but no cell holds it" for value in codebook.unseen]
    sections = {
        "Rows and declarations": [f"- {note[0].upper()}{note[1:]}." for note in _rows(codebook) + unseen],
        "Skip logic": [*_skip_logic(questions, strays, unsure), *_splits(codebook)],
        f"Held back, so neither asked nor predicted ({DRAFTS})": _unused(codebook, HELD_BACK, 3 * WIDTH),
        "Left out, as not questions": _unused(codebook, LEFT_OUT, WIDTH),
    }
    lines = scales(questions, codebook.coded)
    for title, parts in sections.items():
        lines += ["", f"{title}:", *parts] if parts else []
    return tuple(lines)


def scales(questions: Sequence[Question], coded: Sequence[Coded] = ()) -> list[str]:
    lines = ["Scales, each from its lowest code to its highest:"]
    for options, group in _grouped((question.options, j) for j, question in enumerate(questions)).items():
        lines += [f"- {' < '.join(options)}", _members([questions[j].name for j in group], "question", WIDTH)]
        if dropped := coded and no_answers([coded[j] for j in group]):
            lines.append(f"    Dropped as no answer: {dropped}")
    return lines


def no_answers(coded: Sequence[Coded]) -> str:
    """Such as "Don't know (31), 99 (2)"."""
    counts: Counter[str] = Counter()
    for each in (each for each in coded if each.level_of is not TICK):  # an empty box is no cell dropped
        for text, count in each.no_answers().items():
            is_known = as_number(text) is not None or text in each.column.missing or each.column.label(text)
            counts[each.column.spelt(text) if is_known or each.column.may_quote(text) else "other words"] += count
    return listed((f"{label} ({count:,})" for label, count in counts.most_common()), most=12)


def _skip_logic(questions: Sequence[Question], strays: Mapping, unsure: Mapping) -> Iterator[str]:
    for condition, names in _grouped((asked_if(q, questions), q.name) for q in questions if q.asked_if).items():
        yield from (f"- {condition[0].upper()}{condition[1:]}", _members(names, "question", WIDTH))
        if dropped := sum(strays[name] for name in names):
            yield f"    Dropped, as answers from other people: {dropped:,}"
        if uncounted := sum(unsure[name] for name in names):
            yield f"    Answers from people with no answer to the filter, which figures leave out: {uncounted:,}"


def _splits(codebook: Findings) -> Iterator[str]:
    used = [each.question.name for each in codebook.coded if each.question.name in codebook.splits]
    for column, names in _grouped((codebook.splits[name], name) for name in used).items():
        yield f"- Shown to only some, by {_title(column)}. The form ignores that, as a split ballot or a wave"
        yield _members(names, "question", WIDTH)


def asked_if(question: Question, questions: Sequence[Question]) -> str:
    def answer(name: Hashable, code: float) -> str:
        other = next(each for each in questions if each.name == name)
        return other.options[other.codes.index(code)]

    return f"asked only if {in_words(question.asked_if, answer)}"


def doubts(codebook: Findings) -> list[str]:
    """What a user must hear of, even one who asks for no account."""
    found = _rows(codebook)
    by_convention = _grouped(
        (", ".join(codes), repr(column.name))
        for column in codebook.having(QUESTION)
        if (entry := codebook.entries[column.name]).reason != "as declared" and not entry.coding.ticks
        if (codes := [str(code) for code in entry.coding.missing if str(code) in column.answers])
    )
    if by_convention:
        parts = [f"{codes} in {listed(names, most=1)}" for codes, names in by_convention.items()]
        found.append(
            f"codes far off the scale count as no answer: {'; '.join(parts[:3])}{'; and others' * (len(parts) > 3)}"
        )
    if causes := held_back(codebook):
        more = [f"and {len(causes) - 8} more causes"] * (len(causes) > 8)
        found.append(f"held back {'; '.join(causes[:8] + more)}; {DRAFTS}")
    return [f"{doubt[0].upper()}{doubt[1:]}" for doubt in found]


def _rows(codebook: Findings) -> list[str]:
    return codebook.table.notes + [
        f"{value} is listed as missing, but counts as an answer where a scale lists it, as in {name!r}"
        for value, name in codebook.overridden.items()
    ]


def held_back(codebook: Findings) -> list[str]:
    """The columns that may be questions but are not used, with a part for each cause."""
    return [f"{listed(map(_title, names))}: {cause}" for cause, names in _by_reason(codebook, HELD_BACK).items()]


def _unused(codebook: Findings, role: str, width: int) -> list[str]:
    groups = _by_reason(codebook, role).items()
    return [
        line for why, names in groups for line in (f"- {why[0].upper()}{why[1:]}", _members(names, "column", width))
    ]


def _missing_flags(codebook: Findings, names: list) -> str:
    """The shortest flags that drop 0 from these columns, and from none in which it is an answer."""
    roles = (QUESTION, HELD_BACK, BACKGROUND)
    real = {c.name for role in roles for c in codebook.having(role) if "0" in map(c.code, c.answers)} - set(names)
    if not real:
        return "--missing 0"
    pattern = os.path.commonprefix([str(name) for name in names]) + "*"
    patterns = names if real & set(matching([pattern], list(codebook.columns))) else [pattern]
    return " ".join(f"--missing {shlex.quote(f'{each}=0')}" for each in patterns)


def _by_reason(codebook: Findings, role: str) -> dict[str, list]:
    groups = _grouped((codebook.entries[column.name].reason, column.name) for column in codebook.having(role))
    if rare := groups.pop(RARE_ZERO, None):
        return {f"{RARE_ZERO}; if it does, add {_missing_flags(codebook, rare)}": rare, **groups}
    return groups


def _members(names: list, noun: str, width: int) -> str:
    """How many there are, and as many of their names as fit."""
    titles = list(map(_title, names))
    fitting = sum(total <= width for total in accumulate(len(title) + 2 for title in titles))
    return f"    {len(names):,} {noun}{'s' * (len(names) > 1)}: {listed(titles, max(fitting, 1))}"


def _title(name: Hashable) -> str:
    """A long heading is cut short. In a grid, its item is kept, since that is where the headings differ."""
    if not isinstance(name, str) or len(name) <= 70 or " " not in name:
        return repr(name)
    stem, bracket, item = name.partition(" [")
    return repr(shorten(stem, 35 if item else 70, placeholder="...") + bracket + shorten(item, 40, placeholder="...]"))


def _grouped(pairs: Iterable[tuple]) -> dict:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
