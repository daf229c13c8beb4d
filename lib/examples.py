"""The three examples of Lee's part, and plain integrators for them.

The chapters set these integrals against the verbs, so nothing here may call a verb or
ask a model for a posterior or a predictive. They are fixed rules with no error control,
which suit these examples and are not meant for others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from scipy.special import expit, logit

from lib.arguments import Array
from lib.general import Model
from lib.models import BaseModel, BetaBinomial, NormalNormal

OfOne: TypeAlias = Callable[[Any], Any]
OfTwo: TypeAlias = Callable[[Any, Any], Any]
Corners: TypeAlias = Callable[[Any], Sequence[Any]]

_NODES, _WIDTHS = np.polynomial.legendre.leggauss(100)


def integral(g: OfOne, a: ArrayLike, b: ArrayLike) -> Any:
    """Integrate a smooth function from a to b by Gauss's rule.

    The limits may be arrays. The points given to `g` run along one more axis, the last.
    """
    low, high = np.asarray(a)[..., None], np.asarray(b)[..., None]
    half = (high - low) / 2
    return (half * g(low + half * (1 + _NODES))) @ _WIDTHS


def bisect(passed: OfOne, low: ArrayLike, high: ArrayLike) -> Array:
    """Find where a test turns from false to true, by halving each interval."""
    below, above = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    for _ in range(60):
        middle = (below + above) / 2
        yes = passed(middle)
        below, above = np.where(yes, below, middle), np.where(yes, middle, above)
    return above


@dataclass(frozen=True, eq=False)
class Example:
    """A model written out as two densities, with the ranges to integrate over."""

    q: OfOne  # the prior density
    f: OfTwo  # the sampling density, f(x, theta)
    guess: OfOne  # an estimator of theta that ignores the prior
    model: BaseModel  # the same problem for the verbs; never used here
    span: tuple[float, float]  # the range of theta
    xs: NDArray[Any]  # every count, or an even grid for a continuous x
    continuous: bool = False

    @property
    def dx(self) -> float:
        """The share of the sample space that each of `xs` stands for."""
        return float(self.xs[1] - self.xs[0])

    def joint(self, theta: Array) -> Any:
        """Return the joint density, with a row for each of `xs`."""
        return self.f(self.xs[:, None], theta) * self.q(theta)

    @cached_property
    def m(self) -> Any:
        """The predictive density at each of `xs`."""
        return integral(self.joint, *self.span)


coin = Example(
    q=stats.beta(2, 3).pdf,
    f=lambda x, theta: stats.binom.pmf(x, 10, theta),
    guess=lambda x: x / 10,
    model=BetaBinomial(n=10, alpha=2, beta=3),
    span=(0, 1),
    xs=np.arange(11),
)
gauge = Example(
    q=stats.norm(0.5, 1).pdf,
    f=lambda x, theta: stats.norm.pdf(x, theta, 0.5),
    guess=lambda x: x,
    model=NormalNormal(n=4, sigma=1, mean=0.5, sd=1),
    span=(-10, 11),
    xs=np.linspace(-8, 9, 69),
    continuous=True,
)
trial = Example(
    q=stats.norm(0.5, 1).pdf,
    f=lambda x, theta: stats.binom.pmf(x, 6, expit(theta)),
    guess=lambda x: logit((x + 0.5) / 7),
    model=Model(stats.norm(0.5, 1), lambda theta: stats.binom(6, expit(theta))),
    span=(-10, 11),
    xs=np.arange(7),
)
examples = (coin, gauge, trial)


def posterior_mean(
    ex: Example, h: OfOne, low: ArrayLike = -np.inf, high: ArrayLike = np.inf
) -> Any:
    """At each of `ex.xs`, the posterior mean of h(θ), counting only low < θ < high."""
    limits = np.clip(low, *ex.span), np.clip(high, *ex.span)
    return integral(lambda theta: h(theta) * ex.joint(theta), *limits) / ex.m


def predictive_mean(ex: Example, values: Array) -> float:
    """The predictive mean of a function of x, given its values at `ex.xs`."""
    return float(values @ ex.m * ex.dx)


def mean_risk(
    ex: Example, loss: OfTwo, rule: OfOne, corners: Corners = lambda d: ()
) -> float:
    """The Bayes risk, integrated over x first and then over the prior.

    `corners(d)` lists the values of θ at which `loss(θ, d)` bends or jumps.
    """

    def lost(x: Array, theta: Array) -> Any:
        return loss(theta, rule(x)) * ex.f(x, theta)

    def risk(theta: Array) -> Any:
        if not ex.continuous:
            return lost(ex.xs, theta[..., None]).sum(axis=-1)
        cuts = _cuts_in_x(ex, lambda x: corners(rule(x)), theta)
        pieces = integral(lambda x: lost(x, theta[..., None]), cuts[:-1], cuts[1:])
        return pieces.sum(axis=0)

    # A sum over x keeps the corners of its terms, and an integral smooths them away.
    bends = np.ravel(() if ex.continuous else corners(rule(ex.xs)))
    cuts = np.unique(np.clip([*ex.span, *bends], *ex.span))
    return float(integral(lambda t: risk(t) * ex.q(t), cuts[:-1], cuts[1:]).sum())


def _cuts_in_x(ex: Example, corners_at: Corners, theta: Array) -> Array:
    """For each θ, the ends of the range of x and each x that has a corner at θ."""
    cuts = [np.full(theta.shape, end) for end in (ex.xs[0], ex.xs[-1])]

    def meeting(k: int) -> Array:
        return bisect(lambda x: corners_at(x)[k] >= theta, cuts[0], cuts[1])

    paths = corners_at(ex.xs)
    if any((np.diff(path) < 0).any() for path in paths):
        raise ValueError("for a continuous x, no corner may fall as x rises")
    return np.sort([*cuts, *map(meeting, range(len(paths)))], axis=0)
