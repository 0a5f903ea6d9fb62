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
    core, probes = (
        np.ascontiguousarray(np.where(asked, work.levels, np.int8(-1))) for asked in (work.core, work.probed)
    )
    shared = model.bank_, model.population_, respondent.SWEEPS
    in_batches(_fill, shared, [core, probes, np.ascontiguousarray(work.probed), f], size=100)
    return f


@kernel
def _fill(
    items: ItemParameters, population: Mixture, sweeps: int, core: np.ndarray, probes: np.ndarray, probed: np.ndarray,
    f: np.ndarray,
) -> None:  # fmt: skip
    """A probe is predicted from the core and the other m - 1 probes. `core` and `probes` hold their levels.

    Any other question must be predicted from as much, or f would depend on whether it was drawn. So it gets the
    average of those same m predictions.
    """
    d, n_levels = items.codes.shape
    for i in range(len(core)):
        after_core, _ = respondent.condition(items, population, core[i], sweeps)
        likely = after_core.weights > 1e-3
        after_core = Mixture(after_core.weights[likely], after_core.means[likely], after_core.covs[likely])
        drawn = np.flatnonzero(probed[i])
        for left_out in drawn:
            others = probes[i].copy()
            others[left_out] = -1
            posterior, _ = respondent.condition(items, after_core, others, np.int64(1))  # one sweep is plenty
            p, _, _ = respondent.predict(items, posterior)
            for j in range(d):
                share = 1.0 * (j == left_out) if probed[i, j] else 1 / len(drawn)
                for r in range(n_levels):
                    f[i, j, r] += share * p[j, r]
