"""Blocks of questions that nobody answered together, as in a split ballot. This is not in the paper.

The data say nothing direct about how two such blocks are related, so neither may a model. But a fit gives each block
its own traits, and then lays them over one another at random. We replace those covariances by the maximum-entropy
completion (Dempster 1972), in which two blocks are independent given the questions that were asked beside both.
"""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.linalg import principal_axes

MOST_BLOCKS = 50  # more than this is scattered missingness, which a few traits cope with by themselves
RIDGE = 0.25  # a variance added to every rating, so that faint loadings do not link two blocks


class Block(NamedTuple):
    """Both are masks of the questions."""

    members: np.ndarray
    unseen_with: np.ndarray  # those that next to nobody answered beside the members


def never_together(levels: np.ndarray) -> list[Block]:
    answered = (levels >= 0).astype(np.float32)
    together = answered.T @ answered
    counts = together.diagonal()
    enough = np.clip(0.02 * np.minimum(counts, counts[:, None]), 1, 10)
    apart = (together < enough) & np.outer(counts > 0, counts > 0)
    if not apart.any():
        return []
    patterns, which = np.unique(apart, axis=0, return_inverse=True)
    if len(patterns) > MOST_BLOCKS:
        return []
    return [Block(which == b, pattern) for b, pattern in enumerate(patterns) if pattern.any()]


def completed_covariance(cov: np.ndarray, blocks: list[Block]) -> np.ndarray:
    """The ratings' covariance, with each block b independent of the questions u unseen with it, given the rest r."""
    cov = cov + RIDGE * np.eye(len(cov))
    for _ in range(50):
        before = cov.copy()
        for b, u in blocks:
            r = ~b & ~u
            implied = cov[b][:, r] @ np.linalg.solve(cov[r][:, r], cov[r][:, u])  # C_bu = C_br C_rr^-1 C_ru
            cov[np.ix_(b, u)] = implied
            cov[np.ix_(u, b)] = implied.T
        if np.abs(cov - before).max() < 1e-3:
            break
    return cov - RIDGE * np.eye(len(cov))


def completed_loadings(loadings: np.ndarray, blocks: list[Block]) -> np.ndarray:
    """New loadings T, such that T T^T is the completed covariance. Each block may need traits of its own."""
    cov = completed_covariance(loadings @ loadings.T, blocks)
    values, vectors = principal_axes(cov, loadings.shape[1] * min(len(blocks), 8))
    return vectors * np.sqrt(values)
