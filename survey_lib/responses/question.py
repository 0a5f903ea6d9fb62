"""A question and its ordered scale."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from survey_lib.labels import is_no_answer, normalise
from survey_lib.responses.conditions import Condition

MAX_LEVELS = 21


MAX_QUESTIONS = 2_000


@dataclass(frozen=True)
class Question:
    """A question and its ordered scale. Level r has the code `codes[r]` and, if it has words, `labels[r]`."""

    name: Hashable
    codes: tuple[float, ...]
    labels: tuple[str, ...] = ()
    wording: str = ""
    missing: tuple[str, ...] = ()  # further values that mean "no answer"
    asked_if: Condition = ()  # skip logic: (a filter question, the codes that lead on), or `Several` of those
    instruction: str = ""
    dont_know: tuple[str, ...] = ()  # options off the scale that a form offers, and that count as no answer

    def __post_init__(self) -> None:
        if not 2 <= len(self.codes) <= MAX_LEVELS:
            raise ValueError(f"{self.name!r} has {len(self.codes)} levels; a scale has 2 to {MAX_LEVELS}")
        if list(self.codes) != sorted(set(self.codes)) or len(self.labels) not in (0, len(self.codes)):
            raise ValueError(f"{self.name!r} needs increasing codes, and one label for each code or none")

    @property
    def options(self) -> tuple[str, ...]:
        """The scale as a respondent sees it."""
        return self.labels or tuple(f"{code:g}" for code in self.codes)

    @property
    def scale(self) -> str:
        """The scale in one line, with the code that each label has."""
        pairs = zip(self.codes, self.options, strict=True)
        return " < ".join(text if text == f"{code:g}" else f"{text} ({code:g})" for code, text in pairs)

    @cached_property
    def _levels(self) -> dict[Any, int]:
        """Keyed by code, and by normalised text; a label that looks like a number wins over the code."""
        table: dict[Any, int] = dict.fromkeys(map(normalise, (*self.missing, *self.dont_know)), -1)
        for keys in (self.codes, map(normalise, self.codes), map(normalise, self.labels)):
            table |= {key: level for level, key in enumerate(keys)}
        return table

    def level(self, answer: Any) -> int:
        """The level of a code or label, or -1 for no answer."""
        if isinstance(answer, Hashable):
            level = self._levels.get(answer)
            if level is None:
                level = self._levels.get(normalise(answer), -1 if is_no_answer(answer) else None)
            if level is not None:
                return level
        raise ValueError(f"{answer!r} is not an answer to {self.name!r}, which takes {', '.join(self.options)}")


def code_table(questions: Sequence[Question]) -> np.ndarray:
    """Questions x levels: the codes, padded with zeros."""
    table = np.zeros((len(questions), max(len(question.codes) for question in questions)))
    for j, question in enumerate(questions):
        table[j, : len(question.codes)] = question.codes
    return table
