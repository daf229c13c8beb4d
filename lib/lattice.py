"""Find where a distribution on evenly spaced values has its mass, and sum over it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from lib.arguments import Array, Index, pieces
from lib.atoms import Atoms
from lib.counts import MOST_DECISIONS
from lib.endless import Endless
from lib.quadrature import FAINT, UNDERFLOW, Integral, Mesh, provisional

_TABLE = 2**18  # entries in one batch of atoms
_FEW = 2**12  # points that a search may add
_EXACT = 1024  # terms added one by one at each end of a long sum
_STENCIL = np.arange(-2.0, 4.0)
_STEPS = np.array([-16, -4, -1, 0, 1, 4, 16])


def lattices(
    log_mass: Callable[..., Array],
    count: int,
    grid: Array,
    *,
    listed: bool,
    keep_first: bool = False,
) -> Iterator[tuple[Index, Atoms]]:
    """Yield batches of atoms for `count` distributions, each with its rows.

    `log_mass(values, rows)` gives a line for each row. If `listed`, `grid` holds
    every value. If not, it samples a lattice of spacing 1 from end to end, and
    values too improbable for a float are left out, apart from a first that is kept.
    """
    every, at_once = np.arange(count), max(1, _TABLE // grid.size)
    pending = [(every[some], grid) for some in pieces(count, at_once)]
    while pending:
        rows, points = pending.pop()
        table = log_mass(points, rows)
        if listed:
            yield rows, Atoms(points, table)
            continue
        if (finer := _in_doubt(points, table)).size > points.size:
            pending.append((rows, finer))
            continue
        alive = table > table.max(axis=1, keepdims=True) + UNDERFLOW
        kept = np.flatnonzero(alive.any(axis=0)) if alive.any() else [0]
        inside = points[max(kept[0] - 1, 0) : kept[-1] + 2]
        low, high = inside[0], inside[-1]
        fits = (high - low + 1) * rows.size <= _TABLE
        if not fits and high - low < (points[-1] - points[0]) / 2:
            finer = low + np.round(np.linspace(0, high - low, 65))
            pending.append((rows, np.union1d(inside, finer)))
        elif not fits and rows.size > 1:
            pending += [(half, points) for half in np.array_split(rows, 2)]
        elif high - low <= MOST_DECISIONS:
            values = np.arange(low, high + 0.5)
            if keep_first:
                values = np.union1d(grid[0], values)
            yield rows, Atoms(values, log_mass(values, rows), floor=UNDERFLOW)
        else:
            yield rows, Endless.starting(low, partial(log_mass, rows=rows), points)


def _in_doubt(points: Array, table: Array) -> Array:
    """Add points if a row shows no mass, or several peaks: a low one may be the top."""
    if points[-1] - points[0] < _FEW and (table.max(axis=1) == -np.inf).any():
        return np.arange(points[0], points[-1] + 0.5)
    padded = np.pad(table, ((0, 0), (1, 1)), constant_values=-np.inf)
    peaks = (table - 1e-9 * abs(table) > padded[:, :-2]) & (table >= padded[:, 2:])
    at = np.flatnonzero(peaks[peaks.sum(axis=1) > 1].any(axis=0))
    if not at.size or points.size > _FEW:
        return points
    left, right = points.take([at - 1, at + 1], mode="clip")
    steps = np.round(np.linspace(0, right - left, 17))
    return np.union1d(
        points, (left + steps)[(steps > 0) & (left + steps < right - 0.5)]
    )


def _last_alive(log_pmf: Callable[[Array], Array], marks: Array, high: float) -> float:
    """Return a count past which probabilities underflow, or else `high`."""
    probes = marks[-1] + (np.ptp(marks) + _EXACT) * 4.0 ** np.arange(6)
    dead = (x for x in probes[probes < high] if log_pmf(np.array([x])) < UNDERFLOW)
    return next(dead, high)


def sum_costly_terms(
    log_pmf: Callable[[Array], Array],
    f: Callable[[Array], Array],
    low: float,
    high: float,
    marks: Array,
    floor: float,
) -> tuple[float, Array]:
    """Return the sum of the pmf, and those of pmf × each line of `f`.

    The ends of the range are added term by term. The rest is the integral of a
    curve through the terms, which equals their sum and needs few of them.
    """
    known: dict[float, Array] = {}

    def terms(x: Array) -> Array:
        """Return a line for each of f's, with one for the pmf after the first."""
        new = np.array(sorted(set(x.tolist()) - known.keys()))
        mass = np.exp(log_pmf(new))
        firm = mass > np.exp(FAINT)
        faint = (mass > 0) & ~firm
        values = f(new[firm])
        table = np.zeros((len(values), new.size))
        table[:, firm] = values
        with provisional():  # So improbable a term need not be accurate.
            table[:, faint] = f(new[faint])
        table = np.insert(table, 1, 1.0, axis=0) * mass
        known.update(zip(new.tolist(), table.T, strict=True))
        columns = [known[value] for value in x.tolist()]
        return np.reshape(columns, (-1, len(table))).T

    # Far beyond a light tail, posteriors are costly or cannot be found at all.
    with provisional():
        high = _last_alive(log_pmf, marks, high)
    if high - low <= 4 * _EXACT:
        sums = terms(np.arange(low, high + 0.5)).sum(axis=1)
    else:
        ends = np.r_[low + np.arange(_EXACT), high - np.arange(_EXACT)]
        exact = terms(ends[np.isfinite(ends)]).sum(axis=1)
        sums = _add_middle(terms, exact, low + _EXACT, high - _EXACT, marks, floor)
    return sums[1], np.delete(sums, 1)


def _add_middle(
    terms: Callable[[Array], Array],
    exact: Array,
    first: float,
    last: float,
    marks: Array,
    floor: float,
) -> Array:
    """Add to `exact` the terms from `first` to `last`, by integration."""
    centre = float(np.clip(np.median(marks), first, last))
    width = max(np.subtract(*np.quantile(marks, [0.7, 0.3])), _EXACT)
    start = first if np.isfinite(first) else centre

    def log_reference(t: Array, row: Index) -> Array:
        """Return the log of a density whose tail is too heavy to hide anything."""
        return np.asarray(-np.log1p(((t - centre) / width) ** 2))

    def curve(t: Array, row: Index) -> Array:
        """Interpolate by Lagrange's formula, under which each term has area 1."""
        x = np.floor(t)[:, None] + _STENCIL
        inside = (x >= first) & (x <= last)
        table = np.zeros((exact.size, *x.shape))
        table[:, inside] = terms(x[inside])
        basis = np.vander(t % 1, _STENCIL.size) @ np.linalg.inv(np.vander(_STENCIL))
        heights = np.where(np.isinf(table), table, table * basis).sum(axis=2)
        # The exact part joins in as a block, and so sets the scale of the errors.
        heights += np.where((t > start) & (t < start + 1), exact[:, None], 0)
        return np.asarray(heights / np.exp(log_reference(t, row)))

    joins = np.add.outer([first, last, start], np.arange(-3, 4)).ravel()
    mesh = Mesh.build(
        np.array([[first - 4, last + 4]]),
        np.array([centre]),
        np.array([width]),
        np.r_[joins, marks[:: 1 + marks.size // 24], centre + width * _STEPS][None],
        reach=(24, 5),
    )
    integral = Integral(log_reference, curve, mesh, floor=floor, noise=1e-4)
    return np.asarray(integral.means[:, 0] * np.exp(integral.log_mass[0]))
