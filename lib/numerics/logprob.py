"""Probabilities that keep their digits when counts or shapes are huge.

The textbook formulas subtract log-gamma values far larger than the result. Past
`_MODEST` these use Loader's saddle-point form, in which nothing large is subtracted.
"""

import numpy as np
from scipy import special

from lib.numerics.floats import Array, product

_MODEST = 5e3


def _log_poisson_at_mean(k: Array) -> Array:
    """Return log(k**k exp(−k) / k!) for real k."""
    inverse = 1 / (k * k)
    series = 1 / 12 - inverse * (1 / 360 - inverse * (1 / 1260 - inverse / 1680))
    stirling = -series / k - np.log(2 * np.pi * k) / 2
    if k.min(initial=20) >= 20:
        return stirling
    return np.where(k < 20, special.xlogy(k, k) - k - special.gammaln(k + 1), stirling)


def deviance(k: Array, mean: Array, excess: Array) -> Array:
    """Return k log(k / mean) + mean − k, given `excess` = k − mean."""
    v = excess / (k + mean)
    square = v * v
    series = v * (excess + 2 * k * square * (1 / 3 + square * (1 / 5 + square / 7)))
    if (near := square < 1e-4).all():
        return series
    distant = np.log(k) - np.log(mean)
    log_ratio = np.where(square < 0.1, np.log1p(excess / mean), distant)
    return np.where(near, series, np.where(k > 0, k * log_ratio, 0) - excess)


def saddle_point_cdf(drop: Array, z: Array, sd: Array, lean: Array) -> Array:
    """Return a beta or gamma cdf by Temme's expansion in powers of 1 / `sd`.

    `drop` is the deviance at the point and `z` its standard score. For a beta, sd²
    is a b / (a + b) and `lean` is (b − a) / (a + b). A gamma is the limit b → ∞.
    """
    r, balance = np.sign(z) * np.sqrt(2 * drop), (1 - lean * lean) / 4
    at_centre = (lean - z * (1 - balance) / (4 * sd)) / (3 * sd)
    first = np.where(abs(z) < 1e-3, at_centre, 1 / r - 1 / z)
    second = lean * (1 + 23 * balance) / 540 + z * (1 - balance) ** 2 / (288 * sd)
    height = np.exp(-drop) / np.sqrt(2 * np.pi)
    rest = product(height, first + second / (sd * sd * sd))
    return special.ndtr(r) + rest


def log_gamma_kernel(t: Array, shape: Array) -> Array:
    """Return log(t**shape exp(−t) / Γ(shape)): t times the gamma density."""
    if shape.max(initial=0) <= _MODEST:
        return shape * np.log(t) - t - special.gammaln(shape)
    return np.log(shape) + _log_poisson_at_mean(shape) - deviance(shape, t, shape - t)


def binomial_deviance(a: Array, b: Array, t: Array, rest: Array) -> Array:
    """Return how far a successes and b failures are less likely at t than at best."""
    total, excess = a + b, a * rest - b * t
    return deviance(a, total * t, excess) + deviance(b, total * rest, -excess)


def log_binomial(a: Array, b: Array, t: Array, rest: Array) -> Array:
    """Return the log-probability of a successes and b failures, for real a and b."""
    peak = _log_poisson_at_mean(a) + _log_poisson_at_mean(b)
    return peak - _log_poisson_at_mean(a + b) - binomial_deviance(a, b, t, rest)


def log_beta_kernel(t: Array, a: Array, b: Array) -> Array:
    """Return log(t**a (1 − t)**b / B(a, b)): t (1 − t) times the beta density."""
    if (a + b).max(initial=0) <= _MODEST:
        return a * np.log(t) + b * np.log1p(-t) - special.betaln(a, b)
    return np.log(a * (b / (a + b))) + log_binomial(a, b, t, 1 - t)


def log_beta_binomial(x: Array, n: float, alpha: float, beta: float) -> Array:
    """Return the log-probability of x successes under a beta prior."""
    a, b = x + alpha, (n - x) + beta
    if n + alpha + beta <= _MODEST:
        ways = -np.log(n + 1) - special.betaln(x + 1, n + 1 - x)
        return ways + special.betaln(a, b) - special.betaln(alpha, beta)
    # Likelihood × prior / posterior, which is the same at any θ: take the mean.
    t, rest = a / (a + b), b / (a + b)
    prior = log_binomial(np.array(alpha), np.array(beta), t, rest)
    prior += np.log(alpha * (beta / (alpha + beta)))
    posterior = log_binomial(a, b, t, rest) + np.log(a * rest)
    return log_binomial(x, n - x, t, rest) + prior - posterior


def log_gamma_poisson(x: Array, n: float, shape: float, rate: float) -> Array:
    """Return the log-probability of a total of x from n counts under a gamma prior."""
    chance, rest = np.array(n / (n + rate)), np.array(rate / (n + rate))
    return np.log(shape / (x + shape)) + log_binomial(x, np.array(shape), chance, rest)
