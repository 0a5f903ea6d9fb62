"""Which labels mean no answer, and the natural order of the common scales."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from survey_lib.labels.text import as_number, normalise

Scale = tuple[str, ...]


@cache
def _languages() -> list[dict]:
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(Path(__file__).parent.glob("*.toml"))]


@cache
def _pattern(kind: str) -> re.Pattern:
    """Matches every language's labels of this kind."""
    choices = []
    for language in _languages():
        words = language[kind]
        choices += [re.escape(text) for text in words["whole"]]
        choices += [re.escape(text) + (r"\b.*" if text[-1].isalpha() else ".*") for text in words["opening"]]
        choices += [".*" + re.escape(text) for text in words.get("closing", [])]
    return re.compile("|".join(choices))


def is_no_answer(value: Any) -> bool:
    """Blank, "don't know", "N/A" or a refusal."""
    if pd.isna(value) is True:
        return True
    text = normalise(value)
    return not text.strip("-.?_ ") or bool(_pattern("no_answer").fullmatch(text))


def is_answer(value: Any) -> bool:
    """Could this cell be an answer, rather than a heading?"""
    text = normalise(value)
    known = _pattern("neutral").fullmatch(text) or natural_scale([text])
    return as_number(text) is not None or is_no_answer(text) or bool(known)


def natural_scale(labels: Iterable[str]) -> Scale | None:
    """The scale that these normalised labels belong to, lowest first, with the levels that they imply; or None."""
    return _first_reading(frozenset(labels))


@lru_cache(maxsize=10_000)
def _first_reading(labels: frozenset[str]) -> Scale | None:
    return next((scale for scale in _readings(labels) if scale and len(scale) > 1), None)


def _readings(labels: frozenset[str]) -> Iterator[Scale | None]:
    for language in _languages():
        for ladder in language["ladders"]:
            yield _one_sided(labels, ladder["rungs"], ladder.get("usual", []))
        for low, high in language["two_sided"]["poles"]:
            yield _two_sided(labels, low, high, language["two_sided"]["strengths"])
        for adjective in sorted({label.split()[-1] for label in labels if " " in label}):
            yield _one_sided(
                labels, [[text.format(adjective) for text in rung] for rung in language["degrees"]["rungs"]], []
            )


def _two_sided(labels: frozenset[str], low: str, high: str, strengths: list[list[str]]) -> Scale | None:
    """Each label implies its mirror image: "strongly agree" has a "strongly disagree"."""
    strength_of = {word: rank for rank, words in enumerate(strengths, start=1) for word in words}
    ranks: dict[int, str] = {}
    for label in sorted(labels):
        match = re.fullmatch(rf"(.*?) ?\b({low}|{high})\b ?(.*)", label)
        if _pattern("neutral").fullmatch(label):
            meanings = {0: label}
        elif match and match[1] + match[3] in strength_of:
            strength = strength_of[match[1] + match[3]]
            spelt = [f"{match[1]} {pole} {match[3]}".strip() for pole in (low, high)]
            meanings = {-strength: spelt[0], strength: spelt[1]}
        else:
            return None
        for rank, text in meanings.items():
            if ranks.setdefault(rank, text) != text:
                return None
    return tuple(ranks[rank] for rank in sorted(ranks))


def _one_sided(labels: frozenset[str], rungs: list[list[str]], usual: list[str]) -> Scale | None:
    seen = {rank: label for rank, rung in enumerate(rungs) for label in rung if label in labels}
    if len(seen) < len(labels):
        return None
    # The usual form's levels keep their places if the labels fit it, with one gap at most or too few to tell.
    expected = {rank: rung[0] for rank, rung in enumerate(rungs) if rung[0] in usual}
    gaps = [rank for rank in expected if rank not in seen and (len(seen) < 3 or rank < max(seen))]
    if seen.keys() <= expected.keys() and (len(seen) < 3 or len(gaps) == 1):
        seen |= {rank: expected[rank] for rank in gaps}
    return tuple(seen[rank] for rank in sorted(seen))
