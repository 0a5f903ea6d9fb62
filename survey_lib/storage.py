"""Fitted models as versioned JSON: questions and population only, with a checksum."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.belief import Mixture
from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.dral.model import DRAL
from survey_lib.responses import Question

FORMAT, VERSION = "survey-lib model", 1
MODELS = {model.__name__: model for model in (DRAL, CalibratedDRAL)}
# Learned attributes that describe questions or the population. Those that describe respondents are never stored.
KEPT = (
    "question_traits_", "question_traits_var_", "question_bias_", "question_bias_var_", "trace_", "converged_",
    "n_traits_", "n_groups_", "bias_variance_", "style_variance_",
)  # fmt: skip


def model_bytes(model: BayesianModel) -> bytes:
    if type(model).__name__ not in MODELS:
        raise ValueError(f"{type(model).__name__} cannot be saved: only {' and '.join(MODELS)} can")
    for name in model.names_:
        if not isinstance(name, str | int | float):
            raise ValueError(f"cannot save the question named {name!r}: names must be text or numbers")
    content = {
        "class": type(model).__name__,
        "settings": model.get_params(),
        "questions": [asdict(question) for question in model.questions_],
        "margins": {"slope": model.bank_.slope.T, "offset": model.bank_.offset, "noise": model.bank_.noise},
        "population": model.population_._asdict(),
        "learned": {name: getattr(model, name) for name in KEPT if hasattr(model, name)},
    }
    content = json.loads(json.dumps(content, default=lambda array: array.tolist(), allow_nan=False))
    return json.dumps({"format": FORMAT, "version": VERSION, "sha256": _checksum(content), "model": content}).encode()


def load_model(path: str | Path) -> BayesianModel:
    """Open a file that `model.save` wrote."""
    try:
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise ValueError("it is another kind of file")
        newer = document["version"] > VERSION
        if not newer:
            if document["sha256"] != _checksum(document["model"]):
                raise ValueError("its checksum does not match")
            return _rebuild(document["model"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is not a survey-lib model ({error})") from None
    raise ValueError(f"{path} has format version {document['version']}, newer than {VERSION}: upgrade survey-lib")


def _checksum(content: Any) -> str:
    canonical = json.loads(json.dumps(content), parse_int=float)  # JSON tools may rewrite 1.0 as 1
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()


def _rebuild(content: dict) -> BayesianModel:
    model = MODELS[content["class"]](**content["settings"])
    fields: Any = ({k: tuple(v) if isinstance(v, list) else v for k, v in q.items()} for q in content["questions"])
    model.set_questions(tuple(Question(**question) for question in fields))
    model.freeze(**{name: np.array(values, dtype=float) for name, values in content["margins"].items()})
    model.population_ = Mixture(**{name: np.array(v, dtype=float) for name, v in content["population"].items()})
    for name in set(KEPT) & set(content["learned"]):
        value = content["learned"][name]
        setattr(model, name, np.array(value, dtype=float) if isinstance(value, list) else value)

    # The compiled kernels do not check bounds, so the shapes must agree.
    (groups, size), bank, d = model.population_.means.shape, model.bank_, len(model.questions_)
    shapes = [array.shape for array in (bank.slope, bank.offset, bank.noise, *model.population_)]
    cuts = bank.first[-1]
    if shapes != [(size, cuts), (cuts,), (d,), (groups,), (groups, size), (groups, size, size)]:
        raise ValueError("its arrays do not fit together")
    return model
