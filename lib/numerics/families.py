"""The beta, gamma and normal distributions, with what each has in closed form."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from lib.numerics import logprob, search
from lib.numerics.density import Density
from lib.numerics.distributions import Distribution, hit_radius
from lib.numerics.floats import UNDERFLOW, Array, RowFunction
from lib.numerics.mesh import Mesh

_LARGE = 500.0  # past this shape, SciPy's inverse cdfs can be wrong
_CENTRAL = 1e4  # past this an expansion is as good as its cdfs near the mean
_HUGE = 2e5  # past this the expansion is good everywhere, and its gamma cdf is not
_NARROW = 1e-5  # a standard deviation below which one rounding of θ can matter


@dataclass(frozen=True)
class Family(Distribution):
    """Distributions with two arrays of parameters. The rest is left to `Density`."""

    a: Array
    b: Array
    closed_form = True
    support = (-np.inf, np.inf)

    @abstractmethod
    def variance(self) -> Array:
        """Return the variance."""

    @abstractmethod
    def _spread_above(self, t: Array) -> Array:
        """Return the expectation of θ − mean over θ > t."""

    def __len__(self) -> int:
        return len(self.a)

    def take(self, rows: Any) -> Self:
        return type(self)(self.a[rows], self.b[rows])

    @cached_property
    def numerical(self) -> Density:
        """Return the same distributions, for what has no closed form."""
        shape = self.typical()[:, None], np.sqrt(self.variance())[:, None]
        mesh = Mesh.build(self.poles(), *shape)
        return Density(lambda t, row: self.take(row).log_density(t), mesh)

    def seen_through(self, weight: Any, target: Any) -> Distribution:
        return self.numerical.seen_through(weight, target)

    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        return self.numerical.expect(f, kinks)

    def finer(self, parts: int, f: Any = None) -> Distribution:
        return self.numerical.finer(parts, f)

    def landmarks(self) -> Array:
        return self.numerical.landmarks()

    def poles(self) -> Array:
        return np.tile(self.support, (len(self), 1))

    def mean(self) -> Array:
        return self.typical()

    def _offset(self, d: Array) -> Array:
        return d - self.typical()

    def squared_error(self, d: Array) -> Array:
        return self.variance() + self._offset(d) ** 2

    def squared_gap(self, d: Array, other: Array) -> Array:
        gap = np.where(abs(d - other) <= 4 * np.spacing(abs(other)), 0, d - other)
        return gap * (self._offset(d) + self._offset(other))

    def linear_error(self, d: Array, k0: float, k1: float) -> Array:
        below = self.tail(d, False)
        # 1 − cdf has too few digits only if a far larger cost multiplies it.
        above = self.tail(d, True) if k0 > 1e3 * k1 else 1 - below
        spread = (k0 + k1) * self._spread_above(d)
        return self._offset(d) * (k1 * below - k0 * above) + spread


class Skewed(Family):
    """What the beta and the gamma share: SciPy serves until their shapes are large."""

    @abstractmethod
    def _shape(self) -> Array:
        """Return the least shape parameter."""

    @abstractmethod
    def _scipy_tail(self, t: Array, upper: bool) -> Array: ...

    @abstractmethod
    def _scipy_quantile(self, share: Array, upper: bool) -> Array: ...

    @abstractmethod
    def _saddle_point(self, t: Array) -> tuple[Array, Array, Array, Array]:
        """Return the arguments of `logprob.saddle_point_cdf`."""

    def tail(self, t: Array, upper: bool) -> Array:
        t = np.minimum(np.maximum(t, 0), min(self.support[1], 1e290))
        if (shape := self._shape()).max() < _CENTRAL:
            return self._scipy_tail(t, upper)
        (drop, z, sd, lean), sign = self._saddle_point(t), -1 if upper else 1
        result = logprob.saddle_point_cdf(drop, sign * z, sd, sign * lean)
        # Chernoff's bound on a tail is exp(−drop), so the rest are exactly 0 or 1.
        rough = (shape < np.where(abs(z) < 3, _CENTRAL, _HUGE)) & (-drop > UNDERFLOW)
        result[rough] = self.take(rough)._scipy_tail(t[rough], upper)
        return result

    def outside(self, d: Array, eps: float) -> Array:
        # A window that reaches an end up to rounding covers any spike there.
        (low, high), limit = self.support, hit_radius(d, eps)
        left = np.where(d - limit <= low, low, d - eps)
        right = np.where(d + limit >= high, high, d + eps)
        mass = self.tail(left, False) + self.tail(right, True)
        # Beside so narrow a distribution, the rounding of d ± eps shows. Undo it.
        if (self.variance() < (_NARROW * self.typical()) ** 2).any():
            for end, widening in ((left, eps - (d - left)), (right, eps - (right - d))):
                inside = (end > low) & (end < high)
                mass -= np.where(inside, np.exp(self.log_density(end)) * widening, 0)
        return mass

    def quantile(self, share: Array, upper: bool) -> Array:
        sign = -1 if upper else 1
        # Start from SciPy's answer, or from the Cornish-Fisher expansion.
        z, small = sign * special.ndtri(share), self._shape() <= _LARGE
        _, _, sd, lean = self._saddle_point(t := self.typical())
        t = t + np.sqrt(self.variance()) * (z + lean * (z * z - 1) / (3 * sd))
        t[small] = self.take(small)._scipy_quantile(share[small], upper)
        rows = np.flatnonzero(np.maximum(self.a, self.b) > _LARGE)
        for _ in range(30 if rows.size else 0):  # Newton's method, on the log of a tail
            part, now = self.take(rows), t[rows]
            found = np.maximum(part.tail(now, upper), 1e-310)
            miss = np.log(found / share[rows])
            step = sign * miss * np.exp(np.log(found) - part.log_density(now))
            room = np.minimum(now, self.support[1] - now) / 2
            t[rows] -= np.clip(np.nan_to_num(step), -room, room)
            if not (rows := rows[(abs(miss) > 1e-6) & (t[rows] != now)]).size:
                break
        return np.where(t < 3e-308, 0.0, t)  # SciPy stops at the least normal float.


class Beta(Skewed):
    """Beta distributions, with positive shapes `a` and `b`."""

    support = (0.0, 1.0)

    def typical(self) -> Array:
        return self.a / (self.a + self.b)

    def variance(self) -> Array:
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    def _shape(self) -> Array:
        return np.minimum(self.a, self.b)

    def _offset(self, d: Array) -> Array:
        # Unlike d − mean, this keeps its digits near 1 as well as near 0.
        near = np.minimum(np.maximum(d, 0), 1)
        return (near * self.b - (1 - near) * self.a) / (self.a + self.b) + (d - near)

    def log_density(self, t: Array) -> Array:
        result = logprob.log_beta_kernel(t, self.a, self.b) - np.log(t * (1 - t))
        if (ends := (t == 0) | (t == 1)).any():
            own, other = np.where(t == 0, (self.a, self.b), (self.b, self.a))
            return np.where(ends, special.xlogy(own - 1, 0) + np.log(other), result)
        return result

    def _spread_above(self, t: Array) -> Array:
        t = np.minimum(np.maximum(t, 0), 1)
        return np.exp(logprob.log_beta_kernel(t, self.a, self.b)) / (self.a + self.b)

    def _scipy_tail(self, t: Array, upper: bool) -> Array:
        a, b = self.a, self.b
        # betaincc is several times slower, and needed only where 1 − t rounds badly.
        if b.max(initial=0) < 1e5 and not (upper and t.min(initial=1) < 1e-4):
            return special.betainc(b, a, 1 - t) if upper else special.betainc(a, b, t)
        above = special.betaincc(a, b, t)
        if upper:
            return above
        return np.where(above < 0.5, 1 - above, special.betainc(a, b, t))

    def _scipy_quantile(self, share: Array, upper: bool) -> Array:
        inverse = special.betainccinv if upper else special.betaincinv
        return inverse(self.a, self.b, share)

    def _saddle_point(self, t: Array) -> tuple[Array, Array, Array, Array]:
        a, b = self.a, self.b
        sd, drop = np.sqrt(a * (b / (a + b))), logprob.binomial_deviance(a, b, t, 1 - t)
        return drop, (b * t - a * (1 - t)) / sd, sd, (b - a) / (a + b)

    def densest(self, eps: float) -> Array:
        a, b, eps = self.a - 1, self.b - 1, min(eps, 0.5)
        centre = np.where(a == b, 0.5, np.where(a < b, eps, 1 - eps))
        inner = (a > 0) & (b > 0) & (a != b) & (eps < 0.5)
        a, b = a[inner], b[inner]

        def gain(d: Array, row: Array) -> Array:
            """Compare the densities at the two ends of the window."""
            rise = a[row] * np.arctanh(np.minimum(eps / d, 1))
            fall = b[row] * np.arctanh(np.minimum(eps / (1 - d), 1))
            return np.arctan(np.log(rise / fall))

        ends = np.clip(np.add.outer([-eps, eps], a / (a + b)), eps, 1 - eps)
        centre[inner] = search.root(gain, *ends)
        return centre


class Gamma(Skewed):
    """Gamma distributions, with shape `a` and rate `b`."""

    support = (0.0, np.inf)

    def typical(self) -> Array:
        return self.a / self.b

    def variance(self) -> Array:
        return self.a / self.b / self.b

    def _shape(self) -> Array:
        return self.a

    def log_density(self, t: Array) -> Array:
        result = logprob.log_gamma_kernel(t * self.b, self.a) - np.log(t)
        return np.where(t == 0, special.xlogy(self.a - 1, 0) + np.log(self.b), result)

    def _spread_above(self, t: Array) -> Array:
        scaled = np.clip(t * self.b, 0, 1e300)
        return np.exp(logprob.log_gamma_kernel(scaled, self.a)) / self.b

    def _scipy_tail(self, t: Array, upper: bool) -> Array:
        return (special.gammaincc if upper else special.gammainc)(self.a, t * self.b)

    def _scipy_quantile(self, share: Array, upper: bool) -> Array:
        inverse = special.gammainccinv if upper else special.gammaincinv
        return inverse(self.a, share) / self.b

    def _saddle_point(self, t: Array) -> tuple[Array, Array, Array, Array]:
        scaled, sd = np.minimum(t * self.b, 1e300), np.sqrt(self.a)
        drop = logprob.deviance(self.a, scaled, self.a - scaled)
        return drop, (scaled - self.a) / sd, sd, np.ones(sd.shape)

    def densest(self, eps: float) -> Array:
        mode = np.maximum(self.a - 1, 0) / self.b
        return eps / np.tanh(eps / mode)


class Normal(Family):
    """Normal distributions, with mean `a` and standard deviation `b`."""

    def typical(self) -> Array:
        return self.a

    def variance(self) -> Array:
        return self.b**2

    def log_density(self, t: Array) -> Array:
        return -(((t - self.a) / self.b) ** 2) / 2 - np.log(np.sqrt(2 * np.pi) * self.b)

    def _spread_above(self, t: Array) -> Array:
        return self.b * np.exp(self.log_density(t)) * self.b

    def tail(self, t: Array, upper: bool) -> Array:
        return special.ndtr((self.a - t if upper else t - self.a) / self.b)

    def outside(self, d: Array, eps: float) -> Array:
        error = d - self.a  # d ± eps would round, if d is large.
        return special.ndtr(np.array([error - eps, -error - eps]) / self.b).sum(axis=0)

    def quantile(self, share: Array, upper: bool) -> Array:
        return self.a + self.b * special.ndtri(share) * (-1 if upper else 1)

    def densest(self, eps: float) -> Array:
        return self.a
