"""Find the roots, steps and peaks of a batch of functions, one a row.

Rows need different numbers of points, so tables are padded on the right with NaN.
"""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval, polyvander
from scipy import ndimage
from scipy.optimize import elementwise

from lib.numerics import floats
from lib.numerics.floats import TIE, Array, Arrays, Cost, RowFunction, of_rows

TRIPLE = np.arange(-1, 2)
_ZOOM = np.linspace(0, 1, 7)
_ANY_SCALE = np.sort(np.geomspace([-1e-12, 1e-12], [-1e12, 1e12], 20_000), axis=None)
_STENCIL = np.array([0.0, -1, 1, -2, 2, -3, 3, -4, 4])  # The nearest wins a tie.
_TO_POWERS = np.linalg.inv(polyvander(_STENCIL, 8))
_MOST_STEPS = 4096  # Any more are noise, which is for the integral to judge.


def padded(values: Array, row: Array, count: int) -> Array:
    """Arrange `values` in `count` lines by their `row`."""
    order = np.argsort(row, kind="stable")
    row = row[order]
    column = np.arange(row.size) - np.searchsorted(row, row)
    table = np.full((count, column.max(initial=0) + 1), np.nan)
    table[row, column] = values[order]
    return table


def on_table(f: RowFunction, table: Array) -> Array:
    """Evaluate each row's function along its line of a table."""
    values, known = np.full(table.shape, np.nan), table == table
    if known.any():
        values[known] = f(table[known], np.arange(len(table)).repeat(known.sum(axis=1)))
    return values


def distinct(table: Array) -> Array:
    """Sort each line of a table, and drop its repeats."""
    table = np.sort(table, axis=1)
    table[:, 1:][table[:, 1:] == table[:, :-1]] = np.nan
    table.sort(axis=1)
    return table[:, : (table == table).sum(axis=1).max()]


def extremes(table: Array) -> Array:
    """Return the least and the greatest of each line of a table."""
    return np.column_stack([np.fmin.reduce(table, 1), np.fmax.reduce(table, 1)])


def root(f: RowFunction, left: Array, right: Array, **tolerances: float) -> Array:
    """Return where each row's function changes sign. The change may be a jump."""
    if not left.size:
        return left
    found = elementwise.find_root(
        lambda t, row: np.clip(f(t, row), -1e300, 1e300),
        (left, right),
        args=(np.arange(left.size),),
        tolerances={"xrtol": 4e-16, "xatol": 0, "fatol": 0} | tolerances,
        maxiter=240,
    )
    # Rounding may hide the change of sign at one end of a bracket.
    nearer = np.where(abs(found.f_bracket[0]) <= abs(found.f_bracket[1]), left, right)
    return np.where(np.isnan(found.x), nearer, found.x)


def descend(f: RowFunction, bracket: Array, enough: float = 1e-6) -> Array:
    """Close in on a minimum in each line of `bracket`, whose middle point is lowest.

    Values fix only half the digits of a smooth minimum. So the minimum of a
    polynomial through them is preferred, and ends the search once its doubt is a small
    `enough` share of the distance between them.
    """
    (low, best, high), row = bracket.T.copy(), np.arange(len(bracket))
    step, smooth = np.maximum(best - low, high - best) / 4, np.full(row.size, np.nan)
    doubt, finest = 1e-3 * step, 1e-12 * step
    while (row := row[step[row] > finest[row]]).size:
        t = best[row, None] + np.outer(step[row], _STENCIL)
        inside = (t >= low[row, None]) & (t <= high[row, None])
        values = np.fmin(on_table(of_rows(f, row), t), np.inf)
        u = least = _STENCIL[np.where(inside, values, np.inf).argmin(axis=1)]
        slope = polyder(series := _TO_POWERS @ (values - values[:, :1]).T)
        for _ in range(5):  # Newton's method
            bend = polyval(u, polyder(slope), tensor=False)
            u = u - (move := polyval(u, slope, tensor=False) / bend)
        error = (100 * abs(series[-2:]).sum(axis=0) / bend + abs(move)) * step[row]
        better = (bend > 0) & (abs(u - least) < 1) & (error < doubt[row])
        smooth[row[better]] = (best[row] + u * step[row])[better]
        doubt[row[better]], best[row] = error[better], best[row] + least * step[row]
        level = np.ptp(values, axis=1) <= floats.NEGLIGIBLE * abs(values).min(axis=1)
        row, step = row[(doubt[row] > enough * step[row]) & ~level], step / 4
    return lowest(f, np.c_[smooth, best])


def passages(f: RowFunction, t: Array, row: Any, levels: Any, close: float) -> Arrays:
    """Find where each row's function passes its `levels`, from the sorted points `t`.

    Return the points, to within `close`, each with its row and column of `levels`.
    """
    row, levels = np.broadcast_to(row, t.shape), np.asarray(levels)
    values = f(t, row)
    # Add the turning points, since a level may be passed twice between neighbours.
    rise = np.where(row[1:] == row[:-1], np.diff(values), np.nan)
    at = 1 + np.flatnonzero((rise[:-1] * rise[1:] <= 0) & (rise[:-1] != 0))
    nearest = np.fmin.reduce(abs(levels[row[at]] - values[at, None]), axis=1)
    if (at := at[nearest < abs(rise[at] - rise[at - 1])]).size:
        sign, turning = np.sign(-rise[at - 1]), of_rows(f, row[at])
        turn = descend(lambda u, i: sign[i] * turning(u, i), t[at[:, None] + TRIPLE])
        values = np.r_[values, f(turn, row[at])]
        t, row = np.r_[t, turn], np.r_[row, row[at]]
        order = np.lexsort((t, row))
        t, row, values = t[order], row[order], values[order]
    above = values[:, None] > levels[row]
    joined = (row[1:] == row[:-1]) & ~np.isnan(values[1:] + values[:-1])
    passed = np.flatnonzero((above[1:] != above[:-1]) & joined[:, None])
    at, column = np.divmod(passed, levels.shape[1])
    row, level = row[at], levels[row[at], column]
    close = max(close, 1e-14 * np.diff(t)[at].min(initial=np.inf))  # for a root at 0
    found = root(lambda u, i: f(u, row[i]) - level[i], t[at], t[at + 1], xatol=close)
    return found, row, column


def summits(log_f: RowFunction, grid: Array, heights: Array, close: float) -> Arrays:
    """Return tables of the peaks of `log_f` and of their widths, the heaviest first.

    `heights` holds `log_f` along each line of `grid`. Each local maximum there is
    magnified until its top is nearly flat, or its sides are `close`.
    """
    heights, gaps = np.where(np.isfinite(heights), heights, -np.inf), np.diff(grid)
    rise, inner = np.diff(heights), heights[:, 1:-1]
    # A peak is a rise whose next change is a fall, where rounding counts as no change.
    rounding = TIE * (1 + np.fmin(abs(heights[:, 1:]), abs(heights[:, :-1])))
    way = np.where((abs(rise) > rounding) & (gaps > 0), np.sign(rise), 0)
    ahead = np.where(way, np.arange(way.shape[1]), way.shape[1] - 1)[:, :0:-1]
    ahead = np.minimum.accumulate(ahead, axis=1)[:, ::-1]
    is_peak = (way[:, :-1] > 0) & (np.take_along_axis(way, ahead, 1) < 0)
    # If the mass is on a slope or a plateau, its heaviest point stands in for a peak.
    mass = np.fmax(inner + np.log(np.minimum(gaps[:, 1:], gaps[:, :-1])), -np.inf)
    lacking = ~(np.where(is_peak, mass, -np.inf).max(axis=1) > mass.max(axis=1) - 3)
    heaviest = np.arange(mass.shape[1]) == mass.argmax(axis=1, keepdims=True)
    row, at = np.nonzero(is_peak | lacking[:, None] & heaviest)
    steep = is_peak[row, at]
    after = np.where(steep, ahead[row, at] + 1, at + 2)
    around = row[:, None], np.c_[at, at + 1, after]
    points, levels = grid[around], heights[around]
    widest = points[:, 2] - points[:, 0]
    for _ in range(40):
        steep &= levels[:, 1] - levels.min(axis=1) > 2
        steep &= points[:, 2] - points[:, 0] > close + 8 * np.spacing(abs(points[:, 1]))
        if not steep.any():
            break
        left, top, right = np.hsplit(points[steep], 3)
        t = np.hstack([left + (top - left) * _ZOOM[:-1], top + (right - top) * _ZOOM])
        found = log_f(t.ravel(), row[steep].repeat(t.shape[1])).reshape(t.shape)
        found = np.where(np.isfinite(found), found, -np.inf)
        around = np.c_[: len(t)], found[:, 1:-1].argmax(axis=1)[:, None] + 1 + TRIPLE
        points[steep], levels[steep] = t[around], found[around]
    # The mean and standard deviation of the normal curve through the three points.
    (up, down), (left, top, right) = (np.diff(levels) / np.diff(points)).T, points.T
    variance = (last := right - left) / (2 * (up - down))
    width = np.where(variance > 0, np.fmin(np.sqrt(variance), 4 * last), widest / 8)
    rounded = (up * down < 0) & (variance > 0)
    top = np.where(rounded, (left + top) / 2 + up * variance, top)
    order = np.argsort(-levels[:, 1] - np.log(width), kind="stable")
    # A jump or a pole has no width, and must not set the scale of what surrounds it.
    width = np.maximum(width, widest * 2.0**-36 + close)
    return tuple(padded(line[order], row[order], len(grid)) for line in (top, width))


def first_least(values: Array) -> Array:
    """Return the column of each line's least value, and the first of a tie."""
    least = np.fmin.reduce(values, axis=1, keepdims=True)
    return (values <= np.fmax(least + TIE * abs(least), least)).argmax(axis=1)


def lowest(f: RowFunction, candidates: Array) -> Array:
    """Return the first of each row's lowest candidates."""
    return candidates[range(len(candidates)), first_least(on_table(f, candidates))]


def dips(cost: Cost, theta: Array) -> Array:
    """Return roughly the best decision at each θ, on whatever scale it lies."""
    values = np.fmin(cost(theta[:, None], _ANY_SCALE), np.inf)
    ties = (values == values.min(axis=1, keepdims=True)).cumsum(axis=1)
    return _ANY_SCALE[(2 * ties > ties[:, -1:]).argmax(axis=1)]


def zoom(f: RowFunction, start: Array, end: Array, close: Any) -> Arrays:
    """Narrow each row's interval about its first and sharpest change, to `close`.

    Return the new starts, and how many times each change stood being magnified.
    """
    start, end, row = start.copy(), end.copy(), np.arange(start.size)
    size, stood = np.zeros((2, start.size))
    while row.size:
        t = np.linspace(start[row], end[row], 17, axis=1)
        rise = np.diff(f(t.ravel(), row.repeat(17)).reshape(t.shape))
        change = abs(rise - np.median(rise, axis=1, keepdims=True))
        sharp = np.flatnonzero(change.max(axis=1) > 0.3 * size[row])
        row, at = row[sharp], (sharp, change[sharp].argmax(axis=1))
        start[row], end[row], size[row] = t[at], t[:, 1:][at], change[at]
        stood[row] += 1
        wide = abs(end - start) > close + 4e-16 * abs(start)
        row = row[(wide & (stood < 16))[row]]
    return start, np.where(wide, stood, np.inf)


def steps(f: RowFunction, grid: Array, values: Array, close: Any, sharp: int) -> Array:
    """Return where any row's function jumps, given its `values` along a fine `grid`.

    A jump is a change that stands being magnified `sharp` times.
    """
    grid, values = np.broadcast_arrays(grid, _bounded(values))
    slopes = np.diff(values) / (gaps := np.diff(grid))
    usual = np.array([ndimage.median_filter(s, 5, mode="mirror") for s in slopes])
    floor = 1e-14 * np.quantile(abs(values), 0.25, axis=1, keepdims=True)
    noise = (1e-6 * abs(values[:, 1:]) + floor) / gaps
    row, at = np.nonzero(abs(slopes - usual) > abs(usual) / 4 + noise)
    if not 0 < at.size <= _MOST_STEPS * len(grid):
        return np.empty(0)
    cell = grid[row, at], grid[row, at + 1]
    found, stood = zoom(lambda t, i: _bounded(f(t, row[i])), *cell, close)
    return np.unique(found[stood >= sharp])


def _bounded(values: Array) -> Array:
    return np.fmin(values, 1e300).clip(-1e300)
