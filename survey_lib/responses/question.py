"""A question and its ordered scale.

An answer has three forms. Its *label* is what the respondent saw, such as "Agree". Its *code* is the number that
stands for it in a file or a mean, such as 4. Its *level* is its place on the scale, counting from 0: the paper's r.
"""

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
    """A question and its ordered scale.

    Parameters
    ----------
    name : str or number
        Its column's name.
    codes : tuple of numbers
        The code of each level, in increasing order. A scale has 2 to 21 levels.
    labels : tuple of str, optional
        The words for each level.
    wording : str, optional
        The question as the respondent reads it.
    missing : tuple of str, optional
        Further values that mean "no answer".
    asked_if : tuple, optional
        Skip logic: a filter question's name, and the codes of its answers that lead on to this one.
    instruction : str, optional
        Smaller text that a form shows beside the wording.
    dont_know : tuple of str, optional
        Options off the scale that a form offers, and that count as no answer.

    Examples
    --------
    >>> from survey_lib import Question
    >>> question = Question("tea", codes=(1, 2, 3), labels=("Never", "Sometimes", "Daily"))
    >>> question.scale
    'Never (1) < Sometimes (2) < Daily (3)'
    >>> question.level("daily"), question.level(3), question.level("Don't know")
    (2, 2, -1)
    """

    name: Hashable
    codes: tuple[float, ...]
    labels: tuple[str, ...] = ()
    wording: str = ""
    missing: tuple[str, ...] = ()
    asked_if: Condition = ()
    instruction: str = ""
    dont_know: tuple[str, ...] = ()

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

    def level(self, answer: Any) -> int:
        """Find an answer's place on the scale.

        Parameters
        ----------
        answer : number or str
            A code, or a label in any letter case.

        Returns
        -------
        int
            Its level, or -1 for no answer.
        """
        if isinstance(answer, Hashable):
            if answer in self._levels:
                return self._levels[answer]
            if normalise(answer) in self._levels:
                return self._levels[normalise(answer)]
            if is_no_answer(answer):
                return -1
        raise ValueError(f"{answer!r} is not an answer to {self.name!r}, which takes {', '.join(self.options)}")

    @cached_property
    def _levels(self) -> dict[Any, int]:
        """Keyed by code, and by normalised text. A label that looks like a number wins over the code."""
        table: dict[Any, int] = dict.fromkeys(map(normalise, (*self.missing, *self.dont_know)), -1)
        for keys in (self.codes, map(normalise, self.codes), map(normalise, self.labels)):
            table |= {key: level for level, key in enumerate(keys)}
        return table


def code_table(questions: Sequence[Question]) -> np.ndarray:
    """(d, L): the codes, padded with zeros."""
    table = np.zeros((len(questions), max(len(question.codes) for question in questions)))
    for j, question in enumerate(questions):
        table[j, : len(question.codes)] = question.codes
    return table


def require_level(level: Any, question: Question) -> None:
    if level not in range(-1, len(question.codes)):
        top = len(question.codes) - 1
        raise ValueError(f"the levels of {question.name!r} must be from 0 to {top}, or -1 for no answer, not {level}")


def checked_levels(levels: Any, questions: Sequence[Question], n_levels: np.ndarray, ndim: int) -> np.ndarray:
    """One row of levels or many, in the one layout that compiled code is given."""
    levels = np.asarray(levels)
    if levels.ndim != ndim or levels.shape[-1] != len(questions) or levels.dtype.kind not in "iuf":
        rows = "a row for each respondent and " if ndim == 2 else ""
        raise ValueError(
            f"levels must be whole numbers, with {rows}a column for each of the {len(questions)} questions"
        )
    valid = (levels >= -1) & (levels < n_levels)
    if levels.dtype.kind == "f":
        valid &= levels == levels.round()
    if np.count_nonzero(valid) < valid.size:
        place = np.unravel_index(valid.argmin(), valid.shape)
        require_level(levels[place], questions[place[-1]])
    return np.ascontiguousarray(levels, dtype=np.int8)
