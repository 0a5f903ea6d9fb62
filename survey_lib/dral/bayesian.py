"""What DRAL and CalibratedDRAL share once they are fitted: their item parameters, and a prior for new respondents."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from survey_lib import storage
from survey_lib._utils.compiled import in_batches
from survey_lib._utils.linalg import Covariance
from survey_lib.beliefs import ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE
from survey_lib.dral import linearised, lookahead, respondent
from survey_lib.dral.respondent import ItemParameters, Mixture
from survey_lib.model import SurveyModel

# Learned attributes that describe questions or the population. Those that describe respondents are never stored.
KEPT = (
    "question_traits_", "question_traits_var_", "question_bias_", "question_bias_var_", "trace_", "converged_",
    "fallbacks_", "n_traits_", "n_groups_", "bias_variance_", "style_variance_", "importance_", "n_answers_",
)  # fmt: skip


class BayesianModel(SurveyModel):
    """The base of `DRAL` and `CalibratedDRAL`, which give probabilities and can be saved.

    Attributes
    ----------
    bank_ : ItemParameters
        The item bank: each question's slopes, offsets and noise, as `dral/respondent.py` describes them.
    population_ : Mixture
        The prior for a new respondent.
    question_traits_ : ndarray of shape (d, h)
        Each question's loading on each trait.

    Examples
    --------
    >>> from survey_lib import DRAL, simulate
    >>> model = DRAL(n_traits=2).fit(simulate(300, 8).responses)
    >>> mean, covariance = model.interview().belief.traits
    >>> covariance
    array([[1., 0.],
           [0., 1.]])
    """

    bank_: ItemParameters
    population_: Mixture
    question_traits_: np.ndarray

    def condition(self, levels: np.ndarray) -> "Posterior":
        return Posterior(self, self._checked(levels))

    def expected(self, rows: np.ndarray) -> np.ndarray:
        rows = self._checked(rows, ndim=2)
        expected = np.empty(rows.shape)
        in_batches(respondent.expect_each, (self.bank_, self.population_, respondent.SWEEPS), [rows, expected])
        return expected

    def save(self, path: str | Path) -> None:
        storage.write(self, Path(path))

    def content(self) -> dict[str, Any]:
        """Gather what `save` writes, and `load_model` reads.

        Returns
        -------
        dict
            The settings, the questions and the population.
        """
        self._require_fitted()
        if type(self).__module__.rpartition(".")[0] != __package__:
            raise ValueError(f"{type(self).__name__} cannot be saved: only DRAL and CalibratedDRAL can")
        for name in self.names_:
            if not isinstance(name, str | int | float):
                raise ValueError(f"cannot save the question named {name!r}: names must be text or numbers")
        return {
            "class": type(self).__name__,
            "settings": self.get_params(),
            "questions": [asdict(question) for question in self.questions_],
            "margins": {"slope": self.bank_.slope.T, "offset": self.bank_.offset, "noise": self.bank_.noise},
            "population": self.population_._asdict(),
            "learned": {name: getattr(self, name) for name in KEPT if hasattr(self, name)},
        }

    def _freeze(self, slope: np.ndarray, offset: np.ndarray, noise: np.ndarray) -> None:
        """Fix the questions for interviews. `slope` and `offset` have a row for each threshold of each question."""
        first = np.cumsum([0, *(self.n_levels_ - 1)])
        self.bank_ = ItemParameters(first, np.ascontiguousarray(slope.T), offset.copy(), noise.copy(), self.codes_)


class Posterior:
    """A Bayesian model's belief about one respondent. `beliefs.WithProbabilities` lists its members' shapes."""

    def __init__(self, model: BayesianModel, levels: np.ndarray) -> None:
        self.items = model.bank_
        self.n_traits = model.question_traits_.shape[1]
        self.unasked = levels < 0
        self.mixture, self.log_evidence = respondent.condition(self.items, model.population_, levels, respondent.SWEEPS)
        self.probabilities, self.expected, self.moments = respondent.predict(self.items, self.mixture)

    @property
    def entropy(self) -> np.ndarray:
        """h(p_j) = -sum_r p_j(r) log p_j(r), the paper's Equation 2."""
        return special.entr(self.probabilities).sum(axis=1)

    @property
    def variance(self) -> np.ndarray:
        """Var(x_j) = sum_r p_j(r) (r - E[r])^2, with each level r at its code."""
        return (self.probabilities * (self.items.codes - self.expected[:, None]) ** 2).sum(axis=1)

    @cached_property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean and covariance of the respondent's traits."""
        mean, cov = self.mixture.moments()
        h = self.n_traits
        return mean[:h], cov[:h, :h]

    def loss_after(self, candidates: np.ndarray, loss: int, weights: np.ndarray | None = None) -> np.ndarray:
        """The loss expected to remain after asking each candidate; see `lookahead.expected_loss`."""
        if np.shape(candidates) != self.unasked.shape or loss not in (ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE):
            raise ValueError("loss_after needs a mask with a place for each question, and one of the losses in beliefs")
        weights = self.unasked * (1.0 if weights is None else weights)
        return lookahead.expected_loss(self.items, self.mixture, self.moments, candidates, weights, loss, self.n_traits)

    def covariance(self) -> Covariance:
        """Of the unasked answers: exact in their variances, and otherwise to first order. It is zero where answered."""
        factors = linearised.answer_factors(self.items, self.mixture, self.moments, self.unasked)
        common = (factors**2).sum(axis=0)
        return Covariance(factors, unique=np.maximum(self.variance * self.unasked - common, 0))

    def answer_covariance(self) -> np.ndarray:
        return self.covariance().dense()
