"""The distribution of x alone, and the mean under it of a function of x."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lib.numerics import floats, logprob, search
from lib.numerics.checks import require_few
from lib.numerics.counts import BLOCK, MOST_TERMS, SHORT
from lib.numerics.density import Density
from lib.numerics.distributions import Integrand
from lib.numerics.families import Family
from lib.numerics.floats import NEGLIGIBLE, Array, Function
from lib.numerics.lattice import Lattice
from lib.numerics.sampling import Observations, average

_FEW_COSTLY = 32  # costly terms of which it is quickest to add every one
_STRIDE = 64  # probabilities found by ratios from one that is exact


@dataclass(frozen=True)
class Marginal:
    """A `prior` on θ and a distribution of x at each θ, with θ averaged out.

    What is left is `x`, which has a `log_density` and a `numerical` form.
    """

    prior: Any
    x_given: Callable[[Array], Observations]
    x: Any
    noise: float = NEGLIGIBLE  # the relative error of what is known far in a tail

    def expect(self, f: Function, g: Integrand) -> float:
        """Return the mean of `f`, where f(x) is the mean of `g` given x."""
        return float(floats.defined(self._means(f, [g], 0.0))[0])

    def expect_excess(self, f: Function, gs: list[Integrand], slack: float) -> float:
        """Do the same where `f` gives one such mean less another, and the other.

        The result is accurate beside itself, or beside the `slack` share of the other.
        """
        numerical = gs[0].costly or self.noise > NEGLIGIBLE  # so not right to the bit
        excess, base = self._means(f, gs, max(slack, 1e-9 * numerical))
        if np.isinf(base):
            raise floats.RefusalError("regret is undefined: no Bayes risk is finite")
        rounding = -floats.ACCURACY <= excess / abs(base) <= 1e-25 * numerical
        return 0.0 if rounding else float(floats.defined(excess))

    def _means(self, f: Function, gs: Any, slack: float, *known: Array) -> Array:
        def cuts(x: Density) -> list[Array]:
            return [*known, *(at for g in gs for at in self._narrow_places(x, g))]

        x, more = self.x.numerical, {"slack": slack, "noise": self.noise}
        return average(x, lambda t, row: f(t), gs[0], cuts, **more)[:, 0]

    def _narrow_places(self, x: Density, g: Integrand) -> Iterator[Array]:
        """Yield the x about which the mean of `g` may change too briefly to show.

        Given x, θ may be known far better than before. A jump of `g` then shows only
        where θ and x together come upon it.
        """
        theta = (prior := self.prior.finer(1)).landmarks()[0]
        brushes, smooth = g.opaque and g.edges(theta).size, not prior.discrete

        def miss(t: Array, row: Array) -> Array:
            return g.first(self.x_given(t).typical()) - g.edges(t)[:, 0]

        # Atoms do not smooth a jump. Nor does a density that x tells little about.
        if brushes:
            edges = g.edges(prior.typical() if smooth else theta)
            yield x.passages(g.first, edges.reshape(1, -1))
        if brushes and smooth:
            met = search.passages(miss, theta, 0, [[0]], 1e-12 * np.ptp(theta))[0]
            yield self.x_given(met).typical()
        if g.costly and smooth:
            y = g.inner(self.x_given(theta[[0, theta.size // 2, -1]]).typical())
            steps = prior.steps(lambda t: g.outer(t, np.expand_dims(y, -1)), 2048)
            yield self.x_given(steps).typical()


class CountsAlone(NamedTuple):
    """A count up to `top`: binomial under a beta prior, or Poisson under a gamma."""

    prior: Family
    n: float
    top: float

    def log_density(self, x: Array) -> Array:
        bounded = self.top < np.inf
        formula = logprob.log_beta_binomial if bounded else logprob.log_gamma_poisson
        return formula(x, self.n, self.prior.a[0], self.prior.b[0])

    def roughly(self, scores: Any) -> Array:
        """Return counts at about the given standard scores."""
        mean = self.n * self.prior.mean()
        sd = np.sqrt(mean + self.n**2 * self.prior.variance())
        return np.minimum(np.maximum(np.round(mean + sd * scores), 0), self.top)

    @property
    def numerical(self) -> Density:
        ends, points = np.array([[0, self.top]]), self.roughly(np.r_[-6:7:3])[None]
        return Lattice.among(lambda x, row: self.log_density(x), ends, points)

    def masses(self, x: Array) -> Array:
        """Return the pmf along a run of x. Ratios are cheap, but their errors grow."""
        if x.size <= 16 * _STRIDE:
            return np.exp(self.log_density(x))
        n, a, b, starts = self.n, self.prior.a, self.prior.b, x[::_STRIDE]
        k = np.add.outer(starts, np.arange(-1, _STRIDE - 1))
        falling = (n - k) / (n - k - 1 + b) if self.top < np.inf else n / (n + b)
        steps = np.log((k + a) / (k + 1) * falling)
        steps[:, 0] = self.log_density(starts)
        return np.exp(steps.cumsum(axis=1).ravel()[: x.size])

    def has_died(self, x: Array, values: Array, total: Array) -> Any:
        """Tell whether neither the last values nor values of 1 would matter after x."""
        if self.top < np.inf or x[-1] < self.roughly(0):
            return False
        rest = 100 * x[-1] * np.exp(self.log_density(x[-1:])) / NEGLIGIBLE
        small = rest * abs(values[:, -8:]).max(axis=1) <= abs(total)
        return small.all() and rest <= abs(total).max()


class CountMarginal(Marginal):
    """A marginal whose `x` is `CountsAlone`: where each term is cheap, add them all."""

    def _means(self, f: Function, gs: Any, slack: float, *known: Array) -> Array:
        counts, (prior, n, last) = self.x, self.x
        if last < np.inf:
            require_few(n, MOST_TERMS, "n", n)
        else:
            scale = n / prior.b[0]
            require_few(counts.roughly(12) + 50 * scale, MOST_TERMS, "n / rate", scale)
        if gs[0].costly and last > _FEW_COSTLY:
            return super()._means(f, gs, slack)
        if last > SHORT:
            f(counts.roughly(0))  # From here on it cannot refuse.
        total = np.zeros(1)
        size = BLOCK if last < np.inf else int(min(BLOCK, counts.roughly(20)[0] + 64))
        with floats.provisional(last > SHORT or not floats.is_final()):
            for start in range(0, int(min(last, MOST_TERMS)) + 1, size):
                x = np.arange(start, min(start + size, last + 1), dtype=float)
                total = total + (values := np.atleast_2d(f(x))) @ counts.masses(x)
                if not np.isfinite(total).all() or counts.has_died(x, values, total):
                    break
        if np.isfinite(total).all():
            return total
        return super()._means(f, gs, slack, x[[np.isfinite(values).all(0).argmin()]])
