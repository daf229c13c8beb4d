"""The three examples of Lee's part, and plain integrators for them.

The chapters set these integrals against the verbs, so nothing here may call a verb or
ask a model for a posterior or a predictive. They are fixed rules with no error control,
which suit these examples and are not meant for others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import expit, logit

from lib import BetaBinomial, Model, NormalNormal
from lib.numerics.floats import Array, Function

_NODES, _WIDTHS = np.polynomial.legendre.leggauss(100)


def integral(g: Function, a: ArrayLike, b: ArrayLike) -> Any:
    """Integrate a smooth function from a to b by Gauss's rule.

    The limits may be arrays. The points given to `g` run along one more axis, the last.
    """
    low, high = np.asarray(a)[..., None], np.asarray(b)[..., None]
    half = (high - low) / 2
    return (half * g(low + half * (1 + _NODES))) @ _WIDTHS


def bisect(passed: Function, low: ArrayLike, high: ArrayLike) -> Array:
    """Find where a test turns from false to true, by halving each interval."""
    for _ in range(60):
        yes = passed(middle := np.add(low, high) / 2)
        low, high = np.where(yes, low, middle), np.where(yes, middle, high)
    return np.asarray(high)


@dataclass(frozen=True, eq=False)
class Example:
    """A problem written out in Lee's symbols, with the ranges to integrate over."""

    q: Function  # the prior density
    f: Callable[..., Any]  # the sampling density, f(x, theta)
    guess: Function  # an estimator of theta that ignores the prior
    model: BetaBinomial | NormalNormal | Model  # for the verbs; never used here
    span: tuple[float, float]  # the range of theta, less its negligible tails
    xs: Array  # every count, or an even grid for a continuous x
    continuous: bool = False
    alpha: Function = np.ones_like  # the weight
    phi: Function = np.positive  # the target; this one is theta itself
    phi_inverse: Function = np.positive  # for an increasing target

    def rival(self, x: Array) -> Any:
        """Estimate the target by applying it to the guess."""
        return self.phi(self.guess(x))

    def over_theta(self, g: Function) -> Any:
        """Integrate g(θ) over the parameter."""
        return integral(g, *self.span)

    def over_x(self, g: Function) -> Any:
        """Sum g(x) over the counts, or integrate it by the trapezium rule."""
        return sum(map(g, self.xs)) * self.dx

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
        return self.over_theta(self.joint)

    def pi(self, theta: Array) -> Any:
        """Return the posterior density at each of `xs`, given a θ for each."""
        return self.f(self.xs, theta) * self.q(theta) / self.m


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
# A weight of 1 and the target θ would leave half of each formula untested.
weighted = tuple(
    replace(ex, alpha=lambda theta: 1 + theta**2, phi=np.sinh, phi_inverse=np.arcsinh)
    for ex in examples
)


def posterior_mean(ex: Example, h: Function) -> Any:
    """At each of `ex.xs`, the posterior mean of h(θ)."""
    return ex.over_theta(lambda theta: h(theta) * ex.joint(theta)) / ex.m


def mass(ex: Example, low: Any = -np.inf, high: Any = np.inf) -> Any:
    """At each of `ex.xs`, the weighted posterior mass where low < target < high."""
    limits = (np.clip(ex.phi_inverse(end), *ex.span) for end in (low, high))
    return integral(lambda theta: ex.alpha(theta) * ex.joint(theta), *limits) / ex.m


def predictive_mean(ex: Example, values: Array) -> float:
    """The predictive mean of a function of x, given its values at `ex.xs`."""
    return float(values @ ex.m * ex.dx)


def highest(ex: Example, score: Function) -> Array:
    """At each of `ex.xs`, the θ of greatest score, by finer and finer grids."""
    low, high = ex.span
    best, reach = np.full(ex.xs.shape, (low + high) / 2), (high - low) / 2
    for points in [101] + [11] * 10:
        steps = np.linspace(-reach, reach, points)
        grid = np.clip(best + steps[:, None], low, high)  # a column for each x
        best = grid[score(grid).argmax(axis=0), np.arange(ex.xs.size)]
        reach = steps[1] - steps[0]  # next, look one step to each side
    return best


def mean_risk(
    ex: Example, loss: Callable[..., Any], rule: Function, bends: Sequence[float] = ()
) -> float:
    """The Bayes risk, integrated over x first and then over the prior.

    `bends` lists the errors, decision less target, at which the loss bends or jumps.
    """

    if ex.continuous and len(bends) and (np.diff(rule(ex.xs)) < 0).any():
        raise ValueError("for a continuous x, the rule may not fall as x rises")

    def lost(x: Array, theta: Array) -> Any:
        return loss(theta, rule(x)) * ex.f(x, theta)

    def risk(theta: Array) -> Any:
        if not ex.continuous:
            return lost(ex.xs, theta[..., None]).sum(axis=-1)
        ends = [np.full(theta.shape, end) for end in (ex.xs[0], ex.xs[-1])]
        # The loss bends at the x where the rule is that far from the target.
        levels = np.add.outer(bends, ex.phi(theta))
        cuts = np.sort([*ends, *bisect(lambda x: rule(x) >= levels, *ends)], axis=0)
        pieces = integral(lambda x: lost(x, theta[..., None]), cuts[:-1], cuts[1:])
        return pieces.sum(axis=0)

    # A sum over x keeps the corners of its terms, and an integral smooths them away.
    corners = [] if ex.continuous else [ex.phi_inverse(rule(ex.xs) - b) for b in bends]
    cuts = np.unique(np.clip([*ex.span, *np.ravel(corners)], *ex.span))
    return float(integral(lambda t: risk(t) * ex.q(t), cuts[:-1], cuts[1:]).sum())
