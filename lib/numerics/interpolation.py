"""Spare a costly function each stretch on which it is a polynomial."""

from contextvars import ContextVar
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev

from lib.numerics.floats import Array, Function

_NODES = (1 + chebyshev.chebpts2(30)) / 2
_SHORT = 40  # points that are quicker to ask than to fit
_STRIDE = 128  # One point in so many is asked in any case,
_CLOSELY = 16  # and so many, fewer than a panel has, where the function is constant.
# For each function: a central point, and the series of its lines on each stretch.
# Whoever sets this to an empty dict has them kept for as long as their question lasts.
fits: ContextVar[dict[Function, tuple[float, Any]]] = ContextVar("fits")


def _sample(run: Array, u: Array, stride: int) -> Array:
    """Choose points of a run: near Chebyshev's nodes, and where the points crowd."""
    nodes = u[run].searchsorted(u[run[0]] + np.ptp(u[run]) * _NODES)
    chosen = np.union1d(run.take(nodes, mode="clip"), run[run % stride == 0])
    return run if run.size <= _SHORT else chosen


def _series(u: Array, y: Array, tolerance: float, span: float) -> Chebyshev | None:
    """Return a series through the points, if a shorter one agrees with it."""
    if u.size < 16 or np.diff(u).max() >= np.ptp(u) / 4 or not np.isfinite(y).all():
        return None
    rise = y - y[0]  # A constant thus comes back exactly.
    for most in (11, min(u.size - 4, 25)):  # Uneven points bear only a low degree.
        rough = Chebyshev.fit(u, rise, most - 3, full=True)[0]
        fine = Chebyshev.fit(u, rise, most, full=True)[0]
        error = np.abs((fine - rough).coef).sum() + abs(fine(u) - rise).max()
        if error <= tolerance * np.fmin(np.quantile(abs(y), 0.2), span):
            return fine + y[0]
    return None


def interpolate(f: Function, points: Array, lines: int, tolerance: float) -> Array:
    """Return the `lines` of `f` at the `points`.

    The `tolerance` is relative both to a line's size and to the span of its values.
    """
    x, position = np.unique(points, return_inverse=True)
    middle = x[x.size // 2] if x.size else 0.0
    centre, kept = fits.get({}).setdefault(f, (middle, []))
    u = np.arcsinh(x - centre)  # In this, one polynomial can follow a long tail.
    y, known = np.empty((lines, x.size)), np.zeros(x.size, dtype=bool)

    def use(fit: Any) -> None:
        run = (u >= fit[0].domain[0]) & (u <= fit[0].domain[1]) & ~known
        y[:, run], known[run] = [series(u[run]) for series in fit], True

    for fit in kept:
        use(fit)
    pending = [(np.flatnonzero(~known), _STRIDE)]
    while runs := [(run, stride) for run, stride in pending if not known[run].all()]:
        asked = np.unique(np.hstack([_sample(run, u, stride) for run, stride in runs]))
        if (asked := asked[~known[asked]]).size:
            y[:, asked], known[asked] = f(x[asked]), True
        pending, spans = [], np.ptp(y[:, known], axis=1)
        for run, stride in runs:
            at = run[known[run]]
            fit = [_series(u[at], y[i, at], tolerance, spans[i]) for i in range(lines)]
            if not all(fit):
                # The parts share their ends, so that their fits leave no gap.
                cuts = pairwise(np.linspace(0, run.size, 4).astype(int))
                pending += [(run[start : end + 1], _STRIDE) for start, end in cuts]
            elif np.ptp(y[:, at], axis=1).all():
                kept.append(fit)
                use(fit)
            elif stride == _CLOSELY:  # A constant gives no warning of a change.
                use(fit)
            else:
                pending.append((run, _CLOSELY))
    return y[:, position] if lines > 1 else y[0, position]
