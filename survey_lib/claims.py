"""Paired comparisons between error curves, and the rule that turns them into verdicts.

Interviews that share a training sample are not independent, but trials are, so every interval is over trials.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "inconclusive"


def half_width(standard_error: np.ndarray | float, count: np.ndarray | int) -> np.ndarray:
    """Of a 95% Student interval; NaN from a single trial."""
    return special.stdtrit(count - 1, 0.975) * standard_error


class Gap(NamedTuple):
    """How much larger one error is than another, as a share of the other, with its 95% interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.estimate):
            return "not measured"
        return f"{self.estimate:+.1%}" + ("" if np.isnan(self.low) else f" ({self.low:+.1%} to {self.high:+.1%})")

    def within(self, low: float = -np.inf, high: float = np.inf) -> str:
        """Holds if the whole interval is inside these bounds, and does not if the whole of it is outside."""
        if low < self.low and self.high < high:
            return HOLDS
        return FAILS if self.high < low or high < self.low else UNCLEAR


def curve(errors: pd.DataFrame, method: str, p: float = 1.0, metric: str = "mse") -> pd.DataFrame:
    """One method's errors as trials x k."""
    return errors[(errors["method"] == method) & (errors["p"] == p)].pivot(index="trial", columns="k", values=metric)


def gap(first: pd.DataFrame, second: pd.DataFrame, ks: Iterable[int]) -> Gap:
    """Compare two curves trial by trial, each averaged over these numbers of questions."""
    columns = list(ks)
    pairs = pd.concat([c.reindex(columns=columns).mean(axis=1) for c in (first, second)], axis=1).dropna()
    a, b = pairs.to_numpy().T
    if not b.sum():
        return Gap(np.nan, np.nan, np.nan)
    ratio = a.mean() / b.mean()
    half = half_width(pd.Series(a - ratio * b).sem() / b.mean(), len(a))  # the delta method for a ratio of means
    return Gap(ratio - 1, float(ratio - 1 - half), float(ratio - 1 + half))


def judge(claims: Mapping[Any, Mapping[str, tuple[Gap, tuple[float, float]]]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Verdicts on claims, and on their parts. A claim holds if all its parts do, and fails if any part does.

    A part is a gap and the bounds (`from`, `to`) within which it holds. Each claim is shown with its deciding part:
    the one nearest to its bounds, or furthest outside them.
    """
    rows = []
    for claim, parts in claims.items():
        for part, (found, (low, high)) in parts.items():
            slack = np.nan_to_num(min(found.estimate - low, high - found.estimate))
            rows.append((claim, found.within(low, high), part, *found, low, high, slack))
    table = pd.DataFrame(
        rows, columns=["claim", "verdict", "comparison", "estimate", "low", "high", "from", "to", "slack"]
    )
    table["rank"] = table["verdict"].map({FAILS: 0, UNCLEAR: 1, HOLDS: 2})
    deciding = table.sort_values(["rank", "slack"]).drop_duplicates("claim").sort_index()
    return deciding.iloc[:, :-2].round(4), table.iloc[:, :-2].round(4)


def jackknife(statistic: Callable[..., float], *curves: pd.DataFrame) -> tuple[float, float, float]:
    """A statistic of mean curves, with a 95% interval from leaving out one trial at a time."""
    estimate, count = statistic(*(c.mean() for c in curves)), len(curves[0])
    without = [statistic(*(c.drop(trial).mean() for c in curves)) for trial in curves[0].index]
    half = float(half_width(np.std(without) * np.sqrt(count - 1), count))
    return estimate, estimate - half, estimate + half


def questions_needed(mean_curve: pd.Series, error: float) -> float:
    """Where a curve first comes down to this error, between whole questions; NaN if it never does."""
    falling = mean_curve.dropna().cummin()
    return float(np.interp(-error, -falling, falling.index, right=np.nan)) if len(falling) else np.nan


def savings(errors: pd.DataFrame, methods: Iterable[str], rival: str, lengths: Iterable[int]) -> pd.DataFrame:
    """The questions that each method needs to match the rival's error over the whole questionnaire at each length."""
    rows, theirs = [], curve(errors, rival, metric="whole")
    for method, length in product(methods, lengths):
        needed = jackknife(questions_needed, curve(errors, method, metric="whole"), theirs[length])
        rows.append((method, length, *needed))
    return pd.DataFrame(rows, columns=["method", "length", "needed", "low", "high"])


def ranges(numbers: Iterable[int]) -> str:
    """1, 2, 3, 7 as "1 to 3, 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs) or "none"
