"""Columns whose codes have labels: SPSS's, Stata's, R's, a questionnaire's, or cells such as "4 - Agree"."""

from collections import Counter
from collections.abc import Sequence

from survey_lib.labels import (
    as_number,
    by_quantity,
    degree_of,
    is_answer,
    is_graded,
    is_neutral,
    natural_scale,
    normalise,
)
from survey_lib.reading import codes
from survey_lib.reading.entry import QUESTION, Entry, held_back, left_out, question
from survey_lib.reading.table import Column
from survey_lib.responses import MAX_LEVELS

NO_SIGN = "its labels may be in order, but their words do not show it"
CATEGORIES = "categories with no known order"


def is_labelled(column: Column) -> bool:
    """Do two or more of its codes have words, other than words for no answer?"""
    return sum(not column.is_missing(code) for code in column.labels) > 1


def share_within_batteries(columns: Sequence[Column]) -> None:
    """Cells such as "4 - Agree" show only the levels that were chosen. Others in their battery may show the rest."""
    numbered = [column for column in columns if column.stem and column.labels and not column.value_labels]
    for column in numbered:
        for other in numbered:
            if other.stem == column.stem and column.labels.items() < other.labels.items():
                column.labels = other.labels


def by_labels(column: Column) -> Entry | None:
    """The labels say what each code means, and the codes say how they rank."""
    cells = sorted(code for code in {*column.labels, *map(column.code, column.counts)} if not column.is_missing(code))
    numbers = [number for number in map(as_number, cells) if number is not None]
    if strays := [code for code in cells if as_number(code) is None and code not in column.labels]:
        first = min(map(column.row_of, strays))
        cause = f"respondent {first} has an answer off its list: add it to the scale, or to missing"
        options = tuple(label for code, label in column.labels.items() if code in cells)
        return held_back(cause, scale=options) if len(options) <= MAX_LEVELS else left_out(CATEGORIES)
    if len(numbers) < len(cells):  # letters stand for the labels, and say nothing of order
        labels = list(map(column.words, cells))
        return _ranked(labels, ()) or held_back(NO_SIGN, scale=tuple(labels[:MAX_LEVELS]))
    if not all(number.is_integer() for number in numbers):
        return None

    scale = _without_missing_codes(column, sorted(map(int, numbers)))
    given = {number for number in map(as_number, map(column.code, column.counts)) if number is not None}
    missing = tuple(sorted(map(int, given - set(scale))))
    labels = [column.label(str(code)) for code in scale]
    if len(given - set(missing)) < 2:
        return held_back("everybody gave the same answer")
    if entry := _numbers_between_ends(scale, labels, missing):
        return entry
    if len(scale) > MAX_LEVELS:  # with few labels, it is left to the rules for bare numbers
        return left_out(CATEGORIES) if labels.count("") < len(labels) / 2 else None
    if not all(labels) or len(set(map(normalise, labels))) < len(labels):
        return held_back("some of its codes have no label of their own", scale=tuple(scale), missing=missing)
    listed = [int(code) for code in column.labels if as_number(code) in scale]
    if column.defined and listed != scale[::-1]:  # a questionnaire shows its options in an order of its own
        scale, labels = listed, [column.label(str(code)) for code in listed]
    entry = _in_order(column, scale, labels, missing)
    if scale[0] > 1 and not column.value_labels and entry.role == QUESTION:
        return entry.held_back(f"its numbers start at {scale[0]}, so nobody may have chosen its lowest level")
    return entry


def _without_missing_codes(column: Column, scale: list[int]) -> list[int]:
    """Codes such as -5 and 99 are no answer whatever their labels. So is 8 above a gap, if nobody chose it."""
    for rule in (codes.far_codes, codes.negative_codes, codes.near_codes):
        apart = rule(Counter(dict.fromkeys(scale, 100)))
        rest = [code for code in scale if code not in apart]
        worded = {str(code) for code in apart if column.label(str(code))}
        is_an_end = worded and rest and as_number(column.words(str(rest[-1]))) is not None  # 1 "Low", 2, 3, 7 "High"
        is_chosen = rule is codes.near_codes and worded & set(map(column.code, column.counts))
        scale = rest if len(rest) > 1 and not (max(apart, default=0) > 0 and (is_an_end or is_chosen)) else scale
    # Where every level from 1 has words, a 0 without any is how many tools write a blank.
    is_worded = [as_number(column.words(str(code))) is None for code in scale]
    return scale[1:] if scale[0] == 0 and not column.label("0") and len(scale) > 2 and all(is_worded[1:]) else scale


def _numbers_between_ends(scale: list[int], labels: list[str], missing: tuple) -> Entry | None:
    """Such as "Not at all", 2, 3, 4, "Very". Between the ends, only the exact middle may have words."""
    low, high = scale[0], scale[-1]
    between = {
        code: as_number(label.strip("()") or code) for code, label in zip(scale[1:-1], labels[1:-1], strict=True)
    }
    if high - low == 100 and labels[0] and labels[-1] and list(between.values()).count(None) < len(between) / 2:
        return question("a slider with labelled ends", slider=(low, high), missing=missing)
    if len(between) > 1 and between.get((low + high) // 2, 0) is None and (low + high) % 2 == 0:
        between[(low + high) // 2] = (low + high) // 2
    if not (labels[0] and labels[-1] and between) or None in between.values():
        return None

    reason = "the file labels its ends"
    if list(between) != list(between.values()):  # the numbers that people saw are not the codes
        first = int(between[scale[1]] or 0) - 1
        seen = tuple(range(first, first + len(scale)))
        entry = question(reason, scale=tuple(labels), codes=seen, missing=missing)
        return entry if list(between.values()) == list(seen[1:-1]) and all(labels) else None
    span = range(low, high + 1)
    if len(span) > MAX_LEVELS or set(missing) & set(span):
        return None
    shown = dict(zip(scale, labels, strict=True))
    return question(reason, scale=tuple(span), labels=tuple(shown.get(c) or str(c) for c in span), missing=missing)


def _in_order(column: Column, scale: list[int], labels: list[str], missing: tuple) -> Entry:
    """The file's order stands, if the words show that it is one."""
    if len({b - a for a, b in zip(scale, scale[1:], strict=False)}) == 1 and scale[0] < scale[1]:
        reason = "the file's labels, in the order of their codes"
        as_coded = question(reason, scale=tuple(scale), labels=tuple(labels), missing=missing)
    else:
        as_coded = question("the file's labels; their codes are uneven", scale=tuple(labels), missing=missing)

    texts = list(map(normalise, labels))
    known = [text for text in natural_scale(texts) or by_quantity(texts) or () if text in texts]
    if _runs_like(texts, known):
        return as_coded
    if known:  # only a middle option coded elsewhere, or an alphabetical list, is ranked afresh
        sides = [text for text in texts if not is_neutral(text)]
        is_plain = _runs_like(sides, [text for text in known if text in sides]) or texts == sorted(texts)
        return (is_plain and _ranked(labels, missing)) or as_coded.held_back("its labels are not in their usual order")
    if len(labels) == 2:
        are_phrases = min(len(text.split()) for text in texts) > 1
        is_asked = column.asks or are_phrases or any(map(is_answer, texts))
        return as_coded if is_asked else as_coded.held_back("two categories, under a title that asks nothing")
    for end, rest in (("last", texts[:-1]), ("first", texts[:0:-1])):
        if len(rest) > 2 and _lies_off(texts[-1 if end == "last" else 0], rest):
            return as_coded.held_back(f"its {end} label lies off the others' scale, and may mean no answer")
    is_numbered = not column.value_labels and any(degree_of(label) is not None for label in labels)  # "1 - A bit dull"
    if is_graded(labels) or is_numbered or (column.rating and not is_neutral(labels[-1])):
        return as_coded
    return as_coded.held_back(NO_SIGN) if len(labels) <= 11 else left_out(CATEGORIES)


def _lies_off(end: str, rest: list[str]) -> bool:
    """Are the rest a known scale, of which this end is no known answer and has none of the words?"""
    has_degree = degree_of(end.replace("not ", "")) is not None and len(end.split()) <= 3  # "All or most"
    is_rung = is_answer(end) or has_degree
    return bool(natural_scale(rest)) and not is_rung and not set(end.split()) & set(rest[-1].split()) - {"not"}


def _runs_like(texts: list[str], known: list[str]) -> bool:
    return known in (texts, texts[::-1])


def _ranked(labels: Sequence[str], missing: tuple) -> Entry | None:
    spelt = {normalise(label): label for label in labels}
    if known := natural_scale(spelt):
        scale = tuple(spelt[text] for text in known if text in spelt)
        return question("the file's labels, which are a known scale", scale=scale, missing=missing)
    return None
