"""Distributions known by a log-density, for which everything is an integral."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import ndimage

from lib.numerics import floats, search
from lib.numerics.distributions import Distribution, hit_radius
from lib.numerics.floats import TIE, TINY, Array, Arrays, Function, RowFunction
from lib.numerics.mesh import Mesh, Panels
from lib.numerics.quadrature import Integral

_HEAVY = -12.0  # the log of the share of the mass from which a panel is sampled densely
_LEVEL = 1e-13  # log-densities this close are equal
_LEVELS = np.r_[1e-6, 1e-3, np.linspace(0.02, 0.98, 17), 1 - 1e-3, 1 - 1e-6]
_ROUND = np.arange(-1000, 1001) / 10
_AROUND = np.outer([-1, 1], 2.0 ** np.arange(-32, 0, 0.5)).ravel()


@dataclass(frozen=True)
class Density(Distribution):
    """Distributions with densities, each known up to a constant.

    `log_pdf` is called with values of θ and their rows' labels. If the mesh is
    of whole numbers, it gives log-probabilities, and the integrals are sums.
    """

    log_pdf: RowFunction
    mesh: Mesh

    @classmethod
    def among(
        cls, log_pdf: RowFunction, ends: Array, points: Array, far: int = 100
    ) -> Self:
        """Build the batch whose mass lies among a table of `points`."""
        inside = (points > ends[:, :1]) & (points < ends[:, 1:])
        grid = search.distinct(np.where(inside, points, np.nan))
        if not (grid.shape[1] > 2 and np.isfinite(grid[:, 2]).all()):
            raise floats.unresolved("a distribution is narrower than floats resolve")
        peaks, widths = search.summits(log_pdf, grid, search.on_table(log_pdf, grid), 0)
        # The heaviest peak may be a spike, which says nothing of the rest's scale.
        spread = np.ptp(np.nanquantile(grid, [0.3, 0.7], axis=1), axis=0) / 2
        spread = np.minimum(spread, 1e15 * (1 + abs(peaks[:, 0])))  # if it is vague
        peaks, widths = np.c_[peaks, peaks[:, 0]], np.c_[widths, spread]
        return cls(log_pdf, Mesh.build(ends, peaks, widths, far))

    def __len__(self) -> int:
        return len(self.mesh.ends)

    def take(self, rows: Any) -> Self:
        return replace(self, mesh=self.mesh.take(rows))

    def marked(self, points: Array) -> Self:
        """Return the batch with `points`, a table or one line, among its edges."""
        table = np.broadcast_to(points, (len(self), points.shape[-1]))
        return replace(self, mesh=self.mesh.marked(table))

    def finer(self, parts: int, f: Function | None = None) -> Self:
        (left, right, row), mesh = self._cells(parts, 1), self.mesh
        # Edges at which nothing can count are dropped, apart from the outermost.
        marks = [search.padded(np.r_[left, right], np.r_[row, row], len(self))]
        marks += [mesh.ends, mesh.anchors + mesh.steps]
        marks += [np.tile(self.steps(f), (len(self), 1))] if f else []
        bare = replace(mesh, edges=mesh.edges[:, :0])
        return replace(self, mesh=bare.marked(np.hstack(marks)))

    def seen_through(self, weight: Any, target: Any) -> Self:
        fine = self.finer(4, lambda t: [f(t) for f in (weight, target) if f])
        return replace(self.marked(fine.mesh.edges), weight=weight, target=target)

    def _log_pdf(self, t: Array, row: Array) -> Array:
        return self.log_pdf(t, self.mesh.labels[row])

    def _log_weighted(self, t: Array, row: Array) -> Array:
        """Return the log of weight × density, at points on or off the range."""
        low, high = self.mesh.ends[row].T
        inside, result = (t >= low) & (t <= high), np.full(t.shape, -np.inf)
        weight = np.log(self.weight(t[inside])) if self.weight else 0
        result[inside] = self._log_pdf(t[inside], row[inside]) + weight
        return np.fmax(result, -np.inf)

    def log_density(self, t: Array) -> Array:
        return self._log_weighted(t, np.arange(t.size)) - self.log_total

    def typical(self) -> Array:
        return self._value(self.mesh.centre)

    def poles(self) -> Array:
        ends, edges = self.mesh.ends, self.mesh.anchors + self.mesh.steps
        values = self._value(np.where(np.isinf(ends) & bool(self.target), edges, ends))
        return np.where(np.isnan(values), self._value(edges), values)

    # Expectations

    def integrate(self, f: RowFunction, cuts: Any = None, **more: Any) -> Integral:
        """Integrate `f` as `expect` does, with `cuts` at values of θ itself."""
        return Integral(self._log_pdf, self._weighted(f), self.mesh, cuts, **more)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        if kinks is not None and self.target:
            kinks = self.passages(self._value, kinks)
        means = self.integrate(f, kinks).means
        return means[0] if len(means) == 1 else means

    @cached_property
    def _whole(self) -> Integral:
        return self.integrate(lambda t, row: 1 + 0 * np.sign(t))

    @property
    def log_total(self) -> Array:
        """Return the log of the integral of exp(log_pdf)."""
        return self._whole.log_mass

    def mass(self) -> Array:
        plain = self.weight is self.target is None
        return np.ones(len(self)) if plain else self._whole.means[0]

    @cached_property
    def corners(self) -> Array:
        """Return values that closely flank each corner or jump of a batch of one."""
        edges = np.unique(np.hstack([[], *(p.left for p in self._whole.rounds[4:])]))
        gaps = np.diff(edges, append=np.inf)
        finest = gaps < 2 * ndimage.minimum_filter1d(gaps, 9)
        return np.r_[edges[finest], (edges + gaps)[finest] + gaps[finest]]

    def _near_zero(self, t: Array) -> tuple[Array, Array, Array, Array]:
        """Find the rows whose `t` lies between an end at 0 and the first panel.

        Return them, a θ inside that panel, the mass below it, and its power of θ.
        """
        edge = np.where(self.mesh.ends[:, 0] == 0, 2**12 * self.mesh.steps[:, 0], 0)
        rows = np.flatnonzero((t >= 0) & (t < edge) & (not self.target))
        below = self.asker(lambda part, u: Distribution.tail(part, u, False))
        mass = below(np.outer(2.0 ** np.array([0, 25, 50]), edge[rows]), rows)
        near, power = np.log2(mass[1:] / mass[0]) / [[25], [50]]
        refusal = floats.unresolved("the density near 0 is not a power of theta")
        floats.require(~(abs(near - power) > 1e-3 * floats.ACCURACY), refusal)
        return rows, edge[rows], mass[0], power

    def tail(self, t: Array, upper: bool) -> Array:
        result, (rows, edge, mass, power) = super().tail(t, upper), self._near_zero(t)
        below = floats.product(mass, (t[rows] / edge) ** power)
        result[rows] = 1 - below if upper else below
        return result

    # A rough picture of each row, from which searches start

    @cached_property
    def _panels(self) -> tuple[Panels, Array]:
        """Return the panels, and roughly the log of the share of the mass in each."""
        edges = self.mesh.edges
        heights = search.on_table(self._log_pdf, edges)
        heights[~np.isfinite(heights)] = -np.inf
        masses = np.fmax(heights[:, 1:], heights[:, :-1]) + np.log(np.diff(edges))
        masses -= np.fmax.reduce(masses, axis=1)[:, None]
        # A window compares densities at its ends, even where they underflow.
        row, at = np.nonzero(masses > floats.UNSEEN * (50 if self.target else 1))
        return Panels(edges[row, at], edges[row, at + 1], row), masses[row, at]

    def _cells(self, heavy: int = 16, light: int = 2) -> Panels:
        """Return the panels, each cut into parts according to its mass."""
        panels, log_mass = self._panels
        return self.mesh.split(panels, np.where(log_mass > _HEAVY, heavy, light))

    def few_points(self) -> tuple[Array, Array]:
        """Return a few values, each with a row in which it is probable."""
        panels, log_mass = self._panels
        left, right, row = (a[:: 1 + a.size // 8] for a in panels.only(log_mass > -1))
        t = self.mesh.snap(left + 0.37 * (right - left - self.discrete))
        return t[possible := self._log_pdf(t, row) > -np.inf], row[possible]

    def _grid(self, points: int) -> Array:
        """Return values that all rows share, at least `points` to a heavy panel."""
        panels, log_mass = self._panels
        # The panels that close in on an end, or run off to infinity, are left out.
        octaves = np.log2((panels.right - panels.left) / self.mesh.width[panels.row])
        parts = np.where(log_mass > -6, points // 32, 4 * (abs(octaves) < 6))
        left, right, _ = self.mesh.split(panels, parts)
        # Binary fractions coincide from row to row, and include the round numbers.
        unit = 2.0 ** np.floor(np.log2(right - left))
        blocks = np.unique((np.floor(left / unit) + np.c_[:3]) * unit + 1j * unit)
        even = blocks.real + blocks.imag * np.c_[:32] / 32
        # However wide it is, people put thresholds at round numbers or the centre.
        near = np.add.outer([0, self.mesh.centre[0]], self.mesh.width[0] * _AROUND)
        grid = np.r_[even.ravel(), near.ravel(), _ROUND]
        inside = (grid > left.min()) & (grid < right.max())
        return np.unique(self.mesh.snap(grid[inside]))

    def steps(self, f: Function, points: int = 256) -> Array:
        """Return the values at which any line of a function of θ is found to jump."""

        def line(t: Array, row: Array) -> Array:
            return np.atleast_2d(f(self.mesh.snap(t)))[row, range(t.size)]

        with floats.provisional():
            values = np.atleast_2d(f(grid := self._grid(points)))
            return search.steps(line, grid, values, self.discrete, sharp=2)

    def _passages(self, f: RowFunction, levels: Array) -> Arrays:
        (t, _, row), snap, close = self._cells(), self.mesh.snap, self.discrete / 4
        with floats.provisional():
            return search.passages(lambda u, i: f(snap(u), i), t, row, levels, close)

    def passages(self, f: RowFunction, levels: Array) -> Array:
        """Return a table of the θ at which `f` passes one of its row's `levels`."""
        if not levels.size:
            return levels
        t, row, _ = self._passages(f, levels)
        return search.padded(t, row, len(self))

    @cached_property
    def _outline(self) -> tuple[Array, Array]:
        """Return tables of sorted values, and roughly the probability up to each."""
        left, right, row = self._cells()
        # The peak joins the middles of the cells, all of which a narrow range may miss.
        t = np.r_[self.mesh.snap((left + right - self.discrete) / 2), self.mesh.centre]
        row, sliver = np.r_[row, : len(self)], TIE * self.mesh.width
        log_mass = self._log_weighted(t, row) + np.log(np.r_[right - left, sliver])
        good = np.isfinite((values := self._value(t)) + log_mass)
        order = np.flatnonzero(good)[np.argsort(values[good])]
        values = search.padded(values[order], row[order], len(self))
        logs = search.padded(log_mass[order], row[order], len(self))
        reached = np.nancumsum(np.exp(logs - np.fmax.reduce(logs, 1)[:, None]), axis=1)
        return values, reached / reached[:, -1:]

    def _roughly(self, level: Any) -> Array:
        """Return a value near each row's quantile."""
        values, reached = self._outline
        return values[range(len(self)), (reached >= np.c_[level]).argmax(axis=1)]

    def _all_values(self) -> Array:
        """Return a table of all the values seen, those at the ends included."""
        at_edges = self._value(self.mesh.anchors + self.mesh.steps)
        values = np.c_[self._outline[0], at_edges, self.poles()]
        return np.where(np.isfinite(values), values, np.nan)

    def _flats(self) -> Array:
        """Return a table of the values on which a target rests: its atoms."""
        seen = self._outline[0]
        return search.distinct(np.where(np.diff(seen) == 0, seen[:, 1:], np.nan))

    def landmarks(self) -> Array:
        return search.distinct(np.transpose([self._roughly(q) for q in _LEVELS]))

    # Quantiles and windows

    def quantile(self, share: Array, upper: bool) -> Array:
        wanted, sign = share * self.mass(), -1 if upper else 1
        leaning = wanted * (1 - sign * TIE)  # to the left of a stretch without mass

        def excess(d: Array, row: Array) -> Array:
            if np.isinf(mass := Distribution.tail(self.take(row), d, upper)).any():
                raise floats.FloatLimitError
            return sign * np.log(np.maximum(mass / leaning[row], 1e-9))

        odds, values = (share / (1 - share)) ** sign, self._all_values()
        guesses = np.transpose([self._roughly(odds / (odds + k)) for k in (2, 0.5)])
        # Step past rounding. Bisection is slow to find an atom: try both its sides.
        nudge = (1e-15 * abs(guesses) + TINY) * [-1, 1]
        inner = [guesses - nudge] if self.target and self._flats().size else []
        tried = np.sort(np.hstack([guesses + nudge, *inner]))
        low, high = search.extremes(values).T
        with floats.provisional():
            short = (search.on_table(excess, tried) < 0).sum(axis=1, keepdims=True)
            ends = np.take_along_axis(np.c_[low, tried, high], short + np.r_[0, 1], 1)
            found = search.root(excess, *ends.T, fatol=TIE / 20, xatol=4 * TINY)
        if self.target:
            return self._landed(found, values, np.ptp(ends, axis=1))
        rows, edge, mass, power = self._near_zero(found)
        below = self.mass() - wanted if upper else wanted
        found[rows] = edge * (below[rows] / mass) ** (1 / power)
        return self.mesh.snap(found)

    def _landed(self, found: Array, values: Array, spread: Array) -> Array:
        """Check a target's quantiles, and land those that are atoms on their values."""
        edges, d = self.mesh.anchors + self.mesh.steps, found[:, None]
        beyond = search.on_table(self._log_pdf, edges) + np.log(abs(self.mesh.steps))
        # Past the last panel, the target's values are not told apart.
        unseen = self.poles() - (at_edges := self._value(edges))
        lost = np.sign(unseen) * (d - at_edges) > -1e-9 * abs(d) - 1e-30
        lost &= (abs(unseen) > floats.ACCURACY * abs(d)) & (not self.discrete)
        lost &= beyond - self.log_total[:, None] > np.log(TIE)
        reason = "a quantile of the target lies too near to an end of theta's range"
        floats.require(~lost, floats.unresolved(reason))
        nearest = values[range(len(self)), np.fmin(abs(values - d), np.inf).argmin(1)]
        close = abs(nearest - found) <= TIE * abs(found) + 1e-65 * spread + 4 * TINY
        return np.where(close, nearest, found)

    def _log_height(self, values: Array, row: Array) -> Array:
        """Return the log-density of the weighted target, at values sorted by row."""
        if not self.target:
            return self._log_weighted(values, row)
        table = search.padded(values, row, len(self))
        t, row, column = self._passages(self._value, table)
        room = np.minimum(abs(self.mesh.ends[row].T - t).min(0), self.mesh.width[row])
        ends = t + np.c_[[-1, 1]] * np.maximum(1e-5 * room, np.spacing(abs(t)))
        slope = abs(np.diff(self._value(ends), axis=0) / np.diff(ends, axis=0))[0]
        terms, heights = self._log_weighted(t, row) - np.log(slope), 0 * table - np.inf
        np.logaddexp.at(heights, (row, column), np.fmax(terms, -np.inf))
        return heights[table == table]

    def _balanced(self, values: Array, eps: Array) -> Array:
        """Return a table of the centres at which a window stops gaining mass."""

        def gain(d: Array, row: Array, if_level: Any = 0) -> Array:
            ends = (d + np.c_[[1, -1]] * eps[row]).T.ravel()
            ahead, behind = self._log_height(ends, row.repeat(2)).reshape(-1, 2).T
            rise = ahead - behind
            return np.where(abs(rise) > _LEVEL, np.arctan(rise), if_level)

        grid = search.distinct(np.c_[values - eps[:, None], values + eps[:, None]])
        gains = search.on_table(gain, grid := grid[:, :-1] + np.diff(grid) / 2)
        row, column = np.nonzero(abs(gains) > 0)
        rising = gains[row, column] > 0
        at = np.flatnonzero(rising[:-1] & ~rising[1:] & (row[:-1] == row[1:]))
        # Find both ends of a stretch on which nothing changes, and take its middle.
        start, rows = np.c_[column[at], column[at + 1] - 1].ravel(), row[at].repeat(2)
        cell, side = grid[rows, start + np.c_[:2]], np.tile([-1, 1], at.size)
        noise = 1e-10 if self.target else 2 * _LEVEL  # A target's slope is estimated.
        ends = search.root(lambda d, i: gain(d, rows[i], side[i]), *cell, fatol=noise)
        return search.padded(ends.reshape(-1, 2).mean(axis=1), row[at], len(self))

    def densest(self, eps: float) -> Array:
        # Where the integral of the mass had to look closely, so must this search.
        t, _, row = map(np.hstack, zip(*self._whole.rounds, strict=True))
        close = search.padded(self._value(t), row, len(self))
        values = np.c_[self._all_values(), close]
        values[np.isinf(values)] = np.nan
        candidates = self._balanced(values, np.full(len(self), eps))
        # The ends of a very narrow window are level up to rounding: try a wider one.
        if ((wider := 1e-6 * (self._roughly(0.75) - self._roughly(0.25))) > eps).any():
            candidates = np.c_[self._balanced(values, wider.clip(eps)), candidates]
        missed = self.asker(lambda batch, d: batch.outside(d, eps))
        with floats.provisional():
            if not self.target:
                return search.lowest(missed, candidates)
            # No density shows the atom where a target is flat, or a spike at an end.
            atoms = np.c_[self._flats(), self.poles()]
            atoms[np.isinf(atoms)] = np.nan
            best = search.lowest(missed, np.c_[candidates, atoms + eps, atoms - eps])
            covered = abs(values - best[:, None]) <= hit_radius(best, eps)[:, None]
            centred = search.extremes(np.where(covered, values, np.nan)).mean(axis=1)
            centred[(candidates == best[:, None]).any(axis=1)] = np.nan
            return search.lowest(missed, np.c_[centred, best])
