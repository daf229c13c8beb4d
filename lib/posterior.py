"""One posterior, with the methods that SciPy's distributions have."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.arguments import Array, NoAnswerError, quiet, reals, refuse, within
from lib.atoms import Atoms
from lib.distributions import Distribution


class Posterior:
    """The distribution of θ given one x."""

    def __init__(self, distribution: Distribution) -> None:
        self._distribution = distribution

    @quiet
    def _at(self, points: Array, ask: Callable[[Distribution, Array], Array]) -> Any:
        if np.isnan(points).any():
            refuse("theta", np.nan, "a number")
        rows = np.zeros(points.size, dtype=np.intp)
        result = self._distribution.asker(ask)(points.ravel(), rows)
        return result.reshape(points.shape)[()]

    def cdf(self, theta: ArrayLike) -> Any:
        """Return the probability of a value at or below `theta`."""
        return self._at(reals("theta", theta), lambda p, t: np.minimum(p.cdf(t), 1))

    def sf(self, theta: ArrayLike) -> Any:
        """Return the probability of a value above `theta`."""
        return self._at(reals("theta", theta), lambda p, t: np.minimum(p.sf(t), 1))

    def ppf(self, q: ArrayLike) -> Any:
        """Return the least value at which the `cdf` reaches `q`."""

        def quantile(copies: Distribution, level: Array) -> Array:
            if copies.closed_form or isinstance(copies, Atoms):
                return copies.quantile(level, 1 - level)
            inner = np.where((level > 0) & (level < 1), level, 0.5)
            choices = [level == 0, level == 1]
            return np.select(
                choices, list(copies.poles().T), copies.quantile(inner, 1 - inner)
            )

        return self._at(within("q", q, 0, 1), quantile)

    def median(self) -> float:
        """Return the smallest median."""
        return float(self.ppf(0.5))

    @quiet
    def mean(self) -> float:
        """Return the mean, which may be infinite."""
        if self._distribution.closed_form:
            return float(self._distribution.moments()[1][0])
        mean = float(self._distribution.expect(lambda t, row: t)[0])
        if np.isnan(mean):
            raise NoAnswerError("the posterior mean is undefined: it is ∞ − ∞")
        return mean

    @quiet
    def var(self) -> float:
        """Return the variance, which may be infinite."""
        return float(self._distribution.squared_error(np.array([self.mean()]))[0])

    def std(self) -> float:
        """Return the standard deviation."""
        return float(np.sqrt(self.var()))


class ContinuousPosterior(Posterior):
    """A posterior with a density."""

    def pdf(self, theta: ArrayLike) -> Any:
        """Return the density at `theta`."""
        return self._at(reals("theta", theta), lambda p, t: p.density(t))


class DiscretePosterior(Posterior):
    """A posterior made of atoms."""

    def pmf(self, theta: ArrayLike) -> Any:
        """Return the probability of exactly `theta`."""
        return self._at(reals("theta", theta), lambda p, t: p.density(t))
