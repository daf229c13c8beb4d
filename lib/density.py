"""Distributions known by a log-density, for which everything is an integral."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lib import search
from lib.arguments import Array, Index, NoAnswerError, RowFunction, product
from lib.distributions import LEVELS, TIE, Distribution, Transform, reach
from lib.quadrature import REACH, UNDERFLOW, Integral, Mesh, Panels, provisional

_FLAT = 1e-13  # log-densities this close are level


@dataclass(frozen=True)
class Density(Distribution):
    """Distributions with densities, each known up to a constant.

    `log_pdf` is called with values of θ and their entries of `labels`.
    """

    log_pdf: RowFunction
    labels: Index
    mesh: Mesh
    weight: Transform = None
    target: Transform = None

    @classmethod
    def from_peaks(
        cls,
        log_pdf: RowFunction,
        ends: Array,
        peaks: Array,
        widths: Array,
        reach: tuple[int, int] = REACH,
    ) -> "Density":
        """Build the batch, given tables of its peaks, the heaviest first."""
        marks = search.around_peaks(peaks, widths)
        width = np.fmax.reduce(abs(peaks - peaks[:, :1]) + widths, axis=1)
        mesh = Mesh.build(ends, peaks[:, 0], width, marks, reach)
        return cls(log_pdf, np.arange(len(ends)), mesh)

    @classmethod
    def outlined(
        cls,
        log_pdf: RowFunction,
        ends: Array,
        points: Array,
        spread: Array,
        reach: tuple[int, int] = REACH,
    ) -> "Density":
        """Build the batch whose mass lies among a table of `points`, `spread` wide."""
        inside = (points > ends[:, :1]) & (points < ends[:, 1:])
        grid = search.distinct(np.where(inside, points, np.nan))
        if not (grid.shape[1] > 2 and np.isfinite(grid[:, 2]).all()):
            raise NoAnswerError(
                "convergence is not established: a distribution is narrower than "
                "floating-point numbers can resolve"
            )
        peaks, widths = search.summits(log_pdf, grid, search.on_table(log_pdf, grid))
        # The heaviest peak may be a spike, which says nothing of the rest's scale.
        peaks, widths = np.c_[peaks, peaks[:, 0]], np.c_[widths, spread]
        return cls.from_peaks(log_pdf, ends, peaks, widths, reach)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Index) -> "Density":
        return replace(self, labels=self.labels[rows], mesh=self.mesh.take(rows))

    def seen_through(self, weight: Transform, target: Transform) -> "Density":
        return replace(self, weight=weight, target=target)

    def _log_pdf(self, t: Array, row: Index) -> Array:
        return self.log_pdf(t, self.labels[row])

    def _log_weighted(self, t: Array, row: Index) -> Array:
        """Return the log of weight × density, at points on or off the range."""
        low, high = self.mesh.ends[row].T
        inside = (t > low) & (t < high)
        result = np.full(t.shape, -np.inf)
        result[inside] = self._log_pdf(t[inside], row[inside])
        if self.weight:
            result[inside] += np.log(self.weight(t[inside]))
        return np.where(np.isnan(result), -np.inf, result)

    def _value(self, t: Array, row: Index | None = None) -> Array:
        return self.target(t) if self.target else t

    def typical(self) -> Array:
        return self._value(self.mesh.centre)

    def poles(self) -> Array:
        ends, edges = self.mesh.ends, self.mesh.anchors + self.mesh.steps
        if not self.target:
            return ends
        at_ends = self.target(np.where(np.isinf(ends), edges, ends))
        return np.where(np.isnan(at_ends), self.target(edges), at_ends)

    # Expectations

    def integrate(
        self, f: RowFunction, cuts: Array | None = None, **options: Any
    ) -> Integral:
        """Integrate `f` as `expect` does, with `cuts` at values of θ itself."""
        if not (self.weight or self.target):
            return Integral(self._log_pdf, f, self.mesh, cuts, **options)

        def integrand(t: Array, row: Index) -> Array:
            value = self._value(t)
            weight = self.weight(t) if self.weight else np.ones(t.shape)
            # Inside the range, an infinite weight or target comes of rounding.
            sound = np.isfinite(weight) & (np.isfinite(value) | (weight == 0))
            return np.where(sound, product(weight, f(value, row)), np.nan)

        return Integral(self._log_pdf, integrand, self.mesh, cuts, parts=4)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        if kinks is not None and self.target:
            kinks = self.passages(self._value, kinks)
        means = self.integrate(f, kinks).means
        return np.asarray(means[0]) if len(means) == 1 else means

    @cached_property
    def _whole(self) -> Integral:
        return self.integrate(lambda t, row: np.ones(t.shape))

    def log_constant(self) -> Array:
        """Return the log of the integral of exp(log_pdf)."""
        return self._whole.log_mass

    def mass(self) -> Array:
        return np.asarray(self._whole.means[0]) if self.weight else np.ones(len(self))

    def density(self, t: Array) -> Array:
        low, high = self.mesh.ends.T
        rows = np.flatnonzero((t >= low) & (t <= high) & np.isfinite(t))
        result = np.zeros(t.shape)
        result[rows] = np.exp(self._log_pdf(t[rows], rows) - self.log_constant()[rows])
        return result

    @property
    def _spike(self) -> Array:
        """Return the θ below which a power law stands in for panels, at an end at 0."""
        return np.where(
            self.mesh.ends[:, 0] == 0, 2**12 * self.mesh.steps[:, 0], np.nan
        )

    def _power_law(self) -> tuple[Array, Array]:
        """Return the mass below `_spike`, and the power of θ by which it grows."""
        mass, more = super().cdf(self._spike), super().cdf(2**50 * self._spike)
        return mass, np.log2(more / mass) / 50

    def cdf(self, t: Array) -> Array:
        within = (t > 0) & (t < self._spike)
        result = super().cdf(np.where(within, self._spike, t))
        if within.any():
            power = self._power_law()[1]
            result[within] = product(result, (t / self._spike) ** power)[within]
        return result

    # A rough picture of each row, from which searches start

    @cached_property
    def _cells(self) -> Panels:
        """Return small cells that cover all the probability."""
        edges = self.mesh.edges
        heights = search.on_table(self._log_pdf, edges, -np.inf)
        heights[heights == np.inf] = -np.inf
        masses = np.fmax(heights[:, 1:], heights[:, :-1]) + np.log(np.diff(edges))
        masses -= np.fmax.reduce(masses, axis=1)[:, None]
        # A window compares densities at its ends, even where they underflow.
        row, column = np.nonzero(masses > UNDERFLOW * (100 if self.target else 1))
        panels = Panels(edges[row, column], edges[row, column + 1], row)
        return panels.split(np.where(masses[row, column] > -12, 16, 2))

    def _passages(self, f: RowFunction, levels: Array) -> tuple[Array, Index, Index]:
        with provisional():
            return search.passages(f, self._cells.left, self._cells.row, levels)

    def passages(self, f: RowFunction, levels: Array) -> Array:
        """Return a table of the θ at which `f` passes one of its row's `levels`."""
        points, row, _ = self._passages(f, levels)
        return search.padded(points, row, len(self))

    @cached_property
    def _outline(self) -> tuple[Array, Array]:
        """Return tables of sorted values, and roughly the probability up to each."""
        cells = self._cells
        middle, length = (cells.left + cells.right) / 2, cells.right - cells.left
        values = self._value(middle)
        log_mass = self._log_weighted(middle, cells.row) + np.log(length)
        good = np.isfinite(values) & np.isfinite(log_mass)
        values = search.padded(values[good], cells.row[good], len(self))
        log_mass = search.padded(log_mass[good], cells.row[good], len(self))
        order = np.argsort(values, axis=1)
        mass = np.exp(log_mass - np.fmax.reduce(log_mass, axis=1)[:, None])
        reached = np.nancumsum(np.take_along_axis(mass, order, axis=1), axis=1)
        return np.take_along_axis(values, order, axis=1), reached / reached[:, -1:]

    def _roughly(self, level: Array | float) -> Array:
        values, reached = self._outline
        column = (reached >= np.reshape(level, (-1, 1))).argmax(axis=1)
        return np.asarray(values[np.arange(len(self)), column])

    def _all_values(self) -> Array:
        """Return a table of all the values seen, those at the ends included."""
        at_edges = self._value(self.mesh.anchors + self.mesh.steps)
        values = np.hstack([self._outline[0], at_edges, self.poles()])
        return np.where(np.isfinite(values), values, np.nan)

    def _flats(self) -> Array:
        """Return a table of the values on which a target rests: its atoms."""
        seen = self._outline[0]
        return search.distinct(np.where(np.diff(seen) == 0, seen[:, 1:], np.nan))

    def landmarks(self) -> Array:
        return search.distinct(np.transpose([self._roughly(q) for q in LEVELS]))

    # Quantiles and windows

    def quantile(self, below: Array, above: Array) -> Array:
        # Work in the smaller tail, and lean to the left of a stretch without mass.
        rows, upper, odds = np.arange(len(self)), below > above, below / above
        tail = np.minimum(below, above) / (below + above) * self.mass()
        tail *= np.where(upper, 1 + TIE, 1 - TIE)

        def excess(d: Array, row: Index) -> Array:
            mass = self.take(row).expect(
                lambda t, i: 1.0 * ((t > d[i]) == upper[row[i]]), d[:, None]
            )
            ratio = np.log(np.maximum(mass / tail[row], 1e-9))
            return np.where(upper[row], -ratio, ratio)

        guesses = [self._roughly(odds / (odds + factor)) for factor in (2, 0.5)]
        low, high = search.extremes(self._all_values()).T
        with provisional():
            enough = [excess(guess, rows) >= 0 for guess in guesses]
            left = np.where(enough[0], low, guesses[0])
            right = np.where(enough[1], guesses[1], high)
            # Bisection would take hundreds of steps to close in on an atom at 0.
            if self.target and self._flats().size:
                for guess, reached in zip(guesses, enough, strict=True):
                    hit = reached & (excess(np.nextafter(guess, -np.inf), rows) < 0)
                    left, right = np.where(hit, guess, [left, right])
            found = search.root(excess, left, right, close=TIE / 20)
        if self.target:
            return self._settled(found, right - left)
        if (found < self._spike).any():
            mass, power = self._power_law()
            share = below / (below + above) * self.mass() / mass
            found = np.where(share < 1, self._spike * share ** (1 / power), found)
        return found

    def _settled(self, found: Array, spread: Array) -> Array:
        """Check a target's quantiles, and land those that are atoms on their values."""
        at_edges, poles = self._value(self.mesh.anchors + self.mesh.steps), self.poles()
        margin = 1e-9 * abs(found[:, None]) + 1e-30
        outwards = np.sign(poles - at_edges) * (found[:, None] - at_edges)
        if ((outwards > -margin) & (outwards <= 0) & np.isinf(poles)).any():
            raise NoAnswerError(
                "convergence is not established: a quantile of the target lies nearer "
                "to an end of theta's range than floating-point numbers can resolve"
            )
        values = self._all_values()
        column = np.nanargmin(abs(values - found[:, None]), axis=1)
        nearest = values[np.arange(len(self)), column]
        close = abs(nearest - found) <= 1e-11 * abs(found) + 1e-65 * spread
        return np.where(close, nearest, found)

    def _log_height(self, values: Array) -> Array:
        """Return the log-density of the weighted target, at a table of its values."""
        if not self.target:
            return search.on_table(self._log_weighted, values, -np.inf)
        t, row, column = self._passages(self._value, values)
        room = np.minimum(
            abs(self.mesh.ends[row].T - t).min(axis=0), self.mesh.width[row]
        )
        step = np.maximum(1e-5 * room, np.spacing(abs(t)))
        left, right = t - step, t + step
        slope = abs(self._value(right) - self._value(left)) / (right - left)
        heights = np.full(values.shape, -np.inf)
        terms = self._log_weighted(t, row) - np.log(slope)
        np.logaddexp.at(heights, (row, column), np.fmax(terms, -np.inf))
        return heights

    def _gain(self, d: Array, eps: Array) -> Array:
        """Return a table that is positive where moving a window up would gain mass."""
        ahead, behind = np.hsplit(self._log_height(np.hstack([d + eps, d - eps])), 2)
        return np.asarray(np.arctan(np.nan_to_num(ahead - behind)))

    def _balanced(self, values: Array, eps: Array) -> Array:
        """Return a table of the centres at which a window stops gaining mass."""
        grid = search.distinct(np.hstack([values - eps, values + eps]))
        grid = grid[:, :-1] + np.diff(grid) / 2
        gains = self._gain(grid, eps)
        row, column = np.nonzero(abs(gains) > _FLAT)
        rising = gains[row, column] > 0
        at = np.flatnonzero(rising[:-1] & ~rising[1:] & (row[:-1] == row[1:]))
        # Find both ends of a stretch on which nothing changes, and take its middle.
        start, rows = np.r_[column[at], column[at + 1] - 1], np.r_[row[at], row[at]]
        margin = np.repeat([_FLAT, -_FLAT], at.size)

        def gain(d: Array, i: Index) -> Array:
            table, result = search.padded(d, rows[i], len(self)), np.empty(d.size)
            order = np.argsort(rows[i], kind="stable")
            result[order] = self._gain(table, eps)[table == table]
            return np.asarray(result - margin[i])

        ends = search.root(gain, grid[rows, start], grid[rows, start + 1])
        return search.padded(ends.reshape(2, -1).mean(axis=0), row[at], len(self))

    def window(self, eps: float) -> Array:
        # Where the integral of the mass had to look closely, so must this search.
        t, row = np.hstack([[p.left, p.row] for p in self._whole.rounds])
        close = search.padded(self._value(t), row.astype(np.intp), len(self))
        close[np.isinf(close)] = np.nan
        values = np.hstack([self._all_values(), close])
        candidates = self._balanced(values, np.full((len(self), 1), eps))
        # The ends of a very narrow window are level up to rounding: try a wider one.
        wider = 1e-6 * (self._roughly(0.75) - self._roughly(0.25))[:, None]
        if (wider > eps).any():
            coarse = self._balanced(values, np.maximum(wider, eps))
            candidates = np.c_[coarse, candidates]
        missed = self.asker(lambda batch, d: batch.outside(d, eps))
        with provisional():
            if not self.target:
                return search.lowest(missed, candidates)[0]
            # No density shows the atom where a target is flat, or a spike at an end.
            poles = self.poles()
            atoms = np.c_[self._flats(), np.where(np.isinf(poles), np.nan, poles)]
            best = search.lowest(missed, np.c_[candidates, atoms + eps, atoms - eps])[0]
            covered = abs(values - best[:, None]) <= reach(best, eps)[:, None]
            centred = search.extremes(np.where(covered, values, np.nan)).mean(axis=1)
            centred[(candidates == best[:, None]).any(axis=1)] = np.nan
            return search.lowest(missed, np.c_[centred, best])[0]
