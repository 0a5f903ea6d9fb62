"""An argmax that gives the same result on every processor."""

import numpy as np

from survey_lib._utils.compiled import kernel


@kernel
def best(scores: np.ndarray, available: np.ndarray) -> int:
    """The first available question that ties for the top score, so that rounding never picks a question."""
    top = -np.inf
    for j in range(len(scores)):
        if available[j] and np.isnan(scores[j]):
            raise ValueError("the rule scored an available question as NaN")
        if available[j]:
            top = max(top, scores[j])
    for j in range(len(scores)):
        if available[j] and (scores[j] == top or scores[j] >= top - 1e-9 * (1 + abs(top))):
            return j
    return -1
