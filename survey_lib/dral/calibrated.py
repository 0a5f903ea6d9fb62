"""CalibratedDRAL: DRAL with its priors learned from the training answers. It is not in the paper."""

import numpy as np
from threadpoolctl import threadpool_limits

from survey_lib._utils.arguments import require_count
from survey_lib._utils.linalg import orientation, principal_axes
from survey_lib.dral import split_ballot
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.gibbs import Sampler
from survey_lib.dral.respondent import Mixture, condition
from survey_lib.responses import Responses

VALIDATION_SIZE = 1000  # the most held-out respondents on whom groups are tested


class CalibratedDRAL(BayesianModel):
    """The model to use on real surveys: DRAL with hierarchical priors, fitted by Gibbs sampling.

    Its settings are ceilings. It learns how many traits and groups the data support, and how large they are.

    Parameters
    ----------
    n_traits : int, optional
        The most traits. By default there is one for every four answers in a typical row, and from 16 to 48 in all,
        since long questionnaires have many narrow topics.
    n_groups : int, default 6
        The most groups, such as political camps, that the population may fall into. Groups are kept only if they
        explain held-out respondents better than one Gaussian does.
    response_style : bool, default True
        Let each respondent favour the middle or the ends of a scale.
    n_sweeps : int, optional
        The sweeps of the sampler that are averaged. Its burn-in is in proportion. By default there are 60 if a typical
        question has 400 answers, and up to 120 if it has fewer, since the draws then vary more.
    learn_priors : bool, default True
        If False, keep the paper's N(0, 1) priors, to show what they cost.
    random_state : int or None, default 0
        The sampler's seed.

    Attributes
    ----------
    question_traits_ : ndarray of shape (d, h)
        Each question's loadings on uncorrelated traits of unit variance, with the strongest trait first.
    n_traits_ : int
        How many traits carry 2% or more of the ratings' variance.
    n_groups_ : int
        How many groups were kept.
    bias_variance_, style_variance_ : float
        How much respondents differ in their average rating, and in their response style.

    Examples
    --------
    >>> from survey_lib import CalibratedDRAL, load_dataset
    >>> model = CalibratedDRAL().fit(load_dataset("bfi").take(slice(500)))
    >>> interview = model.interview(answers={"N1": 6})
    >>> bool(interview.predict()["N2"] > model.interview().predict()["N2"])
    True
    """

    default_rule = "expected_error"

    def __init__(
        self,
        n_traits: int | None = None,
        *,
        n_groups: int = 6,
        response_style: bool = True,
        n_sweeps: int | None = None,
        learn_priors: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_traits = n_traits
        self.n_groups = n_groups
        self.response_style = response_style
        self.n_sweeps = n_sweeps
        self.learn_priors = learn_priors
        self.random_state = random_state

    def learn(self, responses: Responses) -> None:
        require_count("n_groups", self.n_groups, 1)
        responses = responses.take((responses.levels >= 0).any(axis=1))
        n_answers = (responses.levels >= 0).sum()
        answers_per_row = n_answers // len(responses)
        answers_per_question = n_answers / len(responses.questions)
        self._max_traits = int(np.clip(answers_per_row // 4, 16, 48)) if self.n_traits is None else self.n_traits
        sweeps = int(np.clip(60 * 400 / answers_per_question, 60, 120)) if self.n_sweeps is None else self.n_sweeps
        require_count("n_traits", self._max_traits, 1)
        require_count("n_sweeps", sweeps, 20)
        with threadpool_limits(1):  # the matrices are small, and BLAS threads only get in one another's way
            self._blocks = split_ballot.never_together(responses.levels)
            chain = self._burn_in(responses, sweeps, np.random.default_rng(self.random_state))
            self._average(chain, sweeps)

    def _burn_in(self, responses: Responses, sweeps: int, rng: np.random.Generator) -> Sampler:
        """Start a chain. If there may be groups, a quarter of the respondents are held out at first, to test them."""
        # Groups would link blocks of questions that nobody answered together.
        try_groups = self.learn_priors and self.n_groups > 1 and not self._blocks and len(responses) >= 40
        everyone = responses.take(rng.permutation(len(responses)))
        n_train = len(everyone) * 3 // 4 if try_groups else len(everyone)
        n_traits = min(self._max_traits, len(responses.questions)) + 1  # one more, for respondent bias
        chain = Sampler(everyone.take(slice(n_train)), n_traits, self.response_style, rng)
        if not self.learn_priors:
            chain.fix_priors()
        chain.run(sweeps // 6, relaxation=0)  # far from the posterior, over-relaxing would only overshoot
        if not try_groups:
            chain.run(sweeps // 3)
            return chain

        chain.regroup(self.n_groups)
        chain.run(sweeps // 6)
        self._average(chain, sweeps // 4)
        if not self._groups_help(everyone.levels[n_train:][:VALIDATION_SIZE]):
            chain.regroup(1)
        chain.admit(everyone.levels)
        chain.run(sweeps // 12)
        return chain

    def _groups_help(self, held_out: np.ndarray) -> bool:
        """Is the log marginal likelihood higher with groups than with one Gaussian, by more than a standard error?"""

        def log_evidence(population: Mixture) -> np.ndarray:
            return np.array([condition(self.bank_, population, levels, 1)[1] for levels in held_out])

        gain = log_evidence(self.population_) - log_evidence(Mixture.of_one(*self.population_.moments()))
        return bool(gain.mean() > gain.std() / np.sqrt(len(gain)))

    def _average(self, chain: Sampler, sweeps: int) -> None:
        """Traits can rotate from draw to draw, so average what cannot: each group's mean and covariance of ratings."""
        n_groups, d = len(chain.weights), len(chain.t)
        total_weight = np.zeros(n_groups)
        first_moment = np.zeros((n_groups, d))
        second_moment = np.zeros((n_groups, d, d))
        thresholds, style_variances = [], []
        for _ in range(sweeps // 2):
            chain.run(2)
            means = chain.means @ chain.t.T + chain.bias
            trait_covs = np.linalg.inv(chain.precisions)
            total_weight += chain.weights
            for g, weight in enumerate(chain.weights):
                first_moment[g] += weight * means[g]
                second_moment[g] += weight * (chain.t @ trait_covs[g] @ chain.t.T + np.outer(means[g], means[g]))
            thresholds.append(chain.thresholds[chain.inner])
            style_variances.append(chain.style_variance)
        self.style_variance_ = float(np.mean(style_variances))

        kept = total_weight > 0.005 * total_weight.sum()
        weights = total_weight[kept]
        means = first_moment[kept] / weights[:, None]
        covs = second_moment[kept] / weights[:, None, None] - means[:, :, None] * means[:, None]
        if self._blocks:
            covs = split_ballot.completed_covariance(covs[0], self._blocks)[None]
        self._prepare_interviews(Mixture(weights / weights.sum(), means, covs), np.mean(thresholds, axis=0))

    def _prepare_interviews(self, ratings: Mixture, thresholds: np.ndarray) -> None:
        """A new respondent is w = (s, style), where s are the principal components of the ratings."""
        bias, cov = ratings.moments()
        n_components = (self._max_traits + 1) * (2 if self._blocks else 1)
        values, vectors = principal_axes(cov, n_components)
        vectors *= orientation(vectors, self.names_)
        loadings = vectors * np.sqrt(values)

        self.question_traits_ = loadings[:, : self._max_traits]
        noisy_variance = cov.trace() + len(cov)
        self.n_traits_ = int((values[: self._max_traits] > 0.02 * noisy_variance).sum())
        self.n_groups_ = len(ratings.weights)
        self.bias_variance_ = float(cov.mean())  # the variance of a respondent's average rating

        # margin = s . t + b - threshold * (1 + style) + noise, with the style scaled to unit variance
        question = np.repeat(np.arange(len(cov)), self.n_levels_ - 1)
        slope = np.column_stack([loadings[question], -thresholds * np.sqrt(self.style_variance_)])
        noise = 1 + cov.diagonal() - (loadings**2).sum(axis=1)  # which takes in what the components leave out
        self._freeze(slope, bias[question] - thresholds, noise)

        # Each group's distribution of ratings, turned into one of w. Its last entry, the style, is N(0, 1) in all.
        to_traits = vectors * (values > 1e-9) / np.sqrt(values + 1e-12)
        means = np.pad((ratings.means - bias) @ to_traits, [(0, 0), (0, 1)])
        covs = np.pad(to_traits.T @ ratings.covs @ to_traits, [(0, 0), (0, 1), (0, 1)])
        covs += 1e-9 * np.eye(len(values) + 1)
        covs[:, -1, -1] = 1.0
        self.population_ = Mixture(ratings.weights, means, covs)
