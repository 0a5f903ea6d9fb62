"""What a column's title suggests. On its own, that never drops a column of opinions: `evidence.py` weighs it."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from survey_lib.labels import fold
from survey_lib.labels.languages import phrases
from survey_lib.reading.table import Column

LISTS = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
KINDS = {
    "bookkeeping": "an id, a time or other bookkeeping",
    "personal": "a name, contact detail or location",
    "background": "background, not a rating",
}
_LEAD_IN = re.compile(rf"^(([a-z]{{0,3}}\d\w* )+|({'|'.join(map(fold, LISTS['lead_ins']))}) )+")
_PLAIN = {kind: phrases(whole=LISTS[kind]["whole"], within=LISTS[kind]["within"]) for kind in KINDS}
_WORDS = {kind: set(map(fold, LISTS[kind]["words"])) for kind in KINDS}
_SEXES = set(map(fold, LISTS["background"]["answers"]))


class Hint(NamedTuple):
    reason: str
    plain: bool  # the title says so outright, and not just by one of its words

    @property
    def kind(self) -> str:
        return self.reason.removesuffix(", not a rating")


def words_of(name: object) -> list[str]:
    """Splits "respAge2" into resp, age and 2."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", str(name))).split()


def hint(column: Column) -> Hint | None:
    """What kind of non-question the column seems to be, if any."""
    name = re.sub(r"___\d+$|^\w+\. ", "", str(column.name))  # REDCap's "race___1", LimeSurvey's "G1Q2. Age"
    asked = [re.split(r"\?| - |\[|\(choice=", text)[0] for text in (name, column.wording)]  # without a grid's item
    titles = [fold(text) for text in (name, *asked)] + [" ".join(words_of(name))]
    titles += [_LEAD_IN.sub("", title) for title in titles]
    for kind, reason in KINDS.items():
        if any(map(_PLAIN[kind].fullmatch, titles)):
            return Hint(reason, True)
    if len(column.values) < 10 and len({fold(column.label(text) or text) for text in column.counts} & _SEXES) > 1:
        return Hint(KINDS["background"], True)
    short = [text for text in (name, column.wording) if len(text.split()) < 4 and "?" not in name + column.wording]
    for kind, reason in KINDS.items():
        if any(_WORDS[kind] & set(words_of(text)) for text in short):
            return Hint(reason, False)
    return None
