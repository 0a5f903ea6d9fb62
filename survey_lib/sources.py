"""What a notebook's `data` parameter can name: a data set, or a file with its declarations."""

import inspect
import tomllib
from pathlib import Path

from survey_lib.datasets.public import DESCRIPTIONS, load_dataset
from survey_lib.reading.files import read_responses
from survey_lib.responses import Responses

MIN_RESPONDENTS = 20


def load(data: str, declare: str = "") -> Responses:
    """A survey big enough to train and test on. `declare` is a TOML file of arguments for `read_responses`."""
    if data in DESCRIPTIONS:
        if declare:
            raise ValueError(f"declarations are for your own files, not for the data set {data}")
        return load_dataset(data)
    if not Path(data).is_file():
        raise ValueError(f"unknown data set or file {data!r}: choose from {', '.join(DESCRIPTIONS)}, or give a path")
    responses = read_responses(data, **_declarations(declare))
    if len(responses.questions) < 3:
        raise ValueError(
            f"too few questions: {len(responses.questions)} can be read, and 3 are needed; {_why(responses)}"
        )
    if len(usable(responses)) < MIN_RESPONDENTS:
        raise ValueError(
            f"too few respondents to train and test on: {len(usable(responses))} gave two or more answers, "
            f"and {MIN_RESPONDENTS} are needed"
        )
    return responses


def usable(responses: Responses) -> Responses:
    """Respondents with one answer to ask for and another to predict."""
    return responses.take((responses.levels >= 0).sum(axis=1) >= 2)


def _why(responses: Responses) -> str:
    left_out = responses.columns[~responses.columns["used"]].tail(3)
    return "; ".join(f"{row.column!r}: {row.note}" for row in left_out.itertuples()) or "the file has no other columns"


def _declarations(path: str) -> dict:
    try:
        declared = tomllib.loads(Path(path).read_text(encoding="utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read the declarations in {path}: {error}") from None
    known = list(inspect.signature(read_responses).parameters)[1:]
    for key in declared.keys() - known:
        raise ValueError(f"{path}: unknown setting {key!r}; choose from {', '.join(known)}")
    return declared
