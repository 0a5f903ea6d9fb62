"""CalibratedDRAL: DRAL with its priors learned from the training answers."""

import numpy as np
from threadpoolctl import threadpool_limits

from survey_lib._utils.arguments import require_count
from survey_lib._utils.linalg import orientation, principal_axes
from survey_lib.dral import blocks
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.gibbs import Sampler
from survey_lib.dral.respondent import Mixture, condition
from survey_lib.responses import Responses

VALIDATION_SIZE = 1000  # the most people on whom groups are judged


class CalibratedDRAL(BayesianModel):
    """The model to use on real surveys. The settings are ceilings: it learns how much of each the data supports.

    Unless `n_traits` is given, there is room for one trait to every four answers in a typical row, from 16 to 48:
    long questionnaires have many narrow topics. Without `learn_priors`, it keeps the paper's, to show what they cost.

    After `fit`, `question_traits_` holds the loadings on uncorrelated, unit-variance traits, strongest first;
    `n_traits_` counts those that carry 2% or more of the ratings' variance; `n_groups_` is 1 unless groups help;
    `bias_variance_` and `style_variance_` are the sizes of respondent bias and of response style.
    """

    default_rule = "expected_error"

    def __init__(
        self, n_traits: int | None = None, *, n_groups: int = 6, response_style: bool = True, n_sweeps: int = 120,
        learn_priors: bool = True, random_state: int | None = 0,
    ) -> None:  # fmt: skip
        self.n_traits = n_traits
        self.n_groups = n_groups
        self.response_style = response_style
        self.n_sweeps = n_sweeps
        self.learn_priors = learn_priors
        self.random_state = random_state

    def learn(self, responses: Responses) -> None:
        require_count("n_groups", self.n_groups, 1)
        require_count("n_sweeps", self.n_sweeps, 20)
        responses = responses.take((responses.levels >= 0).any(axis=1))
        answers = (responses.levels >= 0).sum() // len(responses)
        self._max_traits = int(np.clip(answers // 4, 16, 48)) if self.n_traits is None else self.n_traits
        require_count("n_traits", self._max_traits, 1)
        rng = np.random.default_rng(self.random_state)
        with threadpool_limits(1):  # the matrices are small, and BLAS threads only get in one another's way
            self._apart = blocks.never_together(responses.levels)
            self._average(self._warm_up(responses, rng), self.n_sweeps)

    def _warm_up(self, responses: Responses, rng: np.random.Generator) -> Sampler:
        """A chain past its burn-in. If there may be groups, a quarter of the people are kept back to judge them."""
        # Groups would link blocks that nobody answered together.
        try_groups = self.learn_priors and self.n_groups > 1 and not self._apart and len(responses) >= 40
        everyone = responses.take(rng.permutation(len(responses)))
        first = everyone.take(slice(len(everyone) * 3 // 4 if try_groups else None))
        chain = Sampler(first, min(self._max_traits, len(responses.questions)) + 1, self.response_style, rng)
        if not self.learn_priors:
            chain.fix_priors()
        chain.run(self.n_sweeps // 6, relaxation=0)  # far from the posterior, over-relaxing would only overshoot
        if try_groups:
            chain.regroup(self.n_groups)
            chain.run(self.n_sweeps // 6)
            self._average(chain, self.n_sweeps // 4)
            if not self._groups_help(everyone.levels[len(first) :][:VALIDATION_SIZE]):
                chain.regroup(1)
            chain.admit(everyone.levels)
        chain.run(self.n_sweeps // 12 if try_groups else self.n_sweeps // 3)
        return chain

    def _groups_help(self, unseen: np.ndarray) -> bool:
        """Do the groups explain these people better than one Gaussian does, by more than a standard error?"""
        mean, cov = self.population_.moments()
        grouped, single = (
            np.array([condition(self.bank_, population, levels, 1)[1] for levels in unseen])
            for population in (self.population_, Mixture(np.ones(1), mean[None], cov[None]))
        )
        gain = grouped - single
        return bool(gain.mean() > gain.std() / np.sqrt(len(gain)))

    def _average(self, chain: Sampler, sweeps: int) -> None:
        """Traits can rotate from draw to draw, so average what cannot: each group's mean and covariance of ratings."""
        groups, d = len(chain.weights), len(chain.t)
        weights, first, second, others = np.zeros(groups), np.zeros((groups, d)), np.zeros((groups, d, d)), []
        for _ in range(sweeps // 2):
            chain.run(2)
            mean, cov = chain.means @ chain.t.T + chain.bias, np.linalg.inv(chain.precisions)
            weights += chain.weights
            first += chain.weights[:, None] * mean
            for g, weight in enumerate(chain.weights):
                second[g] += weight * (chain.t @ cov[g] @ chain.t.T + np.outer(mean[g], mean[g]))
            others.append((chain.thresholds[chain.inner], chain.style_variance))
        thresholds, style_variance = (np.mean(draws, axis=0) for draws in zip(*others, strict=True))
        self.style_variance_ = float(style_variance)

        kept = weights > 0.005 * weights.sum()
        weights, means = weights[kept], first[kept] / weights[kept, None]
        covs = second[kept] / weights[:, None, None] - means[:, :, None] * means[:, None]
        if self._apart:
            covs = blocks.unlinked(covs[0], self._apart)[None]
        self._prepare_interviews(Mixture(weights / weights.sum(), means, covs), thresholds, chain.n_levels)

    def _prepare_interviews(self, ratings: Mixture, thresholds: np.ndarray, n_levels: np.ndarray) -> None:
        """A new respondent is x = (s, u): the ratings' principal components, and response style."""
        bias, total = ratings.moments()
        values, vectors = principal_axes(total, (self._max_traits + 1) * (2 if self._apart else 1))
        vectors *= orientation(vectors, self.names_)
        loadings, to_traits = vectors * np.sqrt(values), vectors * (values > 1e-9) / np.sqrt(values + 1e-12)
        self.question_traits_ = loadings[:, : self._max_traits]  # the one component more makes room for respondent bias
        self.n_traits_ = int((values[: self._max_traits] > 0.02 * (total.trace() + len(total))).sum())
        self.n_groups_ = len(ratings.weights)
        self.bias_variance_ = float(total.mean())  # the variance of a respondent's average rating
        noise = 1 + total.diagonal() - (loadings**2).sum(axis=1)  # plus what the components leave out

        # margin = s.t + b - threshold * (1 + u), with u scaled to unit variance
        question = np.repeat(np.arange(len(n_levels)), n_levels - 1)
        slope = np.column_stack([loadings[question], -thresholds * np.sqrt(self.style_variance_)])
        self.freeze(slope, bias[question] - thresholds, noise)
        means = np.pad((ratings.means - bias) @ to_traits, [(0, 0), (0, 1)])
        covs = np.pad(to_traits.T @ ratings.covs @ to_traits, [(0, 0), (0, 1), (0, 1)]) + 1e-9 * np.eye(len(values) + 1)
        covs[:, -1, -1] = 1.0
        self.population_ = Mixture(ratings.weights, means, covs)
