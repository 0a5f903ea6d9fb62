"""The Gibbs sampler behind CalibratedDRAL. Notebook 10 explains the model and repeats the main draw in NumPy.

    answer_ij = r  iff  s_i . t_j + b_j + N(0, 1)  lies between thresholds r and r + 1 of question j, times (1 + u_i)

    s_i ~ N(mean_g, cov_g), g ~ weights      respondents come in groups
    t_jk ~ Student(centre_k, scale_k)       each trait learns its size; heavy tails allow narrow traits
    u_i ~ N(0, style_variance)               response style: u > 0 favours the middle, u < 0 the extremes

Only trait 0 has a centre, shared by all questions. It plays the paper's respondent bias, at a learned size.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from survey_lib._utils.compiled import inline, kernel
from survey_lib.dral.gaussian import cdf, quantile
from survey_lib.dral.model import starting_traits
from survey_lib.responses import Responses

TAILS = 3.0  # degrees of freedom of the loadings' Student prior
GROUP_PRIOR = 40.0  # a group's covariance starts as I, with the weight of this many respondents
RELAX = 0.75  # see `Sampler._redraw`
FAR = 1e6  # stands for the infinite thresholds at a scale's ends


class Answers(NamedTuple):
    """The observed answers, sorted by respondent."""

    row: np.ndarray
    column: np.ndarray
    level: np.ndarray


@inline
def _cholesky(prior: np.ndarray, gram: np.ndarray, factor: np.ndarray) -> None:
    """factor factor^T = prior + gram, with the diagonal stored inverted. LAPACK's overhead is too large here."""
    for k in range(len(factor)):
        for n in range(k + 1):
            value = prior[k, n] + gram[k, n]
            for m in range(n):
                value -= factor[k, m] * factor[n, m]
            factor[k, n] = value * factor[n, n] if n < k else 1 / math.sqrt(value)


@inline
def _gram(features: np.ndarray, own: np.ndarray, everyone: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """X^T X over the rows `own`. If those are most of the rows, it is quicker to subtract the others from all."""
    most = 2 * len(own) > len(features)
    if most:
        other = np.ones(len(features), dtype=np.bool_)
        other[own] = False
        own = np.flatnonzero(other).astype(own.dtype)
    for a in range(len(own)):
        for k in range(features.shape[1]):
            rows[a, k] = features[own[a], k]
    gram = rows[: len(own)].T @ rows[: len(own)]
    return everyone - gram if most else gram


@kernel
def draw_rows(
    start: np.ndarray, partner: np.ndarray, target: np.ndarray, features: np.ndarray,
    precision: np.ndarray, which: np.ndarray, shift: np.ndarray, normal: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """One Bayesian linear regression a row: draw w given target ~ N(features[partner] . w, 1).

    Row i has the answers start[i]:start[i + 1], and the prior (precision[which[i]], shift[i]).
    """
    size = features.shape[1]
    draws, everyone = shift.copy(), features.T @ features
    scratch, rows = np.empty((size, size)), np.empty((len(features), size))
    shared, ready = np.empty(precision.shape), np.zeros(len(precision), dtype=np.bool_)
    for i in range(len(draws)):
        w, count, prior = draws[i], start[i + 1] - start[i], which[i]
        complete = count == len(features)  # complete rows with one prior share one factor
        for a in range(count):
            row, y = partner[start[i] + a], target[start[i] + a]
            for k in range(size):
                w[k] += y * features[row, k]
        factor = shared[prior] if complete else scratch
        if not (complete and ready[prior]):
            _cholesky(precision[prior], _gram(features, partner[start[i] : start[i + 1]], everyone, rows), factor)
            ready[prior] |= complete
        for k in range(size):  # w = factor^-1 (shift + X^T target)
            for n in range(k):
                w[k] -= factor[k, n] * w[n]
            w[k] *= factor[k, k]
        w += normal[i]
        for k in range(size - 1, -1, -1):  # w = factor^-T (w + noise)
            w[k] *= factor[k, k]
            for n in range(k):
                w[n] -= factor[k, n] * w[k]
    return draws


@kernel
def _ratings(answers: Answers, s: np.ndarray, t: np.ndarray, bias: np.ndarray) -> np.ndarray:
    (row, column, _), ratings = answers, np.empty(len(answers.row))
    for a in range(len(row)):
        total = bias[column[a]]
        for k in range(s.shape[1]):
            total += s[row[a], k] * t[column[a], k]
        ratings[a] = total
    return ratings


@inline
def _interval(rating: float, below: float, above: float) -> tuple[float, float, float]:
    """The noise that puts a rating between two thresholds, as (sign, Phi(lower end), probability), in the lower tail."""
    sign = math.copysign(1.0, 2 * rating - below - above)
    ends = sign * (below - rating), sign * (above - rating)
    start = cdf(min(ends))
    return sign, start, max(cdf(max(ends)) - start, 1e-50)


@kernel
def _answer_probabilities(
    answers: Answers, ratings: np.ndarray, thresholds: np.ndarray, style: np.ndarray
) -> np.ndarray:
    """Each answer's probability."""
    (row, column, level), p = answers, np.empty(len(ratings))
    for a in range(len(p)):
        j, r, stretch = column[a], level[a], 1 + style[row[a]]
        p[a] = _interval(ratings[a], thresholds[j, r] * stretch, thresholds[j, r + 1] * stretch)[2]
    return p


@kernel
def _noisy(
    answers: Answers, ratings: np.ndarray, thresholds: np.ndarray, style: np.ndarray, u: np.ndarray
) -> np.ndarray:
    """Turn each uniform number `u` into its answer's noisy rating: a Gaussian, truncated to lie between the thresholds."""
    (row, column, level), sign, below = answers, np.empty(len(u)), np.empty(len(u))
    for a in range(len(u)):
        j, r, stretch = column[a], level[a], 1 + style[row[a]]
        sign[a], start, p = _interval(ratings[a], thresholds[j, r] * stretch, thresholds[j, r + 1] * stretch)
        below[a] = min(start + p * u[a], 1 - 1e-16)
    for a in range(len(u)):
        u[a] = ratings[a] + sign[a] * quantile(below[a])
    return u


class Sampler:
    """The chain's state. `run` redraws each variable in turn, given the others."""

    learns_priors = True

    def __init__(self, responses: Responses, n_traits: int, style: bool, rng: np.random.Generator) -> None:
        self.rng, d = rng, len(responses.questions)
        self.n_levels = responses.n_levels
        self.thresholds, self.bias = self._starting_thresholds(responses)
        self.t = np.hstack([np.zeros((d, 1)), starting_traits(responses, n_traits - 1, rng)])
        self.s, self.style, self.group = np.zeros((0, n_traits)), np.zeros(0), np.zeros(0, dtype=int)
        self.style_variance = 0.05 if style and self.n_levels.max() > 2 else 0.0
        self.centre, self.trait_precision = np.zeros(n_traits), np.ones(n_traits)
        self.t_precision, self.bias_precision = np.full((d, n_traits), 10.0), 1.0
        self.regroup(1)
        self.admit(responses.levels)

    def admit(self, levels: np.ndarray) -> None:
        """Go on with these answers. Their first rows are the respondents so far, and any others start at zero."""
        row, column = np.nonzero(levels >= 0)
        self.row, self.column = row, column
        self.answers = Answers(row.astype(np.uint32), column.astype(np.uint32), levels[row, column].astype(np.uint8))
        self.by_question = np.argsort(column, kind="stable")
        self.row_by_question = self.answers.row[self.by_question]
        self.row_start = np.searchsorted(row, np.arange(len(levels) + 1))
        self.column_start = np.searchsorted(column[self.by_question], np.arange(levels.shape[1] + 1))
        new = (0, len(levels) - len(self.s))
        self.s, self.style, self.group = np.pad(self.s, [new, (0, 0)]), np.pad(self.style, new), np.pad(self.group, new)

    def regroup(self, n_groups: int) -> None:
        """Start afresh with this many groups, seeded as slices of the strongest trait."""
        (n, h), strongest = self.s.shape, self.s[:, np.argmax((self.t**2).sum(axis=0))]
        self.group = strongest.argsort().argsort() * n_groups // max(n, 1)
        self.weights = np.full(n_groups, 1 / n_groups)
        self.means, self.precisions = np.zeros((n_groups, h)), np.tile(np.eye(h), (n_groups, 1, 1))
        if n:
            self._draw_groups()

    def fix_priors(self) -> None:
        """Keep the paper's N(0, 1) priors. Trait 0 becomes respondent bias exactly: every question's loading is 1."""
        self.learns_priors, self.centre[0], self.t[:, 0] = False, 1.0, 1.0
        self.t_precision[:, 0], self.t_precision[:, 1:] = 1e9, 1.0

    def _starting_thresholds(self, responses: Responses) -> tuple[np.ndarray, np.ndarray]:
        """Thresholds that match each question's answer shares, centred on the scale's middle."""
        thresholds = np.full((len(self.n_levels), self.n_levels.max() + 1), FAR)
        thresholds[:, 0] = -FAR
        for j, size in enumerate(self.n_levels):
            counts = np.bincount(responses.levels[:, j] + 1, minlength=size + 1)[1:] + 0.5
            thresholds[j, 1:size] = 1.3 * special.ndtri(counts.cumsum()[:-1] / counts.sum())
        self.inner = np.abs(thresholds) < FAR
        middle = self._middle(thresholds)
        return thresholds - self.inner * middle, -middle[:, 0]

    def _middle(self, thresholds: np.ndarray) -> np.ndarray:
        either_side = np.column_stack([self.n_levels // 2, (self.n_levels + 1) // 2])
        return np.take_along_axis(thresholds, either_side, axis=1).mean(axis=1, keepdims=True)

    def run(self, sweeps: int, relaxation: float = RELAX) -> None:
        self.relaxation = relaxation
        for sweep in range(sweeps):
            self.sweep(rescale=self.learns_priors and (sweep % 2 == 0 or not relaxation))
            if self.learns_priors and sweep % 2:  # these follow the traits closely, so every other sweep is enough
                self._draw_shrinkage()
                self._draw_groups()
            if len(self.weights) > 1 and sweep % 2:
                self._draw_members()

    def sweep(self, rescale: bool) -> None:
        ratings = _ratings(self.answers, self.s, self.t, self.bias)
        if self.n_levels.max() > 2:
            self._draw_thresholds(ratings)
        if self.style_variance:
            self._draw_styles(ratings)
        # Each answer's noisy rating, from a truncated Gaussian. Given these, the rest is linear regression.
        noisy = _noisy(self.answers, ratings, self.thresholds, self.style, self.rng.random(len(ratings)))
        if rescale:
            noisy *= self._draw_scales(noisy - ratings).take(self.column)
        self._draw_respondents(noisy)
        self._draw_questions(noisy)

    def _log_likelihood(self, ratings: np.ndarray, thresholds: np.ndarray, style: np.ndarray) -> np.ndarray:
        return np.log(_answer_probabilities(self.answers, ratings, thresholds, style))

    def _accept(self, gain: np.ndarray, owner: np.ndarray, prior_gain: np.ndarray) -> np.ndarray:
        """Metropolis, for all questions or all respondents at once."""
        return np.log(self.rng.random(len(prior_gain))) < np.bincount(owner, gain, len(prior_gain)) + prior_gain

    def _threshold_prior(self, thresholds: np.ndarray) -> np.ndarray:
        """Gaps between thresholds are Gamma(2, 1): no level is ever squeezed out."""
        gaps, real = np.diff(thresholds), self.inner[:, 1:] & self.inner[:, :-1]
        return np.where(real, np.where(gaps > 0, np.log(np.abs(gaps) + 1e-300) - gaps, -np.inf), 0).sum(axis=1)

    def _draw_thresholds(self, ratings: np.ndarray) -> None:
        """With the noisy ratings integrated out: given them, a threshold could hardly move."""
        step = self.rng.normal(size=self.thresholds.shape) / np.sqrt(1 + np.diff(self.column_start))[:, None]
        proposal = self.thresholds + self.inner * (step - self._middle(step))
        self._likelihood = self._log_likelihood(ratings, self.thresholds, self.style)
        gain = self._log_likelihood(ratings, proposal, self.style) - self._likelihood
        accept = self._accept(
            gain, self.column, self._threshold_prior(proposal) - self._threshold_prior(self.thresholds)
        )
        self.thresholds[accept] = proposal[accept]
        self._likelihood += gain * accept[self.column]

    def _draw_styles(self, ratings: np.ndarray) -> None:
        spread = 1 / np.sqrt(1 / self.style_variance + np.diff(self.row_start))
        proposal = self.style + 2 * spread * self.rng.normal(size=len(spread))
        prior_gain = np.where(proposal > -1, (self.style**2 - proposal**2) / (2 * self.style_variance), -np.inf)
        gain = self._log_likelihood(ratings, self.thresholds, proposal) - self._likelihood
        self.style = np.where(self._accept(gain, self.row, prior_gain), proposal, self.style)
        # Thresholds and styles can trade a common factor. Interviews take the mean style to be 0, so give it to the thresholds.
        stretch = 1 + self.style.mean()
        self.thresholds[self.inner] *= stretch
        self.style = (1 + self.style) / stretch - 1
        self.style_variance = float(0.01 + self.style @ self.style / 2) / self.rng.gamma(1 + len(spread) / 2)

    def _draw_scales(self, noise: np.ndarray) -> np.ndarray:
        """Stretch a question's ratings and thresholds by one factor g (Liu and Wu, 1999): apart, they move slowly."""
        d, gaps = len(self.t), np.diff(self.thresholds) * (self.inner[:, 1:] & self.inner[:, :-1])
        # p(g) is proportional to g^(count - 1) exp(-g^2 square / 2 + g linear): propose without the last term.
        count = np.diff(self.column_start) + self.t.shape[1] + 1 + 2 * (self.n_levels - 2)
        square = np.bincount(self.column, noise**2, d) + (self.t_precision * self.t**2).sum(axis=1)
        linear = (self.t_precision * self.t) @ self.centre - gaps.sum(axis=1)
        g = np.sqrt(self.rng.gamma(count / 2, 2 / (square + self.bias_precision * self.bias**2)))
        g = np.where(np.log(self.rng.random(d)) < (g - 1) * linear, g, 1)
        self.t, self.bias = self.t * g[:, None], self.bias * g
        self.thresholds = np.where(self.inner, self.thresholds * g[:, None], self.thresholds)
        return g

    def _redraw(self, old: np.ndarray, *regressions: np.ndarray) -> np.ndarray:
        """Adler's over-relaxation: new = mean - a (old - mean) + sqrt(1 - a^2) noise.

        This is as valid as a plain draw, and by landing on the far side of the mean it explores much faster.
        """
        a = self.relaxation
        normal = self.rng.standard_normal(old.shape) * (math.sqrt(1 - a**2) / (1 + a))
        return (1 + a) * draw_rows(*regressions, normal) - a * old

    def _draw_respondents(self, noisy: np.ndarray) -> None:
        shift = np.einsum("gkl,gl->gk", self.precisions, self.means)[self.group]
        target = noisy - self.bias.take(self.column)
        regressions = self.row_start, self.answers.column, target, self.t, self.precisions, self.group, shift
        self.s = self._redraw(self.s, *regressions)

    def _draw_questions(self, noisy: np.ndarray) -> None:
        d = len(self.t)
        features = np.hstack([self.s, np.ones((len(self.s), 1))])
        diagonal = np.hstack([self.t_precision, np.full((d, 1), self.bias_precision)])
        precision, shift = diagonal[:, :, None] * np.eye(features.shape[1]), diagonal * np.append(self.centre, 0)
        old, target = np.column_stack([self.t, self.bias]), noisy.take(self.by_question)
        w = self._redraw(old, self.column_start, self.row_by_question, target, features, precision, np.arange(d), shift)
        self.t, self.bias = w[:, :-1].copy(), w[:, -1].copy()

    def _draw_shrinkage(self) -> None:
        """A loading's precision is its trait's times its own, both Gamma: Student's t, with a scale for each trait."""
        d, square = len(self.t), (self.t - self.centre) ** 2
        own = self.rng.gamma((TAILS + 1) / 2, 2 / (TAILS + self.trait_precision * square))
        self.trait_precision = self.rng.gamma(1 + d / 2, 1 / (0.01 + (own * square).sum(axis=0) / 2))
        self.t_precision = own * self.trait_precision
        total = 1 + self.t_precision[:, 0].sum()
        self.centre[0] = self.rng.normal(self.t_precision[:, 0] @ self.t[:, 0] / total, total**-0.5)
        self.bias_precision = self.rng.gamma(1 + d / 2, 1 / (1 + self.bias @ self.bias / 2))

    def _draw_groups(self) -> None:
        """Normal-Wishart groups near N(0, I), and Dirichlet weights that let an unneeded group empty."""
        (groups, h), rng = self.means.shape, self.rng
        member = (self.group == np.arange(groups)[:, None]).astype(float)
        count, total = member.sum(axis=1), member @ self.s
        strength, freedom = 1 + count, h + 1 + GROUP_PRIOR + count
        scatter = (member[:, None] * self.s.T) @ self.s - total[:, :, None] * (total / strength[:, None])[:, None]
        bartlett = np.tril(rng.normal(size=scatter.shape), -1)
        bartlett[:, range(h), range(h)] = np.sqrt(rng.chisquare(freedom[:, None] - np.arange(h)))
        root = np.linalg.cholesky(np.linalg.inv(GROUP_PRIOR * np.eye(h) + scatter)) @ bartlett
        self.precisions = root @ root.swapaxes(1, 2)
        noise = np.linalg.solve(root.swapaxes(1, 2), rng.normal(size=(groups, h, 1)))[:, :, 0]
        self.means = total / strength[:, None] + noise / np.sqrt(strength)[:, None]
        self.weights = rng.dirichlet(0.5 + count) + 1e-12

    def _draw_members(self) -> None:
        """P(group | s) is proportional to weight * N(s; mean, cov). The largest of log P + Gumbel noise is a draw."""
        root = np.linalg.cholesky(self.precisions)
        whitened = (self.s - self.means[:, None]) @ root
        log_p = (np.log(self.weights) + np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1))[:, None]
        log_p = log_p - np.einsum("gik,gik->gi", whitened, whitened) / 2
        self.group = np.argmax(log_p + self.rng.gumbel(size=log_p.shape), axis=0)
