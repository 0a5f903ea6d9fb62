"""A file's cells, column by column, with whatever else the file says about each column."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import as_number, is_level_among, is_listed, is_no_answer, normalise
from survey_lib.reading.entry import Coding
from survey_lib.responses import MAX_LEVELS
from survey_lib.responses.conditions import Condition

MANY = 2_000  # a column with more different values than this is not looked into
SHARED = 5  # a label is nobody's own words once this many people have given it
SENTENCES = "sentences"  # a stem
STATUS = "Qualtrics's status of each response"  # a reason to leave a column out

_NUMBERED = (  # "4 - Agree", "Agree (4)", "Strongly agree 5", "(4)", "4 or more"
    re.compile(r"[(\[]?(?P<code>[-+]?\d+) ?[-=:.,)(\]\u2013\u2014] ?(?P<label>[^\W\d].*?)\)?"),
    re.compile(r"(?P<label>[^\W\d].*?) ?[(=\[] ?(?P<code>[-+]?\d+)[)\]]?"),
    re.compile(r"(?P<label>(strongly|very|extremely|completely|not at all)[a-z ]*?)\W+?(?P<code>-?\d+)"),
    re.compile(r"(?P<label>)\(?(?P<code>[-+]?\d+)\)"),
    re.compile(r"(?P<label>(?P<code>[-+]?\d+)( [^\W\d]\D*|\+))"),
)


@dataclass
class Table:
    frame: pd.DataFrame
    wording: dict[Hashable, str] = field(default_factory=dict)
    value_labels: dict[Hashable, dict[Any, str]] = field(default_factory=dict)
    missing: dict[Hashable, list] = field(default_factory=dict)
    ratings: set[Hashable] = field(default_factory=set)  # columns whose author made them scales: R's ordered factors
    left_out: dict[Hashable, str] = field(default_factory=dict)  # columns that the file says are not questions
    battery: set[Hashable] = field(default_factory=set)  # columns that it says belong together
    codings: dict[Hashable, Coding] = field(default_factory=dict)  # tick boxes and sliders, as a questionnaire has them
    instructions: dict[Hashable, str] = field(default_factory=dict)
    fielded: dict[Hashable, dict[str, str]] = field(default_factory=dict)  # by column: see `Field.fielded`
    branching: dict[Hashable, Condition | None] = field(default_factory=dict)  # on cells; None if it cannot be followed
    encoding: str = ""
    notes: list[str] = field(default_factory=list)  # on rows that are not respondents

    def columns(self) -> list["Column"]:
        return [
            Column(
                name, *_distinct(series), wording=self.wording.get(name, ""), rating=name in self.ratings,
                value_labels={normalise(code): text for code, text in self.value_labels.get(name, {}).items()},
                missing=set(map(normalise, self.missing.get(name, []))), together=name in self.battery,
                defined=name in self.fielded,
            )
            for name, series in self.frame.items()
        ]  # fmt: skip


def _distinct(series: pd.Series) -> tuple[np.ndarray, list]:
    which, values = pd.factorize(series)
    return which.astype(np.min_scalar_type(-len(values) - 1)), values.tolist()


def _without_code(code: str, label: str) -> str:
    """ "Agree" for "4. Agree", but "4 or more" stays."""
    return re.sub(rf"^[(\[]?{re.escape(code)} ?[-.):\]=\u2013][- ]*(?=[^\W\d])|^\d\.- ?", "", label)


@dataclass(eq=False)
class Column:
    """Row i holds `values[which[i]]`, or nothing where that is -1. Everything else is keyed by normalised text."""

    name: Hashable
    which: np.ndarray
    values: list[Any]
    wording: str
    value_labels: dict[str, str]
    missing: set[str]  # as the file or the user declares
    rating: bool
    together: bool
    defined: bool  # in a questionnaire

    @cached_property
    def texts(self) -> list[str]:
        return [normalise(value) for value in self.values]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each value occurs."""
        counts: Counter[str] = Counter()
        for text, count in zip(self.texts, np.bincount(self.which + 1)[1:].tolist(), strict=False):
            counts[text] += count
        return counts

    @cached_property
    def answers(self) -> Counter[str]:
        """The same, without what is declared or known to mean no answer."""
        return Counter({text: count for text, count in self.counts.items() if not self.is_missing(text)})

    @cached_property
    def is_numeric(self) -> bool:
        return all(as_number(self.code(text)) is not None for text in self.answers)

    def is_missing(self, text: str) -> bool:
        words = self.words(text)
        return self.is_declared_missing(text) or (is_no_answer(words) and normalise(words) not in self._on_its_scale)

    @cached_property
    def _on_its_scale(self) -> set[str]:
        """Labels that mean no answer elsewhere, but not here: "Not sure" is a level beside "Very sure"."""
        if len(self.values) > MAX_LEVELS + 10:
            return set()
        labels = {normalise(self.words(text)) for text in (*self.counts, *self.labels)}
        answers = {label for label in labels if not is_no_answer(label) and as_number(label) is None}
        return {label for label in labels - answers if is_level_among(label, answers)}

    def is_declared_missing(self, text: str) -> bool:
        return bool(self.missing) and self.is_among(text, self.missing)

    def is_among(self, text: str, values: set[str]) -> bool:
        """Is this cell one of these codes or labels? A label that is itself a number is not taken for a code."""
        label = normalise(self.label(text))
        return text in values or self.code(text) in values or (label in values and as_number(label) is None)

    def code(self, text: str) -> str:
        """The code that a cell holds: "4" for "4 - Agree"."""
        return self._numbered.get(text, (text, ""))[0]

    def label(self, text: str) -> str:
        """The words that the file gives a cell or a code, if any."""
        return self.labels.get(self.code(text), "")

    def words(self, text: str) -> str:
        """A cell's label, or else the cell."""
        return self.label(text) or text

    def spelt(self, text: str) -> str:
        """The same, as the file spells it."""
        return self.label(text) or " ".join(str(self.values[self.texts.index(text)]).split())

    def may_quote(self, text: str) -> bool:
        """Is this cell surely not somebody's own words? "Don't know" is not, but "Don't know, ask Ann" may be."""
        return bool(self.label(text)) or self.counts[text] >= SHARED or is_listed(text)

    @cached_property
    def labels(self) -> dict[str, str]:
        """Code -> label, from the file's value labels, less any leading code, or from cells such as "4 - Agree"."""
        own = {code: _without_code(code, text.strip()) for code, text in self.value_labels.items()}
        return {code: label for code, label in self._numbered.values() if label} | own

    @cached_property
    def _numbered(self) -> dict[str, tuple[str, str]]:
        """Cell -> (code, label), if every answer in words has a number of its own."""
        found = {}
        for text in self.counts if len(self.values) <= MANY else ():
            if as_number(text) is None:
                match = next(filter(None, (pattern.fullmatch(text) for pattern in _NUMBERED)), None)
                if match:
                    found[text] = normalise(match["code"]), match["label"].capitalize()
                elif not is_no_answer(text) and text not in self.missing:
                    return {}
        labelled = [code for code, label in found.values() if label]
        is_negative = any(not label and code in self.counts for code, label in found.values())  # (1) beside 1 may be -1
        return found if len(set(labelled)) == len(labelled) and not is_negative else {}

    def number(self, text: str) -> float:
        """An answer's code, in a column of numbers."""
        return as_number(self.code(text)) or 0.0

    def numbers(self) -> np.ndarray:
        """Every row's answer as a number, or NaN."""
        known = [as_number(self.code(text)) if text in self.answers else None for text in self.texts]
        return np.array([*known, None], dtype=float)[self.which]

    def answer_numbers(self) -> np.ndarray:
        """Every row's answer by its place in `answers`, or -1."""
        place = {text: k for k, text in enumerate(self.answers)}
        return np.array([*(place.get(text, -1) for text in self.texts), -1], dtype=np.int32)[self.which]

    def holds(self, value: object) -> bool:
        return len(self.values) <= MANY and self.count(value) > 0

    def count(self, value: object) -> int:
        """How many cells hold this code or label."""
        return sum(n for text, n in self.counts.items() if self.is_among(text, {normalise(value)}))

    def row_of(self, text: str) -> int:
        """The first respondent, counting from 1, who gave this answer."""
        return int(np.argmax(np.isin(self.which, np.flatnonzero(np.array(self.texts) == text)))) + 1

    @cached_property
    def stem(self) -> str:
        """What the names in a battery share: "q4" for Q4_2 and Q4b, "rate" for "Rate [Tea]". Empty if nothing.

        Columns that are headed by sentences have no names to tell them apart, so they share one stem.
        """
        name = re.sub(r"^\[\S+\] ", "", str(self.name).casefold())  # without a number such as "[Q4-b] "
        if self.together:
            return "together"
        if part := re.fullmatch(r"(.+?) ?(\[.*\]|\(choice=.*\))|(\S+)/\S+", name):
            return part[1] or part[3]
        if len(name.split()) > 3 or name.endswith("?"):
            return SENTENCES
        part = re.fullmatch(r"(.*?)[\W_]*\d+r?|(.*\d)[a-z]|(\S+)[_.]\S+", name)
        return "" if not part else part[1] or part[2] or part[3] or "numbers"

    @cached_property
    def pattern(self) -> str:
        """What the names in an interleaved battery share: "q#a" for Q1A and Q2A, between which lies Q1E."""
        name = str(self.name).casefold()
        return re.sub(r"\d+(\D*)$", r"#\1", name) if " " not in name and re.search(r"\d", name) else self.stem

    @property
    def asks(self) -> bool:
        """Is it plainly put to the respondent, unlike a description such as "Primary sampling unit of the design"?"""
        return (
            self.defined
            or "?" in f"{self.name}{self.wording}"
            or len(self.wording.split()) > 6
            or len(str(self.name).split()) > 4
        )
