"""Open a saved model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from survey_lib import storage
from survey_lib.dral.bayesian import KEPT, BayesianModel
from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.dral.model import DRAL
from survey_lib.dral.respondent import Mixture
from survey_lib.responses import Question
from survey_lib.responses.conditions import Condition, Several
from survey_lib.responses.responses import importance

MODELS = {model.__name__: model for model in (DRAL, CalibratedDRAL)}


def load_model(path: str | Path) -> BayesianModel:
    """Open a file that `model.save` wrote."""
    content = storage.read(Path(path))
    try:
        return _rebuild(content)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error})") from None


def _rebuild(content: dict) -> BayesianModel:
    model = MODELS[content["class"]](**content["settings"])
    model.set_questions(tuple(_question(**fields) for fields in content["questions"]))
    model.freeze(**{name: np.array(values, dtype=float) for name, values in content["margins"].items()})
    model.population_ = Mixture(**{name: np.array(v, dtype=float) for name, v in content["population"].items()})
    for name in set(KEPT) & set(content["learned"]):
        value = content["learned"][name]
        setattr(model, name, np.array(value, dtype=float) if isinstance(value, list) else value)

    # The compiled kernels do not check bounds, so the shapes must agree.
    (groups, size), items, d = model.population_.means.shape, model.bank_, len(model.questions_)
    shapes = [array.shape for array in (items.slope, items.offset, items.noise, *model.population_)]
    thresholds = items.first[-1]
    if shapes != [(size, thresholds), (thresholds,), (d,), (groups,), (groups, size), (groups, size, size)]:
        raise ValueError("its arrays do not fit together")
    if "importance_" not in content["learned"]:  # version 1
        model.importance_ = importance(model.questions_, model.condition(np.full(d, -1)).variance)
        model.n_answers_ = np.full(d, 1e6)  # not recorded, so taken to be plenty
    return model


def _question(
    name: str, codes: list, labels: list, missing: list, asked_if: Sequence | dict = (), dont_know: Sequence = (),
    **texts: str,
) -> Question:  # fmt: skip
    return Question(
        name, tuple(codes), tuple(labels), missing=tuple(missing), asked_if=_condition(asked_if),
        dont_know=tuple(dont_know), **texts,
    )  # fmt: skip


def _condition(stored: Sequence | dict) -> Condition:
    if isinstance(stored, dict):
        return Several(stored["needs"], tuple(map(_condition, stored["parts"])))
    return (stored[0], tuple(stored[1])) if stored else ()
