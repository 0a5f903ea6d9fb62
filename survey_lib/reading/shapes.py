"""Columns known by their shape: tick boxes, select-all cells, sliders and orderings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from survey_lib.labels import as_number, natural_scale, normalise
from survey_lib.reading import codes
from survey_lib.reading.entry import Entry, held_back, left_out, question
from survey_lib.reading.table import SENTENCES, SHARED, Column
from survey_lib.responses import MAX_LEVELS

Found = Iterator[tuple[Column, Entry]]
TICKS = {"1", "y", "x", "checked", "selected"}
SEPARATOR = re.compile(r" ?[,;|] ?|(?<=\d) (?=\d)")
SLIDERS = [(0, 100), (1, 101), (-50, 50), (-100, 100)]
ROWS = 2_000  # enough to see a pattern across columns


def tick_boxes(columns: Sequence[Column]) -> Found:
    """Neighbours with one stem, each holding its own mark or nothing.

    REDCap writes 0 for nothing. Qualtrics writes -99 for a box seen and left, and others write their usual -1.
    """
    is_usual = any({"-1", "1", "2"} <= column.counts.keys() and "-2" not in column.counts for column in columns)
    left = {"-99", "-1"} if is_usual else {"-99"}
    for stem, neighbours in groupby(columns, lambda column: column.stem):
        group = list(neighbours)
        blank = {"0", "unchecked"} if re.search(r"___|\(choice=", str(group[0].name)) else set()
        marks = {column: _mark(column, place, blank | left) for place, column in enumerate(group, start=1)}
        boxes = [column for column in group if marks[column] is not None]
        words = {marks[column] or "" for column in boxes} - {"", *TICKS}
        if stem in ("", SENTENCES) or len(boxes) < 2 or 2 * len(boxes) <= len(group) or not any(marks.values()):
            continue
        ticked = np.array([np.array([text == marks[c] for text in c.texts] + [False])[c.which] for c in boxes])
        if ticked[:, ticked.any(axis=0)].all():
            continue
        if len(words) > 1 and natural_scale(words) and ticked.sum(axis=0).max() == 1:
            entry = held_back("one choice of a scale; export the file with one column for each question")
        else:
            seen, names = set().union(*(column.counts for column in boxes)), tuple(column.name for column in boxes)
            unticked = tuple(sorted(map(int, left & seen)))
            entry = question("tick boxes", ticks=names, missing=tuple(sorted(blank & seen)), unticked=unticked)
        yield from ((column, entry) for column in boxes)


def _mark(column: Column, place: int, unticked: set[str]) -> str | None:
    """A tick box's one mark, "" if nobody ticked it, or None if the column is something else."""
    if len(column.values) > 3 or len(marks := column.counts.keys() - unticked - {""}) > 1:
        return None
    mark, title = next(iter(marks), ""), normalise((column.wording or str(column.name)).removesuffix("]"))
    number = re.search(r"(\d+)\D*$", str(column.name))
    is_tick = mark in (*TICKS, "", str(place), number and number[1])
    is_option = title.endswith(mark) or (column.counts[mark] >= SHARED and (column.which < 0).any())
    return mark if is_tick or (as_number(mark) is None and is_option) else None


def select_all(columns: Sequence[Column]) -> Iterator[tuple[Column, Entry | None]]:
    """KoboToolbox writes both "q", which lists the options chosen, and a column "q/option" for each."""
    stems = {column.stem for column in columns if "/" in str(column.name)}
    for column in columns:
        if str(column.name).casefold() in stems:
            yield column, left_out("its options have columns of their own")
        elif not column.is_numeric and len(column.value_labels) < 2:
            yield column, _listed_options(column)


def _listed_options(column: Column) -> Entry | None:
    """Cells that each list some of a few options."""
    cells = {text: [part for part in SEPARATOR.split(text) if part] for text in column.answers}
    total, parts, first = column.answers.total(), Counter[str](), Counter[str]()
    follows = Counter[tuple[str, str]]()
    for text, listed in cells.items():
        count = column.answers[text]
        first.update(dict.fromkeys(listed[:1], count))
        parts.update(dict.fromkeys(listed, count))
        follows.update(dict.fromkeys(zip(listed, listed[1:], strict=False), count))
    # Parts that only ever come together are one option with a comma in it.
    tails = {b: a for (a, b), count in follows.items() if count == parts[a] == parts[b] and as_number(a) is None}
    common = [part for part, count in parts.most_common() if count >= max(3, 0.01 * total)]
    heads = [part for part in common if part not in tails]
    several = sum(column.answers[text] for text, listed in cells.items() if sum(part in heads for part in listed) > 1)
    covered = sum(column.answers[text] for text, listed in cells.items() if not set(listed).isdisjoint(common))
    moves = any(0 < first[part] < parts[part] for part in heads)  # unlike "Paris, France" and "Yes, often"
    if not 2 < len(heads) <= 40 or several < 0.05 * total or covered < 0.8 * total or not moves:
        return None
    if all(map(str.isdecimal, heads)):  # codes come in order, unlike decimals such as 3,2
        ascending = all(a.isdecimal() and b.isdecimal() and int(a) < int(b) for a, b in follows)
        ascending = ascending or not any("," in text for text in cells)
        return question("select all, in one cell", options=tuple(sorted(heads, key=int))) if ascending else None
    after = {a: b for b, a in tails.items()}
    spelt = {normalise(part): part.strip() for cell in reversed(column.values) for part in SEPARATOR.split(str(cell))}
    options = []
    for head in sorted(heads):
        words = [head]
        while words[-1] in after:
            words.append(after[words[-1]])
        options.append(", ".join(spelt.get(normalise(word), word) for word in words))
    return question("select all, in one cell", options=tuple(options))


def sliders(columns: Sequence[Column]) -> Found:
    """Many numbers that fill the range of a usual slider. One alone might be an age or a percentage."""
    spans = {column: span for column in columns if (span := _span(column))}
    stems, groups = Counter(column.stem for column in spans), defaultdict(list)
    for column in spans:  # those with a stem to themselves make one group
        groups[column.stem if stems[column.stem] > 1 else ""].append(column)
    for stem, group in groups.items():
        filled = {column: _range_filled([spans[c] for c in (group if stem else [column])]) for column in group}
        alike = Counter(filled.values())
        for column, ends in filled.items():
            entry = question("sliders, grouped into 11 levels", slider=ends, missing=tuple(sorted(spans[column][2])))
            if ends and alike[ends] >= (2 if stem else 3):
                yield column, entry
            elif ends:
                yield column, entry.held_back("one column from 0 to 100: a slider, or a measure")


def _range_filled(spans: list[tuple]) -> tuple:
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    return next(((a, b) for a, b in SLIDERS if a <= low <= a + 5 and b - 2 <= high <= b), ())


def _span(column: Column) -> tuple[float, float, set[int]] | None:
    """The least and greatest of a column's many numbers, and its codes for no answer."""
    numbers = set(map(column.number, column.answers))
    negative = {number for number in numbers if number < 0}
    reach = max(numbers - codes.FAR, default=0)
    missing = {number for number in numbers if number in codes.FAR and number > min(101, reach + 15)}
    missing |= negative if len(negative) <= 3 else set()
    numbers -= missing
    spread = sum(number > MAX_LEVELS and number not in codes.FAR for number in numbers) > 4
    return (min(numbers), max(numbers), set(map(int, missing))) if len(numbers) > 11 and spread else None


def orderings(columns: Sequence[Column]) -> Found:
    """Columns in which nobody gives the same number twice: ranks, or the order in which questions were shown."""
    groups = defaultdict(list)
    for column in columns:
        for name in {column.stem, column.pattern} - {""}:
            groups[name].append(column)
    for group in groups.values():
        if len(group) > 2:
            rows = np.sort(np.column_stack([column.numbers()[:ROWS] for column in group]), axis=1)
            rows = rows[np.isfinite(rows[:, 2])]
            repeats = (rows[:, 1:] == rows[:, :-1]).any(axis=1)
            if len(rows) >= 20 and repeats.mean() < 0.05 and np.nanmedian(np.nanmax(rows, axis=1)) <= len(group):
                ranks = tuple(range(1, len(group) + 1)) if len(group) <= MAX_LEVELS else ()
                entry = held_back("each row is an ordering: ranks, or display order", scale=ranks)
                yield from ((column, entry) for column in group)
