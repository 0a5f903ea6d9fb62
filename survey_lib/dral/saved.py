"""Open a saved model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
    """Open a model that `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or Path
        The JSON file.

    Returns
    -------
    DRAL or CalibratedDRAL
        Ready to interview. It has no attributes about the training respondents, since those are never saved.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from survey_lib import DRAL, load_model, simulate
    >>> with TemporaryDirectory() as folder:
    ...     DRAL(n_traits=2).fit(simulate(300, 8).responses).save(Path(folder) / "model.json")
    ...     load_model(Path(folder) / "model.json")
    DRAL(n_traits=2)
    """
    content = storage.read(Path(path))
    try:
        return _rebuild(content)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error})") from None


def _rebuild(content: dict) -> BayesianModel:
    model = MODELS[content["class"]](**content["settings"])
    questions = tuple(_question(**fields) for fields in content["questions"])
    learned = {name: _value(name, value) for name, value in content["learned"].items() if name in KEPT}
    model.__dict__.update(learned)

    # Version 1 stored neither of these. Its counts are taken to be plenty, and its importance is worked out below.
    n_answers = learned.get("n_answers_", np.full(len(questions), 1e6))
    model._set_questions(questions, learned.get("importance_", np.ones(len(questions))), n_answers)
    model._freeze(**{name: np.array(values, dtype=float) for name, values in content["margins"].items()})
    model.population_ = Mixture(**{name: np.array(v, dtype=float) for name, v in content["population"].items()})
    _require_matching_shapes(model)
    if "importance_" not in learned:
        variances = model.condition(np.full(len(questions), -1)).variance
        model._set_questions(questions, importance(questions, variances), n_answers)
    return model


def _value(name: str, stored: Any) -> Any:
    if name == "fallbacks_":
        return tuple(map(int, stored))
    return np.array(stored, dtype=float) if isinstance(stored, list) else stored


def _require_matching_shapes(model: BayesianModel) -> None:
    """Compiled code checks no bounds."""
    items, d = model.bank_, len(model.questions_)
    n_groups, size = model.population_.means.shape
    n_margins = items.first[-1]
    found = [array.shape for array in (items.slope, items.offset, items.noise, *model.population_)]
    if found != [(size, n_margins), (n_margins,), (d,), (n_groups,), (n_groups, size), (n_groups, size, size)]:
        raise ValueError("its arrays do not fit together")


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
