"""Sum the end of a range from a few terms, or find that it diverges.

Near an end, an integrand is usually a power of the distance, perhaps times powers
of its logarithm. At distances in the ratio 2 its values then form a geometric
sequence, or a sum of a few, and the rest of such a sequence follows from its start.
"""

import numpy as np
from scipy import special

from lib.arguments import Array, Mask

RUNGS = 13


def _gregory_weights() -> Array:
    """Return the matrix whose rows give the terms of Gregory's end correction."""
    series = [1.0]  # of z / log(1 + z)
    for k in range(1, RUNGS + 1):
        series.append(
            -sum(c * (-1) ** (k - j) / (k - j + 1) for j, c in enumerate(series))
        )
    order, rung = np.ogrid[:RUNGS, :RUNGS]
    differences = (-1.0) ** (order - rung) * special.comb(order, rung)
    return np.asarray(-np.array(series[1:])[:, None] * differences)


_GREGORY = _gregory_weights()


def _diverges(terms: Array, noise: float) -> Mask:
    """Tell which sequences have stopped shrinking for good."""
    first, second, rate = np.diff(np.log(abs(terms[:, -7::2]))).T
    earlier, later = second - first, rate - second
    # Look where the rate is heading. It settles quickly once a second power dies
    # out, and slowly if a power of a logarithm multiplies the first.
    quickly = abs(later) < abs(earlier) / 2
    to_come = np.where(quickly, later**2 / (earlier - later), 0)
    eventual = second + 2 / (1 / later - 1 / earlier)
    slowly_falls = ~quickly & (later < -1e-4) & (eventual < -1e-4)
    one_sign = abs(np.sign(terms[:, -7:]).sum(axis=1)) == 7
    grows = rate + to_come > -noise - np.minimum(30 * to_come**2, 1e-3)
    return np.asarray(one_sign & grows & ~slowly_falls)


def series_sum(terms: Array, noise: float = 1e-12) -> tuple[Array, Array]:
    """Return the sum to infinity of each row of `terms`, and its likely error.

    `noise` is the relative error of the terms. This is Wynn's epsilon algorithm:
    each order gives an estimate, and the one that has settled best is taken.
    """
    size = abs(terms).max(axis=1) + 1e-320
    sums = np.cumsum(terms / size[:, None], axis=1)
    total, error = sums[:, -1], np.where(terms[:, -2:].any(axis=1), np.inf, 0.0)
    before, column = np.zeros_like(sums), sums
    for order in range(terms.shape[1] - 2):
        if order % 2 == 0:
            doubt = abs(np.diff(column[:, -3:])).sum(axis=1)
            total = np.where(doubt < error, column[:, -1], total)
            error = np.fmin(error, doubt)
        before, column = column, before[:, 1 : column.shape[1]] + 1 / np.diff(column)
    # The algorithm also "sums" a growing sequence, to a value on the wrong side.
    backwards = (total - sums[:, -1]) * np.sign(terms[:, -2:]).mean(axis=1)
    error = np.maximum(error, -backwards)
    # And it can step over a jump in the terms, as if that were a misprint.
    jumps = (abs(np.diff(np.log(abs(terms[:, -8:])), 4)) > 0.1).any(axis=1)
    error = np.maximum(error, jumps * abs(terms[:, -1]) / size)
    diverges = _diverges(terms, noise)
    total = np.where(diverges, np.copysign(np.inf, terms[:, -1]), total * size)
    broken = ~np.isfinite(size)
    total = np.where(broken, terms.sum(axis=1), total)
    return total, np.where(diverges | broken, 0.0, error * size)


def end_integral(terms: Array, noise: float) -> tuple[Array, Array]:
    """Integrate from the first rung to the end, given integrand × distance at each."""
    total, error = series_sum(terms, noise)
    corrections = np.nan_to_num(terms, posinf=0, neginf=0) @ _GREGORY.T
    error += 2 * abs(corrections[:, -1])
    return np.log(2) * (total + corrections.sum(axis=1)), np.log(2) * error
