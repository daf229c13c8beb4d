"""The beta, gamma and normal distributions, with what each has in closed form."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from lib import search
from lib.arguments import Array, Index, RowFunction
from lib.distributions import Density, Distribution, Transform, reach
from lib.logprob import log_beta_kernel, log_gamma_kernel


@dataclass(frozen=True)
class Family(Distribution):
    """A batch whose fields are arrays of parameters. The rest is left to `Density`."""

    closed_form = True
    support = (-np.inf, np.inf)

    @abstractmethod
    def _mean(self) -> Array: ...

    @abstractmethod
    def _variance(self) -> Array: ...

    @abstractmethod
    def _log_pdf(self, t: Array) -> Array: ...

    @abstractmethod
    def _spread_above(self, t: Array) -> Array:
        """Return the expectation of θ − mean over θ > t."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: Index) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def as_density(self, marks: Array | None = None) -> Density:
        """Return the same batch for numerical work, with panels meeting at `marks`."""
        return Density.from_peaks(
            lambda t, row: self.take(row)._log_pdf(t),
            np.tile(self.support, (len(self), 1)),
            self._mean()[:, None],
            np.sqrt(self._variance())[:, None],
            marks,
        )

    @cached_property
    def _numerical(self) -> Density:
        return self.as_density()

    def seen_through(self, weight: Transform, target: Transform) -> Distribution:
        return self._numerical.seen_through(weight, target)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        return self._numerical.expect(f, kinks)

    def landmarks(self) -> Array:
        return self._numerical.landmarks()

    def poles(self) -> Array:
        return self._numerical.poles()

    def _typical(self) -> Array:
        return self._mean()

    def mass(self) -> Array:
        return np.ones(len(self))

    def moments(self) -> tuple[Array, Array, Array]:
        return self.mass(), self._mean(), self._variance()

    def offset(self, d: Array) -> Array:
        return d - self._mean()

    def density(self, t: Array) -> Array:
        inside = (t >= self.support[0]) & (t <= self.support[1]) & np.isfinite(t)
        return np.where(inside, np.exp(self._log_pdf(t)), 0.0)

    def squared_error(self, d: Array) -> Array:
        return self._variance() + self.offset(d) ** 2

    def linear_error(self, d: Array, k0: float, k1: float) -> Array:
        below = self.cdf(d)
        # 1 − cdf has too few digits only if a far larger cost multiplies it.
        above = self.sf(d) if k0 > 1e3 * k1 else 1 - below
        return self.offset(d) * (k1 * below - k0 * above) + (
            k0 + k1
        ) * self._spread_above(d)

    def outside(self, d: Array, eps: float) -> Array:
        low, high = self.support
        # A window that reaches an end up to rounding covers the spike there.
        limit = reach(d, eps)
        below = self.cdf(np.where(d - limit <= low, low, d - eps))
        return below + self.sf(np.where(d + limit >= high, high, d + eps))


@dataclass(frozen=True)
class Beta(Family):
    """Beta distributions with positive shapes, of which at most one is below 1."""

    a: Array
    b: Array
    support = (0.0, 1.0)

    def _mean(self) -> Array:
        return self.a / (self.a + self.b)

    def _variance(self) -> Array:
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    def offset(self, d: Array) -> Array:
        # Unlike d − mean, this keeps its digits near 1 as well as near 0.
        near = np.minimum(np.maximum(d, 0), 1)
        return (near * self.b - (1 - near) * self.a) / (self.a + self.b) + (d - near)

    def _log_pdf(self, t: Array) -> Array:
        result = log_beta_kernel(t, self.a, self.b) - np.log(t * (1 - t))
        if (ends := (t == 0) | (t == 1)).any():
            own, other = np.where(t == 0, (self.a, self.b), (self.b, self.a))
            result[ends] = (special.xlogy(own - 1, 0) + np.log(other))[ends]
        return result

    def _spread_above(self, t: Array) -> Array:
        t = np.minimum(np.maximum(t, 0), 1)
        return np.exp(log_beta_kernel(t, self.a, self.b)) / (self.a + self.b)

    def cdf(self, t: Array) -> Array:
        return np.asarray(
            special.betainc(self.a, self.b, np.minimum(np.maximum(t, 0), 1))
        )

    def sf(self, t: Array) -> Array:
        t = np.minimum(np.maximum(t, 0), 1)
        # betaincc is several times slower, and needed only where 1 − t rounds badly.
        if t.min() > 1e-4 and self.b.max() < 1e5:
            return np.asarray(special.betainc(self.b, self.a, 1 - t))
        return np.asarray(special.betaincc(self.a, self.b, t))

    def quantile(self, below: Array, above: Array) -> Array:
        total = below + above
        if (below < 1e3 * above).all():
            return np.asarray(special.betaincinv(self.a, self.b, below / total))
        lower = special.betaincinv(self.a, self.b, below / total)
        return np.where(
            below < above, lower, special.betainccinv(self.a, self.b, above / total)
        )

    def window(self, eps: float) -> Array:
        if eps >= 0.5:
            return np.full(len(self), 0.5)
        a, b = self.a - 1, self.b - 1
        centre = np.where(a == b, 0.5, np.where(a < b, eps, 1 - eps))

        def gain(d: Array, row: Index) -> Array:
            """Compare the densities at the two ends of the window."""
            rise = a[row] * np.arctanh(np.minimum(eps / d, 1))
            fall = b[row] * np.arctanh(np.minimum(eps / (1 - d), 1))
            return np.asarray(np.arctan(np.log(rise / fall)))

        rows = np.flatnonzero((a > 0) & (b > 0) & (a != b))
        mode = a[rows] / (a + b)[rows]
        left, right = np.maximum(mode - eps, eps), np.minimum(mode + eps, 1 - eps)
        centre[rows] = search.root(gain, left, right, rows)
        return centre


@dataclass(frozen=True)
class Gamma(Family):
    """Gamma distributions."""

    shape: Array
    rate: Array
    support = (0.0, np.inf)

    def _mean(self) -> Array:
        return self.shape / self.rate

    def _variance(self) -> Array:
        return self.shape / self.rate / self.rate

    def _log_pdf(self, t: Array) -> Array:
        result = log_gamma_kernel(t * self.rate, self.shape) - np.log(t)
        if (ends := t == 0).any():
            result[ends] = (special.xlogy(self.shape - 1, 0) + np.log(self.rate))[ends]
        return result

    def _spread_above(self, t: Array) -> Array:
        return (
            np.exp(log_gamma_kernel(np.clip(t * self.rate, 0, 1e300), self.shape))
            / self.rate
        )

    def cdf(self, t: Array) -> Array:
        return np.asarray(special.gammainc(self.shape, np.maximum(t, 0) * self.rate))

    def sf(self, t: Array) -> Array:
        return np.asarray(special.gammaincc(self.shape, np.maximum(t, 0) * self.rate))

    def quantile(self, below: Array, above: Array) -> Array:
        lower = special.gammaincinv(self.shape, below / (below + above))
        upper = special.gammainccinv(self.shape, above / (below + above))
        return np.asarray(np.where(below < above, lower, upper) / self.rate)

    def window(self, eps: float) -> Array:
        mode = np.maximum(self.shape - 1, 0) / self.rate
        return eps / np.tanh(eps / mode)


@dataclass(frozen=True)
class Normal(Family):
    """Normal distributions."""

    centre: Array
    sd: Array

    def _mean(self) -> Array:
        return self.centre

    def _variance(self) -> Array:
        return self.sd**2

    def _log_pdf(self, t: Array) -> Array:
        z = (t - self.centre) / self.sd
        return np.asarray(-z * z / 2 - np.log(np.sqrt(2 * np.pi) * self.sd))

    def _spread_above(self, t: Array) -> Array:
        return self.sd * np.exp(self._log_pdf(t)) * self.sd

    def cdf(self, t: Array) -> Array:
        return np.asarray(special.ndtr((t - self.centre) / self.sd))

    def sf(self, t: Array) -> Array:
        return np.asarray(special.ndtr((self.centre - t) / self.sd))

    def outside(self, d: Array, eps: float) -> Array:
        error = self.offset(d)  # d ± eps would round, if d is large
        tails = special.ndtr(np.array([error - eps, -error - eps]) / self.sd)
        return np.asarray(tails.sum(axis=0))

    def quantile(self, below: Array, above: Array) -> Array:
        z = special.ndtri(np.minimum(below, above) / (below + above))
        return np.asarray(self.centre + self.sd * np.where(below < above, z, -z))

    def window(self, eps: float) -> Array:
        return self.centre
