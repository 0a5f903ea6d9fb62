"""Columns of bare numbers. Only agreement within a battery shows that they are ratings, and on what scale."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from survey_lib.reading import codes
from survey_lib.reading.codes import Counts
from survey_lib.reading.entry import LEFT_OUT, QUESTION, Entry, held_back, left_out, question
from survey_lib.reading.names import Hint
from survey_lib.reading.table import Column
from survey_lib.responses import MAX_LEVELS

LONE = "a lone coded column, in no battery: it may hold categories"
RARE_ZERO = "0 is so rare that it may mean no answer"


@dataclass(eq=False)
class Battery:
    """Columns with like names, on one scale. A column with no such fellow is a battery of one."""

    columns: list[Column]
    counts: Counts
    missing: set[int] = field(default_factory=set)
    doubt: str = ""

    def drop(self, missing: set[int]) -> None:
        if len(missing) < len(self.counts):
            self.missing |= missing & self.counts.keys()
            self.counts = Counter({code: count for code, count in self.counts.items() if code not in missing})

    def could_join(self, other: "Battery") -> bool:
        both = self.counts + other.counts
        reach = [codes.could_reach(each.counts, min(both), max(both)) for each in (self, other)]
        return all(reach) and not (self.missing | other.missing) & both.keys()


def judge(
    numeric: Sequence[Column], in_file: Sequence[Column], hints: Mapping[Column, Hint | None], vouched: set[Column]
) -> Iterator[tuple[Column, Entry]]:
    """A battery is three columns, or the only two with their stem. `vouched` columns need none."""
    entries: dict[Column, Entry] = {}
    agreed, named = set(vouched), {column: hint for column in numeric if (hint := hints[column])}
    stems = Counter(column.stem for column in in_file)
    for battery in _find([column for column in numeric if column not in named or named[column].kind != "count"]):
        entries |= dict.fromkeys(battery.columns, _scale_of(battery))
        # One word of a name counts for nothing if the whole battery has it, as in gender_role1 to gender_role9.
        if len(battery.columns) > 2 and all(column in named and not named[column].plain for column in battery.columns):
            named = {column: hint for column, hint in named.items() if column not in battery.columns}
        size = sum(column not in named for column in battery.columns)
        if size > 2 or size == 2 == stems[battery.columns[0].stem]:
            agreed.update(battery.columns)

    # Three columns side by side on exactly one scale also agree, whatever their names. They lend one another no levels.
    for scale, neighbours in groupby(in_file, lambda column: column in entries and entries[column].coding.scale):
        run = list(neighbours)
        if scale and sum(column not in named and column not in agreed for column in run) > 2:
            agreed.update(run)

    for column in numeric:
        entry, hint = entries.get(column) or _as_count(column), named.get(column)
        if column.labels:  # as in 0, 1, 2, "3 or more"
            labels = tuple(column.words(str(code)) for code in entry.coding.scale)
            entry = replace(entry, coding=replace(entry.coding, labels=labels))
        if hint and (entry.role == LEFT_OUT or (hint.plain and column not in agreed)):
            yield column, left_out(hint.reason)
        elif hint:
            yield column, entry.held_back(hint.doubt)
        else:
            yield column, entry.held_back(LONE) if entry.role == QUESTION and column not in agreed else entry


def _as_count(column: Column) -> Entry:
    """In a count, 8 and 9 are no codes for anything."""
    scale = tuple(sorted(_counts(column)))
    return held_back("a count", scale=scale) if len(scale) <= MAX_LEVELS else left_out("a count")


def _counts(column: Column) -> Counts:
    counts: Counts = Counter()
    for text, count in column.answers.items():
        counts[int(column.number(text))] += count
    return counts


def _find(columns: Sequence[Column]) -> list[Battery]:
    singles = [Battery([column], _counts(column)) for column in columns]
    _drop_missing_codes(singles)
    by_stem = _join(singles, lambda column: column.stem)
    alone = [battery for battery in by_stem if len(battery.columns) == 1]
    return [battery for battery in by_stem if len(battery.columns) > 1] + _join(alone, lambda column: column.pattern)


def _drop_missing_codes(singles: list[Battery]) -> None:
    for single in singles:
        single.drop(codes.far_codes(single.counts))
    usual_here = sum(bool(codes.negative_codes(single.counts)) for single in singles) > 1
    alike = defaultdict(list)
    for single in singles:
        single.drop(codes.negative_codes(single.counts, usual_here))
        single.drop(codes.near_codes(single.counts, sure=True))
        if single.counts[0] <= max(2, single.counts[1] / 4) and min(single.counts) >= 0:
            alike[single.columns[0].pattern, max(single.counts)].append(single)

    # Scales from 0 to 5, 7 or 9 are rare, so there a rare 0 is no answer. Then it is so throughout the file.
    rare = {key: group for key, group in alike.items() if codes.zero_is_rare(sum((s.counts for s in group), Counter()))}
    settled = any(top in (5, 7, 9) and len(group) > 2 for (_, top), group in rare.items())
    most_zeros = {key: max(single.counts[0] for single in group) for key, group in rare.items()}
    for single in singles:
        if 0 < single.counts[0] <= 2 * most_zeros.get((single.columns[0].pattern, max(single.counts)), 0):
            single.drop({0})
            single.doubt = "" if settled else RARE_ZERO


def _join(singles: list[Battery], name: Callable[[Column], Hashable]) -> list[Battery]:
    """Each column joins one of the last two batteries of its name, if they could be on one scale."""
    joined: dict[Hashable, list[Battery]] = defaultdict(list)
    for single in singles:
        fellows = joined[name(single.columns[0]) or single]
        home = next((other for other in fellows[:-3:-1] if len(single.counts) > 1 and other.could_join(single)), None)
        if home:
            home.columns, home.counts = home.columns + single.columns, home.counts + single.counts
            home.missing, home.doubt = home.missing | single.missing, home.doubt or single.doubt
        else:
            fellows.append(single)
    return [battery for fellows in joined.values() for battery in fellows]


def _scale_of(battery: Battery) -> Entry:
    """Are a battery's codes those of a rating scale? If that is in doubt, the draft keeps every one of them."""
    battery.drop(codes.near_codes(battery.counts))
    scale, gap = codes.scale_of(battery.counts, battery.columns[0].missing)
    low, high, missing = scale[0], scale[-1], tuple(sorted(battery.missing))
    if len(scale) == 1:
        return held_back("everybody gave the same answer")
    if len(scale) > MAX_LEVELS or low > 17:
        return left_out("numbers that are not a rating scale")
    if battery.doubt:
        return held_back(battery.doubt, scale=(0, *scale), missing=tuple(code for code in missing if code))
    if low > 1 or (len(scale) > 11 and high not in (20, 100)):
        cause = f"its codes run from {low} to {high}: they may be ids or counts, or nobody chose the lowest"
        return held_back(cause, scale=(*range(1, low), *scale) if high <= 10 else scale, missing=missing)
    entry = question("agreement across a battery", scale=scale, missing=missing)
    return entry.held_back(doubt) if (doubt := gap or _not_asked(battery, scale)) else entry


def _not_asked(battery: Battery, scale: tuple) -> str:
    """An end code that many people give to every question, and hardly anyone to just some."""
    if len(battery.columns) > 1 and len(scale) > 2:
        for end, inner in (scale[:2], scale[:-3:-1]):
            if battery.counts[end] > 2 * battery.counts[inner]:
                gave = np.array([column.numbers() == end for column in battery.columns[:5]])
                if gave.all(axis=0).sum() > max(10, 0.95 * gave.any(axis=0).sum()):
                    return f"the same people give {end} to every one of these, so it may mean not asked"
    return ""
