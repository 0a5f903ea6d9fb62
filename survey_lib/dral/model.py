"""The paper's DRAL: its fit by our own EP, and what it keeps for interviews. docs/paper.md lists our choices."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from survey_lib._utils.arguments import require_count, require_size
from survey_lib._utils.linalg import orientation, principal_axes
from survey_lib.dral import ep, split_ballot
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.convergence import APPROXIMATIONS, should_fall_back, stopping_tolerance
from survey_lib.dral.priors import RESPONDENT_VARIANCE, ThresholdPriors, prior_state, threshold_priors
from survey_lib.dral.respondent import Mixture
from survey_lib.responses import Responses

START_PRECISION = 10  # of the temporary site that holds each question's traits near their starting values


class DRAL(BayesianModel):
    """The paper's model, fitted by expectation propagation (EP).

    Respondent i has h traits s_i and a bias b_si, and question j has h traits t_j and a bias b_tj. All have the prior
    N(0, 1). The answer is the level r for which::

        theta_i,r  <  s_i . t_j + b_si + b_tj + N(0, beta^2)  <  theta_i,r+1

    where theta_i are the respondent's own thresholds. In the terms of item response theory, this is a multidimensional
    ordinal probit model.

    Parameters
    ----------
    n_traits : int, default 5
        The paper's h: the number of hidden traits.
    beta : float, default 1.0
        The standard deviation of the noise in a rating. The larger it is, the less each answer tells.
    tolerance : float, default 0.01
        EP stops once a sweep changes the ratings by less than this. If the questions have under 500 answers each, it
        asks for a fraction of this, down to 1/64.
    max_sweeps : int, default 5000
        The most passes through the answers. If they run out, `fit` gives a `ConvergenceWarning`.
    random_state : int or None, default 0
        The seed of the faint noise in the starting traits.

    Attributes
    ----------
    question_traits_, question_traits_var_ : ndarray of shape (d, h)
        The posterior means and variances of t, with the strongest trait first.
    question_bias_, question_bias_var_ : ndarray of shape (d,)
        The same for b_t.
    respondent_traits_, respondent_traits_var_ : ndarray of shape (n, h)
        The same for s.
    respondent_bias_, respondent_bias_var_ : ndarray of shape (n,)
        The same for b_s.
    cuts_, cuts_var_ : ndarray of shape (n, thresholds)
        The same for the thresholds, or cut points, theta. Each length of scale has a set, and the shortest is first.
    trace_ : ndarray of shape (sweeps,)
        The root mean square change in the ratings that each sweep proposed.
    fallbacks_ : tuple of int
        The sweeps after which EP moved on to another message approximation, because it was oscillating or had
        stalled. With sparse data there is usually one. Notebook 04b and `dral/convergence.py` have the equations.
    converged_ : bool
        Whether EP reached its tolerance.

    Examples
    --------
    >>> import numpy as np
    >>> from survey_lib import DRAL, simulate
    >>> truth = simulate(n_respondents=600, n_questions=20, n_traits=2)
    >>> model = DRAL(n_traits=2).fit(truth.responses)
    >>> model.converged_, model.question_traits_.shape
    (True, (20, 2))
    >>> bool(np.corrcoef(model.question_bias_, truth.question_bias)[0, 1] > 0.95)
    True
    """

    default_rule = "information_gain"

    def __init__(
        self,
        n_traits: int = 5,
        *,
        beta: float = 1.0,
        tolerance: float = 0.01,
        max_sweeps: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        self.n_traits = n_traits
        self.beta = beta
        self.tolerance = tolerance
        self.max_sweeps = max_sweeps
        self.random_state = random_state

    def learn(self, responses: Responses) -> None:
        require_count("n_traits", self.n_traits, 1)
        require_count("max_sweeps", self.max_sweeps, 1)
        require_size("beta", self.beta, zero=False)
        require_size("tolerance", self.tolerance)
        thresholds = threshold_priors(responses.n_levels)
        state = self._run_ep(responses, thresholds)
        self._keep_posterior(state)
        self._prepare_interviews(responses, thresholds)
        if not self.converged_:
            message = f"EP did not converge in {self.max_sweeps} sweeps, and its last change was {self.trace_[-1]:.2g}"
            warnings.warn(f"{message}: raise max_sweeps, or lower n_traits", ConvergenceWarning, stacklevel=3)

    def _run_ep(self, responses: Responses, thresholds: ThresholdPriors) -> ep.State:
        """Approximate the posterior of Equation 1. This is notebook 04b's `fit`."""
        n, d = responses.levels.shape
        answers = ep.Answers.of(responses.levels)
        state = prior_state(n, d, self.n_traits, len(answers.level), thresholds)
        fallbacks: list[int] = []

        def sweep() -> float:
            approximation = APPROXIMATIONS[len(fallbacks)]
            return ep.sweep(answers, state, thresholds.first, responses.n_levels, float(self.beta), approximation)

        # Traits that start at zero stay there, so the first sweep has an extra site, N(guess, 0.1), on each t.
        guess = starting_traits(responses, self.n_traits, np.random.default_rng(self.random_state)).T
        extra_site = START_PRECISION * np.stack([np.ones_like(guess), guess])
        state.questions[:, :-1] += extra_site
        trace = [sweep()]
        state.questions[:, :-1] -= extra_site

        tolerance = stopping_tolerance(self.tolerance, len(answers.level) / d)
        while len(trace) < self.max_sweeps and trace[-1] >= tolerance:
            trace.append(sweep())
            if should_fall_back(trace) and len(fallbacks) + 1 < len(APPROXIMATIONS):
                fallbacks.append(len(trace))

        self.trace_ = np.array(trace)
        self.fallbacks_ = tuple(fallbacks)
        self.converged_ = bool(trace[-1] < tolerance)
        return state

    def _keep_posterior(self, state: ep.State) -> None:
        s, s_var = moments(state.respondents)
        t, t_var = moments(state.questions)
        self.respondent_bias_, self.respondent_bias_var_ = s[:, -1], s_var[:, -1]
        self.question_bias_, self.question_bias_var_ = t[:, -1], t_var[:, -1]
        self.cuts_, self.cuts_var_ = moments(state.thresholds)

        # The traits are identified only up to a rotation. Report them on their principal axes, so that fits agree.
        _, rotation = principal_axes(t[:, :-1].T @ t[:, :-1], self.n_traits)
        rotation *= orientation(t[:, :-1] @ rotation, self.names_)
        self.respondent_traits_ = s[:, :-1] @ rotation
        self.question_traits_ = t[:, :-1] @ rotation
        self.respondent_traits_var_ = s_var[:, :-1] @ rotation**2
        self.question_traits_var_ = t_var[:, :-1] @ rotation**2

    def _prepare_interviews(self, responses: Responses, thresholds: ThresholdPriors) -> None:
        """Freeze the questions at their posterior means, so that a margin is linear in a new respondent.

        The respondent is w = (s, b_s, each free threshold minus its prior mean), and

            margin = s . t_j + b_s + b_tj - theta + noise = (t_j, 1, -1 at theta) . w + (b_tj - E[theta]) + noise
        """
        n_levels = responses.n_levels
        loadings = np.column_stack([self.question_traits_, np.ones(len(n_levels))])
        if disjoint := split_ballot.never_together(responses.levels):  # not in the paper, and rare
            loadings = split_ballot.completed_loadings(loadings, disjoint)

        # There is a margin for each threshold of each question. If the questions have 3, 2 and 3 levels, the margins
        # belong to the questions 0, 0, 1, 2, 2 and to the thresholds 1, 2, 0, 1, 2.
        question = np.repeat(np.arange(len(n_levels)), n_levels - 1)
        threshold = np.concatenate(
            [first + np.arange(n - 1) for first, n in zip(thresholds.first, n_levels, strict=True)]
        )
        at_threshold = np.eye(len(thresholds.mean))[threshold][:, thresholds.is_free]
        slope = np.hstack([loadings[question], -at_threshold])
        offset = self.question_bias_[question] - thresholds.mean[threshold]
        # What is still unknown about a question acts as extra noise: Var(s . t) gains v_t E[s^2], under the prior.
        noise = self.beta**2 + self.question_bias_var_ + RESPONDENT_VARIANCE * self.question_traits_var_.sum(axis=1)
        self._freeze(slope, offset, noise)
        variances = np.repeat([RESPONDENT_VARIANCE, 1.0], [loadings.shape[1], at_threshold.shape[1]])
        self.population_ = Mixture.of_one(np.zeros(len(variances)), np.diag(variances))


def starting_traits(responses: Responses, n_traits: int, rng: np.random.Generator) -> np.ndarray:
    """Guess at the questions' traits, from the principal components of the standardised answers.

    Parameters
    ----------
    responses : Responses
        The training answers.
    n_traits : int
        The paper's h.
    rng : numpy.random.Generator
        Draws a faint noise, so that no trait starts at exactly zero.

    Returns
    -------
    ndarray of shape (d, h)
        A starting value for each t_j.

    Examples
    --------
    >>> import numpy as np
    >>> from survey_lib import simulate
    >>> from survey_lib.dral import starting_traits
    >>> starting_traits(simulate(300, 8).responses, 2, np.random.default_rng(0)).shape
    (8, 2)
    """
    cov = responses.covariance()
    sd = np.sqrt(cov.diagonal() + 1e-9)
    values, vectors = principal_axes(cov / np.outer(sd, sd), n_traits)
    traits = rng.normal(scale=1e-3, size=(len(cov), n_traits))
    traits[:, : len(values)] += vectors * np.sqrt(values)
    return traits


def moments(natural: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances, with a row for each respondent or question."""
    precision, shift = natural
    return (shift / precision).T, (1 / precision).T
