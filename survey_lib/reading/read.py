"""Reading a survey file, from end to end."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from survey_lib.labels import name_key
from survey_lib.reading import fields, files, people, questionnaires, remarks, rows
from survey_lib.reading.codebook import Codebook
from survey_lib.reading.declarations import Declarations
from survey_lib.responses import Responses

Source: TypeAlias = str | Path | pd.DataFrame


def read_responses(path: Source, **declarations: Any) -> Responses:
    """Read a survey file, and work out which columns are questions, and on what scales.

    A column that may be a question, but that the evidence does not settle, is held back with a warning. The optional
    keywords below settle such columns. Wherever they name one, * stands for any text.

    Parameters
    ----------
    path : str, Path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, SAS or R file, or a table.
    questionnaire : str or Path, optional
        Its XLSForm or REDCap data dictionary, which gives the wording, the options and the branching.
    columns : list of str, optional
        The only columns to use.
    exclude : list of str, optional
        Columns to leave out.
    scales : dict, optional
        For each column, its codes, its labels from lowest to highest, or ``{label: code}``.
    missing : list or dict, optional
        Values that mean no answer: in every column, or for each named column.
    questions : list of dict, optional
        Entries as `survey-lib codebook` drafts them. They can also declare sliders and select-all answers.
    wording : dict, optional
        For each column, the question that a form shows.
    instructions : dict, optional
        For each column, smaller text to show beside it.
    labels : dict, optional
        For each column, the words of its options. Two labels for a longer scale are its ends. A dict renames
        only those that it lists.
    conditions : dict, optional
        Skip logic. For each column, ``{filter question: the answers that lead on}``, or a list of those if any will do.
    scores : dict, optional
        For each scale score, ``{column: 1}``, with -1 to reverse a column. `shorten` aims at these.
    words : dict, optional
        A form's `language` and `title`, and any of its own words, such as ``{"back": "Previous"}``.
    id : str, optional
        The column that tells respondents apart. It becomes the index of the result's `people`.
    weight : str, optional
        The column of survey weights.
    background : list of str, optional
        Columns to make crosstabs by, such as age group.
    sheet : str, optional
        The Excel sheet, where several hold tables.
    encoding : str, optional
        The text's encoding, such as "cp1250".
    long : list of str, optional
        The respondent, question and answer columns, in a file with a row for each answer.

    Returns
    -------
    Responses
        Its `columns` say how each column was read.

    Examples
    --------
    >>> import pandas as pd
    >>> from survey_lib import read_responses
    >>> table = pd.DataFrame({"tea": ["Yes", "No", "Yes"], "sleep": [1, 3, 99]})
    >>> read_responses(table, scales={"sleep": [1, 2, 3]}, missing=[99]).to_frame()
       tea  sleep
    0  1.0    1.0
    1  0.0    3.0
    2  1.0    NaN
    """
    responses, doubts = read_with_doubts(path, **declarations)
    if doubts:
        warnings.warn(". ".join(doubts), stacklevel=2)
    return responses


def read_with_doubts(path: Source, **declarations: Any) -> tuple[Responses, list[str]]:
    """`read_responses`, with the sentences of its warning returned instead."""
    codebook = read_codebook(path, **declarations)
    with naming(path):
        return codebook.responses(), remarks.doubts(codebook)


def read_codebook(path: Source, **declarations: Any) -> Codebook:
    """Work out how `read_responses` would read each column.

    Parameters
    ----------
    path : str, Path or DataFrame
        As for `read_responses`.
    **declarations
        The keywords of `read_responses`.

    Returns
    -------
    Codebook
        Every column's role and coding. Its `responses()` reads the answers.

    Examples
    --------
    >>> import pandas as pd
    >>> from survey_lib.reading import read_codebook
    >>> read_codebook(pd.DataFrame({"tea": ["Yes", "No", "Yes"]})).responses().questions[0].scale
    'No (0) < Yes (1)'
    """
    declared = Declarations(**{key: value for key, value in declarations.items() if value is not None})
    defined = questionnaires.read_fields(Path(declared.questionnaire)) if declared.questionnaire else None
    with naming(path):
        table = files.read_table(path, declared.sheet, declared.encoding)
        rows.drop_trial_runs(table)
        rows.drop_repeats(table)
        table = rows.widened(table, declared.long)
        if defined is not None:
            fields.apply(defined, table)
        return Codebook(table, declared)


@contextmanager
def naming(path: Source) -> Iterator[None]:
    """Every refusal is a ValueError that names the file."""
    try:
        yield
    except (ValueError, OSError) as error:
        name = "the table" if isinstance(path, pd.DataFrame) else Path(path).name
        raise ValueError(f"{name}: {str(error).strip()}") from None


def read_people(path: Source, id: str = "", weight: str = "", background: Sequence[str] = ()) -> pd.DataFrame:
    """Read a table of respondents' weights and background.

    Parameters
    ----------
    path : str, Path or DataFrame
        In any format that `read_responses` takes.
    id : str, optional
        The column of ids. By default it is the first.
    weight : str, optional
        The column of survey weights.
    background : list of str, optional
        The other columns to keep.

    Returns
    -------
    DataFrame
        Those columns, indexed by id.

    Examples
    --------
    >>> import pandas as pd
    >>> from survey_lib.reading import read_people
    >>> read_people(pd.DataFrame({"who": ["007", "008"], "w": [0.5, 1.5]}), weight="w")["w"].to_dict()
    {'007': 0.5, '008': 1.5}
    """
    with naming(path):
        columns = {name_key(column.name): column for column in files.read_table(path, None, None).columns()}
        for name in filter(None, [id, weight, *background]):
            if name_key(name) not in columns:
                raise ValueError(f"it has no column {name!r}")
        ids = columns[name_key(id)] if id else next(iter(columns.values()))
        weights, others = (
            [replace(columns[name_key(name)], name=name) for name in names if name] for names in ([weight], background)
        )
        return people.table([ids], weights, others, len(ids.which), as_text=True)
