"""Crosstabs that give nobody's answers away.

Withholding a group of one is not enough, because its answers are the total less the other groups. So a few people are
also left out of one of those groups, and the subtraction then mixes their answers with that person's.

The test is each person's leverage in a regression on the published groups. If any sum or difference of those groups
singles out k people, then one of them has a leverage of at least 1 / k.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from survey_lib.form.estimates import LEAST_ASKED, Interviews
from survey_lib.form.sample import Sample

FEWEST = 5  # people whom a sum or difference of published figures may single out


class Publishable(NamedTuple):
    """What to estimate one breakdown from."""

    interviews: Interviews
    weights: pd.Series | None
    thinned: bool  # does a published group lack some of its people?


def publishable(
    interviews: Interviews, weights: pd.Series | None, breakdowns: Mapping[str, pd.Series]
) -> dict[str, Publishable]:
    """Each breakdown, made safe to publish beside the toplines and the other breakdowns."""
    if not breakdowns:
        return {}
    work, everybody = interviews.work, Sample.of(interviews.index, weights, None)
    samples = {name: Sample.of(interviews.index, weights, by) for name, by in breakdowns.items()}
    groups = [(name, sample.group == g) for name, sample in samples.items() for g in range(len(sample.labels))]
    groups.sort(key=lambda group: -group[1].sum())  # the largest are the last to lose anybody
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(np.flatnonzero(everybody.weights))
    thinned = {name: np.zeros(len(interviews.index), dtype=bool) for name in samples}

    def leave_out(people: np.ndarray, already: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Who is left out of each breakdown, in a figure that these people count towards."""
        out = {name: each.copy() for name, each in already.items()}
        losses = _to_leave_out([(members & ~already[name])[people] for name, members in groups])
        for (name, members), lost in zip(groups, losses, strict=True):
            out[name][members if lost is None else people[lost]] = True
            thinned[name] |= members & (lost is not None and len(lost) > 0)
        return out

    # First choose people to leave out of every question, so that being left out says nothing about their answers.
    # Then, for each question, leave out any more that are needed among those who answered it.
    always = leave_out(shuffled, {name: np.zeros_like(each) for name, each in thinned.items()})
    counted = work.applies & ~((work.core | work.probed) & (work.levels < 0))
    patterns = {column.tobytes(): column for column in counted.T}  # questions that the same people answered are alike
    by_pattern = {key: leave_out(shuffled[column[shuffled]], always) for key, column in patterns.items()}
    by_question = [by_pattern[column.tobytes()] for column in counted.T]

    found = {}
    for name, among in thinned.items():
        # A known weight could mark one person's part in the subtraction, so this group's weights are perturbed.
        noise = np.where(among, rng.uniform(0.8, 1.2, len(among)), 1)
        perturbed = None if weights is None else pd.Series(everybody.weights * noise, interviews.index)
        kept = interviews.without(np.array([each[name] for each in by_question]).T)
        found[name] = Publishable(kept, perturbed, bool(among.any()))
    return found


def _to_leave_out(groups: list[np.ndarray]) -> Iterator[np.ndarray | None]:
    """For each group in turn, the members to leave out of its figure, or None if it must be withheld."""
    n = len(groups[0])
    basis = np.empty((len(groups) + 1, n))  # orthonormal rows that span what is published
    basis[0], rank = 1 / np.sqrt(max(n, 1)), 1  # the total
    leverage = basis[0] ** 2

    def new_direction(members: np.ndarray) -> np.ndarray:
        """What this group's figure adds to what is published already (Gram-Schmidt)."""
        residual = members - (basis[:rank] @ members) @ basis[:rank]
        length = np.linalg.norm(residual)
        return residual / length if length > 1e-6 else np.zeros(n)

    for members in groups:
        # Leave out nobody; or else any few; or else those who are already close to being singled out.
        own = np.flatnonzero(members)
        for lost in (own[:0], own[:FEWEST], own[leverage[own] > 0.5 / FEWEST]):
            kept = members.astype(float)
            kept[lost] = 0
            direction = new_direction(kept)
            if kept.sum() >= LEAST_ASKED and (leverage + direction**2).max() <= 1 / FEWEST + 1e-9:
                basis[rank], rank, leverage = direction, rank + 1, leverage + direction**2
                yield lost
                break
        else:
            yield None
