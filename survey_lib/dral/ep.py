"""Expectation propagation for DRAL's training answers. Notebook 04 derives it and repeats it in NumPy.

Gaussians are stored in natural parameters, [0] = precision and [1] = precision * mean, so that dividing by a
site is a subtraction. Answers are sorted by question, and a block of one question's answers is updated at
once: its respondents are distinct, so each inner loop is plain arithmetic that the compiler vectorises.
"""

from typing import NamedTuple

import numpy as np

from survey_lib.compiled import inline, kernel
from survey_lib.dral.gaussian import Margins, one_sided, site, truncate

BLOCK = 128


class Answers(NamedTuple):
    """The observed answers, sorted by question: question j's are start[j]:start[j + 1]."""

    start: np.ndarray
    respondent: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> "Answers":
        question, respondent = np.nonzero(levels.T >= 0)
        start = np.searchsorted(question, np.arange(levels.shape[1] + 1))
        return cls(start, respondent.astype(np.uint32), levels[respondent, question])


class State(NamedTuple):
    """Posteriors, and each answer's sites. In the second axis, the h traits come first and the bias last."""

    respondents: np.ndarray  # (2, h + 1, n)
    questions: np.ndarray  # (2, h + 1, d)
    cuts: np.ndarray  # (2, cuts, n); a fixed cut has a huge precision
    respondent_sites: np.ndarray  # (2, h + 1, answers)
    question_sites: np.ndarray  # (2, h + 1, answers)
    cut_sites: np.ndarray  # (2, below and above, answers)
    ratings: np.ndarray  # each answer's rating mean under its cavity, to watch convergence


@inline
def _cavity(belief: np.ndarray, sites: np.ndarray, k: int, start: int, size: int, out: np.ndarray) -> None:
    """Cavity = posterior / site, written to `out` as a mean and a variance."""
    precision, shift = sites[0, k, start:], sites[1, k, start:]
    for a in range(size):
        variance = 1 / (belief[0, a] - precision[a])
        out[0, k, a], out[1, k, a] = (belief[1, a] - shift[a]) * variance, variance


@inline
def _project(
    cavity: np.ndarray, partner: np.ndarray, update: np.ndarray, sites: np.ndarray,
    k: int, start: int, size: int, damping: float, change: np.ndarray,
) -> None:  # fmt: skip
    """Move each site towards projection / cavity. The rating's slope in a trait is its partner's mean."""
    precision, shift = sites[0, k, start:], sites[1, k, start:]
    for a in range(size):
        slope = partner[a]
        new = site(cavity[0, k, a], cavity[1, k, a], slope * update[0, a], slope * slope * update[1, a])
        change[0, a], change[1, a] = damping * (new[0] - precision[a]), damping * (new[1] - shift[a])
    for a in range(size):
        precision[a] += change[0, a]
        shift[a] += change[1, a]


@kernel
def _ordinal(
    answers: Answers, state: State, start: int, size: int, first_cut: int, n_levels: int, damping: float,
    rating: np.ndarray,
) -> None:  # fmt: skip
    """Turn each rating's (mean, variance) into (pull, bend), and update the respondent's two cuts."""
    cuts, sites, cavity = state.cuts, state.cut_sites, np.zeros((2, 2))
    for a in range(start, start + size):
        i, level = answers.respondent[a], answers.level[a]
        sides = range(0 if level > 0 else 1, 2 if level < n_levels - 1 else 1)
        for side in sides:
            cut = first_cut + level - 1 + side
            cavity[1, side] = 1 / (cuts[0, cut, i] - sites[0, side, a])
            cavity[0, side] = (cuts[1, cut, i] - sites[1, side, a]) * cavity[1, side]
        m, v = rating[0, a - start], rating[1, a - start]
        margins = Margins((m - cavity[0, 0], m - cavity[0, 1]), (v + cavity[1, 0], v, v, v + cavity[1, 1]))
        pull, bend = truncate(margins, level > 0, level < n_levels - 1)
        rating[0, a - start], rating[1, a - start] = pull[0] + pull[1], bend[0] + bend[1] + bend[2] + bend[3]
        for side in sides:
            new = site(cavity[0, side], cavity[1, side], -pull[side], bend[3 * side])
            for part in range(2):
                change = damping * (new[part] - sites[part, side, a])
                sites[part, side, a] += change
                cuts[part, first_cut + level - 1 + side, i] += change


@kernel
def sweep(
    answers: Answers, state: State, first_cut: np.ndarray, n_levels: np.ndarray, beta: float, damping: float
) -> float:
    """Update every answer's sites once. Returns the root mean square change in the ratings."""
    respondents, questions = state.respondents, state.questions
    h = questions.shape[1] - 1
    s, t = np.empty((2, h + 1, BLOCK)), np.empty((2, h + 1, BLOCK))
    work, rating, ones = np.empty((2, BLOCK)), np.empty((2, BLOCK)), np.ones(BLOCK)
    moved = 0.0
    for j in range(len(n_levels)):
        for start in range(answers.start[j], answers.start[j + 1], BLOCK):
            size = min(BLOCK, answers.start[j + 1] - start)
            who, level, previous = answers.respondent[start:], answers.level[start:], state.ratings[start:]

            for k in range(h + 1):
                for a in range(size):
                    work[0, a], work[1, a] = respondents[0, k, who[a]], respondents[1, k, who[a]]
                _cavity(work, state.respondent_sites, k, start, size, s)
                precision, shift = questions[0, k, j], questions[1, k, j]
                for a in range(size):
                    work[0, a], work[1, a] = precision, shift
                _cavity(work, state.question_sites, k, start, size, t)

            # rating = s.t + b_s + b_t + N(0, beta^2), and Var(s t) = m_s^2 v_t + m_t^2 v_s + v_s v_t
            for a in range(size):
                rating[0, a], rating[1, a] = s[0, h, a] + t[0, h, a], beta**2 + s[1, h, a] + t[1, h, a]
            for k in range(h):
                for a in range(size):
                    rating[0, a] += s[0, k, a] * t[0, k, a]
                    rating[1, a] += s[0, k, a] ** 2 * t[1, k, a] + (t[0, k, a] ** 2 + t[1, k, a]) * s[1, k, a]
            for a in range(size):
                moved += (rating[0, a] - previous[a]) ** 2
                previous[a] = rating[0, a]

            if n_levels[j] == 2:  # yes/no: one cut, fixed at 0
                for a in range(size):
                    rating[0, a], rating[1, a] = one_sided(rating[0, a], rating[1, a], 2.0 * level[a] - 1)
            else:
                _ordinal(answers, state, start, size, first_cut[j], n_levels[j], damping, rating)

            for k in range(h + 1):
                _project(s, t[0, k] if k < h else ones, rating, state.respondent_sites, k, start, size, damping, work)
                for a in range(size):
                    respondents[0, k, who[a]] += work[0, a]
                    respondents[1, k, who[a]] += work[1, a]
                _project(t, s[0, k] if k < h else ones, rating, state.question_sites, k, start, size, damping, work)
                precision = shift = 0.0
                for a in range(size):
                    precision += work[0, a]
                    shift += work[1, a]
                questions[0, k, j] += precision
                questions[1, k, j] += shift
    return np.sqrt(moved / len(answers.level))
