"""95% intervals: for a mean on a bounded scale, which includes a share, and for the change between two waves."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from survey_lib.labels import normalise, text_key

Z = special.ndtri(0.975)
# The small-sample correction. Wilson's is Z^2; this one, from the Edgeworth expansion, makes both tails equally likely.
CORRECTION = (2 * Z**2 + 1) / 3
TINY = 1e-300  # keeps an empty group from dividing by zero


class Mean(NamedTuple):
    """One quantity's estimate. Every array has an entry for each group."""

    estimate: np.ndarray
    variance: np.ndarray  # of the estimate
    effective: np.ndarray  # m: how many equally weighted answers would be worth as much (Kish)
    place: np.ndarray  # where the answers that were given lie on average, from the scale's bottom (0) to its top (1)
    dispersion: np.ndarray  # their variance, over the largest that their mean allows: 1 for a share
    asked: np.ndarray
    note: np.ndarray  # why there is no figure, if there is none


def place_and_dispersion(given: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those fields of a `Mean`, from each group's shares of the levels, and the levels' values."""
    # With u an answer's place on the scale, from 0 to 1, Var(u) = E[u] (1 - E[u]) - E[u (1 - u)].
    u = (values - values.min()) / np.ptp(values)
    place = given @ u
    largest_variance = np.maximum(place * (1 - place), TINY)
    return place, (1 - given @ (u * (1 - u)) / largest_variance).clip(0, 1)


def score_interval(mean: Mean, lowest: np.ndarray, highest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every candidate t that the estimate p is close to, judged by the variance that it would have if t were true:

        (t - p)^2 <= q^2 variance + CORRECTION (v(t) - v(p)) / m.

    q is Student's quantile, and v is the variance of one answer. For a share, v(t) = t (1 - t). So a rare answer that
    nobody happened to give still gets an interval, though its estimated variance is 0.
    """
    p, m = mean.estimate.clip(lowest, highest), np.maximum(mean.effective, 2)
    q = special.stdtrit(m - 1, 0.975)

    def distance(ahead: np.ndarray, behind: np.ndarray) -> np.ndarray:
        """How far t can go towards the end of the scale that is `ahead` of p."""
        # If further people at that end moved the mean by d, then v(t) - v(p) = slope d - d^2.
        slope = ahead - mean.dispersion * behind
        slope = slope.clip(0)  # the probes' variance does not shrink as a share nears 0, so never narrow the interval
        a, b, c = 1 + CORRECTION / m, CORRECTION * slope / m, q**2 * mean.variance
        return (b + np.sqrt(b**2 + 4 * a * c)) / (2 * a)  # solves a d^2 = b d + c

    low = np.maximum(p - distance(p - lowest, highest - p), lowest)
    high = np.minimum(p + distance(highest - p, p - lowest), highest)
    # If every answer was at one end, that end cannot be ruled out, whatever the predictions say.
    return np.where(mean.place < 1e-9, lowest, low), np.where(mean.place > 1 - 1e-9, highest, high)


def with_change(table: pd.DataFrame, since: pd.DataFrame) -> pd.DataFrame:
    """The waves are separate samples, so the distances to the ends of their intervals add as squares (Newcombe)."""
    keys = [key for key in ("question", "code", "group") if key in table]
    same_kind = isinstance(since, pd.DataFrame) and ("code" in since) == ("code" in table)
    if not same_kind or {*keys, "estimate"} - set(since) or not ({"low", "high"} <= set(since) or "margin" in since):
        raise ValueError("since must be the same kind of table for the first wave, from toplines() or estimate()")
    if not {"low", "high"} <= set(since):  # version 1 of first_wave.json
        since = since.assign(low=since["estimate"] - since["margin"], high=since["estimate"] + since["margin"])

    # A column of numbers has 2.5 where its file had 2.50. These match, unless the user has both as groups.
    clash = any(each["group"].map(normalise).nunique() < each["group"].nunique() for each in (table, since))
    spelling = text_key if clash else normalise
    now, then = (each.astype({"question": str}).assign(group=each["group"].map(spelling)) for each in (table, since))
    before = now[keys].merge(then.drop_duplicates(keys, keep=False), "left", keys)

    change = table["estimate"] - before["estimate"]
    down = np.hypot(table["estimate"] - table["low"], before["high"] - before["estimate"])
    up = np.hypot(table["high"] - table["estimate"], before["estimate"] - before["low"])
    return table.assign(before=before["estimate"], change=change, change_low=change - down, change_high=change + up)
