"""How well a shortened survey does on respondents whom the model has not seen."""

from survey_lib.validation.calibration import forecasts, reliability
from survey_lib.validation.folds import training_sample
from survey_lib.validation.lengths import ADAPTIVE, FIXED, Validation

__all__ = ["ADAPTIVE", "FIXED", "Validation", "forecasts", "reliability", "training_sample"]
