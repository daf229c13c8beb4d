"""Distributions that are lists of values with their probabilities."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lib.numerics import floats, search, staircase
from lib.numerics.distributions import Batches, Distribution, hit_radius
from lib.numerics.floats import TIE, Array, Cost, RowFunction

_MARKS = 48  # atoms from which a search starts: the heaviest, and as many quantiles


@dataclass(frozen=True)
class Atoms(Distribution):
    """Distributions on the same sorted `values`, with a line of `log_mass` for each.

    `log_total` is what was subtracted from each line to make its mass 1.
    """

    values: Array
    log_mass: Array
    log_total: Array
    discrete = True

    @classmethod
    def of(cls, values: Array, log_mass: Array) -> Self:
        """Return the batch whose probabilities are in proportion to exp(log_mass)."""
        top = np.maximum(log_mass.max(axis=1, keepdims=True), -1e308)
        log_sum = np.log(np.exp(log_mass - top).sum(axis=1, keepdims=True))
        return cls(values, (log_mass - top) - log_sum, (top + log_sum).ravel())

    def __len__(self) -> int:
        return len(self.log_mass)

    def _at_once(self) -> int:
        return 1 + 2**18 // self.values.size

    def take(self, at: Any) -> Self:
        return replace(self, log_mass=self.log_mass[at], log_total=self.log_total[at])

    @floats.quiet
    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        f, (row, column) = self._weighted(f), np.nonzero(self.log_mass > -np.inf)
        t, log_mass = self.values[column], self.log_mass[row, column]
        values, starts = np.atleast_2d(f(t, row)), row.searchsorted(range(len(self)))
        broken = ~np.isfinite(values).all(axis=0)
        terms = floats.times_exp(np.where(broken, 0, values), log_mass)
        total, size = np.add.reduceat([terms, abs(terms)], starts, axis=2)
        if broken.any():
            t, row, log_mass = t[broken], row[broken], log_mass[broken]
            found = floats.breakdowns(f, row, t, row, log_mass, values[:, broken])
            at, over, added = found
            lost = over & ~floats.harmless(log_mass[at], size.max(axis=0)[row[at]])
            floats.require(~lost, floats.FloatLimitError())
            total[:, row[at]] += np.where(lost, np.inf, added)
        return total[0] if len(total) == 1 else total

    def _sorted(self) -> tuple[Array, Array]:
        """Return the target's values in order, and the weighted log-mass of each."""
        values, logs = self._value(self.values), self.log_mass
        logs = logs + np.log(self.weight(self.values)) if self.weight else logs
        order = np.argsort(values, kind="stable")
        return values[order], np.where(values == values, logs, np.nan)[:, order]

    def log_density(self, t: Array) -> Array:
        at = np.minimum(self.values.searchsorted(t), self.values.size - 1)
        return np.where(self.values[at] == t, self.log_mass[range(t.size), at], -np.inf)

    def quantile(self, share: Array, upper: bool) -> Array:
        below, above = (1 - share, share) if upper else (share, 1 - share)
        values, logs = self._sorted()
        logs[~np.isfinite(logs)] = -np.inf
        mass = np.exp(logs - logs.max(axis=1, keepdims=True))
        after = np.c_[np.cumsum(mass[:, :0:-1], axis=1)[:, ::-1], np.zeros(len(self))]
        enough = np.cumsum(mass, axis=1) * above[:, None] * (1 + TIE)
        return values[((enough >= after * below[:, None]) & (mass > 0)).argmax(axis=1)]

    def densest(self, eps: float) -> Array:
        values, logs = self._sorted()
        logs[~np.isfinite(logs)] = -np.inf
        edged = np.pad(logs, ((0, 0), (1, 1)), constant_values=-np.inf)
        before, after = np.logaddexp.accumulate([edged, edged[:, ::-1]], axis=2)
        span = 2 * hit_radius(values, eps) - 4e-16 * abs(values)
        last = np.searchsorted(values, values + span, side="right") - 1
        missed = np.logaddexp(before[:, :-2], after[:, -3 - last])
        missed[logs == -np.inf] = np.inf
        first = (missed <= missed.min(axis=1, keepdims=True) + TIE).argmax(axis=1)
        covered = (logs > -np.inf) & (np.arange(values.size) <= last[first, None])
        return (values[first] + np.where(covered, values, -np.inf).max(axis=1)) / 2

    def landmarks(self) -> Array:
        heaviest = np.argsort(-self.log_mass, axis=1)[:, :_MARKS]
        probable = np.take_along_axis(self.log_mass, heaviest, 1) > floats.UNDERFLOW
        levels, reached = np.linspace(1e-6, 1 - 1e-6, _MARKS), np.exp(self.log_mass)
        even = self.values[np.array([m.cumsum().searchsorted(levels) for m in reached])]
        marks = np.c_[np.where(probable, self.values[heaviest], np.nan), even]
        # A function with a tolerance may be least between two atoms.
        marks = search.distinct(marks)
        return search.distinct(np.c_[marks, marks[:, :-1] + np.diff(marks) / 2])

    def trials(self, cost: Cost, marks: Array) -> Array:
        masses = np.exp(self.log_mass)
        line = np.unique(marks[0, np.isfinite(marks[0])])
        return np.c_[marks, staircase.lowest_step(cost, self.values, masses, line)]

    def poles(self) -> Array:
        values, logs = self._sorted()
        least = np.where((logs == np.inf).any(axis=1, keepdims=True), 1e308, -np.inf)
        return search.extremes(np.where(logs > least, values, np.nan))

    def typical(self) -> Array:
        return self._value(self.values[self.log_mass.argmax(axis=1)])


def with_point_masses(batch: Distribution, *marked: Array) -> Batches:
    """Return `batch`, but with a point mass at 0, or at 1, in the rows `marked` so."""
    if not any(rows.any() for rows in marked):
        return Batches.of(batch)
    rest = np.flatnonzero(~np.any(marked, axis=0))
    batches = [(rest, batch.take(rest))]
    for at, rows in enumerate(map(np.flatnonzero, marked)):
        batches.append((rows, Atoms.of(np.array([1.0 * at]), np.zeros((rows.size, 1)))))
    return Batches(len(batch), [(rows, part) for rows, part in batches if rows.size])
