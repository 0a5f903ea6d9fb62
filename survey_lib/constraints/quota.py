"""A minimum number of questions for each score."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import kernel


class Quota(NamedTuple):
    """A minimum number of questions for each score."""

    members: np.ndarray  # (scores, questions), 1 where a question belongs to a score
    owed: np.ndarray  # how many more each score needs


@kernel
def within_quota(available: np.ndarray, quota: Quota, turns: int) -> np.ndarray:
    """Once the turns left are all owed to scores, only those scores' questions may be asked."""
    wanted, owed = np.zeros(len(available), dtype=np.bool_), 0
    for s in range(len(quota.owed)):
        if quota.owed[s] > 0:
            owed += quota.owed[s]
            wanted |= available & (quota.members[s] > 0)
    return wanted if owed >= turns and wanted.any() else available
