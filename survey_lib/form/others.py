"""Predictions of each answer from the respondent's *other* answers, as the adjusted answers need them."""

import numpy as np

from survey_lib._utils.compiled import in_batches, kernel
from survey_lib.dral import respondent
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.respondent import ItemParameters, Mixture
from survey_lib.form.fieldwork import Fieldwork


def from_other_answers(model: BayesianModel, work: Fieldwork) -> np.ndarray:
    """Respondents x questions x levels: the probabilities f."""
    f = np.zeros((*work.levels.shape, model.codes_.shape[1]), dtype=np.float32)
    arrays = [np.ascontiguousarray(array) for array in (work.levels, work.core, work.probed)]
    in_batches(_fill, (model.bank_, model.population_), [*arrays, f])
    return f


@kernel
def _fill(
    items: ItemParameters, population: Mixture, levels: np.ndarray, core: np.ndarray, probed: np.ndarray, f: np.ndarray
) -> None:
    """A probe is predicted from the core and the other m - 1 probes.

    Any other question must be predicted from as much, or f would depend on whether it was drawn. So it gets the
    average of those same m predictions.
    """
    for i in range(len(levels)):
        probes = np.flatnonzero(probed[i])
        known = np.where(core[i], levels[i], np.int8(-1))
        after_core, _ = respondent.condition(items, population, known, respondent.SWEEPS)
        likely = after_core.weights > 1e-3
        after_core = Mixture(after_core.weights[likely], after_core.means[likely], after_core.covs[likely])
        total = np.zeros(items.codes.shape)
        for j in probes:
            others = np.where(probed[i], levels[i], np.int8(-1))
            others[j] = -1
            posterior, _ = respondent.condition(items, after_core, others, 1)  # one sweep is plenty
            p, _ = respondent.predict(items, posterior)
            f[i, j] = p[j]
            total += p
        for j in np.flatnonzero(~probed[i]):
            f[i, j] = total[j] / max(len(probes), 1)
