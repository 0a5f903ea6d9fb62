"""Self-checks for the exercises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from survey_lib.dral import ep
from survey_lib.dral.convergence import APPROXIMATIONS
from survey_lib.dral.priors import prior_state, threshold_priors


@contextmanager
def check(exercise: str) -> Iterator[None]:
    """Report whether the block's assertions hold. It never raises, so an unfinished notebook still runs to its end."""
    try:
        yield
    except AssertionError as error:
        print(f"✗ Exercise {exercise}: not yet. {error}")
    except Exception as error:
        blank = "ellipsis" in str(error).lower() or "NoneType" in str(error)
        advice = "Replace each ... with your code." if blank else "Your code raised an error."
        print(f"✗ Exercise {exercise}: not yet. {advice} ({type(error).__name__}: {error})")
    else:
        print(f"✓ Exercise {exercise}: correct.")


def near(yours: Any, right: Any, tolerance: float = 1e-4) -> bool:
    """Equal to within the tolerance, in shape too."""
    yours = np.asarray(yours, dtype=float)
    assert yours.shape == np.shape(right), f"The result has the shape {yours.shape}, and should have {np.shape(right)}."
    return np.allclose(yours, right, rtol=0, atol=tolerance, equal_nan=True)


def library_sites(s_cavity: np.ndarray, t_cavity: np.ndarray, y: int) -> np.ndarray:
    """The respondent's and the question's new sites from the library's EP, run on a survey of one answer."""
    n_levels = np.array([2])
    thresholds = threshold_priors(n_levels)
    state = prior_state(n=1, d=1, h=s_cavity.shape[1] - 1, n_answers=1, thresholds=thresholds)
    state.respondents[..., 0] = s_cavity
    state.questions[..., 0] = t_cavity
    answers = ep.Answers.of(np.array([[y > 0]], np.int8))
    ep.sweep(answers, state, thresholds.first, n_levels, 1.0, APPROXIMATIONS[0])
    return np.array([state.respondent_sites, state.question_sites])[..., 0] / ep.DAMPING
