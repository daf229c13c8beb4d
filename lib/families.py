"""The beta, gamma and normal distributions, with what each has in closed form."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from lib import logprob, search
from lib.arguments import Array, Index, Mask, RowFunction
from lib.density import Density
from lib.distributions import Distribution, Transform, reach
from lib.quadrature import UNDERFLOW

_LARGE = 500.0  # past this shape, SciPy's inverse cdfs can be wrong
_CENTRAL = 1e4  # past this an expansion is as good as its cdfs near the mean
_HUGE = 2e5  # past this the expansion is good everywhere, and its gamma cdf is not
_NARROW = 1e-5  # a standard deviation below which one rounding of θ can matter


@dataclass(frozen=True)
class Family(Distribution):
    """A batch whose fields are arrays of parameters. The rest is left to `Density`."""

    closed_form = True
    support = (-np.inf, np.inf)

    @abstractmethod
    def _variance(self) -> Array: ...

    @abstractmethod
    def log_pdf(self, t: Array) -> Array:
        """Return each row's log-density at its own point of the support."""

    @abstractmethod
    def _spread_above(self, t: Array) -> Array:
        """Return the expectation of θ − mean over θ > t."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: Index | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def _numerical(self) -> Density:
        return Density.from_peaks(
            lambda t, row: self.take(row).log_pdf(t),
            np.tile(self.support, (len(self), 1)),
            self.typical()[:, None],
            np.sqrt(self._variance())[:, None],
        )

    def seen_through(self, weight: Transform, target: Transform) -> Distribution:
        return self._numerical.seen_through(weight, target)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        return self._numerical.expect(f, kinks)

    def landmarks(self) -> Array:
        return self._numerical.landmarks()

    def poles(self) -> Array:
        return self._numerical.poles()

    def mass(self) -> Array:
        return np.ones(len(self))

    def moments(self) -> tuple[Array, Array, Array]:
        return self.mass(), self.typical(), self._variance()

    def offset(self, d: Array) -> Array:
        return d - self.typical()

    def density(self, t: Array) -> Array:
        inside = (t >= self.support[0]) & (t <= self.support[1]) & np.isfinite(t)
        return np.where(inside, np.exp(self.log_pdf(t)), 0.0)

    def squared_error(self, d: Array) -> Array:
        return self._variance() + self.offset(d) ** 2

    def linear_error(self, d: Array, k0: float, k1: float) -> Array:
        below = self.cdf(d)
        # 1 − cdf has too few digits only if a far larger cost multiplies it.
        above = self.sf(d) if k0 > 1e3 * k1 else 1 - below
        spread = (k0 + k1) * self._spread_above(d)
        return self.offset(d) * (k1 * below - k0 * above) + spread

    def outside(self, d: Array, eps: float) -> Array:
        # A window that reaches an end up to rounding covers any spike there.
        (low, high), limit = self.support, reach(d, eps)
        below = self.cdf(np.where(d - limit <= low, low, d - eps))
        return below + self.sf(np.where(d + limit >= high, high, d + eps))


class Skewed(Family):
    """What the beta and the gamma share: SciPy serves until their shapes are large."""

    @abstractmethod
    def _shape(self) -> Array:
        """Return the least shape parameter."""

    @abstractmethod
    def _scipy_tail(self, t: Array, upper: bool) -> Array: ...

    @abstractmethod
    def _scipy_quantile(self, tail: Array, upper: bool) -> Array: ...

    @abstractmethod
    def _saddle_point(self, t: Array) -> tuple[Array, Array, Array, Array]:
        """Return the arguments of `logprob.saddle_point_cdf`."""

    def _by_case(self, case: Mask, *ways: Callable[[Self, Mask], Array]) -> Array:
        """Answer in the first way for rows that are the `case`, else in the second."""
        result = np.empty(case.shape)
        for rows, way in zip((case, ~case), ways, strict=True):
            if rows.any():
                result[rows] = way(self.take(rows), rows)
        return result

    def _tail(self, t: Array, upper: bool) -> Array:
        t = np.minimum(np.maximum(t, 0), min(self.support[1], 1e290))
        if (shape := self._shape()).max() < _CENTRAL:
            return self._scipy_tail(t, upper)
        drop, z, sd, lean = self._saddle_point(t)
        sign = -1 if upper else 1
        result = logprob.saddle_point_cdf(drop, sign * z, sd, sign * lean)
        # Chernoff's bound on a tail is exp(−drop), so the rest are exactly 0 or 1.
        rough = (shape < np.where(abs(z) < 3, _CENTRAL, _HUGE)) & (-drop > UNDERFLOW)
        if rough.any():
            result[rough] = self.take(rough)._scipy_tail(t[rough], upper)
        return result

    def cdf(self, t: Array) -> Array:
        return self._tail(t, upper=False)

    def sf(self, t: Array) -> Array:
        return self._tail(t, upper=True)

    def _inverse(self, tail: Array, upper: bool) -> Array:
        if not (large := (self._shape() > _LARGE) & (tail > 0)).any():
            found = self._scipy_quantile(tail, upper)
            # SciPy stops at the least normal float.
            return np.where(found < 3e-308, 0.0, found)

        def solved(part: Self, rows: Mask) -> Array:
            z = special.ndtri(tail[rows]) * (-1 if upper else 1)
            mean, sd = part.typical(), np.sqrt(part._variance())
            # Bracket the root about the Cornish-Fisher expansion.
            slack = (1 + abs(z) ** 3) / part._shape()
            _, _, scale, lean = part._saddle_point(mean)
            z += lean * (z * z - 1) / (3 * scale)
            return search.root(
                lambda t, i: np.log(
                    part.take(i)._tail(t, upper) / tail[rows][i] + 1e-300
                ),
                mean + sd * (z - slack),
                mean + sd * (z + slack),
                close=1e-11,
            )

        return self._by_case(large, solved, lambda p, i: p._inverse(tail[i], upper))

    def quantile(self, below: Array, above: Array) -> Array:
        tail = np.minimum(below, above) / (below + above)
        return self._by_case(
            above < below,
            lambda part, rows: part._inverse(tail[rows], upper=True),
            lambda part, rows: part._inverse(tail[rows], upper=False),
        )


@dataclass(frozen=True)
class Beta(Skewed):
    """Beta distributions with positive shapes, of which at most one is below 1."""

    a: Array
    b: Array
    support = (0.0, 1.0)

    def typical(self) -> Array:
        return self.a / (self.a + self.b)

    def _variance(self) -> Array:
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    def _shape(self) -> Array:
        return np.minimum(self.a, self.b)

    def offset(self, d: Array) -> Array:
        # Unlike d − mean, this keeps its digits near 1 as well as near 0.
        near = np.minimum(np.maximum(d, 0), 1)
        inside = (near * self.b - (1 - near) * self.a) / (self.a + self.b)
        return np.asarray(inside + (d - near))

    def log_pdf(self, t: Array) -> Array:
        result: Array = logprob.log_beta_kernel(t, self.a, self.b) - np.log(t * (1 - t))
        if (ends := (t == 0) | (t == 1)).any():
            own, other = np.where(t == 0, (self.a, self.b), (self.b, self.a))
            result[ends] = (special.xlogy(own - 1, 0) + np.log(other))[ends]
        return result

    def _spread_above(self, t: Array) -> Array:
        t = np.minimum(np.maximum(t, 0), 1)
        return np.exp(logprob.log_beta_kernel(t, self.a, self.b)) / (self.a + self.b)

    def outside(self, d: Array, eps: float) -> Array:
        mass = super().outside(d, eps)
        # Beside so narrow a posterior, the rounding of d ± eps shows. Undo it.
        if (narrow := self._variance() < _NARROW**2).any():
            part, centre = self.take(narrow), d[narrow]
            for step in (-eps, eps):
                end = centre + step
                widening = np.sign(step) * (step - (end - centre))
                inside = abs(centre - 0.5 + np.sign(step) * reach(centre, eps)) < 0.5
                mass[narrow] -= np.where(inside, part.density(end) * widening, 0.0)
        return mass

    def _scipy_tail(self, t: Array, upper: bool) -> Array:
        # betaincc is several times slower, and needed only where 1 − t rounds badly.
        if self.b.max() < 1e5 and not (upper and t.min() < 1e-4):
            a, b, t = (self.b, self.a, 1 - t) if upper else (self.a, self.b, t)
            return np.asarray(special.betainc(a, b, t))
        above = special.betaincc(self.a, self.b, t)
        if upper:
            return np.asarray(above)
        below = special.betainc(self.a, self.b, t)
        return np.asarray(np.where(above < 0.5, 1 - above, below))

    def _scipy_quantile(self, tail: Array, upper: bool) -> Array:
        inverse = special.betainccinv if upper else special.betaincinv
        t: Array = inverse(self.a, self.b, tail)
        if self.b.max() < 1e5:
            return t
        # Here SciPy's inverse loses digits, and one step of Newton's restores them.
        step = (self._scipy_tail(t, upper) - tail) / self.density(t)
        return np.where(abs(step) < 1e-3 * t, t + step if upper else t - step, t)

    def _saddle_point(self, t: Array) -> tuple[Array, Array, Array, Array]:
        a, b = self.a, self.b
        sd = np.sqrt(a * (b / (a + b)))
        drop = logprob.binomial_deviance(a, b, t, 1 - t)
        return drop, (b * t - a * (1 - t)) / sd, sd, (b - a) / (a + b)

    def window(self, eps: float) -> Array:
        if eps >= 0.5:
            return np.full(len(self), 0.5)
        a, b = self.a - 1, self.b - 1
        centre = np.where(a == b, 0.5, np.where(a < b, eps, 1 - eps))
        inner = (a > 0) & (b > 0) & (a != b)
        a, b = a[inner], b[inner]

        def gain(d: Array, row: Index) -> Array:
            """Compare the densities at the two ends of the window."""
            rise = a[row] * np.arctanh(np.minimum(eps / d, 1))
            fall = b[row] * np.arctanh(np.minimum(eps / (1 - d), 1))
            return np.asarray(np.arctan(np.log(rise / fall)))

        mode = a / (a + b)
        left, right = np.maximum(mode - eps, eps), np.minimum(mode + eps, 1 - eps)
        centre[inner] = search.root(gain, left, right)
        return centre


@dataclass(frozen=True)
class Gamma(Skewed):
    """Gamma distributions."""

    shape: Array
    rate: Array
    support = (0.0, np.inf)

    def typical(self) -> Array:
        return self.shape / self.rate

    def _variance(self) -> Array:
        return self.shape / self.rate / self.rate

    def _shape(self) -> Array:
        return self.shape

    def log_pdf(self, t: Array) -> Array:
        result: Array = logprob.log_gamma_kernel(t * self.rate, self.shape) - np.log(t)
        if (ends := t == 0).any():
            result[ends] = (special.xlogy(self.shape - 1, 0) + np.log(self.rate))[ends]
        return result

    def _spread_above(self, t: Array) -> Array:
        scaled = np.clip(t * self.rate, 0, 1e300)
        return np.exp(logprob.log_gamma_kernel(scaled, self.shape)) / self.rate

    def _scipy_tail(self, t: Array, upper: bool) -> Array:
        tail = special.gammaincc if upper else special.gammainc
        return np.asarray(tail(self.shape, t * self.rate))

    def _scipy_quantile(self, tail: Array, upper: bool) -> Array:
        inverse = special.gammainccinv if upper else special.gammaincinv
        return np.asarray(inverse(self.shape, tail) / self.rate)

    def _saddle_point(self, t: Array) -> tuple[Array, Array, Array, Array]:
        scaled, sd = np.minimum(t * self.rate, 1e300), np.sqrt(self.shape)
        drop = logprob.deviance(self.shape, scaled, self.shape - scaled)
        return drop, (scaled - self.shape) / sd, sd, np.ones(sd.shape)

    def window(self, eps: float) -> Array:
        mode = np.maximum(self.shape - 1, 0) / self.rate
        return eps / np.tanh(eps / mode)


@dataclass(frozen=True)
class Normal(Family):
    """Normal distributions."""

    centre: Array
    sd: Array

    def typical(self) -> Array:
        return self.centre

    def _variance(self) -> Array:
        return self.sd**2

    def log_pdf(self, t: Array) -> Array:
        z = (t - self.centre) / self.sd
        return np.asarray(-z * z / 2 - np.log(np.sqrt(2 * np.pi) * self.sd))

    def _spread_above(self, t: Array) -> Array:
        return self.sd * np.exp(self.log_pdf(t)) * self.sd

    def cdf(self, t: Array) -> Array:
        return np.asarray(special.ndtr((t - self.centre) / self.sd))

    def sf(self, t: Array) -> Array:
        return np.asarray(special.ndtr((self.centre - t) / self.sd))

    def outside(self, d: Array, eps: float) -> Array:
        error = self.offset(d)  # d ± eps would round, if d is large.
        tails = special.ndtr(np.array([error - eps, -error - eps]) / self.sd)
        return np.asarray(tails.sum(axis=0))

    def quantile(self, below: Array, above: Array) -> Array:
        z = special.ndtri(np.minimum(below, above) / (below + above))
        return np.asarray(self.centre + self.sd * np.where(below < above, z, -z))

    def window(self, eps: float) -> Array:
        return self.centre
