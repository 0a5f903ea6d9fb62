"""What the page needs in order to end with the respondent's own result."""

from typing import Any

import numpy as np
import pandas as pd

from survey_lib.dral.bayesian import BayesianModel
from survey_lib.form.distillation import distil, draw
from survey_lib.form.first_wave import LEAST_GROUP
from survey_lib.form.tree import Tree
from survey_lib.responses import Responses
from survey_lib.scores import Keys, Scores


def comparisons(keys: Keys, first_wave: Responses | None, profiles: pd.DataFrame | None) -> dict[str, Any]:
    """What a respondent is set beside, as form.json keeps it: the first wave's scores, and the profiles."""
    rows = [] if profiles is None else profiles.round(3).astype(object).where(profiles.notna(), None).iterrows()
    return {
        "norms": _norms(keys, first_wave) if keys and first_wave is not None else {},
        "profiles": [{"name": name, "codes": codes.tolist()} for name, codes in rows],
    }


def _norms(keys: Keys, first_wave: Responses) -> dict[str, dict[str, Any]]:
    """Each score's mean and quartiles, among those who answered all of its questions, if there are enough of them."""
    weights = np.ones(len(first_wave)) if first_wave.weights is None else first_wave.weights.to_numpy()
    norms = {}
    for name, values in zip(keys, Scores(keys, first_wave.questions).of(first_wave.to_numpy()).T, strict=True):
        known = np.isfinite(values) & (weights > 0)
        if known.sum() >= LEAST_GROUP:
            mean = np.average(values[known], weights=weights[known])
            quartiles = np.quantile(values[known], [0.25, 0.75], weights=weights[known], method="inverted_cdf")
            norms[name] = {"mean": round(mean, 3), "quartiles": quartiles.round(3).tolist()}
    return norms


def for_page(model: BayesianModel, tree: Tree, length: int, keys: Keys, stored: dict[str, Any]) -> dict[str, Any]:
    """`stored` is from `comparisons`."""
    scores = _scores(model, tree, keys, stored["norms"]) if keys else []
    return {"network": distil(model, tree, length), "scores": scores, "profiles": stored["profiles"]}


def _scores(model: BayesianModel, tree: Tree, keys: Keys, norms: dict[str, dict]) -> list[dict[str, Any]]:
    """The page knows each answer's variance, but not how the answers vary together.

    So it takes a score's variance to be what independent answers would give, times the form's usual `inflation`.
    """
    scores = Scores(keys, model.questions_)
    together, apart = np.full((2, len(scores.names)), 1e-12)
    for levels in draw(model, 300, np.random.default_rng(0)):
        given = np.where(np.isin(np.arange(len(levels)), tree.walk(levels)), levels, -1)
        belief = model.condition(given)
        together += belief.covariance().variance_of(scores.matrix)
        apart += scores.matrix**2 @ (belief.variance * (given < 0))
    return [
        {
            "name": name, "key": [(j, scores.matrix[s, j]) for j in np.flatnonzero(scores.members[s]).tolist()],
            "offset": scores.offset[s], "lowest": scores.lowest[s], "highest": scores.highest[s],
            "inflation": round(together[s] / apart[s], 3), **norms.get(name, {}),
        }
        for s, name in enumerate(scores.names)
    ]  # fmt: skip
