"""Log-probabilities that keep their digits when counts or shapes are huge.

The textbook formulas subtract log-gamma values far larger than the result. Past
`_MODEST` these use Loader's saddle-point form, in which nothing large is subtracted.
"""

import numpy as np
from scipy import special

from lib.arguments import Array

_MODEST = 5e3


def _log_poisson_at_mean(k: Array) -> Array:
    """Return log(k**k exp(−k) / k!) for real k."""
    inverse = 1 / (k * k)
    stirling = (
        1 / 12 - inverse * (1 / 360 - inverse * (1 / 1260 - inverse / 1680))
    ) / k
    direct = special.xlogy(k, k) - k - special.gammaln(k + 1)
    return np.where(k < 20, direct, -stirling - np.log(2 * np.pi * k) / 2)


def _deviance(k: Array, mean: Array, excess: Array) -> Array:
    """Return k log(k / mean) + mean − k, given `excess` = k − mean."""
    v = excess / (k + mean)
    square = v * v
    series = v * (excess + 2 * k * square * (1 / 3 + square * (1 / 5 + square / 7)))
    log_ratio = np.where(
        abs(v) < 0.3, np.log1p(excess / mean), np.log(k) - np.log(mean)
    )
    return np.where(abs(v) < 0.01, series, np.where(k > 0, k * log_ratio, 0) - excess)


def log_gamma_kernel(t: Array, shape: Array) -> Array:
    """Return log(t**shape exp(−t) / Γ(shape)): t times the gamma density."""
    if shape.max(initial=0) <= _MODEST:
        return np.asarray(shape * np.log(t) - t - special.gammaln(shape))
    return np.log(shape) + _log_poisson_at_mean(shape) - _deviance(shape, t, shape - t)


def _log_binomial(a: Array, b: Array, t: Array, rest: Array) -> Array:
    """Return the log-probability of a successes and b failures, for real a and b."""
    total, excess = a + b, a * rest - b * t
    peak = (
        _log_poisson_at_mean(a) + _log_poisson_at_mean(b) - _log_poisson_at_mean(total)
    )
    return peak - _deviance(a, total * t, excess) - _deviance(b, total * rest, -excess)


def log_beta_kernel(t: Array, a: Array, b: Array) -> Array:
    """Return log(t**a (1 − t)**b / B(a, b)): t (1 − t) times the beta density."""
    if (a + b).max(initial=0) <= _MODEST:
        return np.asarray(a * np.log(t) + b * np.log1p(-t) - special.betaln(a, b))
    return np.log(a * (b / (a + b))) + _log_binomial(a, b, t, 1 - t)


def log_beta_binomial(x: Array, n: float, alpha: float, beta: float) -> Array:
    """Return the log-probability of x successes under a beta prior."""
    a, b = x + alpha, (n - x) + beta
    if n + alpha + beta <= _MODEST:
        constant = np.log(n + 1) + special.betaln(alpha, beta)
        return np.asarray(
            special.betaln(a, b) - special.betaln(x + 1, n + 1 - x) - constant
        )
    # Likelihood × prior / posterior, which is the same at any θ: take the mean.
    t, rest = a / (a + b), b / (a + b)
    prior = _log_binomial(np.array(alpha), np.array(beta), t, rest)
    posterior = _log_binomial(a, b, t, rest) + np.log(a * rest)
    constant = np.log(alpha * (beta / (alpha + beta)))
    return np.asarray(_log_binomial(x, n - x, t, rest) + prior + constant - posterior)


def log_gamma_poisson(x: Array, n: float, shape: float, rate: float) -> Array:
    """Return the log-probability of a total of x from n counts under a gamma prior."""
    chance, rest = np.array(n / (n + rate)), np.array(rate / (n + rate))
    return np.log(shape / (x + shape)) + _log_binomial(x, np.array(shape), chance, rest)
