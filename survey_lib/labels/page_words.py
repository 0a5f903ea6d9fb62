"""A form's own words, such as "Back", in the survey's language. The folder page/ has a TOML file for each language."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

Words = Mapping[str, Any]


@cache
def _languages() -> dict[str, dict[str, Any]]:
    """English comes first, and so wins a tie."""
    paths = sorted(Path(__file__).with_name("page").glob("*.toml"), key=lambda path: (path.stem != "en", path.stem))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def require_known(declared: Words) -> None:
    known = _languages()["en"]["words"]
    for key, text in declared.items():
        if key not in known:
            raise ValueError(f"words: unknown setting {key!r}; choose from {', '.join(known)}")
        if not isinstance(text, str):
            raise ValueError(f"words: {key} must be text, in quotation marks")
    if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z]{4})?(-[a-zA-Z]{2})?", declared.get("language", "en")):
        raise ValueError(f'words: language must be a code such as "de" or "pt-BR", not {declared["language"]!r}')


def words_for(texts: Iterable[str], declared: Words) -> dict[str, Any]:
    """`texts` has each question with its options. What is declared wins, and English fills any gap."""
    require_known(declared)
    language = (declared.get("language") or _language_of(texts))[:3].strip("-").lower()
    return _languages()["en"]["words"] | _languages().get(language, {}).get("words", {}) | dict(declared)


def _language_of(texts: Iterable[str]) -> str:
    """The one whose clues are in the most questions, if that is a third of them."""
    questions = [set(re.findall(r"\w+", text.casefold())) for text in texts]
    hits = {
        code: sum(not words.isdisjoint(lists["clues"].split()) for words in questions)
        for code, lists in _languages().items()
    }
    likeliest = max(hits, key=hits.__getitem__)
    return likeliest if 3 * hits[likeliest] >= len(questions) else "en"


def as_no_or_yes(text: str) -> str:
    """In English, if it is one of the page's words for them."""
    spellings = {lists["words"][key].casefold(): key for lists in _languages().values() for key in ("no", "yes")}
    return spellings.get(text.casefold(), text)


def is_right_to_left(texts: Iterable[str]) -> bool:
    directions = Counter(map(unicodedata.bidirectional, "".join(texts)))
    return directions["R"] + directions["AL"] > directions["L"]


def without_select_all(text: str) -> str:
    """Less "Select all that apply", which is wrong once each option is a question of its own."""
    phrases = "|".join(lists["select_all"] for lists in _languages().values())
    return re.sub(
        rf"(?i)(^|(?<=[?.:؟])\s*|\s*[-–,(\[]\s*|\s+)({phrases})[.:!]?([)\]][.:]?|$|(?= ?\[| - ))", "", text
    ).strip()
