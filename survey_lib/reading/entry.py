"""One column's entry in the codebook: its role, and all that is needed to turn its cells into levels."""

from dataclasses import dataclass, replace
from typing import Any

QUESTION, ID, WEIGHT, BACKGROUND, LEFT_OUT, HELD_BACK = (
    "question",
    "id",
    "weight",
    "background",
    "left out",
    "held back",
)


@dataclass(frozen=True)
class Coding:
    """How a question's cells become levels: one of `scale`, `slider`, `ticks` and `options`, and what is no answer."""

    scale: tuple = ()  # codes, or labels from lowest to highest
    codes: tuple[float, ...] = ()  # the labels' codes, if they do not count from 0
    slider: tuple[float, ...] = ()  # its two ends; it is grouped into 11 levels
    ticks: tuple = ()  # the columns of one select-all question, in which a blank is a no if another box is ticked
    options: tuple[str, ...] = ()  # of a select-all answer in one cell; each becomes a yes/no question
    labels: tuple[str, ...] = ()  # what a respondent is shown, where that is not the scale itself
    missing: tuple = ()
    unticked: tuple = ()  # values that mean a box was seen and not ticked
    others_missing: bool = False  # whatever is not on the scale is no answer


@dataclass(frozen=True)
class Entry:
    """A held-back column's `coding` is the likely fix. A reason never quotes a cell, which might be somebody's name."""

    role: str
    reason: str
    coding: Coding = Coding()

    def held_back(self, cause: str) -> "Entry":
        return replace(self, role=HELD_BACK, reason=cause)


def question(reason: str, **coding: Any) -> Entry:
    return Entry(QUESTION, reason, Coding(**coding))


def held_back(cause: str, **fix: Any) -> Entry:
    return Entry(HELD_BACK, cause, Coding(**fix))


def left_out(reason: str) -> Entry:
    return Entry(LEFT_OUT, reason)
