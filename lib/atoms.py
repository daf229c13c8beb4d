"""Distributions that are lists of values with their probabilities."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from lib import search
from lib.arguments import Array, Index, Mask, RowFunction, product
from lib.distributions import LEVELS, TIE, Distribution, Transform, reach


def _overflowed(factors: Array, log_terms: Array) -> Mask:
    """Tell which infinite `factors` run on from a huge one whose term is negligible."""
    infinite = np.isinf(factors)
    largest = np.where(infinite, -np.inf, log_terms).max(axis=-1, keepdims=True)
    brink = ~infinite & (abs(factors) > 1e250) & (log_terms < largest - 28)
    along_a_line = np.ones((1,) * (brink.ndim - 1) + (3,))
    run = ndimage.binary_propagation(brink, along_a_line, brink | infinite)
    return np.asarray(run & infinite)


@dataclass(frozen=True)
class Atoms(Distribution):
    """Distributions on the same `values`, with a line of `log_mass` for each.

    Expectations pass over any atom whose log-mass is not above `floor`.
    """

    values: Array
    log_mass: Array
    floor: float = -np.inf

    @classmethod
    def point(cls, value: float, count: int) -> "Atoms":
        """Return `count` copies of a point mass."""
        return cls(np.array([value]), np.zeros((count, 1)))

    def normalised(self) -> tuple["Atoms", Array]:
        """Return the batch scaled to mass 1, and the log of the mass that it had."""
        top = np.maximum(self.log_mass.max(axis=1, keepdims=True), -1e308)
        scaled = replace(self, log_mass=self.log_mass - top)
        log_total = np.log(scaled.mass())[:, None]
        unit = replace(self, log_mass=scaled.log_mass - log_total)
        return unit, (top + log_total).ravel()

    def __len__(self) -> int:
        return len(self.log_mass)

    def _rows_at_once(self) -> int:
        return 1 + 2**20 // self.values.size

    def take(self, rows: Index) -> "Atoms":
        return replace(self, log_mass=self.log_mass[rows])

    def seen_through(self, weight: Transform, target: Transform) -> "Atoms":
        log_mass = self.log_mass
        if weight:
            weights = weight(self.values)
            log_mass = log_mass + np.log(weights)
            log_mass[np.isnan(log_mass) & (self.log_mass <= self.floor)] = -np.inf
            log_mass[_overflowed(weights, log_mass)] = -np.inf
        values = target(self.values) if target else self.values
        return replace(self, values=values, log_mass=log_mass)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        row, column = np.nonzero(~(self.log_mass <= self.floor))
        found = f(self.values[column], row)
        values = np.zeros((*found.shape[:-1], *self.log_mass.shape))
        values[..., row, column] = found
        terms = product(values, np.exp(self.log_mass))
        if (infinite := np.isinf(values)).any():  # They count, however improbable.
            terms[infinite] = values[infinite]
            terms[_overflowed(values, np.log(abs(values)) + self.log_mass)] = 0
        return self._total(terms)

    def _total(self, terms: Array) -> Array:
        return np.asarray(terms.sum(axis=-1))

    def density(self, t: Array) -> Array:
        return np.asarray(np.vecdot(np.exp(self.log_mass), self.values == t[:, None]))

    def _unlisted(self) -> tuple[Array, Array]:
        """Return the log-mass that lies below all the values, and above them."""
        nothing = np.full((len(self), 1), -np.inf)
        return nothing, nothing

    def _sorted(self) -> tuple[Array, Array, Array, Array]:
        """Return sorted values, and the log-mass at, before and after each."""
        order = np.argsort(self.values, kind="stable")
        at, (below, above) = self.log_mass[:, order], self._unlisted()
        sides = [np.hstack([below, at[:, :-1]]), np.hstack([above, at[:, :0:-1]])]
        before, after = np.logaddexp.accumulate(sides, axis=2)
        return self.values[order], at, before, after[:, ::-1]

    def quantile(self, below: Array, above: Array) -> Array:
        values, at, before, after = self._sorted()
        enough = np.logaddexp(before, at) + np.log(above)[:, None] + TIE
        reached = (enough >= after + np.log(below)[:, None]) & (at > -np.inf)
        return np.where(reached.any(axis=1), values[reached.argmax(axis=1)], np.nan)

    def window(self, eps: float) -> Array:
        values, at, before, after = self._sorted()
        span = 2 * reach(values, eps) - 4e-16 * abs(values)
        last = np.searchsorted(values, values + span, side="right") - 1
        missed = np.where(at > -np.inf, np.logaddexp(before, after[:, last]), np.inf)
        first = (missed <= missed.min(axis=1, keepdims=True) + TIE).argmax(axis=1)
        covered = (at > -np.inf) & (np.arange(values.size) <= last[first, None])
        greatest = np.where(covered, values, -np.inf).max(axis=1)
        return np.asarray((values[first] + greatest) / 2)

    def landmarks(self) -> Array:
        heaviest = np.argsort(-self.log_mass, axis=1)[:, :32]
        possible = np.take_along_axis(self.log_mass, heaviest, axis=1) > -np.inf
        values, at, before, _ = self._sorted()
        reached = np.exp(np.logaddexp(before, at))
        columns = [np.searchsorted(line, LEVELS * line[-1]) for line in reached]
        atoms = np.where(possible, self.values[heaviest], np.nan)
        marks = search.distinct(np.hstack([atoms, values[np.array(columns)]]))
        # A loss with a tolerance may be least between two atoms.
        return search.distinct(np.hstack([marks, marks[:, :-1] + np.diff(marks) / 2]))

    def poles(self) -> Array:
        values = np.where(self.log_mass == np.inf, self.values, np.nan)
        return search.extremes(values)

    def typical(self) -> Array:
        return np.asarray(self.values[self.log_mass.argmax(axis=1)])
