"""Find peaks, roots and minima of a batch of functions, one a row."""

import numpy as np
from scipy.optimize import elementwise

from lib.arguments import Array, Index, RowFunction

_ZOOM = np.linspace(0, 1, 13)
_AROUND_PEAK = np.r_[0, 3, 6, 12, 24, 48, 48 * 8.0 ** np.arange(1, 13)]
_VALLEYS = 3  # how many of a scan's local minima are refined


def padded(values: Array, row: Index, count: int) -> Array:
    """Arrange `values` in `count` lines by their `row`, padding with NaN."""
    order = np.argsort(row, kind="stable")
    row = row[order]
    column = np.arange(row.size) - np.searchsorted(row, row)
    table = np.full((count, column.max(initial=0) + 1), np.nan)
    table[row, column] = values[order]
    return table


def on_table(f: RowFunction, table: Array, fill: float = np.nan) -> Array:
    """Evaluate each row's function along its line of a padded table."""
    row, column = np.nonzero(table == table)
    values = np.full(table.shape, fill)
    values[row, column] = f(table[row, column], row)
    return values


def distinct(table: Array) -> Array:
    """Sort each line of a padded table, and drop its repeats."""
    table = np.sort(table, axis=1)
    table[:, 1:][table[:, 1:] == table[:, :-1]] = np.nan
    table.sort(axis=1)
    return table[:, : (table == table).sum(axis=1).max()]


def root(
    f: RowFunction, left: Array, right: Array, row: Index, rtol: float = 4e-16
) -> Array:
    """Return where `f` changes sign between `left` and `right`, a jump included."""
    if not row.size:
        return left
    found = elementwise.find_root(
        lambda t, r: np.clip(f(t.ravel(), r.ravel()), -1e300, 1e300).reshape(t.shape),
        (left, right),
        args=(row,),
        tolerances={"xrtol": rtol, "fatol": 0},
        maxiter=240,
    )
    # Rounding may hide the change of sign at one end of a bracket.
    nearer = np.where(abs(found.f_bracket[0]) <= abs(found.f_bracket[1]), left, right)
    return np.where(np.isnan(found.x), nearer, found.x)


def _descend(
    f: RowFunction, bracket: Array, row: Index, rtol: float
) -> tuple[Array, Array]:
    """Return a minimum in each line of `bracket`, whose middle point is lowest."""
    left, middle, right = bracket.T
    # On this scale the tolerance is relative to the bracket, wherever that lies.
    found = elementwise.find_minimum(
        lambda u, m, w, r: np.minimum(f((m + w * u).ravel(), r.ravel()), 1e300).reshape(
            u.shape
        ),
        ((left - middle) / (right - left), 0.0, (right - middle) / (right - left)),
        args=(middle, right - left, row),
        tolerances={"xatol": rtol, "xrtol": 0, "frtol": 1e-14, "fatol": 0},
    )
    return middle + (right - left) * np.nan_to_num(found.x), found.f_x


def zeros(f: RowFunction, t: Array, row: Index, count: int) -> Array:
    """Return a padded table of the zeros of `f`, scanning the sorted points `t`."""
    values = f(t, row)
    above, joined = values > 0, (row[1:] == row[:-1]) & ~np.isnan(np.diff(values))
    crosses = joined & (above[1:] != above[:-1])
    at = np.flatnonzero(crosses)
    left, right, rows = t[at], t[at + 1], row[at]
    # Two zeros may lie between neighbours, where f dips towards 0 and turns back.
    size, level = abs(values), joined & ~crosses
    dips = level[1:] & level[:-1] & (size[1:-1] < size[:-2]) & (size[1:-1] <= size[2:])
    at = 1 + np.flatnonzero(dips & (3 * size[1:-1] < size[:-2] + size[2:]))
    if at.size:
        sign = np.where(above[at], 1.0, -1.0)
        turn, depth = _descend(
            lambda u, i: sign[i] * f(u, row[at[i]]),
            t[at[:, None] + [-1, 0, 1]],
            np.arange(at.size),
            1e-13,
        )
        at, turn = at[depth < 0], turn[depth < 0]
        left, right = np.r_[left, t[at - 1], turn], np.r_[right, turn, t[at + 1]]
        rows = np.r_[rows, row[at], row[at]]
    return padded(root(f, left, right, rows), rows, count)


def summits(log_f: RowFunction, grid: Array, heights: Array) -> tuple[Array, Array]:
    """Return padded tables of the peaks of `log_f` and their widths, highest first.

    `heights` holds `log_f` along each line of `grid`. Each local maximum there is
    magnified until its top is nearly flat, or is a jump between adjacent floats.
    """
    heights = np.where(np.isfinite(heights), heights, -np.inf)
    rise = np.diff(heights)
    is_peak = np.zeros(heights.shape, dtype=bool)
    is_peak[:, 1:-1] = (rise[:, :-1] > 0) & (rise[:, 1:] <= 0)
    is_peak[:, 1:-1] &= rise[:, :-1] - rise[:, 1:] > 1e-6 + 1e-9 * abs(heights[:, 1:-1])
    is_peak[np.arange(len(grid)), heights.argmax(axis=1)] = True
    row, column = np.nonzero(is_peak)
    last = (grid == grid).sum(axis=1)[row, None] - 1
    around = np.clip(column[:, None] + [-1, 0, 1], 0, last)
    points, levels = grid[row[:, None], around], heights[row[:, None], around]
    widest = points[:, 2] - points[:, 0]
    for _ in range(24):
        steep = levels[:, 1] - levels.min(axis=1) > 2
        steep &= points[:, 2] - points[:, 0] > 8 * np.spacing(abs(points[:, 1]))
        if not steep.any():
            break
        left, middle, right = np.hsplit(points[steep], 3)
        t = np.hstack(
            [
                left + (middle - left) * _ZOOM[:-1:2],
                middle + (right - middle) * _ZOOM[::2],
            ]
        )
        found = log_f(t.ravel(), row[steep].repeat(_ZOOM.size)).reshape(t.shape)
        found[~np.isfinite(found)] = -np.inf
        around = np.clip(found.argmax(axis=1)[:, None] + [-1, 0, 1], 0, _ZOOM.size - 1)
        points[steep] = np.take_along_axis(t, around, axis=1)
        levels[steep] = np.take_along_axis(found, around, axis=1)
    # The standard deviation of the normal curve through the three points.
    slopes = np.diff(levels) / np.diff(points)
    width = np.sqrt((points[:, 2] - points[:, 0]) / (2 * (slopes[:, 0] - slopes[:, 1])))
    width = np.where(width > 0, np.minimum(width, widest), widest / 8)
    order = np.argsort(-levels[:, 1], kind="stable")
    peak, width, row = points[order, 1], width[order], row[order]
    return padded(peak, row, len(grid)), padded(width, row, len(grid))


def around_peaks(peaks: Array, widths: Array) -> Array:
    """Return points that spread out from each peak, ever farther apart."""
    offsets = np.r_[-_AROUND_PEAK[:0:-1], _AROUND_PEAK]
    return (peaks[..., None] + widths[..., None] * offsets).reshape(len(peaks), -1)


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
        return np.asarray(np.fmin(f(d, row), np.inf))

    grid = distinct(candidates)
    values = on_table(objective, grid, np.inf)
    inner = values[:, 1:-1]
    margin = 1e-9 * abs(inner)
    valley = (
        (inner <= values[:, :-2]) & (inner <= values[:, 2:]) & ~np.isnan(grid[:, 2:])
    )
    valley &= np.maximum(values[:, :-2], values[:, 2:]) > inner + margin
    depth = np.where(valley, inner, np.inf)
    column = np.argsort(depth, axis=1, kind="stable")[:, :_VALLEYS]
    row, rank = np.nonzero(np.take_along_axis(depth, column, axis=1) < np.inf)
    finalists = grid[np.arange(len(grid)), values.argmin(axis=1), None]
    if row.size:
        bracket = grid[row[:, None], column[row, rank, None] + np.arange(3)]
        refined = _descend(objective, bracket, row, 1e-11)[0]
        finalists = np.hstack([np.sort(padded(refined, row, len(grid))), finalists])
    best, least = lowest(objective, finalists)

    # Values fix a smooth minimum to only half their digits. Its slope does better.
    for step in (spread * 2.0**-7, spread * 2.0**-11):
        stencil = best[:, None] + step[:, None] * [-2, -1, 1, 2]
        far_left, left, right, far_right = on_table(objective, stencil).T
        slope = (8 * (right - left) - (far_right - far_left)) / 12
        bend, wide_bend = (
            left + right - 2 * least,
            (far_left + far_right - 2 * least) / 4,
        )
        smooth = (abs(wide_bend - bend) < 1e-3 * bend) & (abs(slope) < 0.05 * bend)
        best = np.where(smooth, best - step * slope / bend, best)
        least = np.where(smooth, np.nan, least)
        if smooth.all():
            break
    return best
