"""A batch of distributions, one a row: all that a loss needs to know of a model.

A batch seen through a weight keeps the weight's mass, so its expectations are
those of the weighted loss. Its mean and quantiles are those of the normalised one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from lib.arguments import Array, Index, RowFunction, pieces

Transform: TypeAlias = Callable[[Array], Array] | None

TIE = 1e-11  # probabilities this close, relatively, are taken to be equal
LEVELS = np.r_[
    1e-6, 1e-4, 1e-3, 0.01, np.linspace(0.03, 0.97, 25), 0.99, 0.999, 1 - 1e-4, 1 - 1e-6
]


def reach(d: Array, eps: float) -> Array:
    """Return `eps`, widened by what rounding may have added to an error of `d`."""
    return eps * (1 + 1e-13) + 5e-16 * np.minimum(abs(d), 1e300)


class Distribution(ABC):
    """What every batch offers, in terms of `expect` unless it knows better."""

    closed_form = False

    def _rows_at_once(self) -> int:
        return 1024

    def asker(self, ask: Callable[["Distribution", Array], Array]) -> RowFunction:
        """Turn a question about one point for each row into one about any number."""

        def answer(points: Array, row: Index) -> Array:
            result = np.empty(points.size)
            for some in pieces(points.size, self._rows_at_once()):
                result[some] = ask(self.take(row[some]), points[some])
            return result

        return answer

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Index) -> "Distribution":
        """Return the batch made of the given rows, which may repeat."""

    @abstractmethod
    def seen_through(self, weight: Transform, target: Transform) -> "Distribution":
        """Return the distribution of target(θ), when θ is reweighted."""

    @abstractmethod
    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        """Return the expectation of `f`, which may bend or jump at `kinks`."""

    @abstractmethod
    def density(self, t: Array) -> Array:
        """Return each row's density, or probability, at its own point."""

    @abstractmethod
    def quantile(self, below: Array, above: Array) -> Array:
        """Return the least value that splits the mass as `below` to `above`."""

    @abstractmethod
    def window(self, eps: float) -> Array:
        """Return the centre of the heaviest interval of half-width `eps`."""

    @abstractmethod
    def landmarks(self) -> Array:
        """Return a sorted, padded table of values that outline each row."""

    @abstractmethod
    def poles(self) -> Array:
        """Return the two extreme values at which an infinite mass could lie."""

    @abstractmethod
    def typical(self) -> Array:
        """Return a value of each row that is not far from its mean."""

    def _moments_about(self, centre: Array) -> tuple[Array, Array, Array]:
        def powers(t: Array, row: Index) -> Array:
            error = t - centre[row]
            return np.array([np.ones(error.shape), error, error * error])

        mass, first, second = self.expect(powers)
        return mass, first / mass, second / mass - (first / mass) ** 2

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array, Array]:
        centre = np.nan_to_num(self.typical(), posinf=0, neginf=0)
        mass, shift, variance = self._moments_about(centre)
        poor = (shift**2 > 30 * variance) | (abs(shift) > 30 * abs(centre + shift))
        cancelled = poor & (abs(shift) > 1e-3 * np.sqrt(abs(variance)))
        if cancelled.any():
            centre = centre + np.nan_to_num(shift, posinf=0, neginf=0)
            mass, shift, variance = self._moments_about(centre)
        return mass, centre, shift, np.maximum(variance, 0)

    def mass(self) -> Array:
        """Return the mean of the weight."""
        return self.expect(lambda t, row: np.ones(t.shape))

    def moments(self) -> tuple[Array, Array, Array]:
        """Return the mass, the mean and the variance."""
        mass, centre, shift, variance = self._moments
        return mass, centre + shift, variance

    def offset(self, d: Array) -> Array:
        """Return `d` less the mean, without the rounding of the mean."""
        _, centre, shift, _ = self._moments
        return (d - centre) - shift

    def squared_error(self, d: Array) -> Array:
        """Return the expectation of (θ − d)²."""
        mass, _, variance = self.moments()
        result = mass * (variance + self.offset(d) ** 2)
        if (rows := np.flatnonzero(~np.isfinite(result))).size:
            result[rows] = self.take(rows).expect(
                lambda t, row: (t - d[rows[row]]) ** 2
            )
        return result

    def linear_error(self, d: Array, k0: float, k1: float) -> Array:
        """Return the expectation of k0 (θ − d)⁺ + k1 (d − θ)⁺."""
        return self.expect(
            lambda t, row: np.maximum(k0 * (t - d[row]), k1 * (d[row] - t)), d[:, None]
        )

    def outside(self, d: Array, eps: float) -> Array:
        """Return the mass farther than `eps` from `d`."""
        limit = reach(d, eps)
        return self.expect(
            lambda t, row: (abs(t - d[row]) > limit[row]).astype(float),
            np.c_[d - limit, d + limit],
        )

    def cdf(self, t: Array) -> Array:
        """Return each row's mass at or below its own point."""
        return self.expect(lambda u, row: (u <= t[row]).astype(float), t[:, None])

    def sf(self, t: Array) -> Array:
        """Return each row's mass above its own point."""
        return self.expect(lambda u, row: (u > t[row]).astype(float), t[:, None])
