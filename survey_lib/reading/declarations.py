"""What the user says about a file, as arguments of `read_responses` or as TOML. It overrides every other rule."""

import re
import tomllib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from survey_lib.labels import as_number, name_key, normalise, page_words
from survey_lib.reading.cells import NO_YES
from survey_lib.reading.entry import Coding
from survey_lib.reading.files import WORKBOOKS


@dataclass(frozen=True)
class Declarations:
    """`read_responses` describes each. In any column's name, * stands for any text."""

    columns: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    scales: Mapping[str, Any] = field(default_factory=dict)
    missing: Sequence[Any] | Mapping[str, Sequence[Any]] = ()
    questions: Sequence[Mapping[str, Any]] = ()
    wording: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, Sequence[str] | Mapping[str, str]] = field(default_factory=dict)
    instructions: Mapping[str, str] = field(default_factory=dict)
    conditions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    scores: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)
    id: str | None = None
    weight: str | None = None
    background: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    long: Sequence[str] | None = None
    questionnaire: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("scales", "wording", "labels", "instructions", "conditions", "scores", "words"):
            if not isinstance(getattr(self, name), Mapping):
                raise ValueError(f"{name} must be a table")
        page_words.require_known(self.words)
        if not all(isinstance(entry, Mapping) and listed(entry.get("columns", [])) for entry in listed(self.questions)):
            raise ValueError("each entry of questions needs its columns")
        for name in ("sheet", "encoding"):
            if not isinstance(getattr(self, name), str | None):
                raise ValueError(f"{name} must be text, in quotation marks")
        if not isinstance(self.questionnaire, str | Path | None):
            raise ValueError("questionnaire must be a path, in quotation marks")
        if self.columns is not None and not listed(self.columns):
            raise ValueError("columns is empty: name the columns to use, or leave it out to use them all")

    def codings(self, names: list) -> dict[Hashable, Coding]:
        """Each declared column's coding. `scales` overrides `questions`."""
        found: dict[Hashable, Coding] = {}
        for entry in self.questions:
            columns = matching(entry["columns"], names)
            found |= dict.fromkeys(columns, _coding(columns, **{k: v for k, v in entry.items() if k != "columns"}))
        return found | {name: _coding([name], scale=scale) for name, scale in by_column(self.scales, names).items()}

    def missing_for(self, names: list) -> dict[Hashable, list]:
        found: dict[Hashable, list] = {name: [] for name in names}
        for pattern, values in (self.missing if isinstance(self.missing, Mapping) else {"*": self.missing}).items():
            for name in matching([pattern], names):
                found[name] += listed(values)
        return found


def from_file(path: str | Path | dict[str, Any]) -> dict[str, Any]:
    """What `--declare` names: a questionnaire, or TOML. Declarations that are already read pass through."""
    if isinstance(path, dict):
        return path
    if Path(path).suffix.lower() in (".csv", *WORKBOOKS):
        return {"questionnaire": str(Path(path).resolve())}
    return from_toml(path) if path else {}


def with_flags(declared: Mapping[str, Any], columns: Sequence[str], missing: Sequence[str]) -> dict[str, Any]:
    """`--columns` replaces what is declared. `--missing`, as VALUE or COLUMNS=VALUE, adds to it."""
    merged: dict[str, Any] = dict(declared)
    known = declared.get("missing", [])
    if columns:
        merged["columns"] = list(columns)
    if missing and (isinstance(known, Mapping) or any("=" in flag for flag in missing)):
        by_name = dict(known) if isinstance(known, Mapping) else {"*": known}
        for pattern, _, value in (flag.rpartition("=") for flag in missing):
            by_name[pattern or "*"] = [*listed(by_name.get(pattern or "*", [])), value]
        merged["missing"] = by_name
    elif missing:
        merged["missing"] = [*listed(known), *missing]
    return merged


def from_toml(path: str | Path) -> dict[str, Any]:
    try:
        declared = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read the declarations in {path}: {error}") from None
    _require_known(declared, Declarations, str(path))
    if isinstance(declared.get("questionnaire"), str):  # it lies beside the TOML file
        declared["questionnaire"] = str((Path(path).parent / declared["questionnaire"]).resolve())
    return declared


def _require_known(settings: Iterable[str], kind: type, where: str) -> None:
    known = [each.name for each in fields(kind)]
    if unknown := set(settings) - set(known):
        raise ValueError(f"{where}: unknown setting {min(unknown)!r}; choose from {', '.join(known)}")


def listed(values: Any) -> list:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def matching(patterns: Any, names: list, kind: str = "column") -> list:
    """The columns that these names pick out, whatever their case; * stands for any text."""
    exact, found = set(names), []
    for pattern in listed(patterns):
        if not isinstance(pattern, Hashable):
            raise ValueError(f"{pattern!r} is not the name of a {kind}")
        if pattern in exact:
            found.append(pattern)
            continue
        regex = re.compile(".*".join(map(re.escape, name_key(pattern).split("*"))))
        matches = [name for name in names if regex.fullmatch(name_key(name))]
        if not matches:
            raise ValueError(f"the file has no {kind} {pattern!r}")
        found += matches
    return list(dict.fromkeys(found))


def by_column(settings: Mapping[str, Any], names: list, kind: str = "column") -> dict[Hashable, Any]:
    return {name: value for pattern, value in settings.items() for name in matching([pattern], names, kind)}


def _coding(columns: list, **settings: Any) -> Coding:
    """A scale is a list of codes, a list of labels from lowest to highest, or a mapping from label to code."""
    where = f"the entry for {columns[0]!r}"
    _require_known(settings, Coding, where)
    if sum(bool(listed(settings.get(kind) or [])) for kind in ("scale", "slider", "ticks", "options")) != 1:
        raise ValueError(f"{where} needs one of scale, slider, ticks and options")
    coding: dict[str, Any] = {key: tuple(listed(value)) for key, value in settings.items()}
    coding.pop("labels", None)
    coding["others_missing"] = bool(settings.get("others_missing"))
    scale = settings.get("scale", ())
    numbers = [as_number(code) for code in (scale.values() if isinstance(scale, Mapping) else listed(scale))]
    codes = [int(number) if number.is_integer() else number for number in numbers if number is not None]
    if isinstance(scale, Mapping):
        if len(codes) < len(numbers):
            raise ValueError(f"the scale of {columns[0]!r} must map each label to a number")
        coding["codes"], coding["scale"] = zip(*sorted(zip(codes, map(str, scale), strict=True)), strict=True)
    elif len(codes) < len(numbers):
        coding["scale"] = tuple(map(str, coding["scale"]))
    else:
        coding["scale"] = tuple(codes if "labels" in settings else sorted(codes))
    ends = [as_number(end) for end in coding.get("slider", (0, 1))]
    if len(ends) != 2 or ends[0] is None or ends[1] is None or ends[0] >= ends[1]:
        raise ValueError(f"{where}: a slider is its two ends, such as [0, 100]")
    coding["ticks"] = tuple(columns) if settings.get("ticks") else ()
    return relabelled(columns[0], Coding(**coding), settings.get("labels", ()))


def relabelled(name: Hashable, coding: Coding, labels: Any) -> Coding:
    """`labels` lists the words of every option, or maps some of the options to new words."""
    own = coding.options or coding.scale or (NO_YES if coding.ticks else ())
    if isinstance(labels, Mapping):
        shown = list(map(str, coding.labels if len(coding.labels) == len(own) else own))
        place = {normalise(option): k for options in (own, shown) for k, option in enumerate(options)}
        for old, new in labels.items():
            if normalise(old) not in place:
                hint = "; to reword a box that has a column of its own, declare its wording" * (len(own) == 2)
                raise ValueError(f"the labels of {name!r} rename {old!r}, but its options are {', '.join(shown)}{hint}")
            shown[place[normalise(old)]] = new
        labels = shown
    labels = tuple(map(str, listed(labels)))
    if coding.options and labels and len(labels) != len(own):
        raise ValueError(
            f"{name!r} has {len(own)} options ({', '.join(map(str, own))}), but {len(labels)} labels: give one for "
            f'each in that order, or rename some, as in {{ "{own[0]}" = "New words" }}'
        )
    return replace(coding, labels=labels)
