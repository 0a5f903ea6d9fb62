"""What each respondent was asked, and with what probability."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.form import identity
from survey_lib.form.tree import Tree
from survey_lib.responses import Question, Responses, levels_for

Cores = Iterable[list[int]]  # each respondent's core questions


class Fieldwork(NamedTuple):
    """Each array is respondents x questions."""

    levels: np.ndarray  # -1 where not asked, or declined
    core: np.ndarray
    probed: np.ndarray
    inclusion_probability: np.ndarray  # pi, given the core: 1 in the core, and 0 for a question that could not come up
    applies: np.ndarray  # False where the full questionnaire would not have asked it either

    def to_frame(self, questions: Sequence[Question], index: pd.Index) -> pd.DataFrame:
        """The codes given, and two columns that mark probes and refusals by the questions' numbers."""
        frame = Responses(self.levels, tuple(questions)).to_frame().set_axis(index)
        declined = (self.core | self.probed) & (self.levels < 0)
        return frame.assign(_probes=marks(self.probed), _declined=marks(declined))


def marks(chosen: np.ndarray) -> list[str]:
    """Such as "q3 q17", counting from 1."""
    names = np.array([f"q{j + 1}" for j in range(chosen.shape[1])], dtype=object)
    return [" ".join(names[row]) for row in chosen]


def marked(column: pd.Series, n_questions: int) -> np.ndarray:
    """The reverse of `marks`."""
    chosen = np.zeros((len(column), n_questions), dtype=bool)
    for row, text in zip(chosen, column.astype(object).fillna(""), strict=True):
        numbers = [int(number) - 1 for number in re.findall(r"\d+", str(text))]
        if numbers and not 0 <= min(numbers) <= max(numbers) < n_questions:
            raise ValueError(f"{column.name} marks a question that this form does not have")
        row[numbers] = True
    return chosen


def corrected(column: pd.Series, questions: Sequence[Question]) -> np.ndarray:
    """The levels that people chose in place of predictions, or -1. "q3=1" is the code 1 for the third question."""
    levels = np.full((len(column), len(questions)), -1, dtype=np.int8)
    for row, text in zip(levels, column.astype(object).fillna(""), strict=True):
        for number, code in re.findall(r"q(\d+)=(-?[\d.]+)", str(text).lower()):
            j = int(number) - 1
            if not 0 <= j < len(questions) or float(code) not in questions[j].codes:
                raise ValueError(f"{column.name} holds q{number}={code}, which this form does not offer")
            row[j] = questions[j].codes.index(float(code))
    return levels


def _design(
    cores: Cores, skips: SkipLogic, askable: np.ndarray, n_probes: int, levels: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each respondent's core, every question's inclusion probability pi, and whether it applies."""
    core = np.zeros(levels.shape, dtype=bool)
    for row, asked in zip(core, cores, strict=True):
        row[asked] = True
    # The probes are a simple random sample of the other questions that the core has opened.
    pool = askable & ~core & skips.open(np.where(core, levels, -1))
    sampling_fraction = np.minimum(1, n_probes / np.maximum(pool.sum(axis=1, keepdims=True), 1))
    pi = core + pool * sampling_fraction
    return core, pi, ~skips.closed(levels, asked=core)


def simulate(
    cores: Cores, skips: SkipLogic, askable: np.ndarray, n_probes: int, levels: np.ndarray, rng: np.random.Generator
) -> Fieldwork:
    """Field the form to people with these answers. They decline what they left blank."""
    core, pi, applies = _design(cores, skips, askable, n_probes, levels)
    pool = (pi > 0) & ~core
    random_rank = np.where(pool, rng.random(pool.shape), 2).argsort(axis=1).argsort(axis=1)
    probed = pool & (random_rank < n_probes)
    given = np.where(core | probed, levels, np.int8(-1))
    return Fieldwork(given, core, probed, pi, applies)


def finished(answers: pd.DataFrame) -> pd.DataFrame:
    """Only finished interviews can count: for somebody who left early, the inclusion probabilities are unknown."""
    if "_finished" not in answers:
        return answers
    return answers[(identity.states(answers["_finished"]) == "yes").to_numpy()]


def from_frame(tree: Tree, n_probes: int, questions: Sequence[Question], answers: pd.DataFrame) -> Fieldwork:
    """The fieldwork behind a table of answers, which must be what this form would have asked."""
    levels = levels_for(answers, questions)
    core, pi, applies = _design(map(tree.walk, levels), tree.skips, tree.askable, n_probes, levels)
    pool = (pi > 0) & ~core
    beyond_core = (levels >= 0) & ~core
    probed = marked(answers["_probes"], len(questions)) if "_probes" in answers else beyond_core | (pool & (pi == 1))
    unplanned = (beyond_core | probed) & ~(pool & probed)
    wrong = unplanned.any(axis=1) | (probed.sum(axis=1) > n_probes)
    if wrong.any():
        raise ValueError(f"row {answers.index[wrong.argmax()]} holds answers that this form would not have asked for")
    short = probed.sum(axis=1) < np.minimum(n_probes, pool.sum(axis=1))
    if short.any():
        raise ValueError(f"row {answers.index[short.argmax()]} lacks some of its probes: keep the _probes column")
    return Fieldwork(levels, core, probed, pi, applies)
