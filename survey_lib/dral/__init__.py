"""The Bayesian models: the paper's DRAL, CalibratedDRAL, and how both interview a new respondent."""

from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.dral.model import DRAL, starting_traits

__all__ = ["DRAL", "CalibratedDRAL", "starting_traits"]
