"""A minimum number of questions for each score. In adaptive testing this is called content balancing."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import kernel


class Quota(NamedTuple):
    members: np.ndarray  # (scores, d): 1 where a question belongs to a score
    owed: np.ndarray  # (scores,): how many more questions each score needs


@kernel
def within_quota(available: np.ndarray, quota: Quota, turns_left: int) -> np.ndarray:
    """Once the turns left are all owed to scores, only those scores' questions may be asked."""
    wanted = np.zeros(len(available), dtype=np.bool_)
    owed = 0
    for s in range(len(quota.owed)):
        if quota.owed[s] > 0:
            owed += quota.owed[s]
            wanted |= available & (quota.members[s] > 0)
    return wanted if owed >= turns_left and wanted.any() else available
