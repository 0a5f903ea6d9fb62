"""The Gibbs sampler behind CalibratedDRAL. Read notebook 10 first: it explains the model, and has the main draw.

Respondent i gives question j the level r when

    theta_j,r (1 + style_i)  <  s_i . t_j + b_j + N(0, 1)  <  theta_j,r+1 (1 + style_i)

The priors are hierarchical, which means that their own parameters are learned too:

    s_i ~ N(mean_g, cov_g),  g ~ weights      respondents come in groups
    t_jk ~ Student(centre_k, scale_k)         each trait learns its size, and heavy tails allow narrow traits
    style_i ~ N(0, style_variance)            above 0 favours the middle of a scale, and below 0 its ends

Only trait 0 has a centre, which all the questions share. It plays the paper's respondent bias, at a learned size.
"""

import math

import numpy as np
from scipy import special

from survey_lib.dral import probit
from survey_lib.dral.model import starting_traits
from survey_lib.dral.regressions import draw_rows
from survey_lib.responses import Responses

DEGREES_OF_FREEDOM = 3.0  # of the loadings' Student prior
GROUP_PRIOR = 40.0  # a group's covariance starts as I, with the weight of this many respondents
RELAX = 0.75  # see `Sampler._overrelaxed`
FAR = 1e6  # stands for the infinite thresholds at a scale's ends


class Sampler:
    """The state of one Markov chain. `run` redraws each variable in turn, given the others."""

    learns_priors = True
    thresholds: np.ndarray  # (d, L + 1), with -FAR and FAR beyond each scale's ends
    bias: np.ndarray  # (d,)

    def __init__(self, responses: Responses, n_traits: int, style: bool, rng: np.random.Generator) -> None:
        d = len(responses.questions)
        self.rng = rng
        self.n_levels = responses.n_levels

        # The questions
        self._start_thresholds(responses)
        self.t = np.hstack([np.zeros((d, 1)), starting_traits(responses, n_traits - 1, rng)])

        # The respondents, whom `admit` adds
        self.s = np.zeros((0, n_traits))
        self.style = np.zeros(0)
        self.group = np.zeros(0, dtype=int)

        # The priors
        self.style_variance = 0.05 if style and self.n_levels.max() > 2 else 0.0
        self.centre = np.zeros(n_traits)
        self.trait_precision = np.ones(n_traits)
        self.t_precision = np.full((d, n_traits), 10.0)
        self.bias_precision = 1.0
        self._question_precisions = np.zeros((d, n_traits + 1, n_traits + 1))  # those two, as diagonal matrices
        self.regroup(1)
        self.admit(responses.levels)

    def admit(self, levels: np.ndarray) -> None:
        """Go on with these answers. Their first rows are the respondents so far, and any others start at zero."""
        n, d = levels.shape
        row, column = np.nonzero(levels >= 0)
        self.row, self.column = row, column
        self.entries = probit.Entries(
            row.astype(np.uint32), column.astype(np.uint32), levels[row, column].astype(np.uint8)
        )
        self.row_start = np.searchsorted(row, np.arange(n + 1))

        # The same entries, sorted by question
        self.by_question = np.argsort(column, kind="stable")
        self.row_by_question = self.entries.row[self.by_question]
        self.column_start = np.searchsorted(column[self.by_question], np.arange(d + 1))

        new_rows = (0, n - len(self.s))
        self.s = np.pad(self.s, [new_rows, (0, 0)])
        self.style = np.pad(self.style, new_rows)
        self.group = np.pad(self.group, new_rows)

    def regroup(self, n_groups: int) -> None:
        """Start afresh with this many groups, as equal slices along the strongest trait."""
        n, h = self.s.shape
        strongest = np.argmax((self.t**2).sum(axis=0))
        rank = self.s[:, strongest].argsort().argsort()
        self.group = rank * n_groups // max(n, 1)
        self.weights = np.full(n_groups, 1 / n_groups)
        self.means = np.zeros((n_groups, h))
        self.precisions = np.tile(np.eye(h), (n_groups, 1, 1))
        if n:
            self._draw_groups()

    def fix_priors(self) -> None:
        """Keep the paper's N(0, 1) priors. Trait 0 becomes respondent bias exactly: every question's loading is 1."""
        self.learns_priors = False
        self.centre[0] = self.t[:, 0] = 1.0
        self.t_precision[:, 0] = 1e9
        self.t_precision[:, 1:] = 1.0

    def run(self, sweeps: int, relaxation: float = RELAX) -> None:
        self.relaxation = relaxation
        for sweep in range(sweeps):
            # The thresholds and the priors follow the traits closely, so every other sweep is enough for them.
            self.sweep(with_thresholds=sweep % 2 == 0 or not relaxation)
            if sweep % 2 == 0:
                continue
            if self.learns_priors:
                self._draw_shrinkage()
                self._draw_groups()
            if len(self.weights) > 1:
                self._draw_members()

    def sweep(self, with_thresholds: bool) -> None:
        """Draw the traits and biases. `with_thresholds` also draws the thresholds, styles and questions' scales."""
        ratings = probit.ratings(self.entries, self.s, self.t, self.bias)
        if with_thresholds and self.n_levels.max() > 2:
            self._draw_thresholds(ratings)
        if with_thresholds and self.style_variance:
            self._draw_styles(ratings)
        # Given each answer's noisy rating, the rest is linear regression (Albert and Chib 1993).
        uniform = self.rng.random(len(ratings))
        noisy = probit.noisy_ratings(self.entries, ratings, self.thresholds, self.style, uniform)
        if with_thresholds and self.learns_priors:
            noisy *= self._draw_scales(noisy - ratings).take(self.column)
        self._draw_respondents(noisy)
        self._draw_questions(noisy)

    # Traits and biases

    def _draw_respondents(self, noisy: np.ndarray) -> None:
        """Regress each respondent's noisy ratings, less the questions' biases, on the questions' traits."""
        target = noisy - self.bias.take(self.column)
        shift = np.einsum("gkl,gl->gk", self.precisions, self.means)[self.group]
        regressions = self.row_start, self.entries.column, target, self.t, self.precisions, self.group, shift
        self.s = self._overrelaxed(self.s, *regressions)

    def _draw_questions(self, noisy: np.ndarray) -> None:
        """Regress each question's noisy ratings on the respondents' traits, and on a constant for its bias."""
        d = len(self.t)
        target = noisy.take(self.by_question)
        features = np.hstack([self.s, np.ones((len(self.s), 1))])
        diagonal = np.hstack([self.t_precision, np.full((d, 1), self.bias_precision)])
        precision, k = self._question_precisions, np.arange(features.shape[1])
        precision[:, k, k] = diagonal
        shift = diagonal * np.append(self.centre, 0)
        regressions = self.column_start, self.row_by_question, target, features, precision, np.arange(d), shift
        w = self._overrelaxed(np.column_stack([self.t, self.bias]), *regressions)
        self.t = w[:, :-1].copy()
        self.bias = w[:, -1].copy()

    def _overrelaxed(self, old: np.ndarray, *regressions: np.ndarray) -> np.ndarray:
        """Adler's over-relaxation: new = mean - a (old - mean) + sqrt(1 - a^2) noise.

        This is as valid as a plain draw, and by landing on the far side of the mean it explores much faster.
        """
        a = self.relaxation
        normal = self.rng.standard_normal(old.shape) * (math.sqrt(1 - a**2) / (1 + a))
        return (1 + a) * draw_rows(*regressions, normal) - a * old

    def _draw_scales(self, noise: np.ndarray) -> np.ndarray:
        """Parameter expansion (Liu and Wu 1999): stretch each question's ratings and thresholds by one factor g.

        Taken one at a time, they could only move slowly. The conditional distribution is

            p(g)  proportional to  g^(count - 1) exp(-g^2 square / 2 + g linear)

        We propose from it without the last term, which the Metropolis test then puts back.
        """
        d, h = self.t.shape
        count = np.diff(self.column_start) + h + 1 + 2 * (self.n_levels - 2)
        square = np.bincount(self.column, noise**2, d) + (self.t_precision * self.t**2).sum(axis=1)
        square += self.bias_precision * self.bias**2
        gaps = np.diff(self.thresholds) * self.is_inner_gap
        linear = (self.t_precision * self.t) @ self.centre - gaps.sum(axis=1)

        proposal = np.sqrt(self.rng.gamma(count / 2, 2 / square))
        g = np.where(self._metropolis((proposal - 1) * linear), proposal, 1)
        self.t = self.t * g[:, None]
        self.bias = self.bias * g
        self.thresholds = np.where(self.inner, self.thresholds * g[:, None], self.thresholds)
        return g

    # Thresholds and response styles

    def _start_thresholds(self, responses: Responses) -> None:
        """Match each question's shares of answers. Its thresholds are centred on 0, and its bias takes the rest."""
        thresholds = np.full((len(self.n_levels), self.n_levels.max() + 1), FAR)
        thresholds[:, 0] = -FAR
        for j, n_levels in enumerate(self.n_levels):
            counts = np.bincount(responses.levels[:, j] + 1, minlength=n_levels + 1)[1:] + 0.5
            share_below = counts.cumsum()[:-1] / counts.sum()
            thresholds[j, 1:n_levels] = 1.3 * special.ndtri(share_below)  # 1.3 is a typical noisy rating's sd
        self.inner = np.abs(thresholds) < FAR
        self.is_inner_gap = self.inner[:, 1:] & self.inner[:, :-1]
        middle = self._middle(thresholds)
        self.thresholds = thresholds - self.inner * middle
        self.bias = -middle[:, 0]

    def _middle(self, thresholds: np.ndarray) -> np.ndarray:
        """(d, 1): each question's middle threshold, or the mean of its middle two."""
        either_side = np.column_stack([self.n_levels // 2, (self.n_levels + 1) // 2])
        return np.take_along_axis(thresholds, either_side, axis=1).mean(axis=1, keepdims=True)

    def _draw_thresholds(self, ratings: np.ndarray) -> None:
        """A Metropolis step, with the noisy ratings integrated out. Given those, a threshold could hardly move."""
        n_answers = np.diff(self.column_start)
        step = self.rng.normal(size=self.thresholds.shape) / np.sqrt(1 + n_answers)[:, None]
        proposal = self.thresholds + self.inner * (step - self._middle(step))

        self._current_log_likelihood = self._log_likelihood(ratings, self.thresholds, self.style)
        gain = self._log_likelihood(ratings, proposal, self.style) - self._current_log_likelihood
        prior_gain = self._threshold_log_prior(proposal) - self._threshold_log_prior(self.thresholds)
        accept = self._metropolis(np.bincount(self.column, gain, len(proposal)) + prior_gain)
        self.thresholds[accept] = proposal[accept]
        self._current_log_likelihood += gain * accept[self.column]

    def _threshold_log_prior(self, thresholds: np.ndarray) -> np.ndarray:
        """The gaps between thresholds are Gamma(2, 1), so that no level is ever squeezed out."""
        gaps = np.diff(thresholds)
        log_density = np.where(gaps > 0, np.log(np.abs(gaps) + 1e-300) - gaps, -np.inf)
        return np.where(self.is_inner_gap, log_density, 0).sum(axis=1)

    def _draw_styles(self, ratings: np.ndarray) -> None:
        """A Metropolis step for each respondent's style, and then a draw of the styles' variance."""
        n = len(self.style)
        posterior_sd = 1 / np.sqrt(1 / self.style_variance + np.diff(self.row_start))  # roughly
        proposal = self.style + 2 * posterior_sd * self.rng.normal(size=n)

        gain = self._log_likelihood(ratings, self.thresholds, proposal) - self._current_log_likelihood
        prior_gain = np.where(proposal > -1, (self.style**2 - proposal**2) / (2 * self.style_variance), -np.inf)
        accept = self._metropolis(np.bincount(self.row, gain, n) + prior_gain)
        self.style = np.where(accept, proposal, self.style)

        # Thresholds and styles are identified only up to a common factor. Interviews take the mean style to be 0.
        stretch = 1 + self.style.mean()
        self.thresholds[self.inner] *= stretch
        self.style = (1 + self.style) / stretch - 1
        self.style_variance = float(0.01 + self.style @ self.style / 2) / self.rng.gamma(1 + n / 2)

    def _log_likelihood(self, ratings: np.ndarray, thresholds: np.ndarray, style: np.ndarray) -> np.ndarray:
        return np.log(probit.probabilities(self.entries, ratings, thresholds, style))

    def _metropolis(self, log_ratio: np.ndarray) -> np.ndarray:
        """Accept each proposal with probability min(1, ratio)."""
        return np.log(self.rng.random(len(log_ratio))) < log_ratio

    # The priors

    def _draw_shrinkage(self) -> None:
        """A loading's precision is its trait's (global) times its own (local). Both are Gamma, so it is Student."""
        d, rng = len(self.t), self.rng
        square = (self.t - self.centre) ** 2
        local = rng.gamma((DEGREES_OF_FREEDOM + 1) / 2, 2 / (DEGREES_OF_FREEDOM + self.trait_precision * square))
        self.trait_precision = rng.gamma(1 + d / 2, 1 / (0.01 + (local * square).sum(axis=0) / 2))
        self.t_precision = local * self.trait_precision

        centre_precision = 1 + self.t_precision[:, 0].sum()
        centre_mean = self.t_precision[:, 0] @ self.t[:, 0] / centre_precision
        self.centre[0] = rng.normal(centre_mean, centre_precision**-0.5)
        self.bias_precision = rng.gamma(1 + d / 2, 1 / (1 + self.bias @ self.bias / 2))

    def _draw_groups(self) -> None:
        """Each group's mean and precision are Normal-Wishart, with a prior near N(0, I)."""
        (n_groups, h), rng = self.means.shape, self.rng
        member = (self.group == np.arange(n_groups)[:, None]).astype(float)
        count = member.sum(axis=1)
        total = member @ self.s

        # The conjugate update
        kappa = 1 + count
        nu = h + 1 + GROUP_PRIOR + count
        mean = total / kappa[:, None]
        scatter = (member[:, None] * self.s.T) @ self.s - total[:, :, None] * mean[:, None]
        scale = np.linalg.inv(GROUP_PRIOR * np.eye(h) + scatter)

        # precision ~ Wishart(nu, scale), by Bartlett's decomposition
        bartlett = np.tril(rng.normal(size=scale.shape), -1)
        bartlett[:, range(h), range(h)] = np.sqrt(rng.chisquare(nu[:, None] - np.arange(h)))
        root = np.linalg.cholesky(scale) @ bartlett
        self.precisions = root @ root.mT

        # mean ~ N(mean, (kappa precision)^-1)
        noise = np.linalg.solve(root.mT, rng.normal(size=(n_groups, h, 1)))[:, :, 0]
        self.means = mean + noise / np.sqrt(kappa)[:, None]
        self.weights = rng.dirichlet(0.5 + count) + 1e-12  # a prior under 1 lets an unneeded group empty

    def _draw_members(self) -> None:
        """P(group | s) is proportional to weight * N(s; mean, cov). The argmax of log P + Gumbel noise is a draw."""
        root = np.linalg.cholesky(self.precisions)
        log_determinant = np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
        whitened = (self.s - self.means[:, None]) @ root
        squared_distance = np.einsum("gik,gik->gi", whitened, whitened)
        log_p = (np.log(self.weights) + log_determinant)[:, None] - squared_distance / 2
        self.group = np.argmax(log_p + self.rng.gumbel(size=log_p.shape), axis=0)
