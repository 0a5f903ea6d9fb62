"""Numbers with no labels: which are a scale's, and which are the usual codes for no answer."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

Counts = Counter[int]

FAR = {
    55,
    66,
    77,
    88,
    89,
    95,
    96,
    97,
    98,
    99,
    *range(990, 1000),
    555,
    666,
    777,
    888,
    *range(9990, 10_000),
    7777,
    8888,
    99_999,
}
NEAR = {6, 7, 8, 9}  # these mean no answer only above a gap
MOST_EXPECTED = (
    5  # a level that nobody chose may still be on the scale, unless more people than this were to be expected
)


def expected_beyond(counts: Counts, edge: int, inward: int) -> float:
    """How many would have chosen the level just past this edge, to judge by the two levels before it."""
    return counts[edge] * min(1, counts[edge] / max(counts[edge + inward], 1))


def far_codes(codes: Iterable[int]) -> set[int]:
    """Codes such as 99 and -99 that lie well outside the others."""
    codes = set(codes)
    reach = max((abs(code) for code in codes if abs(code) not in FAR), default=0)
    return {code for code in codes if abs(code) in FAR and abs(code) > 2 * reach + 10 or code < -50 < -reach}


def negative_codes(counts: Counts, usual_here: bool = False) -> set[int]:
    """Negative codes, unless they mirror the positive ones. `usual_here`: other columns use them for no answer."""
    low, high = min(counts), max(counts.keys() - near_codes(counts))
    negative = {code for code in counts if code < 0}
    if high <= 0 or (counts[0] and abs(low + high) <= 1 and (counts[-1] or low == -high)):
        return set()
    mirrored = negative == {-code for code in counts if code > 0}
    return (
        set() if mirrored and not usual_here and sum(counts[c] for c in negative) > 0.1 * counts.total() else negative
    )


def near_codes(counts: Counts, sure: bool = False) -> set[int]:
    """Codes such as 8 and 9 above a gap. With `sure`, only if a longer scale would surely have filled the gap."""
    codes = sorted(counts)
    for top, start in zip(codes, codes[1:], strict=False):
        above = {code for code in codes if code >= start}
        if start - top > 1 and above <= NEAR and top > 0:
            cliff = expected_beyond(counts, top, -1) > MOST_EXPECTED
            if (cliff and above != {6}) or (not sure and start - top > 2):
                return above
    return set()


def zero_is_rare(counts: Counts) -> bool:
    """Is 0 far rarer than the trend from 2 to 1 would make it? Many tools write 0 for a question left blank."""
    return 0 < 8 * counts[0] <= expected_beyond(counts, 1, +1) and 2 <= max(counts) <= 9 and counts[1] >= 30


def could_reach(counts: Counts, low: int, high: int) -> bool:
    """Could these answers be on the scale from `low` to `high`, with some of its end levels unchosen?"""
    first, last = min(counts), max(counts)
    if (first, last) in ((0, 1), (1, 2)):
        return (first, last) == (low, high)
    below = first == low or first > 1 or expected_beyond(counts, first, +1) <= MOST_EXPECTED
    above = last == high or expected_beyond(counts, last, -1) <= MOST_EXPECTED
    return first == last or (below and above and high - low <= 2 * (last - first) + 1)


def scale_of(counts: Counts, missing: set[str]) -> tuple[tuple[int, ...], str]:
    """The scale that these codes show, and any doubt about it. A code declared `missing` is no level and no gap."""
    codes = sorted(counts)
    steps = set(np.diff(codes).tolist())
    # Steps such as 1, 3, 5 or 0, 50, 100 are the scale's own, if too regular or too well filled to be chance.
    if len(steps) == 1 and (
        len(codes) > 3 or min(steps) >= 10 or min(counts.values()) > MOST_EXPECTED or codes == [-1, 1]
    ):
        return tuple(codes), ""
    for below, above in zip(codes, codes[1:], strict=False):
        skipped = [code for code in range(below + 1, above)[:5] if str(code) not in missing]
        if skipped and (min(counts[below], counts[above]) > MOST_EXPECTED or len(skipped) > 2):
            return tuple(
                codes
            ), f"its codes skip {skipped[0]}, so they may be ids in no order, or {above} may mean no answer"
    return tuple(code for code in range(codes[0], codes[-1] + 1) if str(code) not in missing), ""
