"""Models: a prior on θ, and a distribution of x at each θ."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.beliefs import as_law
from lib.numerics.atoms import with_point_masses
from lib.numerics.checks import data, number, positive, refuse, within
from lib.numerics.counts import Counts
from lib.numerics.distributions import Batches
from lib.numerics.families import Beta, Gamma, Normal
from lib.numerics.floats import Array, RefusalError, quiet
from lib.numerics.joint import Joint
from lib.numerics.laws import Law
from lib.numerics.marginals import CountMarginal, CountsAlone, Marginal
from lib.numerics.posterior import ContinuousPosterior, DiscretePosterior
from lib.numerics.sampling import NormalMeans, Observations, Sampled, Sampling


class BaseModel(ABC):
    """What the verbs need of a model: three distributions, and ranges for x and θ."""

    conjugate = True  # whether its posteriors have closed forms
    theta_range = (-np.inf, np.inf)

    @abstractmethod
    def theta_given(self, x: Array) -> Batches:
        """Return the posterior at each of a flat array of x."""

    @abstractmethod
    def x_given(self, theta: Array) -> Observations:
        """Return the sampling distribution at each of a flat array of θ."""

    @abstractmethod
    def x_alone(self) -> Marginal:
        """Return the predictive distribution."""

    def check_x(self, x: object) -> Array:
        """Return `x` as an array, if all of it could be observed."""
        return within("x", x)

    def check_theta(self, theta: object, name: str = "theta") -> Array:
        """Return `theta` as an array, if all of it is in range."""
        return within(name, theta, *self.theta_range)

    @quiet
    def posterior(self, x: float | None = None, *, sample: Any = None) -> Any:
        """Return the distribution of θ given `x`, or given the raw observations.

        Parameters
        ----------
        x : number
            What was observed.
        sample : list of numbers
            In place of `x`: exactly n single trials, counts or measurements; or for a
            `Model`, any number of independent observations.

        Returns
        -------
        belief
            It has SciPy's ``pdf`` (``pmf`` if θ is discrete), ``cdf``, ``sf``, ``ppf``,
            ``interval``, ``mean``, ``median``, ``var``, ``std`` and ``rvs``. It can be
            the next `Model`'s prior.
        """
        observed = self.check_x(x) if sample is None else data("sample", sample).ravel()
        if observed.ndim and x is not None:
            refuse("x", x, "a single observation, or else left out for sample")
        ((_, one),) = self._given(observed).batches
        kind = DiscretePosterior if one.discrete else ContinuousPosterior
        return kind(one, lambda: self._law(observed, one))

    @abstractmethod
    def _given(self, observed: Array) -> Batches:
        """Return the posterior of one x, or of a list of raw observations."""

    def _law(self, observed: Array, posterior: Any) -> Law:
        """Return a posterior in the form of a prior."""
        ends, bulk = posterior.poles()[0], posterior.landmarks()[0]
        log_density = posterior.asker(lambda copies, t: copies.log_density(t))
        return Law(ends, bulk, log_density, posterior.discrete, posterior.discrete)

    @quiet
    def predictive(self, x: Any) -> Any:
        """Return Lee's m(x): the probability, or density, of `x` before it is seen."""
        observed = self.check_x(x)
        logs = self.x_alone().x.log_density(observed.ravel())
        return np.exp(logs).reshape(observed.shape)[()]


@dataclass(frozen=True)
class Conjugate(BaseModel):
    """A named family, whose x sums up `n` observations."""

    n: int

    def _set(self, **checked: float) -> None:
        vars(self).update(checked, n=number("n", self.n, 1, whole=True))

    def _proper(self, family: Any, a: float, b: float) -> Any:
        """Return the prior, if it is a distribution."""
        if not (0 < b < np.inf and (a or family is Normal)):
            lacks = "it has no predictive, Bayes risk or regret"
            raise RefusalError(f"the prior of {self} is improper: {lacks}")
        return family(np.array([a]), np.array([b]))

    @abstractmethod
    def _statistic(self, sample: Array) -> Any:
        """Return the x that sums up `n` observations."""

    def _given(self, observed: Array) -> Batches:
        if observed.ndim and observed.size != self.n:
            refuse("the length of sample", observed.size, f"n = {self.n}")
        x = self._statistic(observed) if observed.ndim else observed
        return self.theta_given(np.reshape(x, 1))


class Counted(Conjugate):
    """A family whose x is the total of `n` whole numbers, each in the range of θ."""

    def x_given(self, theta: Array) -> Observations:
        return Counts(theta, float(self.n), bounded=self.theta_range[1] == 1)

    def check_x(self, x: object) -> Array:
        return within("x", x, 0, self.n * self.theta_range[1], whole=True)

    def _statistic(self, sample: Array) -> Any:
        counts = within("each entry of sample", sample, *self.theta_range, whole=True)
        return counts.sum()


@dataclass(frozen=True)
class BetaBinomial(Counted):
    """The number of successes in `n` trials, with a beta prior on their chance θ.

    Parameters
    ----------
    n : int
        The number of trials, at least 1.
    alpha, beta : float
        The prior's shapes, at least 0. A shape of 0 is the improper limit: the
        posterior at x = 0, or at x = n, is then a point mass.

    Examples
    --------
    >>> model = BetaBinomial(n=8, alpha=1, beta=1)
    >>> model.posterior(3)
    <posterior with median 0.3931, 95% in [0.137, 0.7007]>
    >>> print(f"{model.predictive(3):.4f}")
    0.1111
    """

    alpha: float
    beta: float
    theta_range = (0.0, 1.0)

    def __post_init__(self) -> None:
        alpha, beta = number("alpha", self.alpha, 0), number("beta", self.beta, 0)
        self._set(alpha=alpha, beta=beta)

    def theta_given(self, x: Array) -> Batches:
        a, b = x + self.alpha, (float(self.n) - x) + self.beta
        return with_point_masses(Beta(a, b), a == 0, b == 0)

    def x_alone(self) -> Marginal:
        prior, n = self._proper(Beta, self.alpha, self.beta), float(self.n)
        return CountMarginal(prior, self.x_given, CountsAlone(prior, n, top=n))


@dataclass(frozen=True)
class GammaPoisson(Counted):
    """The total of `n` Poisson counts, with a gamma prior on their mean θ.

    Parameters
    ----------
    n : int
        The number of counts, at least 1.
    shape, rate : float
        The prior's parameters, at least 0. Its mean is ``shape / rate``. A 0 is the
        improper limit; with shape 0, the posterior at x = 0 is a point mass.

    Examples
    --------
    >>> GammaPoisson(n=3, shape=3, rate=1).posterior(sample=[2, 0, 3]).mean()
    2.0
    """

    shape: float
    rate: float
    theta_range = (0.0, np.inf)

    def __post_init__(self) -> None:
        shape, rate = number("shape", self.shape, 0), number("rate", self.rate, 0)
        self._set(shape=shape, rate=rate)

    def theta_given(self, x: Array) -> Batches:
        shape, rate = x + self.shape, np.full(x.size, self.n + self.rate)
        return with_point_masses(Gamma(shape, rate), shape == 0)

    def x_alone(self) -> Marginal:
        prior, n = self._proper(Gamma, self.shape, self.rate), float(self.n)
        return CountMarginal(prior, self.x_given, CountsAlone(prior, n, top=np.inf))


@dataclass(frozen=True)
class NormalNormal(Conjugate):
    """The mean of `n` normal observations, with a normal prior on their mean θ.

    Parameters
    ----------
    n : int
        The number of observations, at least 1.
    sigma : float
        The standard deviation of each observation, above 0.
    mean, sd : float
        The prior's mean, and its standard deviation, above 0. An `sd` of ``inf`` is
        the improper flat prior.

    Examples
    --------
    >>> posterior = NormalNormal(n=4, sigma=2, mean=0, sd=1).posterior(3)
    >>> print(f"{posterior.mean():.2f} {posterior.var():.2f}")
    1.50 0.50
    """

    sigma: float
    mean: float
    sd: float

    def __post_init__(self) -> None:
        sd = np.inf if np.array_equal(self.sd, np.inf) else positive("sd", self.sd)
        sigma, mean = positive("sigma", self.sigma), number("mean", self.mean)
        self._set(sigma=sigma, mean=mean, sd=sd)

    @property
    def _error(self) -> float:
        """Return the standard deviation of x given θ."""
        return float(self.sigma / np.sqrt(float(self.n)))

    def theta_given(self, x: Array) -> Batches:
        # The squares of these two are the weights of x and of the prior mean.
        ratio = np.float64(self._error / self.sd)
        of_x, of_prior = 1 / np.hypot(1, [ratio, 1 / ratio])
        mean = of_x**2 * x + of_prior**2 * self.mean
        return Batches.of(Normal(mean, np.full(x.size, of_x * self._error)))

    def x_given(self, theta: Array) -> Observations:
        return NormalMeans(theta, self._error)

    def x_alone(self) -> Marginal:
        prior = self._proper(Normal, self.mean, self.sd)
        x = Normal(prior.a, np.hypot(prior.b, self._error))
        return Marginal(prior, self.x_given, x)

    def _statistic(self, sample: Array) -> Any:
        return sample.mean()


class Model(BaseModel):
    """One observation x of ``sampling(theta)``, with any prior on θ.

    Parameters
    ----------
    prior : belief
        A one-dimensional SciPy distribution, a posterior, a dict from values to
        probabilities, or an array of draws.
    sampling : function
        From θ to a SciPy distribution, whose support may depend on θ. It is far
        quicker if it takes an array of θ, as ``lambda t: stats.norm(t, 1)`` does.

    Examples
    --------
    >>> model = Model(stats.cauchy(), lambda theta: stats.norm(theta, 1))
    >>> bayes_rule(model, Squared())([2, 40]).round(3)
    array([ 1.282, 39.95 ])
    >>> bayes_risk(model, Squared(), 0)
    inf
    """

    conjugate = False

    @quiet
    def __init__(self, prior: Any, sampling: Any) -> None:
        self.prior, self.sampling = prior, sampling
        law = as_law("prior", prior)
        self._joint = Joint(law, Sampling(sampling, law))
        self.theta_range = tuple(law.ends)

    def __repr__(self) -> str:
        return f"Model({self.prior!r}, {self.sampling!r})"

    def theta_given(self, x: Array) -> Batches:
        return self._joint.posteriors(x[:, None], "x")

    def x_given(self, theta: Array) -> Observations:
        return Sampled(self._joint.sampling, theta)

    def x_alone(self) -> Marginal:
        return Marginal(self._joint.prior.alone, self.x_given, self._joint, noise=1e-5)

    def check_theta(self, theta: object, name: str = "theta") -> Array:
        truth = within(name, theta)
        if (invalid := self._joint.sampling.invalid(truth.ravel())).size:
            refuse(name, invalid[0], "a value at which sampling is valid")
        return truth

    def _given(self, observed: Array) -> Batches:
        name = "sample" if observed.ndim else "x"
        return self._joint.posteriors(observed.reshape(1, -1), name)

    def _law(self, observed: Array, posterior: Any) -> Law:
        return self._joint.given(observed.ravel(), posterior)
