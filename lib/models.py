"""What the verbs need of a model, and the three conjugate families."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lib.arguments import (
    Array,
    Index,
    number,
    pieces,
    positive,
    quiet,
    refuse,
    whole,
    within,
)
from lib.atoms import Atoms
from lib.counts import MOST_TERMS, Counts, Series, count_risk, require_few
from lib.density import Density
from lib.distributions import Distribution
from lib.families import Beta, Gamma, Normal
from lib.logprob import log_beta_binomial, log_gamma_poisson
from lib.posterior import ContinuousPosterior, DiscretePosterior
from lib.quadrature import Mesh
from lib.rules import Rule

# Batches of distributions, each with the positions of its rows in some array.
Batches: TypeAlias = Iterator[tuple[Index | slice, Distribution]]
Summand: TypeAlias = Callable[[Array], Array]

_UNITS = np.arange(-57.0, 58.0)
_NEARBY = np.array([-8, -2, -0.125, -0.002, 0, 0.002, 0.125, 2, 8])


class BaseModel(ABC):
    """A prior and a sampling distribution."""

    continuous = False  # whether x is

    @abstractmethod
    def check_x(self, x: object) -> Array:
        """Return `x` as an array, if all of it could be observed."""

    @abstractmethod
    def posteriors(self, x: Array) -> Batches:
        """Yield the posteriors of a flat array of x."""

    @abstractmethod
    def log_predictive(self, x: Array) -> Array:
        """Return log m(x) for a flat array of x."""

    @abstractmethod
    def over_x(self, f: Summand, rule: Rule, floor: float) -> Array:
        """Return the predictive mean of each line of `f`.

        `f` is made of the posterior loss of `rule`. See `Integral` for `floor`.
        """

    @abstractmethod
    def check_theta(self, theta: object) -> Array:
        """Return `theta` as an array, if all of it is in range."""

    @abstractmethod
    def risks(self, rule: Rule, theta: Array) -> Array:
        """Return the risk at a flat array of θ."""

    @quiet
    def posterior(self, x: float) -> Any:
        """Return the distribution of θ given one observation `x`.

        It has SciPy's ``pdf`` (``pmf`` if θ is discrete), ``cdf``, ``sf``, ``ppf``,
        ``median``, ``mean``, ``var`` and ``std``.
        """
        observed = self.check_x(x)
        if observed.ndim:
            refuse("x", x, "a single observation")
        ((_, batch),) = self.posteriors(observed.reshape(1))
        kind = DiscretePosterior if isinstance(batch, Atoms) else ContinuousPosterior
        return kind(batch)

    @quiet
    def predictive(self, x: ArrayLike) -> Any:
        """Return Lee's m(x): the probability, or density, of `x` before it is seen."""
        observed = self.check_x(x)
        return np.exp(self.log_predictive(observed.ravel())).reshape(observed.shape)[()]

    def dips(self, predictive: Density, rule: Rule) -> Array | None:
        """Return the x at which a rule comes upon the posterior.

        A loss that jumps may be low only there, over a range of x too narrow for
        an integral to notice.
        """
        if not rule.loss.may_jump or rule.is_best:
            return None

        def miss(x: Array, row: Index) -> Array:
            theta = np.empty(x.size)
            for rows, posterior in self.posteriors(x):
                theta[rows] = posterior.typical()
            kinks = rule.loss.kinks(theta)
            assert kinks is not None
            return np.asarray(rule(x)[0] - kinks[:, 0])

        return predictive.passages(miss, np.zeros((1, 1)))

    def _set(self, **checked: float) -> None:
        """Replace the fields of a frozen model by their checked values."""
        vars(self).update(checked)


def density_risk(sampling: Density, rule: Rule, theta: Array) -> tuple[Array, Array]:
    """Return the risk at each θ, and the log of the mass that the integral found."""
    loss = rule.loss
    if rule.is_bayes:  # Inside the integral it could not refuse.
        rule(sampling.typical()[:1])
    cuts = loss.kinks(theta)
    if cuts is not None:
        cuts = sampling.passages(lambda x, row: rule(x)[0], cuts)
    integral = sampling.integrate(
        lambda x, row: loss.value(theta[row], rule(x)), cuts, parts=rule.fineness
    )
    return integral.means[0], integral.log_mass


@dataclass(frozen=True)
class BetaBinomial(BaseModel):
    """The number of successes in `n` trials, with a beta prior on their chance θ.

    Parameters
    ----------
    n : int
        The number of trials, at least 1.
    alpha, beta : float
        The prior's shapes, at least 0. A shape of 0 is the improper limit: the
        posterior at x = 0, or at x = n, is then a point mass, and there is no
        predictive, Bayes risk or regret.

    Notes
    -----
    The three named models answer the built-in losses in closed form, to a relative
    error of 1e-9 for values as small as 1e-300. With a weight or a target they
    integrate numerically, to 1e-7.

    Examples
    --------
    >>> model = BetaBinomial(n=8, alpha=1, beta=1)
    >>> model.posterior(3).mean()
    0.4
    >>> print(f"{model.predictive(3):.4f}")
    0.1111
    """

    n: int
    alpha: float
    beta: float

    def __post_init__(self) -> None:
        allowed = "a finite number, at least 0"
        self._set(
            n=whole("n", self.n, 1),
            alpha=number("alpha", self.alpha, allowed, lambda v: v >= 0),
            beta=number("beta", self.beta, allowed, lambda v: v >= 0),
        )

    def check_x(self, x: object) -> Array:
        return within("x", x, 0, float(self.n), counts=True)

    def check_theta(self, theta: object) -> Array:
        return within("theta", theta, 0, 1)

    def posteriors(self, x: Array) -> Batches:
        a, b = x + self.alpha, (float(self.n) - x) + self.beta
        if self.alpha and self.beta:
            yield slice(None), Beta(a, b)
            return
        if (rows := np.flatnonzero((a > 0) & (b > 0))).size:
            yield rows, Beta(a[rows], b[rows])
        for end, shape in ((0.0, a), (1.0, b)):
            if (rows := np.flatnonzero(shape == 0)).size:
                yield rows, Atoms.point(end, rows.size)

    def _require_proper(self) -> None:
        if not (self.alpha and self.beta):
            raise ValueError(
                f"the prior is improper, with alpha = {self.alpha:g} and "
                f"beta = {self.beta:g}: "
                "a predictive, a Bayes risk or a regret needs both above 0"
            )

    def log_predictive(self, x: Array) -> Array:
        self._require_proper()
        return log_beta_binomial(x, float(self.n), self.alpha, self.beta)

    def over_x(self, f: Summand, rule: Rule, floor: float) -> Array:
        self._require_proper()
        require_few(self.n, MOST_TERMS - 1, "n", self.n)
        return Series(self.log_predictive, self._ratio, f).total(0, self.n)

    def _ratio(self, x: Array) -> Array:
        """Return m(x + 1) / m(x)."""
        failures = self.n - x
        return failures / (x + 1) * ((x + self.alpha) / (failures - 1 + self.beta))

    def risks(self, rule: Rule, theta: Array) -> Array:
        return count_risk(Counts(float(self.n), bounded=True), rule, theta)


@dataclass(frozen=True)
class GammaPoisson(BaseModel):
    """The total of `n` Poisson counts, with a gamma prior on their mean θ.

    Parameters
    ----------
    n : int
        The number of counts, at least 1.
    shape, rate : float
        The prior's parameters, both above 0. Its mean is ``shape / rate``.

    Examples
    --------
    >>> GammaPoisson(n=5, shape=3, rate=1).posterior(9).mean()
    2.0
    """

    n: int
    shape: float
    rate: float

    def __post_init__(self) -> None:
        self._set(
            n=whole("n", self.n, 1),
            shape=positive("shape", self.shape),
            rate=positive("rate", self.rate),
        )

    def check_x(self, x: object) -> Array:
        return within("x", x, 0, counts=True)

    def check_theta(self, theta: object) -> Array:
        return within("theta", theta, 0)

    def posteriors(self, x: Array) -> Batches:
        yield slice(None), Gamma(x + self.shape, np.full(x.size, self.n + self.rate))

    def log_predictive(self, x: Array) -> Array:
        return log_gamma_poisson(x, float(self.n), self.shape, self.rate)

    def over_x(self, f: Summand, rule: Rule, floor: float) -> Array:
        scale = self.n / self.rate
        mean, sd = self.shape * scale, np.sqrt(self.shape * scale * (1 + scale))
        require_few(mean + 12 * sd + 50 * scale, MOST_TERMS, "n / rate", scale)
        return Series(self.log_predictive, self._ratio, f).endless_total(mean, sd)

    def _ratio(self, x: Array) -> Array:
        """Return m(x + 1) / m(x)."""
        return (x + self.shape) / (x + 1) * (self.n / (self.n + self.rate))

    def risks(self, rule: Rule, theta: Array) -> Array:
        return count_risk(Counts(float(self.n), bounded=False), rule, theta)


@dataclass(frozen=True)
class NormalNormal(BaseModel):
    """The mean of `n` normal observations, with a normal prior on their mean θ.

    Parameters
    ----------
    n : int
        The number of observations, at least 1.
    sigma : float
        The standard deviation of each observation, above 0.
    mean, sd : float
        The prior's mean, and its standard deviation, above 0.

    Examples
    --------
    >>> posterior = NormalNormal(n=4, sigma=2, mean=0, sd=1).posterior(3)
    >>> print(f"{posterior.mean():.2f} {posterior.var():.2f}")
    1.50 0.50
    """

    n: int
    sigma: float
    mean: float
    sd: float
    continuous = True

    def __post_init__(self) -> None:
        self._set(
            n=whole("n", self.n, 1),
            sigma=positive("sigma", self.sigma),
            mean=number("mean", self.mean),
            sd=positive("sd", self.sd),
        )

    @property
    def _error(self) -> float:
        """Return the standard deviation of x given θ."""
        return float(self.sigma / np.sqrt(float(self.n)))

    @property
    def _spread(self) -> float:
        """Return the standard deviation of x."""
        return float(np.hypot(self._error, self.sd))

    def check_x(self, x: object) -> Array:
        return within("x", x)

    def check_theta(self, theta: object) -> Array:
        return within("theta", theta)

    def posteriors(self, x: Array) -> Batches:
        data, prior = self.sd / self._spread, self._error / self._spread
        centre = data**2 * x + prior**2 * self.mean
        yield slice(None), Normal(centre, np.full(x.size, data * self._error))

    def log_predictive(self, x: Array) -> Array:
        return Normal(np.array([self.mean]), np.array([self._spread])).log_pdf(x)

    def _observations(self, centre: Array, sd: float) -> Density:
        """Return distributions of x, with panels that notice a rule's jumps."""
        batch = Normal(centre, np.full(centre.size, sd))
        # Rows share their panels, so a costly rule is asked once at each node.
        unit = 2.0 ** np.round(np.log2(sd))
        even = unit * (np.round(centre / unit)[:, None] + _UNITS)
        # Rules that threshold or shrink change near 0 or the prior mean.
        special = np.add.outer([0, self.mean], self._error * _NEARBY).ravel()
        marks = np.hstack([even, np.tile(special, (centre.size, 1))])
        ends = np.tile(batch.support, (centre.size, 1))
        mesh = Mesh.build(ends, centre, batch.sd, marks, reach=(0, 7))
        rows = np.arange(centre.size)
        return Density(lambda x, row: batch.take(row).log_pdf(x), rows, mesh)

    def over_x(self, f: Summand, rule: Rule, floor: float) -> Array:
        f(np.array([self.mean + self._spread / 3]))  # Inside, it could not refuse.
        predictive = self._observations(np.array([self.mean]), self._spread)
        cuts = self.dips(predictive, rule)
        # A vague prior spreads x far wider than the features of a rule.
        parts = rule.fineness ** (3 if rule.loss.batch > 1024 else 1)
        integral = predictive.integrate(
            lambda x, row: f(x), cuts, parts=parts, floor=floor
        )
        return integral.means[:, 0]

    def risks(self, rule: Rule, theta: Array) -> Array:
        result = np.empty(theta.size)
        for rows in pieces(theta.size, 128):
            sampling = self._observations(theta[rows], self._error)
            result[rows] = density_risk(sampling, rule, theta[rows])[0]
        return result
