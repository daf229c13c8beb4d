"""A batch of distributions, one a row, and all that can be asked of it.

A batch seen through a weight keeps the weight's mass, so its expectations are
weighted ones. Its mean and quantiles are those of the normalised distribution.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from lib.numerics.floats import Array, Cost, Function, RowFunction, in_pieces, product


def hit_radius(d: Array, eps: float) -> Array:
    """Return `eps`, widened by what rounding may have added to an error of `d`."""
    return eps * (1 + 1e-13) + 5e-16 * np.minimum(abs(d), 1e300)


def farther(t: Array, d: Array, eps: float) -> Array:
    """Return 1 where `t` is farther than `eps` from `d`, beyond rounding, else 0."""
    return np.heaviside(abs(d - t) - hit_radius(d, eps), 0.0)


class Integrand(NamedTuple):
    """The function outer(θ, inner(x)), and what is known of it.

    For each θ, `edges` gives the values of inner's first line at which outer may jump.
    It is `costly` if its mean over θ has no closed form, and `opaque` if inner may
    hold surprises, and is to be scanned for them.
    """

    outer: Callable[[Array, Array], Array]
    inner: Function
    edges: Function
    costly: bool
    opaque: bool

    def first(self, x: Array, row: object = None) -> Array:
        """Return the first line of inner."""
        return np.atleast_2d(self.inner(x))[0]


@dataclass(frozen=True, kw_only=True)
class Distribution(ABC):
    """The distribution of `target`(θ), when θ is reweighted by `weight`.

    Each question is answered through `expect`, unless a kind of batch knows better.
    """

    weight: Function | None = None
    target: Function | None = None
    closed_form = False
    discrete = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Any) -> Self:
        """Return the batch made of the given rows, which may repeat."""

    @abstractmethod
    def expect(self, f: RowFunction, kinks: Array | None = None) -> Array:
        """Return the expectation of `f`, which may bend or jump at `kinks`."""

    @abstractmethod
    def log_density(self, t: Array) -> Array:
        """Return each row's log-density, or log-probability, at its own point."""

    @abstractmethod
    def quantile(self, share: Array, upper: bool) -> Array:
        """Return the least value with that `share` of the mass below, or else above."""

    @abstractmethod
    def densest(self, eps: float) -> Array:
        """Return the centre of the heaviest interval of half-width `eps`."""

    @abstractmethod
    def landmarks(self) -> Array:
        """Return a sorted, padded table of values that outline each row."""

    @abstractmethod
    def poles(self) -> Array:
        """Return the two extreme values: of an infinite mass, if there is any."""

    @abstractmethod
    def typical(self) -> Array:
        """Return a value near the middle of each row."""

    def finer(self, parts: int, f: Function | None = None) -> "Distribution":
        """Return the batch, sampled `parts` times as densely, and cut at f's steps."""
        return self

    def trials(self, cost: Cost, marks: Array) -> Array:
        """Return a table of decisions: the `marks`, and any that a scan would miss."""
        return marks

    def seen_through(self, weight: Any, target: Any) -> "Distribution":
        """Return the batch with a weight and a target, either of which may be None."""
        return replace(self, weight=weight, target=target)

    def _value(self, theta: Array, row: object = None) -> Array:
        return self.target(theta) if self.target else theta

    def _weighted(self, f: RowFunction) -> RowFunction:
        def through(theta: Array, row: Array) -> Any:
            aim, weight = self._value(theta), self.weight(theta) if self.weight else 1
            values = product(f(aim, row), weight)
            # Inside a continuous range, an infinite weight or target comes of rounding.
            sound = np.isfinite(weight) & np.isfinite(aim) | (weight == 0)
            return np.where(sound | self.discrete, values, np.nan)

        return through if self.weight or self.target else f

    def _at_once(self) -> int:
        return 1024

    def asker(self, ask: Callable[[Any, Array], Array]) -> Callable[..., Array]:
        """Turn a question about one point for each row into one about any number."""

        def answer(points: Array, row: Any = 0) -> Array:
            flat = np.broadcast_to(row, points.shape).ravel(), points.ravel()
            found = in_pieces(lambda i, t: ask(self.take(i), t), self._at_once(), *flat)
            return found.reshape(points.shape)

        return answer

    def mass(self) -> Array:
        """Return the mean of the weight, or NaN if the target is not a number."""
        return self.expect(lambda t, row: 1 + 0 * np.sign(t))

    def _about(self, centre: Array) -> Array:
        def powers(t: Array, row: Array) -> Array:
            return np.array([np.ones(t.size), (gap := t - centre[row]), gap * gap])

        return np.vstack([centre, self.expect(powers)])

    @cached_property
    def _moments(self) -> Array:
        """Return a centre c, and the expectations of 1, θ − c and (θ − c)²."""
        return self._about(np.nan_to_num(self.typical(), posinf=0, neginf=0))

    def mean(self) -> Array:
        """Return the mean."""
        c, mass, first, _ = self._moments
        if (abs(c) > 1e4 * abs(c + first / mass)).any():  # It would cancel.
            c, mass, first, _ = self._about(0 * c)
        return c + first / mass

    def squared_error(self, d: Array) -> Array:
        """Return the expectation of (θ − d)²."""
        c, mass, first, second = self._moments
        result = second + (c - d) * (2 * first + (c - d) * mass)
        if ((result > second / 30) & (result < np.inf)).all():  # Little has cancelled.
            return result
        return self.expect(lambda t, row: (t - d[row]) ** 2)

    def squared_gap(self, d: Array, other: Array) -> Array:
        """Return `squared_error` at `d` less that at `other`, with no digit lost."""
        return self.expect(lambda t, i: (d - other)[i] * ((d[i] - t) + (other[i] - t)))

    def linear_error(self, d: Array, k0: float, k1: float) -> Array:
        """Return the expectation of k0 (θ − d)⁺ + k1 (d − θ)⁺."""
        return self.expect(
            lambda t, i: (t - d[i]) * np.where(t > d[i], k0, -k1), d[:, None]
        )

    def outside(self, d: Array, eps: float) -> Array:
        """Return the mass farther than `eps` from `d`."""
        ends = d[:, None] + np.outer(hit_radius(d, eps), [-1, 1])
        return self.expect(lambda t, row: farther(t, d[row], eps), ends)

    def tail(self, t: Array, upper: bool) -> Array:
        """Return each row's mass above its own point if `upper`, else the rest."""
        return self.expect(lambda u, row: 1.0 * ((u > t[row]) == upper), t[:, None])


class Batches(NamedTuple):
    """`size` distributions, not all of one kind: each batch comes with its rows."""

    size: int
    batches: list[tuple[Array, Distribution]]

    @classmethod
    def of(cls, batch: Distribution) -> Self:
        """Return those of a single batch."""
        return cls(len(batch), [(np.arange(len(batch)), batch)])

    @np.errstate(under="ignore")
    def ask(self, question: Callable[..., Array], *lines: Array, costly: bool) -> Array:
        """Return question(batch, *lines) for every row, in bounded memory."""
        result, at_once = np.full(self.size, np.nan), 128 if costly else 2**14
        for rows, batch in self.batches:
            if 0 < self.size == rows.size <= at_once:
                return question(batch, *lines)
            for start in range(0, rows.size, at_once):
                some = slice(start, start + at_once)
                at = rows[some]
                result[at] = question(batch.take(some), *(line[at] for line in lines))
        return result
