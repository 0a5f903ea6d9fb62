"""Routing, as the answers show it: subgroups of people who were never shown a question.

A *subgroup* is everybody with one value in one column. It is *closed* to a question if almost none of them were shown
it, and chance cannot explain that. If earlier questions pick out all the closed subgroups, they are the question's
filters. If it takes another column, such as age, no form could follow the routing.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from math import log
from typing import NamedTuple

import numpy as np

STRAYS = 0.05  # the share of a closed subgroup who may have been shown the question all the same
NEARLY_ALL = 0.8  # of the people to whom a question applies, at least this share are usually shown it
LEAST = 5  # people in the closed subgroups
MOST_FILTERS = 12  # in an any-of condition
FALSE_ALARMS = 0.01  # the chance, in a whole file, that blanks at random are taken for routing


class ColumnFilter(NamedTuple):
    column: int
    opens: np.ndarray  # for each of its values


class Columns(NamedTuple):
    """Each is a mask of the columns."""

    askable: np.ndarray  # a form could ask them before the question
    earlier: np.ndarray  # known before the question was put
    fieldwork: np.ndarray  # about the fieldwork, and not the person


class Routing(NamedTuple):
    condition: list[list[ColumnFilter]]  # all of these, each of which is any of its filters
    unstated: list[int]  # other columns that also decide
    split: int | None = None  # a column about the fieldwork that does


class Evidence:
    """`values[i, c]` is respondent i's value in column c, counting from 0, or -1 if they were not shown it.

    Column c has `sizes[c]` values. A question's last value is for those who were shown it and gave no answer.
    """

    def __init__(self, values: np.ndarray, sizes: Sequence[int]) -> None:
        self.values, self.sizes = values, np.array(sizes)
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.column_of = np.repeat(np.arange(len(sizes)), sizes)
        subgroups = np.vstack([_bits(self._groups(column)) for column in range(len(sizes))])
        self._count = lru_cache(maxsize=16)(partial(_count, subgroups))
        self.log_factorial = np.cumsum(np.log(np.arange(len(values) + 1).clip(1)))
        # Bonferroni: for each question, any set of any column's values might have been found closed.
        self.log_threshold = log(FALSE_ALARMS) - 2 * log(len(sizes)) - self.sizes * log(2)

    def _by_column(self, by_subgroup: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_subgroup, self.starts)

    def _filter(self, column: int, opens: np.ndarray) -> ColumnFilter:
        return ColumnFilter(column, opens[self.column_of == column])

    def passes(self, any_of: Sequence[ColumnFilter]) -> np.ndarray:
        return np.any([np.append(part.opens, False)[self.values[:, part.column]] for part in any_of], axis=0)

    def is_patterned(self, j: int) -> bool:
        """A quick screen: was some subgroup shown question j far more or less often than people are?"""
        shown = self.values[:, j] >= 0
        if (~shown).sum() < LEAST:
            return False
        n, got = self._counts(shown, np.ones_like(shown))
        rate = shown.mean()
        variance = n * (1 - n / len(shown)) * rate * (1 - rate)
        is_far = (got - n * rate) ** 2 > variance * log(len(self.sizes) ** 2 / FALSE_ALARMS) + 1
        return bool(is_far[self.column_of != j].any())

    def explain(self, j: int, columns: Columns, people: np.ndarray) -> Routing:
        """Question j's routing. `people` are those who were not screened out."""
        shown, among = self.values[:, j] >= 0, np.ones(len(people), dtype=bool)
        routing, let_in = self._search(j, among, columns, people)
        # If many blanks are left, a split ballot or a second wave may be their cause. Then look again within it.
        while shown[let_in].mean() < NEARLY_ALL and (split := self._one_filter(shown, among, columns.fieldwork)):
            among = among & self.passes(split)
            routing, let_in = self._search(j, among, columns, people)
            routing = routing._replace(split=split[0].column)
        return routing

    def _search(self, j: int, among: np.ndarray, columns: Columns, people: np.ndarray) -> tuple[Routing, np.ndarray]:
        """Add filters while they close further subgroups. Also returns who passes them all."""
        shown, condition = self.values[:, j] >= 0, []
        while any_of := self._best_filters(shown, among, columns.askable, columns.earlier):
            condition.append(any_of)
            among = among & self.passes(any_of)
        others = ~columns.fieldwork & (np.arange(len(self.sizes)) != j)
        unstated = self._best_filters(shown, among & people, others, columns.earlier)
        if unstated:
            among = among & self.passes(unstated)
        return Routing(condition, [part.column for part in unstated]), among

    def _best_filters(
        self, shown: np.ndarray, among: np.ndarray, columns: np.ndarray, earlier: np.ndarray
    ) -> list[ColumnFilter]:
        """One filter, or several earlier ones if that leaves fewer strays."""

        def strays(any_of: list[ColumnFilter]) -> int:
            return int((shown & among & ~self.passes(any_of)).sum() if any_of else len(shown))

        if (among & ~shown).sum() < LEAST:
            return []
        one = self._one_filter(shown, among, columns)
        return one if strays(one) < LEAST else min(one, self._any_of(shown, among, columns & earlier), key=strays)

    def _counts(self, shown: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many there are of each subgroup, and how many of them were shown the question."""
        return self._count(_bits(among).tobytes()), self._count(_bits(among & shown).tobytes())

    def _is_clear(self, n: np.ndarray, got: np.ndarray, closed: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each column, is the gap between its closed subgroups and its others beyond chance?"""

        def log_choose(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return self.log_factorial[a] - self.log_factorial[b] - self.log_factorial[a - b]

        people, shown, shut, strays = (self._by_column(each) for each in (n, got, n * closed, got * closed))
        # The hypergeometric probability of so few strays, if those who were shown it had been picked at random.
        log_p = log_choose(shut, strays) + log_choose(people - shut, shown - strays) - log_choose(people, shown)
        return columns & (shut >= LEAST) & (strays < shown) & (log_p < self.log_threshold)

    def _one_filter(self, shown: np.ndarray, among: np.ndarray, columns: np.ndarray) -> list[ColumnFilter]:
        """The column with closed subgroups that leaves the fewest people unexplained."""
        n, got = self._counts(shown, among)
        usual = np.maximum.reduceat(got / (n + 2), self.starts)[self.column_of]  # the rate where it is highest
        expected = usual * n
        closed = got <= np.maximum(STRAYS * expected, expected >= 4)
        # Where many of the rest lack it too, the column may only resemble the real filter, so fewer strays are allowed.
        is_sharp = self._by_column((got - NEARLY_ALL * n) * ~closed) > 0
        closed &= is_sharp[self.column_of] | (got <= np.maximum(STRAYS / 5 * expected, 1))
        clear = self._is_clear(n, got, closed, columns)
        misfits = self._by_column((n - 2 * got) * ~closed)  # let in and not shown, plus shown and not let in
        return [self._filter(int(np.where(clear, misfits, np.inf).argmin()), ~closed)] if clear.any() else []

    def _any_of(self, shown: np.ndarray, among: np.ndarray, columns: np.ndarray) -> list[ColumnFilter]:
        """Set aside the subgroups that got it most often, a column at a time, until nobody is left who did."""
        n, got = self._counts(shown, among)
        usual = (got / (n + 10))[columns[self.column_of]].max(initial=0)
        any_of: list[ColumnFilter] = []
        left = among.copy()
        while len(any_of) < MOST_FILTERS:
            n, got = self._counts(shown, left)
            opens = got > NEARLY_ALL * usual * n
            clear = self._is_clear(n, got, ~opens, columns)
            if not clear.any():
                break
            any_of.append(self._filter(int((self._by_column(got * opens) * clear).argmax()), opens))
            left &= ~self.passes(any_of)
        for part in list(any_of):  # one that only resembled the others lets in nobody of its own
            rest = [other for other in any_of if other is not part]
            any_of = rest if rest and (shown & among & ~self.passes(rest)).sum() <= (shown & left).sum() + 1 else any_of
        if len(any_of) < 2:
            return []
        left = among & ~self.passes(any_of)
        if is_few((left & shown).sum(), min(left.sum(), (among & shown).sum())):
            return any_of
        for rest in (any_of[:k] + any_of[k + 1 :] for k in range(len(any_of))):  # a band of ages may straddle the line
            if last := self._one_filter(shown, among & ~self.passes(rest), columns):
                return rest + last
        return []

    def _groups(self, column: int) -> np.ndarray:
        return self.values[:, column] == np.arange(self.sizes[column])[:, None]

    def is_random(self, column: int, compared: np.ndarray) -> bool:
        """Does it split people as a coin would: into groups of one size, that answer the `compared` columns alike?"""
        groups = self._groups(column)
        sizes = groups.sum(axis=1)
        if np.abs(sizes - sizes.mean()).max() > 3 * np.sqrt(sizes.mean() * (1 - 1 / len(sizes))):
            return False
        for group in groups:
            n, inside = self._counts(group, self.values[:, column] >= 0)
            total = np.maximum(self._by_column(n), 1)[self.column_of]
            share = self._by_column(inside)[self.column_of] / total
            spread = np.sqrt(n * (1 - n / total) * share * (1 - share))
            if (np.abs(inside - n * share) > 4.5 * spread + 0.5)[compared[self.column_of]].any():
                return False
        return True

    def has_own_questions(self, column: int, questions: np.ndarray) -> bool:
        """Is each of its values closed to some question, as each version of a split ballot is?"""
        shown = self.values[:, questions] >= 0
        rates = np.array([shown[group].mean(axis=0) for group in self._groups(column)])
        return bool((rates < STRAYS * rates.max(axis=0)).any(axis=1).all())


def _bits(people: np.ndarray) -> np.ndarray:
    """Sets of people, 64 to a word, so that they are quick to intersect and count."""
    packed = np.packbits(people, axis=-1)
    padding = np.zeros((*packed.shape[:-1], -packed.shape[-1] % 8), dtype=np.uint8)
    return np.concatenate([packed, padding], axis=-1).view(np.uint64)


def _count(subgroups: np.ndarray, people: bytes) -> np.ndarray:
    return np.bitwise_count(subgroups & np.frombuffer(people, np.uint64)).sum(axis=1, dtype=int)


def is_few(strays: float, people: float) -> bool:
    return strays <= max(2, STRAYS * people)
