"""The Bayesian models. For the paper's DRAL, read notebooks 04 and 04b, and then these files in order:

    model.py        the loop that runs EP                            priors.py, convergence.py
    ep.py           one sweep of EP over D: Equation 1               gaussian.py; ordinal.py for longer scales
    respondent.py   a new respondent's posterior, and Predict        bayesian.py wraps it as a belief
    lookahead.py    what each answer would teach, for Acquire

split_ballot.py is for a rare kind of survey, and can be passed over.
CalibratedDRAL is not in the paper. It is in calibrated.py, with its sampler in gibbs.py, probit.py and regressions.py.
"""

from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.dral.model import DRAL, starting_traits

__all__ = ["DRAL", "CalibratedDRAL", "starting_traits"]
