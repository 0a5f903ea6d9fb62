"""Ask a few well-chosen survey questions and predict the rest."""

from .calibrated import CalibratedDRAL
from .datasets import load_dataset, simulate
from .dral import DRAL
from .files import read_responses
from .fixed_form import FixedFormBaseline
from .interview import Interview
from .model import Guess, SurveyModel
from .pca import PCABaseline
from .regression import CompleteCaseBaseline, LinearBaseline, MissingIndicatorBaseline
from .responses import Question, Responses
from .storage import load_model
from .study import Study
from .svm import SVMBaseline

__all__ = [
    "DRAL",
    "CalibratedDRAL",
    "CompleteCaseBaseline",
    "FixedFormBaseline",
    "Guess",
    "Interview",
    "LinearBaseline",
    "MissingIndicatorBaseline",
    "PCABaseline",
    "Question",
    "Responses",
    "SVMBaseline",
    "Study",
    "SurveyModel",
    "load_dataset",
    "load_model",
    "read_responses",
    "simulate",
]
