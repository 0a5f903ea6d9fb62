"""A file's cells, column by column, with whatever else the file says about each column."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.labels import as_number, is_no_answer, normalise

MANY = 2_000  # a column with more different values than this is not looked into

_NUMBERED = (  # "4 - Agree", "Agree (4)", "Strongly agree 5", "(4)", "4 or more"
    re.compile(r"[(\[]?(?P<code>[-+]?\d+) ?[-=:.,)(\]\u2013] ?(?P<label>[^\W\d].*?)\)?"),
    re.compile(r"(?P<label>[^\W\d].*?) ?[(=\[] ?(?P<code>[-+]?\d+)[)\]]?"),
    re.compile(r"(?P<label>(strongly|very|extremely|completely|not at all)[a-z ]*?)\W+?(?P<code>-?\d+)"),
    re.compile(r"(?P<label>)\((?P<code>[-+]?\d+)\)"),
    re.compile(r"(?P<label>(?P<code>[-+]?\d+)( [^\W\d]\D*|\+))"),
)


@dataclass
class Table:
    frame: pd.DataFrame
    wording: dict[Hashable, str] = field(default_factory=dict)
    value_labels: dict[Hashable, dict[Any, str]] = field(default_factory=dict)
    missing: dict[Hashable, list] = field(default_factory=dict)
    ordinal: set[Hashable] = field(default_factory=set)
    left_out: dict[Hashable, str] = field(default_factory=dict)  # columns that the file says are not questions
    battery: set[Hashable] = field(default_factory=set)  # columns that it says belong together
    encoding: str = ""
    notes: list[str] = field(default_factory=list)  # on rows that are not respondents

    def columns(self) -> list["Column"]:
        return [
            Column(
                name, *_distinct(series), wording=self.wording.get(name, ""), ordinal=name in self.ordinal,
                value_labels={normalise(code): text for code, text in self.value_labels.get(name, {}).items()},
                missing=set(map(normalise, self.missing.get(name, []))), together=name in self.battery,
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
    ordinal: bool
    together: bool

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
        return self.is_declared_missing(text) or is_no_answer(text) or is_no_answer(self.label(text) or text)

    def is_declared_missing(self, text: str) -> bool:
        return bool(self.missing) and bool({text, self.code(text), normalise(self.label(text))} & self.missing)

    def code(self, text: str) -> str:
        """The code that a cell holds: "4" for "4 - Agree"."""
        return self._numbered.get(text, (text, ""))[0]

    def label(self, text: str) -> str:
        """The words that the file gives a cell or a code, if any."""
        return self.labels.get(self.code(text), "")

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
        return found if len(set(labelled)) == len(labelled) else {}

    def numbers(self) -> np.ndarray:
        """Every row's answer as a number, or NaN."""
        known = [as_number(self.code(text)) if text in self.answers else None for text in self.texts]
        return np.array([*known, None], dtype=float)[self.which]

    def row_of(self, text: str) -> int:
        """The first respondent, counting from 1, who gave this answer."""
        return int(np.argmax(np.isin(self.which, np.flatnonzero(np.array(self.texts) == text)))) + 1

    @cached_property
    def stem(self) -> str:
        """What the names of a battery share: "Q4_#" for Q4_2, "Rate" for "Rate [Tea]". Empty if nothing."""
        name = str(self.name).casefold()
        if self.together:
            return "together"
        if part := re.fullmatch(r"(.+?) ?(\[.*\]|\(choice=.*\))|(\S+)/\S+", name):
            return part[1] or part[3]
        if " " not in name and re.search(r"\d", name):
            return re.sub(r"\d+(\D*)$", r"#\1", name)
        return name.rpartition("_")[0] if " " not in name else ""

    @property
    def is_sentence(self) -> bool:
        """Is it headed by a question or a statement, and not just a name?"""
        text = max(self.wording, str(self.name), key=len)
        return len(text.split()) > 3 or text.endswith("?")

    @property
    def asks(self) -> bool:
        """Is it plainly put to the respondent, unlike a description such as "Primary sampling unit of the design"?"""
        return "?" in f"{self.name}{self.wording}" or len(self.wording.split()) > 6 or len(str(self.name).split()) > 4
