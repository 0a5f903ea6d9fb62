"""Skip logic: a question applies only after certain answers to others, its filter questions."""

from collections.abc import Callable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from survey_lib.responses import MAX_LEVELS, Question
from survey_lib.responses.conditions import ANY, Condition, Several, filters_in, translate


class SkipLogic:
    """The methods take levels (-1 = no answer), for one respondent or with a row for each."""

    def __init__(self, questions: Sequence[Question]) -> None:
        position = {question.name: j for j, question in enumerate(questions)}

        def by_position(name: str, codes: Sequence) -> Condition:
            """`opens[level]` says whether that answer leads on. Its last place is for -1, which never does."""
            opening = {questions[position[name]].codes.index(code) for code in codes}
            return position[name], tuple(level in opening for level in range(MAX_LEVELS + 1))

        self._conditions: dict[int, Condition] = {}
        for j, question in enumerate(questions):
            if unknown := [name for name in filters_in(question.asked_if) if name not in position]:
                raise ValueError(f"{question.name!r} depends on {unknown[0]!r}, which is not a question")
            if question.asked_if:
                self._conditions[j] = translate(
                    question.asked_if, by_position, lambda n, parts: Several(n, tuple(parts))
                )
        self._filters = {j: filters_in(condition) for j, condition in self._conditions.items()}
        self._size = len(questions)
        try:
            TopologicalSorter(self._filters).prepare()
        except CycleError as error:
            raise ValueError(f"the skip logic of {questions[error.args[1][0]].name!r} goes round in a circle") from None
        self.filtered = [j for j in self.with_filters(self._filters) if j in self._filters]  # each after its filters
        self.filters = self.with_filters(g for j in self.filtered for g in self._filters[j])

    def with_filters(self, columns: Iterable[int]) -> list[int]:
        """These questions, each after the filter questions that lead to it."""
        found: dict[int, None] = {}

        def add(j: int) -> None:
            if j not in found:
                for g in self._filters.get(j, []):
                    add(g)
                found[j] = None

        for j in columns:
            add(j)
        return list(found)

    def dependants(self) -> np.ndarray:
        """How many questions each one decides on. Several filters share the question that they lead to."""
        counts = np.zeros(self._size)
        for j in reversed(self.filtered):
            counts[self._filters[j]] += (1 + counts[j]) / len(self._filters[j])
        return counts

    def _meets(self, j: int, passes: Callable[[int, tuple], np.ndarray]) -> np.ndarray:
        """Who meets question j's condition, given who `passes` each of its filters."""
        return translate(
            self._conditions[j], passes, lambda needs, parts: (np.any if needs == ANY else np.all)(parts, axis=0)
        )

    def is_open(self, j: int, levels: np.ndarray) -> np.ndarray:
        """Is question j known to apply?"""
        if j not in self._conditions:
            return np.ones(levels.shape[:-1], dtype=bool)
        return self._meets(j, lambda g, opens: np.take(opens, levels[..., g]))

    def open(self, levels: np.ndarray) -> np.ndarray:
        """The questions that are known to apply."""
        known = np.ones(levels.shape, dtype=bool)
        for j in self.filtered:
            known[..., j] = self.is_open(j, levels)
        return known

    def closed(self, levels: np.ndarray, asked: np.ndarray | None = None) -> np.ndarray:
        """The questions that are known not to apply. Until its filters are answered, a question may be neither.

        With `asked`, a filter question that was asked and declined closes what depends on it.
        """
        settled = levels >= 0 if asked is None else asked
        known = np.zeros(levels.shape, dtype=bool)

        def may_pass(g: int, opens: tuple) -> np.ndarray:
            return np.where(settled[..., g], np.take(opens, levels[..., g]), ~known[..., g])

        for j in self.filtered:
            known[..., j] = ~self._meets(j, may_pass)
        return known
