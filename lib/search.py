"""Find peaks, roots and minima of a batch of functions, one a row.

Rows need different numbers of points, so tables are padded on the right with NaN.
"""

import numpy as np
from scipy.optimize import elementwise

from lib.arguments import Array, Index, RowFunction

_TRIPLE = np.arange(-1, 2)
_ZOOM = np.linspace(0, 1, 7)
_OUTWARDS = np.r_[3, 6, 12, 24, 48 * 8.0 ** np.arange(13)]
_VALLEYS = 3  # how many of a scan's local minima are refined


def padded(values: Array, row: Index, count: int) -> Array:
    """Arrange `values` in `count` lines by their `row`."""
    order = np.argsort(row, kind="stable")
    row = row[order]
    column = np.arange(row.size) - np.searchsorted(row, row)
    table = np.full((count, column.max(initial=0) + 1), np.nan)
    table[row, column] = values[order]
    return table


def on_table(f: RowFunction, table: Array, fill: float = np.nan) -> Array:
    """Evaluate each row's function along its line of a table."""
    row, column = np.nonzero(table == table)
    values = np.full(table.shape, fill)
    if row.size:
        values[row, column] = f(table[row, column], row)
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


def root(f: RowFunction, left: Array, right: Array, close: float = 0.0) -> Array:
    """Return where each row's function changes sign, or is `close` to 0.

    The change may be a jump.
    """
    if not left.size:
        return left
    found = elementwise.find_root(
        lambda t, row: np.clip(f(t, row), -1e300, 1e300),
        (left, right),
        args=(np.arange(left.size),),
        tolerances={"xrtol": 4e-16, "xatol": 1e-305, "fatol": close},
        maxiter=240,
    )
    # Rounding may hide the change of sign at one end of a bracket.
    nearer = np.where(abs(found.f_bracket[0]) <= abs(found.f_bracket[1]), left, right)
    return np.where(np.isnan(found.x), nearer, found.x)


def _descend(f: RowFunction, bracket: Array, rtol: float) -> tuple[Array, Array]:
    """Return a minimum in each line of `bracket`, whose middle point is lowest."""
    left, middle, right = bracket.T
    width = right - left
    # On this scale the tolerance is relative to the bracket, wherever that lies.
    found = elementwise.find_minimum(
        lambda u, row: np.minimum(f(middle[row] + width[row] * u, row), 1e300),
        ((left - middle) / width, 0.0, (right - middle) / width),
        args=(np.arange(width.size),),
        tolerances={"xatol": rtol, "xrtol": 0, "frtol": 1e-14, "fatol": 0},
    )
    return middle + width * np.nan_to_num(found.x), found.f_x


def passages(
    f: RowFunction, t: Array, row: Index, levels: Array
) -> tuple[Array, Index, Index]:
    """Find where each row's function passes its `levels`, from the sorted points `t`.

    Return the points, with the row and the column of `levels` for each.
    """
    values = f(t, row)
    # Add the turning points, since a level may be passed twice between neighbours.
    rise = np.where(row[1:] == row[:-1], np.diff(values), np.nan)
    at = 1 + np.flatnonzero((rise[:-1] * rise[1:] <= 0) & (rise[:-1] != 0))
    nearest = np.fmin.reduce(abs(levels[row[at]] - values[at, None]), axis=1)
    at = at[nearest < abs(rise[at] - rise[at - 1])]
    if at.size:
        sign = np.sign(-rise[at - 1])
        turn, depth = _descend(
            lambda u, i: sign[i] * f(u, row[at[i]]), t[at[:, None] + _TRIPLE], 1e-9
        )
        t, row = np.r_[t, turn], np.r_[row, row[at]]
        values = np.r_[values, sign * depth]
        order = np.lexsort((t, row))
        t, row, values = t[order], row[order], values[order]
    above = values[:, None] > levels[row]
    joined = (row[1:] == row[:-1]) & ~np.isnan(values[1:] + values[:-1])
    at, column = np.nonzero((above[1:] != above[:-1]) & joined[:, None])
    row, level = row[at], levels[row[at], column]
    return root(lambda u, i: f(u, row[i]) - level[i], t[at], t[at + 1]), row, column


def summits(log_f: RowFunction, grid: Array, heights: Array) -> tuple[Array, Array]:
    """Return tables of the peaks of `log_f` and of their widths, the heaviest first.

    `heights` holds `log_f` along each line of `grid`. Each local maximum there is
    magnified until its top is nearly flat, or is a jump between adjacent floats.
    """
    heights = np.where(np.isfinite(heights), heights, -np.inf)
    rise, inner = np.diff(heights), heights[:, 1:-1]
    bend = rise[:, :-1] - rise[:, 1:]
    is_peak = (rise[:, :-1] > 0) & (rise[:, 1:] <= 0)
    is_peak &= bend > 1e-11 * (1 + abs(inner))  # more than rounding
    # If the mass is on a slope or a plateau, its heaviest point stands in for a peak.
    gaps = np.diff(grid)
    mass = np.fmax(inner + np.log(np.minimum(gaps[:, 1:], gaps[:, :-1])), -np.inf)
    chosen = is_peak.copy()
    lacking = ~(np.where(is_peak, mass, -np.inf).max(axis=1) > mass.max(axis=1) - 3)
    chosen[lacking, mass[lacking].argmax(axis=1)] = True
    row, column = np.nonzero(chosen)
    around = column[:, None] + 1 + _TRIPLE
    points, levels = grid[row[:, None], around], heights[row[:, None], around]
    widest, steep = points[:, 2] - points[:, 0], is_peak[row, column]
    for _ in range(40):
        steep &= levels[:, 1] - levels.min(axis=1) > 2
        steep &= points[:, 2] - points[:, 0] > 8 * np.spacing(abs(points[:, 1]))
        if not steep.any():
            break
        left, top, right = np.hsplit(points[steep], 3)
        t = np.hstack([left + (top - left) * _ZOOM[:-1], top + (right - top) * _ZOOM])
        found = log_f(t.ravel(), row[steep].repeat(t.shape[1])).reshape(t.shape)
        found = np.where(np.isfinite(found), found, -np.inf)
        around = found[:, 1:-1].argmax(axis=1)[:, None] + 1 + _TRIPLE
        points[steep] = np.take_along_axis(t, around, axis=1)
        levels[steep] = np.take_along_axis(found, around, axis=1)
    # The mean and standard deviation of the normal curve through the three points.
    (up, down), (left, top, right) = (np.diff(levels) / np.diff(points)).T, points.T
    variance = (right - left) / (2 * (up - down))
    width = np.where(variance > 0, np.fmin(np.sqrt(variance), 4 * widest), widest / 8)
    rounded = (up * down < 0) & (variance > 0)
    top = np.where(rounded, (left + top) / 2 + up * variance, top)
    order = np.argsort(-levels[:, 1] - np.log(width), kind="stable")
    # A jump or a pole has no width, and must not set the scale of what surrounds it.
    width = np.maximum(width, widest * 2.0**-36)
    peak, width, row = top[order], width[order], row[order]
    return padded(peak, row, len(grid)), padded(width, row, len(grid))


def around_peaks(peaks: Array, widths: Array) -> Array:
    """Return points that spread out from each peak, ever farther apart."""
    points = peaks[..., None] + widths[..., None] * np.r_[-_OUTWARDS, 0, _OUTWARDS]
    # Far from a minor peak, the points of the main one will do.
    remote = abs(points - peaks[..., None]) > 2 * abs(peaks - peaks[:, :1])[..., None]
    remote &= abs(points - peaks[..., None]) > 48 * widths[..., None]
    points[:, 1:][remote[:, 1:]] = np.nan
    return np.reshape(points, (len(peaks), -1))


def lowest(f: RowFunction, candidates: Array) -> tuple[Array, Array]:
    """Return the first of each row's lowest candidates, and the value there."""
    values = np.fmin(on_table(f, candidates), np.inf)
    least = values.min(axis=1, keepdims=True)
    best = (values <= least + 1e-11 * abs(least)).argmax(axis=1)
    return candidates[np.arange(len(best)), best], least[:, 0]


def minimise(f: RowFunction, candidates: Array, spread: Array) -> Array:
    """Return the global minimum of each row's function, as far as a scan can tell.

    The deepest valleys among the `candidates` are refined. `spread` is the scale
    on which the function is expected to bend. NaN counts as infinity.
    """

    def objective(d: Array, row: Index) -> Array:
        return np.fmin(f(d, row), np.inf)

    grid = distinct(candidates)
    values = on_table(objective, grid, np.inf)
    before, inner, after = values[:, :-2], values[:, 1:-1], values[:, 2:]
    valley = (inner <= before) & (inner <= after) & ~np.isnan(grid[:, 2:])
    valley &= np.maximum(before, after) > inner + 1e-9 * abs(inner)
    depth = np.where(valley, inner, np.inf)
    column = np.argsort(depth, axis=1, kind="stable")[:, :_VALLEYS]
    row, rank = np.nonzero(np.take_along_axis(depth, column, axis=1) < np.inf)
    finalists = grid[np.arange(len(grid)), values.argmin(axis=1), None]
    if row.size:
        bracket = grid[row[:, None], column[row, rank, None] + 1 + _TRIPLE]
        refined = _descend(lambda d, i: objective(d, row[i]), bracket, 1e-11)[0]
        finalists = np.hstack([np.sort(padded(refined, row, len(grid))), finalists])
    best, least = lowest(objective, finalists)

    # Values fix a smooth minimum to only half their digits. Its slope does better.
    for step in (spread * 2.0**-9, spread * 2.0**-14):
        stencil = best[:, None] + step[:, None] * np.array([-2, -1, 1, 2])
        stencil[np.isnan(least)] = np.nan
        far_left, left, right, far_right = on_table(objective, stencil).T
        slope = (8 * (right - left) - (far_right - far_left)) / 12
        bend, wide = left + right - 2 * least, (far_left + far_right - 2 * least) / 4
        smooth = (abs(wide - bend) < 1e-3 * bend) & (abs(slope) < 0.05 * bend)
        best = np.where(smooth, best - step * slope / bend, best)
        least[smooth] = np.nan
    return best
