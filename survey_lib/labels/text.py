"""One spelling for a cell's text, a number or a column's name."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_WHOLE = re.compile(r"\+?0*(\d+)(\.0+)?")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_TYPOGRAPHY = {0x2019: "'", 0x2018: "'", 0x200B: None, 0xFEFF: None}


def normalise(value: Any) -> str:
    """A cell's text, whatever its case, spacing, quotation marks or final stops. Numbers have one spelling."""
    number = as_number(value)
    if number is not None and not isinstance(value, bool):
        return f"{number:.12g}"
    return _plain(value)


def text_key(value: Any) -> str:
    """An id or a group for matching. Spreadsheets make 007 into 7 or 7.0, so these match; 1.1 and 1.10 do not."""
    text = _plain(value).removeprefix("'")
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def is_rounded(id: Any) -> bool:
    """A spreadsheet saves a long number as 4.47701E+11, and its other digits are lost."""
    return bool(_ROUNDED.fullmatch(str(id)))


def _plain(value: Any) -> str:
    text = unicodedata.normalize("NFKC", str(value)).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split()).rstrip(". ")


def name_key(name: Any) -> str:
    """A column name for matching, less the apostrophe that keeps a spreadsheet from reading it as a formula."""
    return normalise(str(name).removeprefix("'"))


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        value = re.sub(r",00?$", "", value.strip().removeprefix("'").replace("\u2212", "-"))  # 3,0 is 3
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


@lru_cache(maxsize=100_000)
def fold(text: str) -> str:
    """Bare words, for looking up in a word list: no accents, punctuation or endings such as "/a" and "(e)"."""
    text = re.sub(r"(?<=\w\w\w)(/[ao]s?\b|\([aeo]s?\)|[·.]e\b)|['`´’]", "", text.casefold())
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", letters))


def listed(names: Iterable, most: int = 8, separator: str = ", ") -> str:
    """For a sentence: "A, B, C and 12 more"."""
    texts = [str(name) for name in names]
    return separator.join(texts[:most]) + (f" and {len(texts) - most} more" if texts[most:] else "")
