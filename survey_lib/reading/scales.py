"""Work out each column's scale from its values, and from the columns beside it."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from survey_lib.labels import as_number, is_no_answer, natural_scale, normalise
from survey_lib.responses import MAX_LEVELS

_NUMBERED = (  # "4 - Agree", "Agree (4)", "Strongly agree 5"
    re.compile(r"\(?(?P<code>-?\d+)\s*[-=:.)(\u2013 ]\s*(?P<label>[^\W\d].*?)\)?"),
    re.compile(r"(?P<label>[^\W\d].*?)\s*\((?P<code>-?\d+)\)"),
    re.compile(r"(?P<label>(strongly|very|extremely|completely|not at all) [a-z ]+?)\W+?(?P<code>-?\d+)"),
)
_NEGATION = re.compile(r"(i )?(no|not|never|\w+ not|\w+n't) .*")


class Doubt(str):
    """A note or problem that the user should check, so it is raised as a warning too."""


@dataclass
class Column:
    """A column on its way to being a question. It ends with `codes`, or with a `problem`.

    A problem never quotes a cell, which might be somebody's name.
    """

    name: Hashable
    which: np.ndarray  # each row's position in `values`
    values: list[Any]
    missing: set[str] = field(default_factory=set)
    value_labels: dict[float, str] = field(default_factory=dict)
    ordinal: bool = False  # the file says that the value labels are ordered
    codes: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    problem: str = ""
    notes: list[str] = field(default_factory=list)

    def count(self) -> Counter[str]:
        """How often each answer was given."""
        counts: Counter[str] = Counter()
        for value, count in zip(self.values, np.bincount(self.which, minlength=len(self.values)), strict=True):
            text = normalise(value)
            if count and text not in self.missing and not is_no_answer(value):
                counts[text] += int(count)
        return counts

    def row_of(self, value: Any) -> int:
        """The first respondent, counting from 1, who gave this answer."""
        same = [v for v, other in enumerate(self.values) if normalise(other) == normalise(value)]
        return int(np.argmax(np.isin(self.which, same))) + 1

    def drop_stray(self, code: float, given: bool = True) -> None:
        self.missing.add(normalise(code))
        if given:
            self.notes.append(Doubt(f"{code:g} lies far from the other answers and was read as no answer"))

    def split_numbered_labels(self) -> None:
        """Read "4 - Agree" as the code 4 with a value label, if every answer has a number."""
        found = {text: next(filter(None, (p.fullmatch(text) for p in _NUMBERED)), None) for text in self.count()}
        numbered = {text: match for text, match in found.items() if match}
        codes = {text: float(match["code"]) for text, match in numbered.items()}
        if len(set(codes.values())) == len(codes) and all(t in codes or as_number(t) is not None for t in found):
            self.value_labels |= {codes[text]: match["label"].capitalize() for text, match in numbered.items()}
            self.values = [codes.get(normalise(value), value) for value in self.values]


def infer_scales(columns: list[Column]) -> None:
    """Give every column codes or a problem."""
    numeric, worded, empty = [], [], []
    for column in columns:
        counts = column.count()
        numbers = {as_number(text): count for text, count in counts.items()}
        if not counts:
            empty.append(column)
        elif None in numbers:
            codes = [code for code in numbers if code is not None]
            if len(codes) <= 3 and natural_scale(text for text in counts if as_number(text) is None):
                for code in codes:  # Qualtrics writes -99 among the labels
                    if not -1 < code < MAX_LEVELS:
                        column.drop_stray(code)
            worded.append((column, set(column.count())))
        else:
            numeric.append((column, numbers))
    _infer_numeric(numeric)
    _infer_worded(worded)
    for column in empty:
        column.problem = "no answers"
    for column in columns:  # a missing code stays missing, even where the scale has a level with that number
        column.values = [np.nan if normalise(value) in column.missing else value for value in column.values]


def _infer_worded(columns: list[tuple[Column, set[str]]]) -> None:
    own = [natural_scale(seen) for _, seen in columns]
    shared: Counter = Counter()  # each scale, and how many columns show the whole of it
    for (_, seen), scale in zip(columns, own, strict=True):
        if scale:
            shared[scale] += len(scale) == len(seen)
    for (column, seen), scale in zip(columns, own, strict=True):
        # Borrow a longer scale from other columns, unless this one's is whole and well established.
        others = [other for other in shared if other != scale and seen <= set(other)]
        if others and seen != {"no", "yes"}:
            other = max(others, key=lambda other: (shared[other], len(other)))
            partial = scale is None or (len(scale) > len(seen) and shared[other] >= shared[scale])
            if partial or _outnumbered(scale or (), other, shared):
                scale = other
        if scale:
            column.codes, column.labels = tuple(range(len(scale))), tuple(label.capitalize() for label in scale)
        elif odd := _odd_one_out(seen):
            column.problem = Doubt(
                f"respondent {column.row_of(odd)} is the first with an answer off the others' scale; declare it"
            )
        else:
            column.problem = "free text, or categories with no known order; if they have one, declare the scale"


def _odd_one_out(seen: set[str]) -> str | None:
    """The one answer, a typo perhaps, without which the rest would make a scale."""
    for text in sorted(seen) if 2 < len(seen) <= MAX_LEVELS + 1 else ():
        if natural_scale(seen - {text}) or None not in map(as_number, seen - {text}):
            return text
    return None


def _outnumbered(own: tuple, other: tuple, shared: Counter) -> bool:
    """Is a scale so rare beside a longer one that it is probably that one, with levels unchosen?"""
    lone = shared[own] == 1 and (shared[other] > 1 or len(other) == len(own) + 1)
    return lone or 4 * shared[own] <= shared[other]


def _infer_numeric(columns: list[tuple[Column, dict]]) -> None:
    # Codes that run unbroken in some column vouch for the same codes elsewhere: 9 is a level on a 0-10 scale.
    runs = {(min(n), max(n)) for _, n in columns if 2 < len(n) == max(n) - min(n) + 1 <= MAX_LEVELS}
    for column, counts in columns:
        codes = sorted(map(float, {*counts, *column.value_labels}))
        whole = len(codes) <= MAX_LEVELS + 4 and all(map(float.is_integer, codes))
        strays = _strays(codes, counts, runs) if whole else []
        if _is_spelt_out(column):
            strays = [code for code in strays if code not in column.value_labels]
        for code in strays:
            column.drop_stray(code, given=counts.pop(code, 0) > 0)
        _set_codes(column, [code for code in codes if code not in strays])

    plain = [(column, counts) for column, counts in columns if column.codes and not column.labels]
    shared = Counter(column.codes for column, _ in plain)
    for column, counts in plain:
        _widen(column, counts, shared)
        low, high, step = column.codes[0], column.codes[-1], np.diff(column.codes).max(initial=1)
        if step == 1 and (low > 1 or high > 20):
            column.codes, column.problem = (), "numbers that are not a rating scale; if they are one, declare it"
    for column, _ in columns:
        kept = [r for r, code in enumerate(column.codes) if normalise(code) not in column.missing]
        if len(kept) > 1:
            column.codes = tuple(column.codes[r] for r in kept)
            column.labels = tuple(column.labels[r] for r in kept if column.labels)


def _is_spelt_out(column: Column) -> bool:
    """Do the value labels make a whole scale, and not just its anchors? Then its codes may skip numbers."""
    return len(column.value_labels) > 3 and bool(natural_scale(map(normalise, column.value_labels.values())))


def _strays(codes: list[float], counts: dict, runs: set[tuple[float, float]]) -> list[float]:
    """Codes that stand apart from a rating scale, such as 99, 9 or -1 beside 1 to 5."""
    gaps = set(np.diff(codes))
    even = len(gaps) == 1 and (len(codes) > 2 or codes[0] == -codes[1] or codes in ([0, 10], [0, 100]))
    if even or _step(codes) > 1:
        return []
    kept = list(codes)

    def within_a_run(top: float) -> bool:
        return any(low <= kept[0] and top <= high for low, high in runs)

    # Negative codes belong only to a scale that is balanced around zero.
    while len(kept) > 1 and kept[0] < 0 and abs(kept[0] + kept[-1]) > (0 in kept) and not within_a_run(kept[-1]):
        kept.pop(-1 if kept[-1] > 20 else 0)
    # A few codes above a gap are strays, unless a longer scale explains them.
    for i in range(max(1, len(kept) - 4), len(kept)):
        gap, code, others_end_here = kept[i] - kept[i - 1], kept[i], kept[0] <= 1 and (kept[0], kept[i - 1]) in runs
        apart = gap > 4 or (gap > 1 and code >= 7 and (gap > 2 or code in (8, 9) or others_end_here))
        below, above = ([counts.get(each, 0) for each in side] for side in (kept[:i], kept[i:]))
        cliff = below[-1] * (gap - 1) >= 8 and sum(above) < sum(below)  # a longer scale would have filled the gap
        explained = ((within_a_run(code) and not cliff) or 10 in kept[i:]) and not (gap > 2 and others_end_here)
        if apart and not explained and kept[i - 1] <= 10:
            del kept[i:]
            break
    return [code for code in codes if code not in kept]


def _step(codes: list[float]) -> int:
    """The spacing of a scale such as 0, 25, 50, 100; otherwise 1."""
    step = int(np.gcd.reduce(np.array(codes).clip(-1e9, 1e9).astype(int)))
    return step if step >= 5 and len(codes) > 2 else 1


def _set_codes(column: Column, codes: list[float]) -> None:
    step = _step(codes)
    if len(codes) == 2 and (codes[0] == -codes[1] or codes[1] - codes[0] >= 10):
        step = int(codes[1] - codes[0])
    fractions = [normalise(code) for code in codes if code != round(code)]
    if fractions and 10 * sum(map(column.count().__getitem__, fractions)) < column.count().total():
        row = column.row_of(fractions[0])
        column.problem = Doubt(
            f"respondent {row} has a fraction, off the others' scale; remove it, or declare it missing"
        )
    elif fractions:
        column.problem = "measurements, not whole-number codes; if they are a scale, declare it"
    elif _is_spelt_out(column) and set(codes) == set(column.value_labels):
        column.codes = tuple(map(int, codes))
        if len(set(np.diff(codes))) > 1:
            column.notes.append("its codes are unevenly spaced; to space them evenly, declare the scale by label")
        _check_value_labels(column)
    elif (codes[-1] - codes[0]) / step >= MAX_LEVELS:
        column.problem = f"numbers that span more than {MAX_LEVELS} levels; declare any missing codes, or group them"
    else:
        column.codes = tuple(range(int(codes[0]), int(codes[-1]) + 1, step))
        if len(column.codes) > 1 and set(column.value_labels) & set(column.codes):
            _check_value_labels(column)


def _check_value_labels(column: Column) -> None:
    """Labelled codes are a scale if the words are in order, only some points have words, or the file says so."""
    words = [normalise(column.value_labels[code]) for code in column.codes if code in column.value_labels]
    scale = natural_scale(words)
    ranks = [scale.index(word) for word in words] if scale else []
    anchors = len(words) <= min(3, len(column.codes) - 2)
    one_unit = len(words) > 2 and len({word.removesuffix("s") for word in words}) == 1  # "1 star", "2 stars"
    if scale and ranks not in (sorted(ranks), sorted(ranks, reverse=True)):
        column.codes, column.problem = (), "its codes are not in the order of its labels; declare the scale by label"
    elif not scale and len(words) > 3 and _NEGATION.fullmatch(words[-1]) and natural_scale(words[:-1]):
        column.codes = ()
        column.problem = Doubt("its last label may mean no answer; declare it missing, or declare the scale")
    elif scale or column.ordinal or anchors or one_unit:
        column.labels = tuple(column.value_labels.get(code, str(code)) for code in column.codes)
    else:
        column.codes, column.problem = (), "categories with no known order; if they have one, declare the scale"


def _widen(column: Column, counts: dict, shared: Counter) -> None:
    """Levels that nobody chose keep their places, when the other columns show that they exist."""
    own = column.codes
    others = [other for other in shared if set(own) < set(other)]
    if others:
        shortest = min((len(other) for other in others if other[0] <= 1 and len(other) > 4), default=MAX_LEVELS)
        other = max(others, key=lambda other: (len(other) <= shortest + 1, shared[other], len(other)))
        ends = [code for code, end in ((own[0], other[0]), (own[-1], other[-1])) if code != end]
        tails_off = len(own) > 2 and all(counts.get(code, 0) < 0.05 * sum(counts.values()) for code in ends)
        plausible = tails_off or (len(other) == len(own) + 1 and len(own) > 2)
        off_origin = own[0] > 1 or (other[0] < 0 and shared[own] == 1 and own not in ((0, 1), (1, 2)))
        if len(own) == 1 or off_origin or (plausible and shared[other] > 1 and _outnumbered(own, other, shared)):
            column.codes = other
    if 1 < column.codes[0] <= column.codes[-1] <= 10 and shared[own] < 3:
        column.codes = tuple(range(1, int(column.codes[-1]) + 1))
    if len(column.codes) == 1:
        column.codes = (0, 1) if own[0] in (0, 1) else (own[0] - 1, own[0])
    if column.codes != own:
        column.notes.append("the scale includes levels that nobody chose")
    if len(own) > 4 and own[-1] >= 7 and own[-1] in counts and own[-2] not in counts:
        column.notes.append(
            Doubt(f"{own[-1]:g} stands apart, but is read as a level; if it means no answer, declare it")
        )
    for shorter, end in ((own[1:], own[0]), (own[:-1], own[-1])):
        if len(shorter) > 1 and shared[shorter] > 2 * shared[own]:
            column.notes.append(
                Doubt(f"few columns reach {end:g}, read here as a level; if it means no answer, declare it")
            )
