"""What answer labels mean: which are no answer, and the natural order of the common English scales."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain
from typing import Any

import pandas as pd

_NO_ANSWER = re.compile(
    r"[-.?_ ]*|#?n[/.]? ?a\.?|nan|null|<na>|#null!|dk(/\w+)?|missing|system missing|skip|not (asked|answered)"
    r"|no (answer|response|opinion)|(i )?(don't|dont|do not|didn't|did not) (know|understand|remember|recall)\b.*"
    r"|(i am |i'm )?(not sure|unsure)\b.*|(i )?(can't|cannot) (say|choose|remember)|refus(ed?|al)\b.*"
    r"|(i )?(would |'d )?(prefer|rather) not\b.*|(not |in)applicable\b.*|(does not|doesn't) apply|unknown|undetermined"
    r"|.*\(n/a\)|n/a\b.*|no (answer|opinion) ?/.*|declined?( to .*)?|skipped\b.*|iap"
    r"|#(div/0!|value!|ref!|num!|name\?)"  # a spreadsheet's errors
)
_NEUTRAL = re.compile(r"neutral\b.*|neither\b.*|undecided|uncertain|indifferent|maybe|(about )?the same|fair|ok(ay)?")

# Two-sided scales: a pole and a strength, as in "strongly disagree".
_PAIRS = (
    "no/yes, n/y, false/true, untrue/true, disagree/agree, oppose/support, oppose/favor, oppose/favour, against/for, "
    "dissatisfied/satisfied, unsatisfied/satisfied, disapprove/approve, unlikely/likely, unfavorable/favorable, "
    "unfavourable/favourable, unfavorably/favorably, unfavourably/favourably, unimportant/important, bad/good, "
    "inaccurate/accurate, difficult/easy, negative/positive, unhappy/happy, uncomfortable/comfortable, worse/better, "
    "dislike/like, ineffective/effective, unhelpful/helpful, incorrect/correct, unchecked/checked, "
    "not selected/selected, not mentioned/mentioned"
)
_POLES = [pair.split("/") for pair in _PAIRS.split(", ")]
_STRENGTHS = {
    "slightly": 1, "a little": 1, "mildly": 1, "somewhat": 2, "tend to": 2, "partly": 2, "probably": 2,
    "moderately": 3, "fairly": 3, "mostly": 3, "quite": 3, "": 4, "very": 5, "strongly": 5, "much": 5,
    "definitely": 5, "very strongly": 6, "extremely": 6, "completely": 6, "totally": 6,
    "a moderate amount": 3, "a lot": 5, "a great deal": 6,
}  # fmt: skip

# One-sided scales, lowest first. "|" joins labels of one rank. Starred labels make up the usual form of the scale.
_LADDERS = [
    "*never, almost never|very rarely|hardly ever, *rarely|seldom, occasionally, *sometimes, about half the time,"
    " fairly often, *often|frequently, very often|very frequently|usually|most of the time, almost always,"
    " *always|all the time",
    "*none of the time, *a little of the time, *some of the time, *most of the time, *all of the time",
    "never|none of the time, rarely|hardly ever, some of the time, often, most of the time, always|all of the time",
    "*not at all, *several days, *more than half the days, *nearly every day",
    "never, once, twice|more than once, three or more times|more than twice",
    "never, yearly|once a year, less than monthly|less than once a month, monthly|once a month, a few times a month,"
    " weekly|once a week, a few times a week|several times a week, daily|every day|once a day",
    "terrible, very poor, *poor, below average, *fair|average, satisfactory, above average, *good,"
    " very good, *excellent",
    "far below average, moderately below average, somewhat below average|below average, slightly below average,"
    " average, slightly above average, somewhat above average|above average, moderately above average,"
    " far above average",
    "none|none at all|not at all|very slightly or not at all, very little, a little|a little bit|slightly,"
    " some|somewhat, a moderate amount|moderately|moderately so, quite a bit, a lot|very|very much|very much so,"
    " a great deal|extremely",
    "none, very low, *low, *medium|moderate, *high, very high",
    "*definitely not|definitely no, *probably not|probably no, might or might not|maybe|possibly,"
    " *probably yes|probably, *definitely yes|definitely",
    "none, *mild, *moderate, *severe, very severe",
]
_DEGREES = (  # of any adjective, as in "very concerned"
    "not at all {0}|not {0} at all|not {0}, not very {0}|not so {0}|not too {0}, slightly {0}|a little {0},"
    " somewhat {0}, moderately {0}|fairly {0}, quite {0}|{0}, very {0}, extremely {0}|certainly {0}|completely {0}"
)


def normalise(value: Any) -> str:
    """A cell's text, whatever its case, spacing, quotation marks or final stops. Numbers have one spelling."""
    number = as_number(value)
    if number is not None and not isinstance(value, bool):
        return f"{number:.12g}"
    text = unicodedata.normalize("NFKC", str(value)).translate({0x2019: "'", 0x2018: "'", 0x200B: None, 0xFEFF: None})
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


def is_no_answer(value: Any) -> bool:
    """Blank, "don't know", "N/A" or a refusal."""
    return pd.isna(value) is True or bool(_NO_ANSWER.fullmatch(normalise(value)))


def natural_scale(labels: Iterable[str]) -> tuple[str, ...] | None:
    """The scale that these normalised labels belong to, lowest first, with the levels that they imply; or None."""
    labels = set(labels)
    adjectives = sorted({label.split()[-1] for label in labels if len(label.split()) > 1})
    readings = chain(
        (_one_sided(labels, ladder) for ladder in _LADDERS),
        (_two_sided(labels, *poles) for poles in _POLES),
        (_one_sided(labels, _DEGREES.format(word)) for word in adjectives),
    )
    return next((scale for scale in readings if scale and len(scale) > 1), None)


def is_answer(value: Any) -> bool:
    """Could this cell be an answer, rather than a heading?"""
    text = normalise(value)
    known = _NEUTRAL.fullmatch(text) or natural_scale([text])
    return as_number(text) is not None or is_no_answer(text) or bool(known)


def _two_sided(labels: set[str], low: str, high: str) -> tuple[str, ...] | None:
    ranks: dict[int, str] = {}
    for label in sorted(labels):
        match = re.fullmatch(rf"(.*?) ?\b({low}|{high})\b ?(.*)", label)
        if _NEUTRAL.fullmatch(label):
            meanings = {0: label}
        elif match and match[1] + match[3] in _STRENGTHS:
            strength = _STRENGTHS[match[1] + match[3]]
            spelt = [f"{match[1]} {pole} {match[3]}".strip() for pole in (low, high)]
            meanings = {-strength: spelt[0], strength: spelt[1]}
        else:
            return None
        if any(ranks.setdefault(rank, text) != text for rank, text in meanings.items()):
            return None
    return tuple(ranks[rank] for rank in sorted(ranks))


def _one_sided(labels: set[str], ladder: str) -> tuple[str, ...] | None:
    rungs = [(rung.startswith("*"), rung.lstrip("*").split("|")) for rung in ladder.split(", ")]
    used = [[label for label in names if label in labels] for _, names in rungs]
    if sum(map(bool, used)) < len(labels):
        return None
    # The usual form's levels keep their places if the labels fit it, with one gap at most or too few to tell.
    seen = [i for i, found in enumerate(used) if found]
    unseen = [i for i, (starred, _) in enumerate(rungs) if starred and i not in seen]
    gaps = unseen if len(seen) < 3 else [i for i in unseen if i < seen[-1]]
    fill = gaps if all(rungs[i][0] for i in seen) and (len(seen) < 3 or len(gaps) == 1) else []
    return tuple((used[i] or rungs[i][1])[0] for i in sorted(seen + fill))
