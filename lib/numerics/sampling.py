"""Distributions of x given θ, and the mean under them of a function of θ and x."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from lib.numerics import floats, forms, search
from lib.numerics.blackbox import BlackBox
from lib.numerics.checks import refuse
from lib.numerics.density import Density
from lib.numerics.distributions import Integrand
from lib.numerics.families import Normal
from lib.numerics.floats import Array, RowFunction
from lib.numerics.lattice import Lattice
from lib.numerics.laws import Law
from lib.numerics.quadrature import require_all_mass

_LEVELS = np.array([1e-9, 1e-4, 0.02, 0.25, 0.5, 0.75, 0.98, 1 - 1e-4, 1 - 1e-9])


class Observations(Protocol):
    """One distribution of x for each of an array of θ."""

    def typical(self) -> Array:
        """Return a possible x in the middle of each."""

    def expect(self, g: Integrand) -> Array:
        """Return the mean of `g` at each θ."""


def average(x: Density, f: RowFunction, g: Integrand, cuts: Any, **more: Any) -> Array:
    """Return the means of the lines of `f`, over densities that must add up to 1.

    `f` may change abruptly at the steps of `g`, and in the tables that `cuts(x)` finds.
    """
    # From here on `f` cannot refuse, so it has its chance at a few points.
    with suppress(floats.FloatLimitError):
        f(*x.few_points())
    with floats.provisional():
        steps = x.steps(g.inner, max(256, 2048 // len(x))) if g.opaque else np.empty(0)
        # With an edge on each side of a step, no search need find it again.
        found = [steps, *cuts(x.marked(np.r_[steps, steps + 1e-15 * abs(steps)]))]
    tables = np.hstack([np.broadcast_to(t, (len(x), t.shape[-1])) for t in found])
    integral = x.finer(2 if g.costly else 4).integrate(f, tables, **more)
    require_all_mass(integral.log_mass, "x")
    return integral.means


def mean_over(x: Density, g: Integrand, theta: Array, *cuts: Array) -> Array:
    """Return the mean of `g` over each row of `x`, at that row's θ."""

    def f(t: Array, row: Array) -> Array:
        return g.outer(theta[row], g.inner(t))

    return average(x, f, g, lambda x: [x.passages(g.first, g.edges(theta)), *cuts])[0]


def _at_each(x_given: Callable[[Array], Density], g: Integrand, theta: Array) -> Array:
    return floats.in_pieces(lambda t: mean_over(x_given(t), g, t), 256, theta)


def at_certain(x: Array, g: Integrand, theta: Array) -> Array:
    """Return `g` where θ leaves x no choice."""
    return floats.without_overflow(lambda t, u: g.outer(t, g.inner(u)), theta, x)


class NormalMeans(NamedTuple):
    """Normal observations about each θ, with standard deviation `sd`."""

    theta: Array
    sd: float

    def typical(self) -> Array:
        return self.theta

    def expect(self, g: Integrand) -> Array:
        return _at_each(lambda t: Normal(t, self.sd + 0 * t).numerical, g, self.theta)


class Sampling:
    """A reader's `function` from θ to a SciPy distribution, for θ under a `prior`."""

    def __init__(self, function: Any, prior: Law) -> None:
        if not callable(function):
            refuse("sampling", function, "a function from theta to a distribution")
        one = lru_cache(4096, typed=True)(function)  # SciPy is slow to build one.

        def given(t: Any) -> Any:
            found = function(t) if np.ndim(t) else one(t)
            if not forms.is_distribution(found):
                refuse("the result of sampling", found, "a SciPy distribution")
            return found

        def box(ask: Callable[..., Any], **options: bool) -> BlackBox:
            return BlackBox("sampling", lambda t, *at: ask(given(t), *at), **options)

        self.prior, self.quantiles = prior, box(forms.quantiles, trusted=True)
        self.ends = box(lambda d: d.support(), pairs=True, trusted=True)
        self.log_density = box(lambda d, x: forms.log_density(d, x, self.discrete))
        if (invalid := self.invalid(prior.bulk)).size:
            reason = "sampling must be valid at every theta that the prior allows"
            raise floats.RefusalError(f"{reason}, and is not at {invalid[0]:g}")
        middle = prior.bulk[prior.bulk.size // 2]
        self.discrete = box(forms.is_discrete).alone(middle)

    def certain_x(self, theta: Array) -> Array:
        """Return NaN at a valid θ. At an end that SciPy rejects, such as a scale of 0,
        return the x on which sampling closes in; and at any other θ, infinity.
        """
        (first, last), limits = self.prior.ends, np.full(theta.shape, np.nan)
        for at in np.flatnonzero(np.isnan(self.ends(theta)[0])):
            step = max(1e-200, np.spacing(abs(t := theta[at])))
            near = t + step if t == first else t - step
            low, high = self.quantiles(near, [1e-6, 1 - 1e-6])
            certain = t in (first, last) and high - low <= 1e-12 * abs(high) + 1e-90
            limit = float(f"{high:.12g}") * (abs(high) > 1e-90)
            limits[at] = limit if certain else np.inf
        return limits

    def invalid(self, theta: Array) -> Array:
        """Return those θ that have no sampling distribution, even as a limit."""
        return theta[np.isinf(self.certain_x(theta))]

    def reaching(self, samples: Array, share: float) -> Array:
        """Return the θ that put this `share` of x below each sample, and above it."""
        found, grid = np.full((len(samples), 2), np.nan), self.prior.grid

        def edge(t: Array, side: Array) -> Array:
            return self.quantiles(self.prior.snap(t), abs(side - share))

        sides, levels = np.repeat([0, 1], grid.size), search.extremes(samples).T
        theta, side, line = search.passages(edge, np.r_[grid, grid], sides, levels, 0)
        found[line, side] = theta
        return found


class Sampled(NamedTuple):
    """Observations of a reader's `sampling` at each θ."""

    sampling: Sampling
    theta: Array

    def typical(self) -> Array:
        return self.sampling.quantiles(self.theta, 0.5)

    def expect(self, g: Integrand) -> Array:
        sampling, theta = self
        result = sampling.certain_x(theta)
        certain = result == result
        result[certain] = at_certain(result[certain], g, theta[certain])
        # Counts that lie on different lattices cannot share a batch.
        origins = np.where(certain, np.nan, sampling.discrete * self.typical() % 1)
        for origin in np.unique(origins[~certain]):
            result[origins == origin] = _at_each(self._x, g, theta[origins == origin])
        return result

    def _x(self, theta: Array) -> Density:
        sampling = self.sampling
        # SciPy may find a discrete quantile by summing: keep out of the tails.
        levels = _LEVELS[2:-2] if sampling.discrete else _LEVELS
        ends, points = sampling.ends(theta).T, sampling.quantiles(np.c_[theta], levels)
        log_pdf = floats.of_rows(lambda x, t: sampling.log_density(t, x), theta)
        return (Lattice if sampling.discrete else Density).among(log_pdf, ends, points)
