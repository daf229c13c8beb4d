"""Find where a distribution on evenly spaced values has its mass, and sum over it."""

from collections.abc import Callable, Iterator

import numpy as np

from lib.arguments import Array, Index, NoAnswerError, pieces
from lib.atoms import Atoms
from lib.counts import MOST_DECISIONS
from lib.quadrature import UNDERFLOW, Integral, Mesh

_TABLE = 2**18  # entries in one batch of atoms
_HEAVY = 2**16  # atoms kept of a tail that never becomes negligible
_EXACT = 1024  # terms added one by one at each end of a long sum
_STENCIL = np.arange(-2.0, 4.0)
_STEPS = np.array([-16, -4, -1, 0, 1, 4, 16])


def lattices(
    log_mass: Callable[[Array, Index], Array], count: int, grid: Array, *, listed: bool
) -> Iterator[tuple[Index, Atoms]]:
    """Yield batches of atoms for `count` distributions, each with its rows.

    `log_mass` gives a table, with a line for each row. If `listed`, `grid` holds
    every value. If not, it samples a lattice of spacing 1 from end to end.
    """
    batches = pieces(count, max(1, _TABLE // grid.size))
    pending = [(np.arange(count)[some], grid) for some in batches]
    while pending:
        rows, points = pending.pop()
        table = log_mass(points, rows)
        if listed or points[-1] - points[0] < points.size:
            yield rows, Atoms(points, table)
            continue
        alive = table > table.max(axis=1, keepdims=True) + UNDERFLOW
        kept = np.flatnonzero(alive.any(axis=0) | (points == points[0]) * ~alive.any())
        inside = points[max(kept[0] - 1, 0) : kept[-1] + 2]
        low, high = inside[0], inside[-1]
        if (high - low + 1) * rows.size <= _TABLE:
            pending.append((rows, np.arange(low, high + 0.5)))
        elif high - low < (points[-1] - points[0]) / 2:
            finer = low + np.round(np.linspace(0, high - low, 65))
            pending.append((rows, np.union1d(inside, finer)))
        elif rows.size > 1:
            pending += [(half, points) for half in np.array_split(rows, 2)]
        elif high - low <= MOST_DECISIONS:
            pending.append((rows, np.arange(low, high + 0.5)))
        else:
            values = low + np.arange(_HEAVY)
            start = log_mass(values, rows)
            if not _is_power_law(start[0], points - low + 1, table[0]):
                raise NoAnswerError(
                    "convergence is not established: a discrete distribution is spread "
                    f"over more than {MOST_DECISIONS:,} values, and not as a power law"
                )
            yield rows, Atoms(values, start, endless=True)


def _is_power_law(start: Array, ranks: Array, sampled: Array) -> bool:
    """Tell whether log-masses `sampled` at `ranks` go on as those at the `start` do."""
    power = (start[-1] - start[start.size // 2 - 1]) / np.log(2)
    far, floor = ranks > start.size, start.max() - 700
    line = start[-1] + power * np.log(ranks[far] / start.size)
    excess = np.maximum(sampled[far], floor) - np.maximum(line, floor)
    # A tail as steep as this adds nothing, so it is free to fall faster still.
    return bool(power < -1 and excess.max() < 1 and (power < -6 or excess.min() > -1))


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
        values = np.insert(f(new[mass > 0]), 1, 1.0, axis=0)
        table = np.zeros((len(values), new.size))
        table[:, mass > 0] = values * mass[mass > 0]
        known.update(zip(new.tolist(), table.T, strict=True))
        columns = [known[value] for value in x.tolist()]
        return np.reshape(columns, (-1, len(table))).T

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
