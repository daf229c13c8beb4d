"""Binomial and Poisson counts given θ, summed over as few as accuracy allows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lib.numerics import floats, logprob, search
from lib.numerics.checks import require_few
from lib.numerics.distributions import Integrand
from lib.numerics.floats import NEGLIGIBLE, UNDERFLOW, Array
from lib.numerics.lattice import FEW, Lattice
from lib.numerics.sampling import at_certain, mean_over

BLOCK = 52_000  # numbers in a table that stays in the processor's cache
SHORT = 300  # counts of which it is quickest to add every one
MOST_TERMS = 10**9  # in a sum that is taken piece by piece
_MOST_HELD = 3 * 10**7  # counts in memory at once


class Counts(NamedTuple):
    """Binomial counts out of `n` at each θ, or if not `bounded` Poisson of mean n θ."""

    theta: Array
    n: float
    bounded: bool

    def typical(self) -> Array:
        return np.round(self.n * self.theta)

    def _at(self, theta: Array) -> "Counts":
        return Counts(theta, self.n, self.bounded)

    def span(self, rarity: Array | float) -> tuple[Array, Array]:
        """Return counts beyond each of which lies a mass of at most exp(−rarity)."""
        mean = self.n * self.theta
        variance = mean * (1 - self.theta) if self.bounded else mean
        # Bernstein's inequality.
        radius = rarity / 3 + np.sqrt(rarity * (rarity / 9 + 2 * variance))
        low, high = np.floor(mean - radius), np.ceil(mean + radius)
        return np.maximum(low, 0), np.minimum(high, self.n if self.bounded else np.inf)

    def masses(self, x: Array) -> Array:
        """Return for each θ a line in proportion to the probabilities of a run of x.

        Running ratios give the shape, and each θ tilts it.
        """
        theta = self.theta
        ratios = (self.n - x[:-1] if self.bounded else self.n) / x[1:]
        odds = theta / (1 - theta) if self.bounded else theta
        pivot = ratios[ratios.size // 2]
        columns, lines = np.zeros((3, x.size)), np.ones((3, theta.size))
        columns[0], columns[1] = x - x[0], 1
        np.cumsum(np.log(ratios / pivot), out=columns[2, 1:])
        lines[0] = np.log(odds * pivot).clip(floats.UNSEEN, -floats.UNSEEN)
        mode = np.minimum(np.floor((self.n + self.bounded) * theta), x[-1]) - x[0]
        lines[1] = -columns[2, mode.astype(np.intp)] - lines[0] * mode
        # The longer axis runs along memory.
        logs = (columns.T @ lines).T if theta.size > x.size else lines.T @ columns
        return np.exp(logs, out=logs)

    def _mean(self, g: Integrand, x: Array, y: Array) -> Array:
        masses = self.masses(x)
        if self.theta.size > x.size:
            values = g.outer(self.theta, y[..., None]).T
        else:
            values = g.outer(self.theta[:, None], y[..., None, :])
        return np.einsum("ij,ij->i", masses, values) / masses.sum(axis=1)

    @floats.quiet
    def expect(self, g: Integrand) -> Array:
        theta = self.theta
        if self.bounded and self.n <= SHORT:
            y, size = g.inner(x := np.arange(self.n + 1)), BLOCK // x.size
            result = floats.in_pieces(lambda t: self._at(t)._mean(g, x, y), size, theta)
            if np.isfinite(result).all():
                return result
        result = np.empty(theta.size)
        certain = (theta == 0) | (self.bounded & (theta == 1))
        result[certain] = at_certain(self.n * theta[certain], g, theta[certain])
        if (rows := np.flatnonzero(~certain)).size:
            rows = rows[theta[rows].argsort()]
            result[rows] = self._at(theta[rows])._inside(g)
        return result

    def _inside(self, g: Integrand) -> Array:
        """Return the means for sorted θ inside its range."""
        theta, (low, high) = self.theta, self.span(-UNDERFLOW)
        if self.bounded and self.n <= FEW:
            low[:], high[:] = 0, self.n
        start, size = low.min(), high.max() - low.min() + 1
        if theta.size > 1 and size > min((high - low + 1).sum(), _MOST_HELD / 4):
            return np.hstack([self._at(t)._inside(g) for t in np.array_split(theta, 2)])
        require_few(size, _MOST_HELD, "n * theta", self.n * theta[-1])
        # Ask about one run of counts, and then the ends, where a loss may be infinite.
        x = np.r_[start : start + size, 0, self.n * self.bounded]
        g.inner(self.typical()[:: 1 + theta.size // 8])  # Here it may still refuse.
        with floats.provisional():
            y = floats.in_pieces(g.inner, FEW + 3, x)
        # The largest value is at an extreme of each line, or else shows in a sample.
        lines, most = np.atleast_2d(y), 48 + g.costly * 2**22 // theta.size
        at = np.r_[lines.argmin(1), lines.argmax(1), : x.size : 1 + x.size // most]
        corners = np.reshape(np.meshgrid(*search.extremes(lines)), (*y.shape[:-1], -1))
        values = abs(g.outer(theta, np.hstack([y[..., at], corners])[..., None]))
        if (broken := ~np.isfinite(result := values.max(axis=0))).any():
            cuts = x[at[np.r_[: 2 * len(lines), values[: at.size].argmax(axis=0)]]]
            counts = self._at(theta[broken])._lattice()
            result[broken] = mean_over(counts, g, theta[broken], np.unique(cuts))
        rows = np.flatnonzero(~broken)
        log_bound = np.log(result / (10 * NEGLIGIBLE))
        rarity = np.full(theta.size, 29 + 1.5 * np.log(self.n))  # usually enough
        while rows.size:
            spans = self._at(theta[rows]).span(rarity[rows])
            for block, first, last in _blocks(*spans):
                run, at = slice(int(first - start), int(last - start) + 1), rows[block]
                result[at] = self._at(theta[at])._mean(g, x[run], y[..., run])
            # Widen a span while the mass outside it, times the bound, could matter.
            needed = np.minimum(log_bound[rows] - np.log(abs(result[rows])), -UNDERFLOW)
            rows, needed = rows[needed > rarity[rows]], needed[needed > rarity[rows]]
            rarity[rows] = np.minimum(needed + 1, -UNDERFLOW)
        return result

    def _lattice(self) -> Lattice:
        """Return the same distributions, for sums that meet an infinity."""

        def log_pmf(x: Array, row: Array) -> Array:
            theta, n = self.theta[row], self.n
            if self.bounded:
                return logprob.log_binomial(x, n - x, theta, 1 - theta)
            return logprob.log_gamma_kernel(n * theta, x + 1) - np.log(n * theta)

        ends = np.tile([0, self.n if self.bounded else np.inf], (self.theta.size, 1))
        points = np.array([*self.span(2), self.typical()]).T
        return Lattice.among(log_pmf, ends, points)


def _blocks(low: Array, high: Array) -> Iterator[tuple[slice, float, float]]:
    """Group neighbouring spans, so that one table serves each group."""
    start = 0
    while start < low.size:
        most = 1 + int(BLOCK // (high[start] - low[start] + 1))
        lows = np.minimum.accumulate(low[start : start + most])
        highs = np.maximum.accumulate(high[start : start + most])
        sizes = (highs - lows) * np.arange(1, lows.size + 1)
        count = max(1, int(sizes.searchsorted(BLOCK)))
        yield slice(start, start + count), lows[count - 1], highs[count - 1]
        start += count
