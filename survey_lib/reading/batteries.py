"""Columns of bare numbers. Only agreement with their neighbours shows that they are ratings, and on what scale."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from survey_lib.labels import as_number
from survey_lib.reading import codes
from survey_lib.reading.codes import Counts
from survey_lib.reading.entry import LEFT_OUT, QUESTION, Entry, left_out, question
from survey_lib.reading.names import Hint
from survey_lib.reading.table import Column
from survey_lib.responses import MAX_LEVELS

LONE = "a lone coded column, in no battery: it may hold categories"


@dataclass(eq=False)
class Battery:
    """Neighbouring columns on one scale. A column with no such neighbour is a battery of one."""

    columns: list[Column]
    counts: Counts
    missing: set[int] = field(default_factory=set)
    scale: tuple[int, ...] = ()
    doubt: str = ""

    def drop(self, missing: set[int]) -> None:
        if len(missing) < len(self.counts):
            self.missing |= missing & self.counts.keys()
            self.counts = Counter({code: count for code, count in self.counts.items() if code not in missing})

    def could_join(self, other: "Battery") -> bool:
        both = self.counts + other.counts
        reach = [codes.could_reach(each.counts, min(both), max(both)) for each in (self, other)]
        return all(reach) and not (self.missing | other.missing) & both.keys()


def whole_numbers(column: Column) -> Counts | None:
    """How often each code was given, if every answer is a whole number."""
    counts: Counts = Counter()
    for text, count in column.answers.items():
        number = as_number(column.code(text))
        if number is None or not number.is_integer():
            return None
        counts[int(number)] += count
    return counts


def find(columns: Sequence[Column], order: Mapping[Column, int]) -> list[Battery]:
    """`order` has each column's place in the file."""
    singles = [Battery([column], whole_numbers(column) or Counter()) for column in columns]
    _drop_missing_codes(singles)
    batteries = _join(singles, order, Battery.could_join)
    for battery in batteries:
        battery.drop(codes.near_codes(battery.counts))
        battery.scale, doubt = codes.scale_of(battery.counts, battery.columns[0].missing)
        battery.doubt = battery.doubt or doubt
    batteries = _join(batteries, order, lambda a, b: (a.scale, a.doubt) == (b.scale, b.doubt))
    for battery in batteries:
        battery.doubt = battery.doubt or _not_asked(battery)
    return batteries


def _drop_missing_codes(singles: list[Battery]) -> None:
    for single in singles:
        single.drop(codes.far_codes(single.counts))
    usual_here = sum(bool(codes.negative_codes(single.counts)) for single in singles) > 1
    alike = defaultdict(list)
    for single in singles:
        single.drop(codes.negative_codes(single.counts, usual_here))
        single.drop(codes.near_codes(single.counts, sure=True))
        if single.counts[0] <= max(2, single.counts[1] / 4) and min(single.counts) >= 0:
            alike[single.columns[0].stem, max(single.counts)].append(single)

    # Scales from 0 to 5, 7 or 9 are rare, so there a rare 0 is no answer. Then it is so throughout the file.
    rare = {key: group for key, group in alike.items() if codes.zero_is_rare(sum((s.counts for s in group), Counter()))}
    settled = any(top in (5, 7, 9) and len(group) > 2 for (_, top), group in rare.items())
    most_zeros = {key: max(single.counts[0] for single in group) for key, group in rare.items()}
    for single in singles:
        if 0 < single.counts[0] <= 2 * most_zeros.get((single.columns[0].stem, max(single.counts)), 0):
            single.drop({0})
            single.doubt = "" if settled else "0 is so rare that it may mean no answer"


def _join(
    batteries: list[Battery], order: Mapping[Column, int], agree: Callable[[Battery, Battery], bool]
) -> list[Battery]:
    """Add each to the battery that holds the last column with its stem, or the column before it, if they agree."""
    joined: list[Battery] = []
    latest: dict[str | int, Battery] = {}  # by stem, and by place
    for battery in batteries:
        first = battery.columns[0]
        neighbours = [latest.get(first.stem or -2), latest.get(order[first] - 1)]
        home = next((other for other in neighbours if other and agree(other, battery)), None)
        if home:
            home.columns = home.columns + battery.columns
            home.counts, home.missing = home.counts + battery.counts, home.missing | battery.missing
            home.doubt = home.doubt or battery.doubt
        else:
            joined.append(battery)
        for column in battery.columns:
            latest[column.stem] = latest[order[column]] = home or battery
    return joined


def _not_asked(battery: Battery) -> str:
    """An end code that many people give to every question, and hardly anyone to just some."""
    if len(battery.columns) > 1 and len(battery.scale) > 2:
        for end, inner in (battery.scale[:2], battery.scale[:-3:-1]):
            if battery.counts[end] > 2 * battery.counts[inner]:
                gave = np.array([column.numbers() == end for column in battery.columns[:5]])
                if gave.all(axis=0).sum() > max(10, 0.95 * gave.any(axis=0).sum()):
                    return f"the same people give {end} to every one of these, so it may mean not asked"
    return ""


def judge(
    batteries: list[Battery], hints: Mapping[Column, Hint | None], vouched: set[Column], n_worded: int
) -> Iterator[tuple[Column, Entry]]:
    """`vouched` columns are questions on the user's word. `n_worded` counts the questions answered in words."""
    worded_file = n_worded >= len(batteries)  # there, categories would be in words too
    tiny_file = not n_worded and len(batteries) <= 4  # there, every column is needed to make a survey
    unnamed = {battery: [c for c in battery.columns if not _is_named(c, hints[c], battery)] for battery in batteries}
    # In a file of grids such as Q2_1 and Q2_2, the names Q3 and Q4 belong to separate questions.
    stems = Counter(column.stem for battery in batteries for column in battery.columns)
    apart = {
        stem
        for stem in stems
        if sum(stems[s] for s in stems if re.match(rf"{re.escape(stem[:-1])}\d", s)) > stems[stem] and stem
    }
    real = [b for b in batteries if len(unnamed[b]) > 2 or (len(unnamed[b]) == 2 and _are_kin(unnamed[b], apart))]
    known = {(b.scale, "" if column.stem in apart else column.stem) for b in real for column in b.columns}
    for battery in batteries:
        entry = _scale_of(battery, battery in real)
        for column in battery.columns:
            hint = None if column in unnamed[battery] else hints[column]
            if hint and (battery not in real or entry.role == LEFT_OUT):
                yield column, left_out(hint.reason)
            elif entry.role != QUESTION:
                yield column, entry
            elif hint and not _is_amid_names(column, battery, unnamed[battery]):
                yield column, entry.held_back(f"on its neighbours' scale, but named like {hint.kind}")
            elif battery in real:
                yield column, entry
            elif column in vouched or _stands_alone(column, battery, known, worded_file, tiny_file):
                yield column, replace(entry, reason="a usual rating scale")
            else:
                yield column, entry.held_back(LONE)


def _scale_of(battery: Battery, is_real: bool) -> Entry:
    """Are a battery's codes those of a rating scale?"""
    scale = battery.scale
    low, high, asked = scale[0], scale[-1], is_real or battery.columns[0].is_sentence
    entry = question("agreement across a battery", scale=scale, missing=tuple(sorted(battery.missing)))
    if len(scale) == 1:
        return left_out("everybody gave the same answer")
    # 2 to 5 is a scale too, if it is no surprise that nobody chose 1.
    unchosen = high in (4, 5, 6, 7, 10) and codes.expected_beyond(battery.counts, low, +1) <= codes.CHANCE
    starts = low <= 1 or (asked and (len(scale) == 2 or unchosen))
    if starts and (len(scale) <= 11 or (high in (20, 100) and len(scale) <= MAX_LEVELS)):
        return entry.held_back(battery.doubt) if battery.doubt else entry
    if asked and len(scale) <= MAX_LEVELS and low < 18:
        return entry.held_back(f"its codes run from {low} to {high}, so they may be ids or counts")
    return left_out("numbers that are not a rating scale")


def _is_named(column: Column, hint: Hint | None, battery: Battery) -> bool:
    """One word of a name counts for nothing if the whole battery has it, as in gender_role1 to gender_role9."""
    return hint is not None and (hint.plain or sum(c.stem == column.stem != "" for c in battery.columns) < 3)


def _are_kin(pair: list[Column], apart: set[str]) -> bool:
    """Two columns make a battery only if they are two parts of one question, or both are worded."""
    first, second = pair
    parts = first.stem == second.stem != "" and ("#" in first.stem or "[" in str(first.name) or first.together)
    return (parts and first.stem not in apart) or (first.is_sentence and second.is_sentence)


def _is_amid_names(column: Column, battery: Battery, unnamed: list[Column]) -> bool:
    """As "Location" is between "Price" and "Service", and not as "age" is between "A5" and "B1"."""
    place = battery.columns.index(column)
    sides = battery.columns[max(place - 1, 0) : place] + battery.columns[place + 1 : place + 2]
    return len(sides) == 2 and all(side in unnamed and side.stem == column.stem for side in sides)


def _stands_alone(column: Column, battery: Battery, known: set, worded_file: bool, tiny_file: bool) -> bool:
    """Is a column outside every battery a question all the same? `known` has the batteries' scales and stems."""
    scale = battery.scale
    if scale[0] == -scale[-1] or (len(scale) == 2 and column.asks):
        return True
    if scale == (0, 1) and any(column.stem == stem != "" for _, stem in known):
        return True
    if len(scale) >= 10 and scale[-1] == 10 and len(battery.counts) >= len(scale) - 1:
        return True
    if any(scale == other and (column.is_sentence or column.stem == stem != "") for other, stem in known):
        return True
    usual = scale[0] > 0 and scale[-1] in (4, 5, 6, 7, 10) and len(scale) > 2
    return (usual and worded_file) or (not known and (usual or tiny_file))
