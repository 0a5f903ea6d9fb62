"""Columns whose answers have words: the file's value labels, or text in the cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from survey_lib.labels import (
    as_number,
    by_phrases,
    by_quantity,
    degree_of,
    is_answer,
    is_graded,
    is_neutral,
    is_no_answer,
    natural_scale,
    normalise,
)
from survey_lib.reading import codes
from survey_lib.reading.entry import Entry, held_back, left_out, question
from survey_lib.reading.table import Column
from survey_lib.responses import MAX_LEVELS

UNORDERED = "free text, or categories with no known order; if they have one, declare it"
NO_SIGN = "its labels may be in order, but their words do not show it"
SHARED = 5  # a label is nobody's own words once this many people have given it


def is_labelled(column: Column) -> bool:
    """Do two or more of its codes have words, other than words for no answer?"""
    return sum(not column.is_missing(code) for code in column.labels) > 1


def by_labels(column: Column) -> Entry:
    """The file's labels say what each code means, and the codes' order says how they rank."""
    cells = {*column.labels, *map(column.code, column.counts)}
    real = [code for code in cells if not column.is_missing(code)]
    numbers = [number for number in map(as_number, real) if number is not None]
    if len(numbers) < len(real):  # letters stand for the labels, and say nothing of order
        return _in_natural_order(column, real) or _unordered(column, [column.label(code) for code in sorted(real)], {})
    if not all(number.is_integer() for number in numbers):
        return left_out("measurements, not whole-number codes")
    scale = sorted(map(int, numbers))
    if not natural_scale(normalise(column.label(str(code))) for code in scale):
        scale = _without_missing_codes(column, scale)
    if len(scale) == scale[-1] - scale[0] and not column.is_declared_missing(str((scale[0] + scale[-1]) // 2)):
        middle = (scale[0] + scale[-1]) / 2  # "Not sure" between the two halves is the midpoint
        scale = sorted({*scale, int(middle)}) if column.label(normalise(middle)) else scale
    missing = tuple(
        sorted({int(n) for n in map(as_number, map(column.code, column.counts)) if n is not None} - set(scale))
    )
    return _labelled_scale(column, scale, missing)


def _without_missing_codes(column: Column, scale: list[int]) -> list[int]:
    """The file lists every level, so a gap below a code such as 8 or 99 is real, unless it labels the ends alone."""
    for rule in (codes.far_codes, codes.negative_codes, codes.near_codes):
        apart = rule(Counter(dict.fromkeys(scale, 100)))
        rest = [code for code in scale if code not in apart]
        is_an_end = any(column.label(str(code)) for code in apart) and rest and not column.label(str(rest[-1]))
        scale = rest if len(rest) > 1 and not is_an_end else scale
    return scale


def _labelled_scale(column: Column, scale: list[int], missing: tuple) -> Entry:
    labels = [column.label(str(code)) for code in scale]
    worded = sum(label != "" and as_number(label) is None for label in labels)
    span = range(scale[0], scale[-1] + 1)
    shown = tuple(column.label(str(code)) or str(code) for code in span[:MAX_LEVELS])
    if labels[0] and labels[-1] and worded < len(scale) and worded <= len(span) // 2 + 1:
        if len(span) == 101 and worded > 1:
            return question("a slider with labelled ends", slider=(span[0], span[-1]), missing=missing)
        if len(span) <= MAX_LEVELS:
            return question("the file labels its ends", scale=tuple(span), labels=shown, missing=missing)
    if len(scale) > MAX_LEVELS or (scale[0] > 11 and not natural_scale(map(normalise, labels))):
        return left_out("numbers or categories that are not a rating scale")
    if not all(labels):
        return held_back("some of its codes have no label", scale=tuple(scale), missing=missing)
    if len(set(map(normalise, labels))) < len(labels):
        return held_back("two of its codes have the same label", scale=tuple(scale), missing=missing)
    return _fully_labelled(column, scale, labels, missing)


def _fully_labelled(column: Column, scale: list[int], labels: list[str], missing: tuple) -> Entry:
    """Are the labels in the order of their codes, or else in a known one?"""
    texts = [normalise(label) for label in labels]
    coding = {"scale": tuple(scale), "labels": tuple(labels), "missing": missing}
    even = len({b - a for a, b in zip(scale, scale[1:], strict=False)}) == 1
    known = natural_scale(texts) or (by_quantity(texts) if not _are_facts(texts) else None)
    in_order = known is not None and [text for text in known if text in texts] in (texts, texts[::-1])
    if known and not in_order and (entry := _in_natural_order(column, list(map(str, scale)), missing)):
        return entry
    if len(labels) in (3, 5) and [is_neutral(text) for text in texts] == [False] * (len(labels) - 1) + [True]:
        half = len(labels) // 2  # "Better", "Worse", "About the same"
        return question(
            "the file's labels, with the middle one coded last",
            scale=(*labels[:half], labels[-1], *labels[half:-1]),
            missing=missing,
        )
    if len(scale) == 2 and not known and not column.asks and min(len(text.split()) for text in texts) < 2:
        return held_back("two categories, under a title that asks nothing", **coding)
    for end in (-1, 0) if len(scale) > 4 and not known else ():
        if natural_scale(text for text in texts if text != texts[end]) and not _continues(texts, end):
            return _without_end(scale, labels, missing, end)
    unsure = len(texts) % 2 == 1 and is_no_answer(texts[len(texts) // 2])  # coded as the midpoint
    if len(scale) == 2 or in_order or unsure or is_graded(labels):
        if even:
            return question("the file's labels, in the order of their codes", **coding)
        return question("the file's labels; their codes are uneven", scale=tuple(labels), missing=missing)
    if len(scale) > 3 and is_graded(labels[:-1]):
        return _without_end(scale, labels, missing, -1)
    if not column.value_labels and scale[0] <= 1 and even:  # the respondents saw these numbers
        entry = question("numbered labels", **coding)
        return entry if any(degree_of(label) is not None for label in labels) else entry.held_back(NO_SIGN)
    if column.ordinal and even and not re.match(r"other|none|depends", texts[-1]):
        return question("the file marks its labels as ordinal", **coding)
    return _unordered(column, labels, coding)


def _continues(texts: list[str], end: int) -> bool:
    """Does an end label speak of the same thing as its neighbour, or is it a known answer in itself?"""
    return is_answer(texts[end]) or bool(set(texts[end].split()) & set(texts[-2 if end else 1].split()) - {"not"})


def _without_end(scale: list[int], labels: list[str], missing: tuple, end: int) -> Entry:
    rest = slice(0, -1) if end else slice(1, None)
    cause = f"its {'last' if end else 'first'} label lies off the others' scale, and may mean no answer"
    return held_back(cause, scale=tuple(scale[rest]), labels=tuple(labels[rest]), missing=(scale[end], *missing))


def _in_natural_order(column: Column, cells: list[str], missing: tuple = ()) -> Entry | None:
    spelt = {normalise(column.label(cell)): column.label(cell) for cell in cells}
    if natural := natural_scale(spelt):
        scale = tuple(spelt[text] for text in natural if text in spelt)
        return question("the file's labels, in their natural order", scale=scale, missing=missing)
    return None


def _unordered(column: Column, labels: list[str], coding: dict) -> Entry:
    graded = any(degree_of(label) is not None for label in labels)
    if len(labels) <= 11 and (graded or (len(labels) <= 5 and column.asks)):
        return held_back(NO_SIGN, **coding or {"scale": tuple(labels)})
    return left_out("categories with no known order")


def by_vocabulary(columns: Sequence[Column]) -> Iterator[tuple[Column, Entry]]:
    """Text in the cells. A level that nobody chose in one column is known from the others."""
    seen = {column: _labels(column) for column in columns}
    kin: dict[str, set[str]] = defaultdict(set)
    alike = Counter(map(frozenset, seen.values()))
    for column in columns:
        kin[column.stem] |= seen[column]
    shown = Counter(scale for labels in seen.values() if (scale := natural_scale(labels)))
    for column, labels in seen.items():
        own = natural_scale(labels)
        scale = _with_unchosen(column, labels, own, shown, natural_scale(kin[column.stem]) if column.stem else None)
        if not scale and len(labels) <= MAX_LEVELS:
            scale = by_phrases(labels) or (None if _are_facts(labels) else by_quantity(labels))
        missing = tuple(sorted(column.counts.keys() - labels - {""}))
        if scale and len(scale) <= MAX_LEVELS:
            yield column, question("a known vocabulary", scale=_shown(column, scale), missing=missing)
        elif len(labels) == 2 and min(column.answers.values()) >= SHARED and column.asks:
            yield column, question("two options", scale=_shown(column, sorted(labels)), missing=missing)
        else:
            yield column, _unknown_words(column, labels, alike[frozenset(labels)], missing)


def _labels(column: Column) -> set[str]:
    """The column's answers, without codes such as Qualtrics's -99, but with "Not sure" on a scale of sureness."""
    stated = {text for text in column.counts if text and not column.is_declared_missing(text)}
    if stated != column.answers.keys() and len(stated) <= MAX_LEVELS and all("sure" in text for text in stated):
        return stated
    return {text for text in column.answers if not (as_number(text) or 0) < 0 and as_number(text) not in codes.FAR}


def _with_unchosen(
    column: Column, labels: set[str], own: tuple | None, shown: Counter, battery: tuple | None
) -> tuple | None:
    """The longer scale of other columns, if it is no surprise that nobody here chose the rest of it."""
    for other, count in [*shown.most_common(), *([(battery, 2)] if battery else [])]:
        if labels <= set(other) and len(other) > len(own or ()) and own != ("no", "yes"):
            given = [column.answers[label] for label in other]
            beside = [min(filter(None, given[max(r - 1, 0) : r + 2]), default=0) for r, n in enumerate(given) if not n]
            if own is None or (max(beside) <= 2 * codes.CHANCE and (count >= shown[own] or shown[own] == 1)):
                return other
    return own


def _are_facts(labels: Iterable[str]) -> bool:
    """Ages, years and money."""
    text = " ".join(labels)
    return min(map(int, re.findall(r"\d+", text)), default=0) > 11 or bool(
        re.search(r"[$€£]|000|year|jahr|a[ñn]os", text)
    )


def _shown(column: Column, labels: Sequence[str]) -> tuple[str, ...]:
    """Short labels in one letter case, whatever the file's. Sentences keep their capitals."""
    spelt = dict(zip(column.texts, column.values, strict=True))
    return tuple(
        " ".join(str(spelt[text]).split()) if text.count(" ") > 4 and text in spelt else text.capitalize()
        for text in labels
    )


def _unknown_words(column: Column, labels: set[str], alike: int, missing: tuple) -> Entry:
    """Held back if it looks like a scale. The fix lists only labels that are known, or that many people gave."""
    counts = column.answers
    numbers = sorted(int(text) for text in labels if text.isdecimal())
    ends = [text for text in labels if not text.isdecimal()]
    if len(numbers) > 2 and numbers[0] <= 3 and numbers[-1] <= 10:
        if len(ends) == 2 and (natural_scale(ends) or min(counts[text] for text in ends) >= SHARED):
            return _worded_ends(column, ends, numbers, missing)
        return _stray_answers(column, ends, tuple(numbers), missing)
    known = [text for text, _ in counts.most_common(MAX_LEVELS) if text in labels and is_answer(text)]
    if (scale := natural_scale(known)) and sum(counts[text] for text in known) >= 0.6 * counts.total():
        return _stray_answers(column, list(labels - set(known)), _shown(column, scale), missing)
    if not 1 < len(labels) <= 11 or counts.total() < 3 * len(labels):
        return left_out(UNORDERED)
    degrees = {label: degree_of(label) for label in sorted(labels)}
    if (
        alike > 2
        or (column.asks and len(labels) <= 7)
        or 2 * sum(degree is not None for degree in degrees.values()) >= len(labels)
    ):
        order = sorted(degrees, key=lambda label: 0.5 if degrees[label] is None else degrees[label] or 0)
        scale = _shown(column, order) if alike > 2 or min(counts.values()) >= SHARED else ()
        return held_back("its labels have no known order; check the one drafted", scale=scale, missing=missing)
    return left_out(UNORDERED)


def _worded_ends(column: Column, ends: list[str], numbers: list[int], missing: tuple) -> Entry:
    """Such as "Very bad", 2, 3, 4, "Very good". The words say which end is low, and the counts must agree."""
    natural, counts = natural_scale(ends), column.answers
    low, high = [text for text in natural or sorted(ends) if text in ends]
    scale = (low.capitalize(), *map(str, range(numbers[0], numbers[-1] + 1)), high.capitalize())
    codes = tuple(range(numbers[0] - 1, numbers[-1] + 2))
    entry = question("a known vocabulary at both ends", scale=scale, codes=codes, missing=missing)
    leaning = (counts[high] - counts[low]) * (counts[str(numbers[-1])] - counts[str(numbers[0])])
    return entry if natural and leaning > 0 else entry.held_back("its ends have no numbers: check which is the low one")


def _stray_answers(column: Column, strays: list[str], scale: tuple, missing: tuple) -> Entry:
    """A scale and some other answers: typos, or "Other: ..."."""
    first = min(map(column.row_of, strays[:50]), default=1)
    cause = f"respondent {first} is the first with an answer off the others' scale"
    return held_back(cause, scale=scale, missing=missing, others_missing=True)
