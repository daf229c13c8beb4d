"""A batch of distributions, one a row: all that a loss needs to know of a model.

A batch seen through a weight keeps the weight's mass, so its expectations are
those of the weighted loss. Its mean and quantiles are those of the normalised one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from lib import search
from lib.arguments import Array, Index, NoAnswerError, RowFunction, product
from lib.quadrature import (
    UNDERFLOW,
    Integral,
    Mesh,
    Panels,
    provisional,
    require_converged,
)
from lib.tails import series_sum

Transform: TypeAlias = Callable[[Array], Array] | None

_TIE = 1e-11  # probabilities this close, relatively, are taken to be equal
_LEVELS = np.r_[
    1e-6, 1e-4, 1e-3, 0.01, np.linspace(0.03, 0.97, 25), 0.99, 0.999, 1 - 1e-4, 1 - 1e-6
]


def reach(d: Array, eps: float) -> Array:
    """Return `eps`, widened by what rounding may have added to an error of `d`."""
    return eps * (1 + 1e-13) + 5e-16 * np.minimum(abs(d), 1e300)


class Distribution(ABC):
    """What every batch offers, in terms of `expect` unless it knows better."""

    closed_form = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Index) -> "Distribution":
        """Return the batch made of the given rows, which may repeat."""

    @abstractmethod
    def seen_through(self, weight: Transform, target: Transform) -> "Distribution":
        """Return the distribution of target(θ), when θ is reweighted."""

    @abstractmethod
    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        """Return the expectation of `f`, which may bend or jump at `kinks`."""

    @abstractmethod
    def density(self, t: Array) -> Array:
        """Return each row's density, or probability, at its own point."""

    @abstractmethod
    def quantile(self, below: Array, above: Array) -> Array:
        """Return the least value that splits the mass as `below` to `above`."""

    @abstractmethod
    def window(self, eps: float) -> Array:
        """Return the centre of the heaviest interval of half-width `eps`."""

    @abstractmethod
    def landmarks(self) -> Array:
        """Return a sorted, padded table of values that outline each row."""

    @abstractmethod
    def poles(self) -> Array:
        """Return the two extreme values at which an infinite mass could lie."""

    @abstractmethod
    def _typical(self) -> Array:
        """Return a value of each row that is not far from its mean."""

    def _moments_about(self, centre: Array) -> tuple[Array, Array, Array]:
        def powers(t: Array, row: Index) -> Array:
            error = t - centre[row]
            return np.array([np.ones(error.shape), error, error * error])

        mass, first, second = self.expect(powers)
        return mass, first / mass, second / mass - (first / mass) ** 2

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array, Array]:
        centre = np.nan_to_num(self._typical(), posinf=0, neginf=0)
        mass, shift, variance = self._moments_about(centre)
        poor = (shift**2 > 30 * variance) | (abs(shift) > 30 * abs(centre + shift))
        if (
            poor & (abs(shift) > 1e-3 * np.sqrt(abs(variance)))
        ).any():  # Digits cancelled.
            centre = centre + np.nan_to_num(shift, posinf=0, neginf=0)
            mass, shift, variance = self._moments_about(centre)
        return mass, centre, shift, np.maximum(variance, 0)

    def mass(self) -> Array:
        """Return the mean of the weight."""
        return self.expect(lambda t, row: np.ones(t.shape))

    def moments(self) -> tuple[Array, Array, Array]:
        """Return the mass, the mean and the variance."""
        mass, centre, shift, variance = self._moments
        return mass, centre + shift, variance

    def offset(self, d: Array) -> Array:
        """Return `d` less the mean, without the rounding of the mean."""
        _, centre, shift, _ = self._moments
        return (d - centre) - shift

    def squared_error(self, d: Array) -> Array:
        """Return the expectation of (θ − d)²."""
        mass, _, variance = self.moments()
        result = mass * (variance + self.offset(d) ** 2)
        if (rows := np.flatnonzero(~np.isfinite(result))).size:
            result[rows] = self.take(rows).expect(
                lambda t, row: (t - d[rows[row]]) ** 2
            )
        return result

    def linear_error(self, d: Array, k0: float, k1: float) -> Array:
        """Return the expectation of k0 (θ − d)⁺ + k1 (d − θ)⁺."""
        return self.expect(
            lambda t, row: np.maximum(k0 * (t - d[row]), k1 * (d[row] - t)), d[:, None]
        )

    def outside(self, d: Array, eps: float) -> Array:
        """Return the mass farther than `eps` from `d`."""
        limit = reach(d, eps)
        return self.expect(
            lambda t, row: 1.0 * (abs(t - d[row]) > limit[row]),
            np.c_[d - limit, d + limit],
        )

    def cdf(self, t: Array) -> Array:
        """Return each row's mass at or below its own point."""
        return self.expect(lambda u, row: 1.0 * (u <= t[row]), t[:, None])

    def sf(self, t: Array) -> Array:
        """Return each row's mass above its own point."""
        return self.expect(lambda u, row: 1.0 * (u > t[row]), t[:, None])


@dataclass(frozen=True)
class Atoms(Distribution):
    """Distributions on the same `values`, with a line of `log_mass` for each.

    If `endless`, the values are the first 2**k of a sequence with a heavy tail,
    and expectations add the rest by extrapolation.
    """

    values: Array
    log_mass: Array
    endless: bool = False

    @classmethod
    def point(cls, value: float, count: int) -> "Atoms":
        """Return `count` copies of a point mass."""
        return cls(np.array([value]), np.zeros((count, 1)))

    def normalised(self) -> tuple["Atoms", Array]:
        """Return the batch scaled to mass 1, and the log of the mass that it had."""
        top = np.maximum(self.log_mass.max(axis=1, keepdims=True), -1e308)
        scaled = replace(self, log_mass=self.log_mass - top)
        log_total = np.log(scaled.mass())[:, None]
        return replace(self, log_mass=scaled.log_mass - log_total), (top + log_total)[
            :, 0
        ]

    def __len__(self) -> int:
        return len(self.log_mass)

    def take(self, rows: Index) -> "Atoms":
        return replace(self, log_mass=self.log_mass[rows])

    def seen_through(self, weight: Transform, target: Transform) -> "Atoms":
        log_mass = self.log_mass
        if weight:
            weighted = log_mass + np.log(weight(self.values))
            log_mass = np.where(log_mass == -np.inf, log_mass, weighted)
        return Atoms(
            target(self.values) if target else self.values, log_mass, self.endless
        )

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        row, column = np.nonzero(self.log_mass != -np.inf)
        values = f(self.values[column], row)
        log_mass = self.log_mass[row, column]
        # An infinite value counts however small its probability, unless it overflowed.
        terms = np.where(np.isinf(values), values, product(values, np.exp(log_mass)))
        if np.isinf(terms).any():
            huge = np.isfinite(values) & (abs(values) > 1e200) & (abs(terms) < 1e-20)
            overflowed = np.isin(row, row[np.atleast_2d(huge).any(axis=0)])
            terms[np.isinf(terms) & overflowed & (log_mass < UNDERFLOW)] = 0
        table = np.zeros((*values.shape[:-1], *self.log_mass.shape))
        table[..., row, column] = terms
        if not self.endless:
            return np.asarray(table.sum(axis=-1))
        starts = 2 ** np.arange(self.values.size.bit_length() - 1)
        blocks = np.add.reduceat(table, starts, axis=-1)
        rest, error = series_sum(blocks.reshape(-1, starts.size), noise=1e-3)
        require_converged(error, abs(rest) + abs(table).sum(axis=-1).ravel())
        return np.asarray(table[..., 0] + rest.reshape(table.shape[:-1]))

    def density(self, t: Array) -> Array:
        return np.asarray(
            (np.exp(self.log_mass) * (self.values == t[:, None])).sum(axis=1)
        )

    def _sorted(self) -> tuple[Array, Array, Array, Array]:
        """Return sorted values, and the log-mass at, before and after each."""
        order = np.argsort(self.values, kind="stable")
        at = self.log_mass[:, order]
        nothing = np.full((len(self), 1), -np.inf)
        unseen = nothing
        if self.endless:
            unseen = np.log(np.maximum(self.mass() - np.exp(at).sum(axis=1), 0))[
                :, None
            ]
        rising = self.values[-1] >= self.values[-2:][0]
        before = np.hstack([nothing if rising else unseen, at[:, :-1]])
        after = np.hstack([unseen if rising else nothing, at[:, :0:-1]])
        accumulate = np.logaddexp.accumulate
        return (
            self.values[order],
            at,
            accumulate(before, 1),
            accumulate(after, 1)[:, ::-1],
        )

    def quantile(self, below: Array, above: Array) -> Array:
        values, at, before, after = self._sorted()
        enough = np.logaddexp(before, at) + np.log(above)[:, None] + _TIE
        reached = (enough >= after + np.log(below)[:, None]) & (at > -np.inf)
        if not reached.any(axis=1).all():
            raise NoAnswerError(
                "convergence is not established: a quantile lies too far out"
            )
        return values[reached.argmax(axis=1)]

    def window(self, eps: float) -> Array:
        values, at, before, after = self._sorted()
        span = 2 * reach(values, eps) - 4e-16 * abs(values)
        last = np.searchsorted(values, values + span, side="right") - 1
        missed = np.where(at > -np.inf, np.logaddexp(before, after[:, last]), np.inf)
        first = (missed <= missed.min(axis=1, keepdims=True) + _TIE).argmax(axis=1)
        covered = (at > -np.inf) & (np.arange(values.size) <= last[first, None])
        return np.asarray(
            (values[first] + np.where(covered, values, -np.inf).max(axis=1)) / 2
        )

    def landmarks(self) -> Array:
        heaviest = np.argsort(-self.log_mass, axis=1)[:, :32]
        possible = np.take_along_axis(self.log_mass, heaviest, axis=1) > -np.inf
        values, at, before, _ = self._sorted()
        reached = np.exp(np.logaddexp(before, at))
        columns = [np.searchsorted(line, _LEVELS * line[-1]) for line in reached]
        atoms = np.where(possible, self.values[heaviest], np.nan)
        return search.distinct(np.hstack([atoms, values[np.array(columns)]]))

    def poles(self) -> Array:
        values = np.where(self.log_mass == np.inf, self.values, np.nan)
        return np.asarray(np.c_[np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)])

    def _typical(self) -> Array:
        return self.values[self.log_mass.argmax(axis=1)]


@dataclass(frozen=True)
class Density(Distribution):
    """Distributions with densities, each known up to a constant.

    `log_pdf` is called with points and their entries of `labels`.
    """

    log_pdf: RowFunction
    labels: Index
    mesh: Mesh
    centre: Array
    weight: Transform = None
    target: Transform = None

    @classmethod
    def from_peaks(
        cls,
        log_pdf: RowFunction,
        ends: Array,
        peaks: Array,
        widths: Array,
        marks: Array | None = None,
        reach: tuple[int, int] = (200, 100),
    ) -> "Density":
        """Build the batch, given padded tables of its peaks, the highest first."""
        around = search.around_peaks(peaks, widths)
        marks = around if marks is None else np.hstack([around, marks])
        centre = peaks[:, 0]
        width = np.fmax.reduce(abs(peaks - centre[:, None]) + widths, axis=1)
        mesh = Mesh.build(ends, centre, width, marks, reach)
        return cls(log_pdf, np.arange(len(ends)), mesh, centre)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Index) -> "Density":
        mesh = self.mesh.take(rows)
        return replace(
            self, labels=self.labels[rows], mesh=mesh, centre=self.centre[rows]
        )

    def seen_through(self, weight: Transform, target: Transform) -> "Density":
        return replace(self, weight=weight, target=target)

    def _log_pdf(self, t: Array, row: Index) -> Array:
        return self.log_pdf(t, self.labels[row])

    def _value(self, t: Array) -> Array:
        return self.target(t) if self.target else t

    def integrate(
        self, f: RowFunction, cuts: Array | None = None, floor: float = 0.0
    ) -> Integral:
        """Integrate `f` as `expect` does, with `cuts` at values of θ itself."""

        def integrand(t: Array, row: Index) -> Array:
            if not (self.weight or self.target):
                return f(t, row)
            value = self._value(t)
            weight = self.weight(t) if self.weight else np.ones(t.shape)
            # Inside the range, an infinite weight or target comes of rounding.
            sound = np.isfinite(weight) & (np.isfinite(value) | (weight == 0))
            return np.where(sound, product(weight, f(value, row)), np.nan)

        return Integral(self._log_pdf, integrand, self.mesh, cuts, floor)

    @cached_property
    def _whole(self) -> Integral:
        return self.integrate(lambda t, row: np.ones(t.shape))

    def log_constant(self) -> Array:
        """Return the log of the integral of exp(log_pdf)."""
        return self._whole.log_mass

    def mass(self) -> Array:
        return np.asarray(self._whole.means[0]) if self.weight else np.ones(len(self))

    @cached_property
    def _cells(self) -> tuple[Panels, Array]:
        """Return small cells that cover all the probability, and their log-masses."""
        edges = self.mesh.edges
        heights = search.on_table(self._log_pdf, edges, -np.inf)
        heights[heights == np.inf] = -np.inf
        masses = np.fmax(heights[:, 1:], heights[:, :-1]) + np.log(np.diff(edges))
        masses -= np.fmax.reduce(masses, axis=1)[:, None]
        row, column = np.nonzero(masses > UNDERFLOW)
        panels = Panels(edges[row, column], edges[row, column + 1], row)
        bulk = masses[row, column] > -12
        parts = (panels[bulk].split(12), panels[~bulk].split(2))
        left, right, rows = (
            np.r_[tuple(getattr(p, n) for p in parts)] for n in ("left", "right", "row")
        )
        order = np.lexsort((left, rows))
        cells = Panels(left[order], right[order], rows[order])
        middle = (cells.left + cells.right) / 2
        return cells, self._log_weighted(middle, cells.row) + np.log(
            cells.right - cells.left
        )

    def _log_weighted(self, t: Array, row: Index) -> Array:
        """Return the log of weight × density, at points on or off the range."""
        low, high = self.mesh.ends[row].T
        inside = (t > low) & (t < high)
        result = np.full(t.shape, -np.inf)
        result[inside] = self._log_pdf(t[inside], row[inside])
        if self.weight:
            result[inside] += np.log(self.weight(t[inside]))
        return np.asarray(np.fmax(result, -np.inf))

    def crossings(self, f: RowFunction, levels: Array) -> Array:
        """Return the points at which `f` passes one of its row's `levels`."""
        cells, count = self._cells[0], levels.shape[1]
        # Each pair of a level and a row is a row of the search.
        pair = (cells.row + len(self) * np.arange(count)[:, None]).ravel()
        heights = levels.T.ravel()
        with provisional():
            found = search.zeros(
                lambda t, i: f(t, i % len(self)) - heights[i],
                np.tile(cells.left, count),
                pair,
                heights.size,
            )
        return np.hstack(np.split(found, count))

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        if kinks is not None and self.target:
            kinks = self.crossings(lambda t, row: self._value(t), kinks)
        means = self.integrate(f, kinks).means
        return np.asarray(means[0]) if len(means) == 1 else means

    def density(self, t: Array) -> Array:
        low, high = self.mesh.ends.T
        rows = np.flatnonzero((t >= low) & (t <= high) & np.isfinite(t))
        result = np.zeros(t.shape)
        result[rows] = np.exp(self._log_pdf(t[rows], rows) - self.log_constant()[rows])
        return result

    @cached_property
    def _outline(self) -> tuple[Array, Array]:
        """Return tables of sorted values, and roughly the probability up to each."""
        cells, log_mass = self._cells
        values = self._value((cells.left + cells.right) / 2)
        good = np.isfinite(values) & (log_mass < np.inf)
        values = search.padded(values[good], cells.row[good], len(self))
        log_mass = search.padded(log_mass[good], cells.row[good], len(self))
        order = np.argsort(values, axis=1)
        mass = np.exp(log_mass - np.fmax.reduce(log_mass, axis=1)[:, None])
        reached = np.nancumsum(np.take_along_axis(mass, order, axis=1), axis=1)
        return np.take_along_axis(values, order, axis=1), reached / reached[:, -1:]

    def _roughly(self, level: Array | float) -> Array:
        values, reached = self._outline
        column = (reached >= np.reshape(level, (-1, 1))).argmax(axis=1)
        return values[np.arange(len(self)), column]

    def _range(self) -> Array:
        """Return the least and greatest values seen, the ends of θ's range included."""
        ends = np.where(np.isfinite(self.poles()), self.poles(), np.nan)
        values = np.hstack([self._outline[0], ends])
        return np.asarray(np.c_[np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)])

    def landmarks(self) -> Array:
        return search.distinct(
            np.transpose([self._roughly(level) for level in _LEVELS])
        )

    def poles(self) -> Array:
        at_ends = self._value(self.mesh.ends.ravel())
        nearby = self._value((self.mesh.anchors + self.mesh.steps).ravel())
        return np.where(np.isnan(at_ends), nearby, at_ends).reshape(-1, 2)

    def _typical(self) -> Array:
        return self._value(self.centre)

    def quantile(self, below: Array, above: Array) -> Array:
        level, rows = below / (below + above), np.arange(len(self))
        # Work in the smaller tail, and lean to the left of a stretch without mass.
        upper = level > 0.5
        tail = np.minimum(below, above) / (below + above) * self.mass()
        tail *= np.where(upper, 1 + _TIE, 1 - _TIE)

        def excess(d: Array, row: Index) -> Array:
            mass = self.take(row).expect(
                lambda t, i: 1.0 * ((t > d[i]) == upper[row[i]]), d[:, None]
            )
            ratio = np.log(np.maximum(mass / tail[row], 1e-9))
            return np.where(upper[row], -ratio, ratio)

        odds = below / above
        left, right = (
            self._roughly(1 / (1 + 2 / odds)),
            self._roughly(1 / (1 + 0.5 / odds)),
        )
        low, high = self._range().T
        with provisional():
            left = np.where(excess(left, rows) < 0, left, low)
            right = np.where(excess(right, rows) >= 0, right, high)
            found = search.root(excess, left, right, rows, 1e-12)
        if self.target:  # A target that is flat in places gives atoms: land on them.
            values = self._outline[0]
            nearest = values[rows, np.nanargmin(abs(values - found[:, None]), axis=1)]
            close = abs(nearest - found) <= 1e-11 * abs(found) + 1e-65 * (right - left)
            found = np.where(close, nearest, found)
        return found

    def window(self, eps: float) -> Array:
        def missed(d: Array, row: Index) -> Array:
            return self.take(row).outside(d, eps)

        with provisional():
            if not self.target:
                return search.lowest(missed, self._balanced_windows(eps))[0]
            low, high = np.hsplit(self._range(), 2)
            marks = np.hstack([self.landmarks(), low, high])
            candidates = np.clip(
                np.hstack([marks - eps, marks, marks + eps]), low, high
            )
            spread = np.minimum(self._roughly(0.8) - self._roughly(0.2), 8 * eps)
            best = search.minimise(missed, candidates, spread)
            return search.lowest(missed, np.c_[self._centred(best, eps), best])[0]

    def _centred(self, d: Array, eps: float) -> Array:
        """Move each window to the middle of the values that it covers."""
        values = np.hstack([self._outline[0], self._range()])
        covered = np.where(
            abs(values - d[:, None]) <= reach(d, eps)[:, None], values, np.nan
        )
        return np.asarray((np.fmin.reduce(covered, 1) + np.fmax.reduce(covered, 1)) / 2)

    def _balanced_windows(self, eps: float) -> Array:
        """Return every centre at which a window stops gaining mass and starts losing it."""

        def gain(d: Array, row: Index) -> Array:
            ahead, behind = np.split(
                self._log_weighted(np.r_[d + eps, d - eps], np.r_[row, row]), 2
            )
            return np.asarray(np.arctan(np.nan_to_num(ahead - behind)))

        cells = self._cells[0]
        marks = search.padded((cells.left + cells.right) / 2, cells.row, len(self))
        grid = search.distinct(np.hstack([marks - eps, marks + eps]))
        gains = search.on_table(gain, grid)
        row, column = np.nonzero(abs(gains) > 1e-13)
        rising = gains[row, column] > 0
        at = np.flatnonzero(rising[:-1] & ~rising[1:] & (row[:-1] == row[1:]))
        # Find both ends of a stretch on which nothing changes, and take its middle.
        start, rows = np.r_[column[at], column[at + 1] - 1], np.r_[row[at], row[at]]
        margin = np.repeat([1e-13, -1e-13], at.size)
        ends = search.root(
            lambda d, i: gain(d, rows[i]) - margin[i],
            grid[rows, start],
            grid[rows, start + 1],
            np.arange(rows.size),
        )
        return search.padded(ends.reshape(2, -1).mean(axis=0), row[at], len(self))
