"""A small neural network that imitates the model's predictions, so that a web page needs no model of its own.

We draw respondents from the model, put the form to them, and train the network on what the model predicts for each.
This is called *distillation*. No real respondent's answers go into it. With k answers, it computes

    hidden = tanh(bias + (the sum of the answers' rows of `inputs`) * (length + PSEUDO_COUNT) / (k + PSEUDO_COUNT))
    P(x_j > r) = logistic(hidden @ outputs + offsets), stretched from SMOOTHING and 1 - SMOOTHING back to 0 and 1.
"""

import warnings
from typing import Any

import numpy as np
from scipy import special

from survey_lib._utils.compiled import in_batches
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.form.tree import Tree

RESPONDENTS, HIDDEN = 12_000, 128
SCHEDULE = [(0.01, 20), (0.003, 10), (0.0005, 5)]  # each learning rate, and its epochs
PSEUDO_COUNT = 5  # a belief rests on the answers' average more than on their sum, once there are about this many
SMOOTHING = 0.03  # label smoothing, so that the network does not spend itself on telling 99% from 99.9%
UNIT = 1000  # the weights are written as whole thousandths


def draw(model: BayesianModel, n: int, rng: np.random.Generator) -> np.ndarray:
    """(n, d): the levels of respondents from the fitted population, with -1 where a question does not apply."""
    items, population = model.bank_, model.population_
    sizes = rng.multinomial(n, population.weights / population.weights.sum())
    groups = zip(population.means, population.covs, sizes, strict=True)
    w = np.vstack([rng.multivariate_normal(mean, cov, size, method="eigh") for mean, cov, size in groups])
    noise = rng.normal(size=(n, len(items.noise))) * np.sqrt(items.noise)
    margins = w @ items.slope + items.offset + noise.repeat(np.diff(items.first), axis=1)
    levels = np.add.reduceat(margins > 0, items.first[:-1], axis=1, dtype=np.int8)  # the thresholds that it passes
    return np.where(model.constraints_.skip_logic.closed(levels), np.int8(-1), levels)


def _interviews(model: BayesianModel, tree: Tree, rng: np.random.Generator) -> np.ndarray:
    """(n, d): what the page will be given. Some people skip questions, and some go on to correct predictions."""
    levels = draw(model, RESPONDENTS, rng)
    kind, rate = rng.random((2, RESPONDENTS, 1))
    chance = rng.random(levels.shape)
    levels[(kind < 0.2) & (chance < rate)] = -1
    known = (kind > 0.75) & (chance < rate**2)
    for row, own in zip(known, levels, strict=True):
        row[tree.walk(own)] = True
    return np.where(known, levels, np.int8(-1))


def _fill_above(model: BayesianModel, given: np.ndarray, above: np.ndarray) -> None:
    """The model's P(x_j > r), for each threshold r of each question j."""
    is_threshold = np.arange(model.codes_.shape[1]) < model.n_levels_[:, None] - 1
    for levels, row in zip(given, above, strict=True):
        row[:] = 1 - model.condition(levels).probabilities.cumsum(axis=1)[is_threshold]


def distil(model: BayesianModel, tree: Tree, length: int) -> dict[str, Any]:
    """The network's weights. `inputs` has a row for each level of each question, and `outputs` for each threshold."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and most forms never need it
    from sklearn.neural_network import MLPRegressor

    given = _interviews(model, tree, np.random.default_rng(0))
    above = np.empty((len(given), model.bank_.first[-1]), dtype=np.float32)
    in_batches(_fill_above, (model,), [given, above])
    targets = special.logit(SMOOTHING + (1 - 2 * SMOOTHING) * above)
    centre = targets.mean(axis=0)

    indicators = np.hstack(
        [levels[:, None] == np.arange(n) for levels, n in zip(given.T, model.n_levels_, strict=True)]
    )
    scale = (length + PSEUDO_COUNT) / (indicators.sum(axis=1, keepdims=True, dtype=np.float32) + PSEUDO_COUNT)
    network = MLPRegressor(hidden_layer_sizes=HIDDEN, activation="tanh", tol=0, warm_start=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is stopped on purpose
        for rate, epochs in SCHEDULE:
            network.set_params(learning_rate_init=rate, max_iter=epochs).fit(indicators * scale, targets - centre)

    (inputs, outputs), (bias, offsets) = network.coefs_, network.intercepts_
    weights = {"inputs": inputs, "bias": bias, "outputs": outputs.T, "offsets": offsets + centre}
    written = {name: np.rint(UNIT * each).astype(int).tolist() for name, each in weights.items()}
    return written | {"unit": UNIT, "pseudoCount": PSEUDO_COUNT, "smoothing": SMOOTHING}
