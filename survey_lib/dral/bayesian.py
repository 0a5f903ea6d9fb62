"""What DRAL and CalibratedDRAL share once they are fitted: a items of questions and a population."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from survey_lib import storage
from survey_lib._utils.compiled import in_batches
from survey_lib._utils.linalg import Covariance
from survey_lib.dral import lookahead, respondent
from survey_lib.model import SurveyModel

# Learned attributes that describe questions or the population. Those that describe respondents are never stored.
KEPT = (
    "question_traits_", "question_traits_var_", "question_bias_", "question_bias_var_", "trace_", "converged_",
    "n_traits_", "n_groups_", "bias_variance_", "style_variance_", "importance_", "n_answers_",
)  # fmt: skip


class Posterior:
    """What a Bayesian model believes about one respondent. Arrays have a row for every question."""

    def __init__(self, model: "BayesianModel", levels: np.ndarray) -> None:
        levels = np.ascontiguousarray(levels, dtype=np.int8)  # any other layout would be compiled afresh
        self.items, self.n_traits, self.unasked = model.bank_, model.question_traits_.shape[1], levels < 0
        self.mixture, self.log_evidence = respondent.condition(
            model.bank_, model.population_, levels, respondent.SWEEPS
        )
        self.probabilities, self.expected = respondent.predict(self.items, self.mixture)

    @property
    def entropy(self) -> np.ndarray:
        """h(p_j) = -sum_r p_j(r) log p_j(r), the paper's Equation 2."""
        return special.entr(self.probabilities).sum(axis=1)

    @property
    def variance(self) -> np.ndarray:
        """Each prediction's expected squared error."""
        return (self.probabilities * (self.items.codes - self.expected[:, None]) ** 2).sum(axis=1)

    @cached_property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean and covariance of the respondent's traits."""
        mean, cov = self.mixture.moments()
        return mean[: self.n_traits], cov[: self.n_traits, : self.n_traits]

    def loss_after(self, candidates: np.ndarray, loss: int, weights: np.ndarray | None = None) -> np.ndarray:
        """The loss expected to remain after asking each candidate; see `lookahead.expected_loss`."""
        counts = self.unasked * (1.0 if weights is None else weights)
        return lookahead.expected_loss(self.items, self.mixture, candidates, counts, loss, self.n_traits)

    def covariance(self) -> Covariance:
        """Of the unasked answers, to first order in x, with exact variances. Zero where answered."""
        factors = respondent.answer_factors(self.items, self.mixture, self.unasked)
        return Covariance(factors, np.maximum(self.variance * self.unasked - (factors**2).sum(axis=0), 0))

    def answer_covariance(self) -> np.ndarray:
        return self.covariance().dense()


class BayesianModel(SurveyModel):
    bank_: respondent.ItemParameters
    population_: respondent.Mixture
    question_traits_: np.ndarray  # (questions, traits)

    def freeze(self, slope: np.ndarray, offset: np.ndarray, noise: np.ndarray) -> None:
        """Fix the questions for interviewing. `slope` and `offset` have a row for each threshold of each question."""
        first = np.cumsum([0, *(len(question.codes) - 1 for question in self.questions_)])
        self.bank_ = respondent.ItemParameters(
            first, np.ascontiguousarray(slope.T), offset.copy(), noise.copy(), self.codes_
        )

    def condition(self, levels: np.ndarray) -> Posterior:
        return Posterior(self, levels)

    def expected(self, rows: np.ndarray) -> np.ndarray:
        found = np.empty(rows.shape)
        in_batches(respondent.expect_each, (self.bank_, self.population_), [np.ascontiguousarray(rows), found])
        return found

    def save(self, path: str | Path) -> None:
        """Write the model as JSON: its questions and its population, and nothing about any one respondent."""
        storage.write(self, Path(path))

    def content(self) -> dict[str, Any]:
        """What `save` writes, and `load_model` reads."""
        self.require_fitted()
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
