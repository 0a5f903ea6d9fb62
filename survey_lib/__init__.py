"""Ask a few well-chosen survey questions and predict the rest."""

from survey_lib.baselines.adaptive import AdaptiveRegressionBaseline, NeuralNetworkBaseline
from survey_lib.baselines.fixed_form import FixedFormBaseline
from survey_lib.baselines.pca import PCABaseline, ProbabilisticPCABaseline
from survey_lib.baselines.regression import (
    CompleteCaseBaseline,
    LinearBaseline,
    MissingIndicatorBaseline,
    RepairedMissingIndicatorBaseline,
)
from survey_lib.baselines.svm import SVMBaseline
from survey_lib.beliefs import Guess
from survey_lib.datasets.public import load_dataset, simulate
from survey_lib.dral import gibbs
from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.dral.model import DRAL
from survey_lib.dral.saved import load_model
from survey_lib.interview import Interview
from survey_lib.model import SurveyModel
from survey_lib.reading import read_responses
from survey_lib.responses import Question, Responses
from survey_lib.sources import Study

__all__ = [
    "DRAL",
    "AdaptiveRegressionBaseline",
    "CalibratedDRAL",
    "CompleteCaseBaseline",
    "FixedFormBaseline",
    "Guess",
    "Interview",
    "LinearBaseline",
    "MissingIndicatorBaseline",
    "NeuralNetworkBaseline",
    "PCABaseline",
    "ProbabilisticPCABaseline",
    "Question",
    "RepairedMissingIndicatorBaseline",
    "Responses",
    "SVMBaseline",
    "Study",
    "SurveyModel",
    "gibbs",
    "load_dataset",
    "load_model",
    "read_responses",
    "simulate",
]
