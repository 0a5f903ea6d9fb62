"""Blocks of questions that nobody answered together. The data say nothing direct of them, so neither may a model.

A fit gives each block its own traits, and then lays them over one another at random. We replace those covariances with
the ones that claim least (Dempster, 1972): the blocks are related only through the questions that they both meet.
"""

import numpy as np

from survey_lib._utils.linalg import principal_axes

MOST_BLOCKS = 50  # more than this is scatter, which a few traits bridge by themselves
RIDGE = 0.25  # a variance added to every rating, so that faint loadings are not taken as bridges


def never_together(levels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each block of questions, with the questions that next to nobody answered beside it."""
    answered = (levels >= 0).astype(np.float32)
    together = answered.T @ answered
    counts = together.diagonal()
    apart = together < np.clip(0.02 * np.minimum(counts, counts[:, None]), 1, 10)
    apart &= np.outer(counts > 0, counts > 0)
    if not apart.any():
        return []
    patterns, which = np.unique(apart, axis=0, return_inverse=True)
    return [(which == b, others) for b, others in enumerate(patterns) if others.any() and len(patterns) <= MOST_BLOCKS]


def unlinked(cov: np.ndarray, blocks: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The covariance of ratings, with each block independent of its strangers given the other questions."""
    cov = cov + RIDGE * np.eye(len(cov))
    for _ in range(50):
        before = cov.copy()
        for block, strangers in blocks:
            rest = ~block & ~strangers
            # C_bs = C_br C_rr^-1 C_rs
            bridge = cov[block][:, rest] @ np.linalg.solve(cov[rest][:, rest], cov[rest][:, strangers])
            cov[np.ix_(block, strangers)], cov[np.ix_(strangers, block)] = bridge, bridge.T
        if np.abs(cov - before).max() < 1e-3:
            break
    return cov - RIDGE * np.eye(len(cov))


def loadings(cov: np.ndarray, count: int) -> np.ndarray:
    """T, with T T^T close to `cov`."""
    values, vectors = principal_axes(cov, count)
    return vectors * np.sqrt(values)
