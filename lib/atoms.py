"""Distributions that are lists of values with their probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from lib import search
from lib.arguments import Array, Index, NoAnswerError, RowFunction, product
from lib.distributions import LEVELS, TIE, Distribution, Transform, reach
from lib.quadrature import require_converged
from lib.tails import series_sum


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
            weighted = log_mass + np.log(weight(self.values))
            log_mass = np.where(log_mass == -np.inf, log_mass, weighted)
        values = target(self.values) if target else self.values
        return Atoms(values, log_mass, self.endless)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        row, column = np.nonzero(self.log_mass != -np.inf)
        values = f(self.values[column], row)
        log_mass = self.log_mass[row, column]
        # An infinite value counts however small its probability, unless it is the
        # overflow of values whose terms had already died out.
        terms = np.where(np.isinf(values), values, product(values, np.exp(log_mass)))
        if np.isinf(terms).any():
            finite = np.where(np.isfinite(values), abs(terms), 0)
            huge = np.isfinite(values) & (abs(values) > 1e250)
            for line in np.unique(row[np.atleast_2d(huge).any(axis=0)]):
                own = row == line
                if (finite * huge)[..., own].max() < 1e-12 * finite[..., own].max():
                    terms[np.isinf(terms) & own] = 0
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
        return np.asarray(np.vecdot(np.exp(self.log_mass), self.values == t[:, None]))

    def _sorted(self) -> tuple[Array, Array, Array, Array]:
        """Return sorted values, and the log-mass at, before and after each."""
        order = np.argsort(self.values, kind="stable")
        at = self.log_mass[:, order]
        nothing = np.full((len(self), 1), -np.inf)
        unseen = nothing
        if self.endless:
            beyond = self.mass() - np.exp(at).sum(axis=1)
            unseen = np.log(np.maximum(beyond, 0))[:, None]
        rising = self.values[-1] >= self.values[-2:][0]
        before = np.hstack([nothing if rising else unseen, at[:, :-1]])
        after = np.hstack([unseen if rising else nothing, at[:, :0:-1]])
        before, after = np.logaddexp.accumulate([before, after], axis=2)
        return self.values[order], at, before, after[:, ::-1]

    def quantile(self, below: Array, above: Array) -> Array:
        values, at, before, after = self._sorted()
        enough = np.logaddexp(before, at) + np.log(above)[:, None] + TIE
        reached = (enough >= after + np.log(below)[:, None]) & (at > -np.inf)
        if not reached.any(axis=1).all():
            raise NoAnswerError(
                "convergence is not established: a quantile lies too far out"
            )
        return np.asarray(values[reached.argmax(axis=1)])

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
        return search.distinct(np.hstack([atoms, values[np.array(columns)]]))

    def poles(self) -> Array:
        values = np.where(self.log_mass == np.inf, self.values, np.nan)
        return search.extremes(values)

    def typical(self) -> Array:
        return np.asarray(self.values[self.log_mass.argmax(axis=1)])
