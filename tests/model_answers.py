"""Model answers to the graded assignment. They are not in the package that students install."""

import numpy as np
from scipy.stats import norm


def natural(mean, variance):
    return np.array([1 / variance, mean / variance])


def moments(gaussian):
    return gaussian[1] / gaussian[0], 1 / gaussian[0]


def gradient_and_curvature(m, v, y, slip):
    z = y * m / np.sqrt(v)
    ratio = (1 - slip) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / (slip / 2 + (1 - slip) * norm.cdf(z))
    return y * ratio / np.sqrt(v), ratio * (ratio + z) / v


def new_sites(s_cavity, t_cavity, y, noise, slip):
    (m_s, v_s), (m_t, v_t) = moments(s_cavity), moments(t_cavity)
    mean = (m_s * m_t)[:-1].sum() + m_s[-1] + m_t[-1]
    variance = (m_s**2 * v_t + m_t**2 * v_s + v_s * v_t)[:-1].sum() + v_s[-1] + v_t[-1] + noise
    gradient, curvature = gradient_and_curvature(mean, variance, y, slip)

    def site(m, v, partner):
        slope = np.append(partner[:-1], 1)
        return natural(m + v * slope * gradient, v - (v * slope) ** 2 * max(curvature, 0)) - natural(m, v)

    return site(m_s, v_s, m_t), site(m_t, v_t, m_s)


def fit(Y, noise, slip, guess, sweeps=15, damping=0.5):
    (n, d), h = Y.shape, guess.shape[1]
    prior = natural(np.zeros(h + 1), np.ones(h + 1))
    S, T, sites = np.tile(prior, (n, 1, 1)), np.tile(prior, (d, 1, 1)), np.zeros((n, d, 2, 2, h + 1))
    nudge = natural(guess, np.full_like(guess, 0.1)).swapaxes(0, 1)
    T[..., :-1] += nudge
    for sweep in range(sweeps):
        for i, j in np.argwhere(Y != 0):
            new = new_sites(S[i] - sites[i, j, 0], T[j] - sites[i, j, 1], Y[i, j], noise[j], slip)
            change = damping * (new - sites[i, j])
            sites[i, j] += change
            S[i] += change[0]
            T[j] += change[1]
        if sweep == 0:
            T[..., :-1] -= nudge
    return (*moments(S.swapaxes(0, 1)), *moments(T.swapaxes(0, 1)))


def my_rule(interview, seconds, weights):
    """The weighted variance that an answer explains, in every question, for each second that it takes."""
    cov = interview.belief.answer_covariance()
    return cov**2 @ weights / (cov.diagonal() + 1e-12) / seconds
