from . import claims, datasets, dral, experiment, form, reading, rules, sources, storage
from .baselines.copula import GaussianCopulaBaseline
from .baselines.factorization import MatrixFactorizationBaseline, ProbabilisticPCABaseline
from .baselines.latent_class import LatentClassBaseline
from .baselines.network import NeuralNetworkBaseline
from .baselines.pca import PCABaseline
from .baselines.regression import (
    CompleteCaseBaseline,
    LinearBaseline,
    MissingIndicatorBaseline,
    RepairedMissingIndicatorBaseline,
)
from .baselines.ridge import AdaptiveRegressionBaseline, FixedFormBaseline
from .baselines.svm import SVMBaseline
from .beliefs import Guess
from .datasets.public import load_dataset, simulate
from .dral import gibbs
from .dral.calibrated import CalibratedDRAL
from .dral.model import DRAL
from .dral.saved import load_model
from .form import Form, load_form, toplines
from .form.answers import read_answers
from .form.matching import match
from .interview import Interview
from .model import SurveyModel
from .reading import read_responses
from .responses import Question, Responses
from .study.study import Study

__all__ = [
    "DRAL",
    "AdaptiveRegressionBaseline",
    "CalibratedDRAL",
    "CompleteCaseBaseline",
    "FixedFormBaseline",
    "Form",
    "GaussianCopulaBaseline",
    "Guess",
    "Interview",
    "LatentClassBaseline",
    "LinearBaseline",
    "MatrixFactorizationBaseline",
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
    "claims",
    "datasets",
    "dral",
    "experiment",
    "form",
    "reading",
    "rules",
    "sources",
    "storage",
    "gibbs",
    "load_dataset",
    "load_form",
    "load_model",
    "match",
    "read_answers",
    "read_responses",
    "simulate",
    "toplines",
]
