"""A batch of one distribution, with the methods that SciPy's have."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lib.numerics.checks import numbers, within
from lib.numerics.distributions import Distribution
from lib.numerics.floats import Array, defined, quiet
from lib.numerics.interpolation import interpolate
from lib.numerics.laws import Law


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The distribution of θ given the data."""

    distribution: Distribution
    law: Callable[[], Law]

    def __repr__(self) -> str:
        low, middle, high = self.ppf([0.025, 0.5, 0.975])
        return f"<posterior with median {middle:.4g}, 95% in [{low:.4g}, {high:.4g}]>"

    @quiet
    def _at(self, theta: Any, question: Callable[[Distribution, Array], Array]) -> Any:
        return self.distribution.asker(question)(numbers("theta", theta))[()]

    def _density(self, theta: Any) -> Any:
        logs = self._at(theta, lambda one, t: one.log_density(t))
        return np.exp(np.fmax(logs, -np.inf))

    def cdf(self, theta: Any) -> Any:
        """Return the probability of a value at or below `theta`."""
        return self._at(theta, lambda one, t: np.minimum(one.tail(t, False), 1))

    def sf(self, theta: Any) -> Any:
        """Return the probability of a value above `theta`."""
        return self._at(theta, lambda one, t: np.minimum(one.tail(t, True), 1))

    @quiet
    def ppf(self, q: Any) -> Any:
        """Return the least value at which the `cdf` reaches `q`."""
        levels, one = within("q", q, 0, 1), self.distribution
        result, quick = levels.copy(), one.closed_form
        for upper in (False, True):
            exact = one.asker(partial(type(one).quantile, upper=upper))
            half = ((levels > 0.5) == upper) & (levels != upper)
            u = abs(upper - levels[half])
            result[half] = exact(u) if quick else interpolate(exact, u, 1, 1e-10)
            if (levels == upper).any():
                result[levels == upper] = self._end(upper)
        return defined(result)[()]

    def _end(self, upper: bool) -> Any:
        """Return an end of the support, which the data may have moved inwards."""
        one, law = self.distribution, self.law()
        if one.closed_form or law.log_density(law.grid[[-upper]]) > -np.inf:
            return law.ends[-upper]
        return one.quantile(np.array([1e-200]), upper)[0]

    def interval(self, confidence: Any) -> tuple[Any, Any]:
        """Return the ends of the central interval with the given probability."""
        tail = (1 - within("confidence", confidence, 0, 1)) / 2
        return self.ppf(tail), self.ppf(1 - tail)

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        """Return random draws. `random_state` is a seed or a NumPy generator."""
        return self.ppf(np.random.default_rng(random_state).random(size))

    def median(self) -> float:
        """Return the smallest median."""
        return float(self.ppf(0.5))

    @quiet
    def mean(self) -> float:
        """Return the mean, which may be infinite."""
        return float(defined(self.distribution.mean())[0])

    @quiet
    def var(self) -> float:
        """Return the variance, which may be infinite."""
        return float(self.distribution.squared_error(np.array([self.mean()]))[0])

    def std(self) -> float:
        """Return the standard deviation."""
        return float(np.sqrt(self.var()))


class ContinuousPosterior(Posterior):
    """A posterior with a density."""

    pdf = Posterior._density


class DiscretePosterior(Posterior):
    """A posterior made of atoms."""

    pmf = Posterior._density
