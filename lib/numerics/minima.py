"""Find, for each distribution, the d at which the mean of cost(θ, d) is least."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from lib.numerics import floats, search
from lib.numerics.distributions import Distribution
from lib.numerics.floats import TIE, TINY, Array, Cost, RefusalError, RowFunction

Mean: TypeAlias = Callable[[Distribution, Array], Array]

FINEST = 16  # how much more densely than usual a cost of unknown shape is sampled
_VALLEYS = 3  # how many of a scan's local minima are refined
_OUTWARDS = np.outer([-1, 1], 2.0 ** np.r_[0:6, 6:16:3, 16:65:12]).ravel()
_ROUND = np.array([0, 1, -1, 2, 3, 0.5, 1e-3, -1e-3, 1e3, -1e3])
_USUAL_ACTIONS = np.r_[-100:101, np.arange(-20, 21) / 4, np.arange(10) / 10, 1e3]

_NO_WEIGHT = "the mean of weight is 0 or underflows, or weight or target is nan"
_NO_MINIMUM = "expected loss has no minimum"
_ACTIONS = "If only some decisions are allowed, list them in actions"
_LEVEL = f"expected loss is level, or dips too narrowly to be followed. {_ACTIONS}"
_ALL_INFINITE = f"every decision has infinite or undefined expected loss. {_ACTIONS}"


def _unless(failed: Array, reason: str, best: Array) -> Array:
    floats.require(~failed, RefusalError(f"no Bayes rule was found: {reason}"))
    return np.where(failed, np.nan, best)


def _if_finite(batch: Distribution, mean: Mean, best: Array) -> Array:
    """Return `best`, once its mean has been found in full."""
    least = mean(batch, best)
    best = _unless(least == -np.inf, _NO_MINIMUM, best)
    return _unless(~np.isfinite(best + least), _ALL_INFINITE, best)


def among(batch: Distribution, mean: Mean, actions: Array) -> Array:
    """Return the first of the best of a list."""
    best = search.lowest(batch.asker(mean), np.tile(actions, (len(batch), 1)))
    return _if_finite(batch, mean, best)


def by_formula(view: Distribution, mean: Mean, formula: Any, jumps: Any) -> Array:
    """Return what `formula` gives, where the mass of a weight lets it apply."""
    if view.closed_form:
        return formula(view)
    mass, best = view.mass(), np.nan_to_num(view.typical())
    ordinary = (mass > TINY) & (mass < np.inf)
    # An average may pass over a row with no weight left, where any decision will do.
    _unless(~(mass > TINY), _NO_WEIGHT, best)
    if (rows := np.flatnonzero(ordinary)).size:
        best[rows] = formula(view if ordinary.all() else view.take(rows))
    if (rows := np.flatnonzero(np.isinf(mass))).size:
        # Under a weight with no mean, only a decision that is free at its pole will do.
        part = view.take(rows)
        poles = part.poles()
        candidates = np.c_[poles.mean(axis=1), poles, *(poles + jump for jump in jumps)]
        candidates[np.isinf(candidates)] = np.nan
        with floats.provisional():
            best[rows] = search.lowest(part.asker(mean), candidates)
    return _if_finite(view, mean, best)


def by_search(batch: Distribution, mean: Mean, cost: Cost) -> Array:
    """Return the global minimum over real d, as far as a scan can tell."""
    marks, middle = batch.landmarks(), batch.typical()
    _require_no_lone_decisions(cost, middle[0], marks)
    low, high = np.nanquantile(marks, [0.2, 0.8], axis=1)
    spread = np.where(high > low, high - low, np.maximum(abs(middle), 1))
    # The decision need not be on θ's scale, so look far beyond the distribution.
    marks = np.c_[marks, middle[:, None] + spread[:, None] * _OUTWARDS]
    with floats.provisional():
        best, flat, unsure = _scan(batch, mean, batch.trials(cost, marks), spread, 1)
        if (rows := np.flatnonzero(flat | unsure)).size:
            # The cost may dip only narrowly, or on a scale of its own.
            dips = [search.dips(cost, t) for t in np.c_[low, middle, high][rows]]
            more = np.c_[marks[rows], dips, best[rows]]
            found = _scan(batch.take(rows), mean, more, spread[rows], FINEST)
            best[rows], flat[rows], unsure[rows] = found
        distance = abs(best - middle) / spread
        step = np.where(distance > 4, 0.05 * distance, 1e-6) * spread
        sides = best[:, None] + np.outer(step, [-1, 1])
        around = search.on_table(batch.asker(mean), np.c_[best, sides])
    cliff, unsure = around[:, 1:] == np.inf, unsure | _falls(around)
    best = _unless(distance > 2.0**56, _NO_MINIMUM, best)
    # An edge of the finite means may be only an edge of what floats can show.
    cliff &= np.isfinite(cost(middle[:, None], sides))
    at = np.nonzero((cliff | unsure[:, None]) & floats.is_final())
    over = floats.overflowed(batch.asker(mean), sides[at], at[0])
    floats.require(~over, floats.FloatLimitError())
    best = _unless(cliff.any(axis=1) & (distance > 4), _ALL_INFINITE, best)
    # Two actions that cost different amounts may yet tie on average.
    flat &= np.ptp(cost(middle[:, None], _ROUND), axis=1) == 0
    return _unless(flat | unsure, _LEVEL, _if_finite(batch, mean, best))


def _require_no_lone_decisions(cost: Cost, theta: Array, marks: Array) -> None:
    """Refuse a cost that singles out a decision which the scan would pass over."""
    d = _USUAL_ACTIONS[~np.isin(_USUAL_ACTIONS, np.r_[_ROUND, marks[0]])]
    at, *near = np.fmin(cost(theta, np.outer([1, 1 - 1e-13, 1 + 1e-13], d)), np.inf)
    usual = np.median(np.nan_to_num(abs(at), posinf=0))
    if (lone := np.min(near, axis=0) - at > 1e-4 * abs(at) + 1e-6 * usual).any():
        found = f"loss singles out the decision {min(d[lone], key=abs):g}"
        raise RefusalError(f"{found}, and a search could miss another. {_ACTIONS}")


def _scan(
    batch: Distribution, mean: Mean, marks: Array, spread: Array, parts: int
) -> tuple[Array, Array, Array]:
    """Refine the deepest valleys among the `marks`.

    Return the lowest point, whether all the marks are level, and whether the values
    near that point are lower still, or change when sampled more densely.
    """
    ask = batch.finer(parts).asker(mean)
    grid = search.distinct(np.c_[marks, np.tile(_ROUND, (len(marks), 1))])
    values = search.on_table(lambda d, row: np.fmin(ask(d, row), np.inf), grid)
    row, bracket = _valleys(ask, grid, values)
    # Atoms leave ripples in a mean, which a polynomial would pass over.
    enough = 0 if batch.discrete else 1e-6
    found = search.descend(floats.of_rows(ask, row), bracket, enough)
    refined = np.sort(search.padded(found, row, len(grid)))
    # On a level stretch a round number wins, so that a test decides 0 or 1.
    least, most = search.extremes(values).T
    tied = values <= (least + TIE * abs(least))[:, None]
    plain = np.where((grid[..., None] == _ROUND) & tied[..., None], _ROUND, np.nan)
    scanned = grid[range(len(grid)), np.fmin(values, np.inf).argmin(axis=1)]
    best = search.lowest(ask, np.c_[refined, np.fmax.reduce(plain, axis=1), scanned])

    near = search.on_table(ask, best[:, None] + 1e-3 * np.outer(spread, [0, -1, 1]))
    denser = mean(batch.finer(max(FINEST, 4 * parts)), best)
    unsure = _falls(near) | (abs(near[:, 0] - denser) > 1e-6 * abs(denser) + TINY)
    return best, (most - least < TIE * abs(least)), unsure


def _falls(values: Array) -> Any:
    """Tell which lines have a value that is clearly below their first."""
    return (values < values[:, :1] - 1e-9 * abs(values) - TINY).any(axis=1)


def _valleys(f: RowFunction, grid: Array, values: Array) -> tuple[Array, Array]:
    """Return the row of each of the deepest valleys of `f`, and its three points."""
    before, inner, after = values[:, :-2], values[:, 1:-1], values[:, 2:]
    rounding = 1e-13 * abs(inner)
    valley = (inner <= before) & (inner <= after)
    valley &= np.maximum(before, after) > inner + rounding
    # A level stretch that runs to an end of the scan has nothing to refine.
    last = values[range(len(grid)), (grid == grid).sum(axis=1) - 1, None]
    valley &= np.fmin(abs(inner - values[:, :1]), abs(inner - last)) > 100 * rounding
    rank = np.where(valley, inner, np.inf).argsort(kind="stable").argsort()
    row, column = np.nonzero(valley & (rank < _VALLEYS))
    at = row[:, None], column[:, None] + 1 + search.TRIPLE
    # Nor has a single point at which the cost drops.
    beside = grid[at][:, [1]] + 1e-9 * np.diff(grid[at][:, ::2]) * [-1, 1]
    floor, rims = values[at][:, [1]], values[at][:, ::2]
    around = np.fmin(search.on_table(floats.of_rows(f, row), beside), np.inf)
    wide = ~np.isclose(around - floor, rims - floor, 1e-6, 0).all(axis=1)
    return row[wide], grid[at][wide]
