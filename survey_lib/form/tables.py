"""A table of estimates: which figures a question has, and how they are laid out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from survey_lib.form.intervals import Mean, score_interval
from survey_lib.responses import Question

LEAST_FOR_NETS = 4  # levels


class Figure(NamedTuple):
    """A mean, a share or a score, in every group."""

    names: dict[str, object]  # its cells in the columns that say which figure it is
    mean: Mean
    lowest: float
    highest: float


def figures_of(question: Question, what: str) -> Iterator[tuple[dict[str, object], np.ndarray]]:
    """The names of each of a question's figures, and the value that it gives each level.

    A share is the mean of a value that is 1 for its level, and 0 for the others.
    A *net* is the share of several levels.
    """
    if what == "means":
        yield {"question": question.name}, np.array(question.codes, dtype=float)
        return
    if what == "nets":
        levels = np.arange(len(question.codes))
        nets = {"Top two": levels >= levels[-2], "Bottom two": levels < 2} if len(levels) >= LEAST_FOR_NETS else {}
        yield from (
            ({"question": question.name, "code": net, "label": net}, among * 1.0) for net, among in nets.items()
        )
        return
    for code, label, chose in zip(question.codes, question.options, np.eye(len(question.codes)), strict=True):
        yield {"question": question.name, "code": code, "label": label}, chose


def table(figures: Iterable[Figure], groups: list) -> pd.DataFrame:
    """A row for each figure in each group, with its interval."""
    if not (figures := list(figures)):
        raise ValueError(f"no question has the {LEAST_FOR_NETS} levels that top and bottom twos need")
    names, means, *ends = zip(*figures, strict=True)
    mean = Mean(*map(np.concatenate, zip(*means, strict=True)))
    lowest, highest = np.repeat(np.array(ends, dtype=float), len(groups), axis=1)
    low, high = score_interval(mean, lowest, highest)
    given = np.where(mean.note == "", 1, np.nan)
    columns = {
        **{key: [each[key] for each in names for _ in groups] for key in names[0]},
        "group": groups * len(names),
        "estimate": given * mean.estimate.clip(lowest, highest),
        "low": given * low,
        "high": given * high,
        "asked": mean.asked,
        "standard_error": given * np.sqrt(mean.variance),
        "margin": given * (high - low) / 2,
        "note": mean.note.tolist(),
    }
    return pd.DataFrame(columns)
