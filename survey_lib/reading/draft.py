"""The codebook as commented TOML, in the format of `--declare`, for the user to correct."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import reduce
from itertools import chain, product
from pathlib import Path
from typing import Any

from survey_lib.labels import is_no_answer
from survey_lib.reading.codebook import Codebook
from survey_lib.reading.entry import BACKGROUND, HELD_BACK, ID, LEFT_OUT, QUESTION, WEIGHT, Coding
from survey_lib.reading.table import SHARED, Column
from survey_lib.responses.conditions import ANY, Condition, translate

GUIDE = (
    "Correct this draft, and pass it with --declare. A scale runs from lowest to highest. To use a held-back column, "
    "check its entry and remove the leading #. To use one that is left out, move it from `exclude` to an entry."
)
SKIP_LOGIC = (
    "Skip logic: a question applies only after these answers to its filter questions. A table needs all of its "
    "filters, a list of tables needs any one, and {} puts the question to everybody."
)


def to_toml(codebook: Codebook, title: str, folder: Path = Path()) -> str:
    """`folder` is where the draft will be kept."""
    parts = [
        _comment(f"The codebook of {title}: {len(codebook.table.frame):,} respondents."),
        *map(_comment, codebook.table.notes),
        _comment(GUIDE),
        "",
        *_settings(codebook, folder),
        *_left_out(codebook),
        *_entries(codebook, HELD_BACK),
        *_entries(codebook, QUESTION),
        *_tables(codebook),
    ]
    return "\n".join(parts) + "\n"


def _comment(text: str) -> str:
    return textwrap.fill(re.sub(r"[\x00-\x1f\x7f]", " ", text), 120, initial_indent="# ", subsequent_indent="# ")


def _value(value: Any) -> str:
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_value(str(key))} = {_value(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, default=list).replace("\x7f", "\\u007f")


def _assign(key: str, value: Any) -> list[str]:
    line = f"{key} = {_value(value)}"
    if len(line) <= 120 or not isinstance(value, tuple | list):
        return [line]
    lines = ["   "]
    for item in map(_value, value):
        if len(lines[-1]) > 3 and len(lines[-1]) + len(item) > 118:
            lines.append("   ")
        lines[-1] += f" {item},"
    return [f"{key} = [", *lines, "]"]


def _settings(codebook: Codebook, folder: Path) -> Iterator[str]:
    declared = codebook.declared
    if codebook.table.encoding:
        yield f"encoding = {_value(codebook.table.encoding)}  # if names look garbled, try another"
    if declared.questionnaire:
        path = Path(declared.questionnaire).resolve()
        near = path.relative_to(folder.resolve()) if path.is_relative_to(folder.resolve()) else path
        yield from _assign("questionnaire", near.as_posix())
    for key in ("sheet", "long"):
        if getattr(declared, key):
            yield from _assign(key, getattr(declared, key))
    for role, example in ((ID, '"column"'), (WEIGHT, '"column"'), (BACKGROUND, '["column", "column"]')):
        names = [column.name for column in codebook.having(role)]
        yield from _assign(role, names if role == BACKGROUND else names[0]) if names else [f"# {role} = {example}"]


def _left_out(codebook: Codebook) -> Iterator[str]:
    yield "\nexclude = ["
    for column in codebook.having(LEFT_OUT):
        yield f"    {_value(column.name)},  # {codebook.entries[column.name].reason}"
    yield "]"


def _entries(codebook: Codebook, role: str) -> Iterator[str]:
    """Columns that share a scale share an entry, so that one edit mends a battery."""
    groups = defaultdict(list)
    for name, entry in (codebook.entries | codebook.routed).items():  # routing is drafted under [conditions]
        if entry.role == role:
            groups[entry.reason, replace(entry.coding, missing=())].append(codebook.columns[name])
    for (reason, coding), columns in groups.items():
        missing = {value: None for column in columns for value in _missing(codebook, column)}
        lines = list(_entry(codebook, columns, replace(coding, missing=tuple(missing))))
        yield "\n" + _comment(f"HELD BACK: {reason}" if role == HELD_BACK else f"Evidence: {reason}")
        yield from (f"# {line}" if role == HELD_BACK else line for line in lines)


def _missing(codebook: Codebook, column: Column) -> list:
    """Words for no answer are known already, and one that runs on may be somebody's own."""
    values = [*codebook.entries[column.name].coding.missing, *sorted(column.missing & column.counts.keys())]
    values = [int(value) if re.fullmatch(r"-?\d+", str(value)) else value for value in values]
    return [value for value in values if not is_no_answer(value) or column.counts[value] >= SHARED]


def _entry(codebook: Codebook, columns: list[Column], coding: Coding) -> Iterator[str]:
    def counted(values: Iterable) -> str:
        return ", ".join(f"{sum(column.count(value) for column in columns):,}" for value in values)

    yield "[[questions]]"
    yield from _assign("columns", [column.name for column in columns])
    if not (coding.scale or coding.slider or coding.ticks or coding.options):
        yield 'scale = ["lowest label", "highest label"]  # fill in your own'
    for key in (each.name for each in fields(coding) if each.name != "codes"):
        if value := getattr(coding, key):
            if key == "scale" and coding.codes:
                value = dict(zip(coding.scale, coding.codes, strict=True))
            lines = _assign(key, True if key == "ticks" else value)
            if key in ("scale", "missing", "unticked"):
                lines[-1] += f"  # answers: {counted(value)}"
            yield from lines


def _ways(condition: Condition) -> dict | list[dict]:
    """Any of these tables, each of which needs all of its filters."""

    def both(a: dict, b: dict) -> dict:
        return a | {name: tuple(code for code in codes if code in a.get(name, codes)) for name, codes in b.items()}

    def joined(needs: str, parts: list[list[dict]]) -> list[dict]:
        return list(chain(*parts)) if needs == ANY else [reduce(both, tables) for tables in product(*parts)]

    ways = [way for way in translate(condition, lambda name, codes: [{name: codes}], joined) if all(way.values())]
    return ways[0] if len(ways) == 1 else ways


def _tables(codebook: Codebook) -> Iterator[str]:
    yield "\n" + _comment(SKIP_LOGIC)
    yield "[conditions]"
    held_back = defaultdict(list)
    for name, condition in codebook.conditions.items():
        if isinstance(condition, str):
            held_back[condition].append(name)
        else:
            yield f"{_value(name)} = {_value(_ways(condition)) if condition else '{}'}"
    for cause, names in held_back.items():
        yield _comment(f"HELD BACK: {cause}. Give each a condition, or put it to everybody:")
        yield from (f"# {_value(name)} = {{}}" for name in names)
    examples = {
        "scores": "Scores to aim at, with -1 for a reversed question: Calm = { Q1 = 1, Q4 = -1 }",
        "wording": 'What the form asks, where the file\'s own wording will not do: Q1 = "How calm are you?"',
        "instructions": 'A line under the question: "Q*" = "Think of the last week."',
        "words": 'The form\'s own words, if they are not right already: language = "de", title = "Our survey"',
    }
    for key, example in examples.items():
        yield f"\n# {example}\n[{key}]"
        yield from (f"{_value(name)} = {_value(value)}" for name, value in getattr(codebook.declared, key).items())
