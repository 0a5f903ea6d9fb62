"""What a notebook's `data` parameter can name: a data set, or a file with its declarations."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from survey_lib.datasets.public import DESCRIPTIONS, load_dataset
from survey_lib.form import identity
from survey_lib.form.answers import with_codes
from survey_lib.labels.bookkeeping import without_set_aside
from survey_lib.reading import remarks
from survey_lib.reading.declarations import from_file
from survey_lib.reading.files import read_table
from survey_lib.reading.read import read_with_doubts
from survey_lib.responses import Responses

MIN_RESPONDENTS = 20
Declared: TypeAlias = str | Path | dict[str, Any]  # what `--declare` takes, or the arguments of `read_responses`


def load(data: str | Path, declare: Declared = "", quiet: bool = False) -> Responses:
    """Load a survey that is big enough to train and test on.

    Parameters
    ----------
    data : str or Path
        The name of a data set, or a survey file.
    declare : str, Path or dict, optional
        How to read a file: its codebook or questionnaire, or the arguments of `read_responses`.
    quiet : bool, default False
        Do not print the reader's doubts about the file.

    Returns
    -------
    Responses
        With at least 3 questions and 20 respondents.

    Examples
    --------
    >>> from survey_lib import sources
    >>> sources.load("simulated")
    <Responses: 1500 respondents x 56 questions, 100% answered>
    """
    if isinstance(data, str) and data in DESCRIPTIONS:
        if declare:
            raise ValueError(f"declarations are for your own files, not for the data set {data}")
        responses = load_dataset(data)
        return replace(responses, remarks=tuple(remarks.scales(responses.questions)))
    if not Path(data).is_file():
        raise ValueError(
            f"unknown data set or file {str(data)!r}: choose from {', '.join(DESCRIPTIONS)}, or give a path"
        )
    responses, doubts = read_with_doubts(data, **from_file(declare))
    if "_probes" in responses.notes:
        raise ValueError(
            f"{Path(data).name} holds a form's answers, too thin to learn from alone: shorten the first wave's file, "
            "and add these with --pool"
        )
    if len(responses.questions) < 3:
        why = ". ".join(doubts) or _why(responses)
        raise ValueError(f"too few questions: {len(responses.questions)} can be read, and 3 are needed; {why}")
    if len(responses.usable()) < MIN_RESPONDENTS:
        raise ValueError(
            f"too few respondents to train and test on: {len(responses.usable())} gave two or more answers, "
            f"and {MIN_RESPONDENTS} are needed"
        )
    for doubt in () if quiet else doubts:
        print(f"{doubt}.")
    return responses


def load_later(paths: Sequence[str | Path]) -> list[pd.DataFrame]:
    """Answers to a form, to pool with the first wave. An interview that is in several files counts once."""
    frames = []
    for path in paths:
        frame = read_table(path, None, None).frame if Path(path).is_file() else None
        if frame is None or any(str(name).endswith(" (source)") for name in frame):
            raise ValueError(f"cannot pool {path}: give the interviews.csv that `survey-lib estimate` wrote")
        frames.append(with_codes(frame.astype(object)))
    saves = [identity.with_texts(frame) for frame in frames if "_id" in frame]
    if not saves:
        return frames
    # Each file keeps its own columns, since two may spell a question's name differently.
    interviews = without_set_aside(identity.merged(pd.concat(saves)))
    source = np.repeat(range(len(saves)), list(map(len, saves)))[interviews.index]
    kept = [interviews.loc[source == number, save.columns] for number, save in enumerate(saves)]
    return [frame for frame in frames if "_id" not in frame] + kept


def _why(responses: Responses) -> str:
    left_out = responses.columns[~responses.columns["used"]].head(3)
    return "; ".join(f"{row.column!r}: {row.note}" for row in left_out.itertuples()) or "the file has no other columns"
