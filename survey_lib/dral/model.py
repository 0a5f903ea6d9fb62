"""DRAL, exactly as in the paper: rating = s.t + b_s + b_t + N(0, beta^2), cut by each respondent's thresholds."""

from functools import partial

import numpy as np

from survey_lib._utils.arguments import require_count, require_size
from survey_lib._utils.linalg import orientation, principal_axes
from survey_lib.dral import blocks, ep
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.respondent import Mixture
from survey_lib.responses import Responses

# Weakly supported traits can circle for ever. Each time that they do, EP moves on to steadier messages.
APPROXIMATIONS = [
    ep.Approximation(0.0, 0.0),
    ep.Approximation(1.0, 0.0),
    ep.Approximation(1.0, 0.25),
    ep.Approximation(1.0, 0.5),
    ep.Approximation(1.0, 1.0),
]
PATIENCE = 40  # sweeps between checks for progress
WELL_ANSWERED = 500  # answers to a question
STALL_TOLERANCE = 0.01 / 64  # the smallest change at which EP stops by default
FIXED = 1e12  # the precision of a threshold that does not move


class DRAL(BayesianModel):
    """The paper's model, with N(0, 1) priors, fitted by expectation propagation.

    After `fit`, `question_traits_`, `question_bias_`, `respondent_traits_`, `respondent_bias_` and `cuts_` hold
    posterior means, and the same names ending in `_var_` hold variances. `trace_` is the root mean square change
    in the ratings that each sweep proposes; EP stops, `converged_`, when that falls below `tolerance`, or a
    fraction of it if the questions have under 500 answers each.
    """

    default_rule = "information_gain"

    def __init__(
        self, n_traits: int = 5, *, beta: float = 1.0, tolerance: float = 0.01, max_sweeps: int = 2000,
        random_state: int | None = 0,
    ) -> None:  # fmt: skip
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
        n_levels, answers = responses.n_levels, ep.Answers.of(responses.levels)
        first_threshold, threshold_mean, threshold_precision = threshold_priors(n_levels)
        state = prior_state(
            responses.levels.shape, self.n_traits, len(answers.level), threshold_mean, threshold_precision
        )
        sweep = partial(ep.sweep, answers, state, first_threshold, n_levels, float(self.beta))

        # The first sweep leans on a guess. Its sites then hold the traits away from zero, under the true prior.
        guess = starting_traits(responses, self.n_traits, np.random.default_rng(self.random_state)).T
        initial_site = 10 * np.stack([np.ones_like(guess), guess])
        state.questions[:, :-1] += initial_site
        trace, step = [sweep(APPROXIMATIONS[0])], 0
        state.questions[:, :-1] -= initial_site

        # Questions with few answers are loosely held: they drift slowly, and a small change hides a long way to go.
        enough = self.tolerance * np.clip(len(answers.level) / len(n_levels) / WELL_ANSWERED, 0.25, 1) ** 3
        while len(trace) < self.max_sweeps and trace[-1] >= enough:
            trace.append(sweep(APPROXIMATIONS[step]))
            if oscillating(trace):
                step = min(step + 1, len(APPROXIMATIONS) - 1)
        self.trace_, self.converged_ = np.array(trace), bool(trace[-1] < enough)

        (s, s_var), (t, t_var) = moments(state.respondents), moments(state.questions)
        # Rotating all the traits changes no prediction. Report them on their principal axes, so that fits agree.
        _, turn = principal_axes(t[:, :-1].T @ t[:, :-1], self.n_traits)
        turn *= orientation(t[:, :-1] @ turn, self.names_)
        self.question_traits_, self.question_traits_var_ = t[:, :-1] @ turn, t_var[:, :-1] @ turn**2
        self.respondent_traits_, self.respondent_traits_var_ = s[:, :-1] @ turn, s_var[:, :-1] @ turn**2
        self.question_bias_, self.question_bias_var_ = t[:, -1], t_var[:, -1]
        self.respondent_bias_, self.respondent_bias_var_ = s[:, -1], s_var[:, -1]
        self.cuts_, self.cuts_var_ = moments(state.thresholds)
        self._prepare_interviews(first_threshold, threshold_mean, threshold_precision < FIXED, responses)

    def _prepare_interviews(
        self, first_threshold: np.ndarray, threshold_mean: np.ndarray, free: np.ndarray, responses: Responses
    ) -> None:
        """A new respondent is x = (s, b_s, each free threshold minus its prior mean), with prior N(0, I)."""
        n_levels = responses.n_levels
        question = np.repeat(np.arange(len(n_levels)), n_levels - 1)
        threshold = np.concatenate(
            [first + np.arange(n - 1) for first, n in zip(first_threshold, n_levels, strict=True)]
        )
        loadings = np.column_stack([self.question_traits_, np.ones(len(n_levels))])
        if apart := blocks.never_together(responses.levels):
            loadings = blocks.loadings(
                blocks.unlinked(loadings @ loadings.T, apart), loadings.shape[1] * min(len(apart), 8)
            )
        slope = np.hstack([loadings[question], -np.eye(len(free))[threshold][:, free]])
        # What is still unknown about a question acts as extra noise: Var(s.t) gains v_t E[s^2], and E[s^2] = 1.
        noise = self.beta**2 + self.question_bias_var_ + self.question_traits_var_.sum(axis=1)
        self.freeze(slope, self.question_bias_[question] - threshold_mean[threshold], noise)
        self.population_ = Mixture(np.ones(1), np.zeros((1, slope.shape[1])), np.eye(slope.shape[1])[None])


def oscillating(trace: list[float]) -> bool:
    """Are the ratings moving a good deal, and hardly less than a while ago? Or still creeping, very late on?"""
    if len(trace) % PATIENCE or len(trace) < 2 * PATIENCE:
        return False
    if len(trace) >= 20 * PATIENCE and len(trace) % (5 * PATIENCE) == 0:
        return min(trace) > STALL_TOLERANCE
    return min(trace[-PATIENCE:]) > max(0.005, 0.5 * min(trace[-2 * PATIENCE : -PATIENCE]))


def threshold_priors(n_levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One set of thresholds for each scale length L: threshold i ~ N(i - L/2, 1), and the middle one is fixed.

    Returns where each question's set begins, and each threshold's prior mean and precision.
    """
    lengths, which = np.unique(n_levels, return_inverse=True)
    i = np.concatenate([np.arange(1, length) for length in lengths])
    length = np.repeat(lengths, lengths - 1)
    return np.flatnonzero(i == 1)[which], i - length / 2, np.where(i == (length + 1) // 2, FIXED, 1.0)


def prior_state(
    shape: tuple[int, ...], n_traits: int, n_answers: int, threshold_mean: np.ndarray, threshold_precision: np.ndarray
) -> ep.State:
    """Every variable at its prior, and every site flat."""
    respondents, questions = (np.zeros((2, n_traits + 1, size)) for size in shape)
    respondents[0] = questions[0] = 1.0
    thresholds = np.repeat(
        np.stack([threshold_precision, threshold_precision * threshold_mean])[:, :, None], shape[0], axis=2
    )
    s_sites, t_sites, threshold_sites = (np.zeros((2, size, n_answers)) for size in (n_traits + 1, n_traits + 1, 2))
    return ep.State(
        respondents,
        questions,
        thresholds,
        s_sites,
        t_sites,
        threshold_sites,
        np.zeros((2, n_answers)),
        np.zeros(n_answers),
    )


def starting_traits(responses: Responses, n_traits: int, rng: np.random.Generator) -> np.ndarray:
    """Question traits from an SVD of the standardised answers, because all-zero traits would stay zero."""
    cov = responses.covariance()
    sd = np.sqrt(cov.diagonal() + 1e-9)
    values, vectors = principal_axes(cov / np.outer(sd, sd), n_traits)
    traits = rng.normal(scale=1e-3, size=(len(cov), n_traits))
    traits[:, : len(values)] += vectors * np.sqrt(values)
    return traits


def moments(natural: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (natural[1] / natural[0]).T, (1 / natural[0]).T
