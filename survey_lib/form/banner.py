"""A wave's figures as pollsters lay them out: a table for each question, with the groups across the top.

That row of groups is called the *banner*. This module works out every cell, and `published.py` writes them.
"""

from collections.abc import Iterator, Mapping
from itertools import chain, count, product
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from survey_lib.form.estimates import TOO_FEW
from survey_lib.form.form import Form
from survey_lib.form.intervals import Z
from survey_lib.responses import Question
from survey_lib.responses.conditions import translate

Figures = Mapping[str, pd.DataFrame]  # `Wave.figures`, for everybody under "", and then by each background column
WITHHELD = "too few of the group answered, or their figures could give somebody's answers away"


class Column(NamedTuple):
    by: str  # the background column, or "" for everybody
    group: str
    letter: str


class Cell(NamedTuple):
    """Its numbers are NaN if it has no figure."""

    estimate: float
    margin: float  # to the further end of its 95% interval
    people: float  # how many of the base that share comes to
    above: str  # the letters of the groups that it is significantly above


class Row(NamedTuple):
    label: str
    kind: str  # "share", "net", "mean" or "score"
    cells: list[Cell]
    change: Cell  # in everybody's figure, since the first wave; `above` is "up" or "down" if it is significant


class Table(NamedTuple):
    title: str
    base: str  # whom it describes
    sizes: list[float]  # how many that is in each column, weighted
    asked: list[float]  # NaN if it is withheld
    counted: str  # what `asked` counts
    rows: list[Row]  # none, if no column has a figure
    notes: list[str]  # why cells are empty


def columns(figures: Figures) -> list[Column]:
    groups = [(by, group) for by, table in figures.items() if by for group in table["group"].unique()]
    letters = map("".join, chain.from_iterable(product(ascii_uppercase, repeat=n) for n in count(1)))
    return [Column("", "All", ""), *(Column(by, str(group), next(letters)) for by, group in groups)]


def above(estimate: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(rows, groups, groups): is the first group's figure significantly above the second's? Inputs are (rows, groups).

    Groups are separate samples, so the distances to the ends of their intervals add as squares (Newcombe). Each pair is
    tested at 5% divided by the number of pairs (Bonferroni), so a row has at most a 5% chance of any false mark.
    """
    groups = np.isfinite(estimate).sum(axis=1)
    pairs = np.maximum(groups * (groups - 1) / 2, 1)
    widening = special.ndtri(1 - 0.025 / pairs) / Z
    needed = np.hypot((estimate - low)[:, :, None], (high - estimate)[:, None, :])
    return estimate[:, :, None] - estimate[:, None, :] > widening[:, None, None] * needed


def tables(form: Form, figures: Figures) -> list[Table]:
    """One for each score, and then one for each question."""
    banner, everybody = columns(figures), figures[""]
    questions = {question.name: question for question in form.model.questions_}
    shown = {entry["name"]: entry for entry in form.questions}

    def across(key: str) -> np.ndarray:
        """(figures, the banner's columns)"""
        return np.hstack([table[key].to_numpy().reshape(len(everybody), -1) for table in figures.values()])

    estimate, low, high, size, asked, note = map(across, ["estimate", "low", "high", "base", "asked", "note"])
    margin = np.maximum(estimate - low, high - estimate)
    parts = estimate.tolist(), margin.tolist(), (estimate * size).tolist(), _letters(banner, estimate, low, high)
    cells = [list(map(Cell, *row)) for row in zip(*parts, strict=True)]
    every_row = list(map(Row, everybody["label"], everybody["what"], cells, _changes(everybody)))

    withheld = (note == TOO_FEW) & (asked == 0) & np.array([bool(column.by) for column in banner])
    note, asked = np.where(withheld, WITHHELD, note), np.where(withheld, np.nan, asked)

    found = []
    for (is_score, name), own in everybody.groupby([everybody["what"] == "score", "question"], sort=False):
        first = own.index[0]
        rows = [] if all(note[first]) else _rows([every_row[i] for i in own.index], None if is_score else shown[name])
        if is_score:
            title, base, counted = (
                str(name),
                "For each of its questions, those who would answer it",
                "Answers behind it",
            )
        else:
            title, base, counted = _title(shown[name]), _base(questions[name], questions), "Asked"
        notes = _notes(banner, note[first])
        found.append(Table(title, base, size[first].tolist(), asked[first].tolist(), counted, rows, notes))
    return found


def _title(question: dict) -> str:
    """A name that is a sentence is the wording itself."""
    name, text = str(question["name"]), question["text"]
    return text if name == text or len(name.split()) > 3 else f"{name}. {text}"


def _letters(banner: list[Column], estimate: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[list[str]]:
    """Groups are compared only with others from the same background column."""
    marks = [[""] * len(banner) for _ in estimate]
    for by in {column.by for column in banner} - {""}:
        own = [place for place, column in enumerate(banner) if column.by == by]
        for row, higher, lower in np.argwhere(above(estimate[:, own], low[:, own], high[:, own])).tolist():
            marks[row][own[higher]] = f"{marks[row][own[higher]]} {banner[own[lower]].letter}".strip()
    return marks


def _changes(toplines: pd.DataFrame) -> Iterator[Cell]:
    for change, low, high in toplines.reindex(columns=["change", "change_low", "change_high"]).to_numpy().tolist():
        yield Cell(change, max(change - low, high - change), np.nan, "up" if low > 0 else "down" if high < 0 else "")


def _rows(rows: list[Row], question: dict | None) -> list[Row]:
    """The options in the words that the form showed, then the top and bottom two, and last the mean."""
    if question is None:
        return [rows[0]._replace(label="Mean score")]
    mean, options, codes = rows[0], question["options"], question["codes"]
    shares = [row._replace(label=option) for row, option in zip(rows[1:], options, strict=False)]
    if len(options) == 2:  # its mean is only a share again
        return shares
    nets = [
        row._replace(label=f"{row.label}: {' + '.join(pair)}")
        for row, pair in zip(rows[1 + len(options) :], (options[-2:], options[:2]), strict=False)
    ]
    return [*shares, *nets, mean._replace(label=f"Mean, from {codes[0]:g} to {codes[-1]:g}")]


def _base(question: Question, questions: dict) -> str:
    def answered(name: str, codes: tuple) -> str:
        filter_question = questions[name]
        options = (filter_question.options[filter_question.codes.index(code)] for code in codes)
        return f"{name} was {' or '.join(options)}"

    def joined(needs: str, parts: list[str]) -> str:
        return f"({(' or ' if needs == 'any' else ' and ').join(parts)})"

    who = f"Those for whom {translate(question.asked_if, answered, joined)}" if question.asked_if else "All respondents"
    return f"{who}, less any who would decline or not know"


def _notes(banner: list[Column], notes: np.ndarray) -> list[str]:
    groups: dict[str, list[str]] = {}
    for column, note in zip(banner, notes, strict=True):
        groups.setdefault(note, []).append(column.group)
    if all(notes) and notes[0] != TOO_FEW:
        return [f"There are no figures, because {notes[0]}."]
    return [f"No figures for {', '.join(names)}, because {why}." for why, names in groups.items() if why]
