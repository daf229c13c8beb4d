"""What a reader would write with SciPy, and exact answers to judge both sides by."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import mpmath
import numpy as np
from scipy import integrate, special, stats

from lib import (
    Absolute,
    BetaBinomial,
    Combined,
    Linear,
    Model,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    risk,
)

ALPHA, BETA = 2.0, 3.0
THETA = np.linspace(0, 1, 501)


@dataclass(frozen=True)
class Race:
    """One job done both ways. `exact` holds the right answers at `checked`."""

    work: str
    peer_name: str
    target: float
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    exact: Any
    checked: Any = ...

    def error(self, result: Any) -> float:
        """Return the largest relative error of a result."""
        found = np.atleast_1d(result)[self.checked]
        return float(np.max(abs(found / np.array(self.exact, dtype=float) - 1)))


def risk_races(n: int, target: float, *, combined: bool) -> Iterator[Race]:
    """Race to the risk of the Bayes rule at 501 values of θ."""
    total = n + ALPHA + BETA

    def loss(theta: Any, x: Any) -> Any:
        d = (x + ALPHA) / total
        if not combined:
            return (theta - d) ** 2
        root = (d * (1 - d) / (total + 1)) ** 0.5
        return (theta - d) ** 2 / root + root

    def ours() -> Any:
        model = BetaBinomial(n, ALPHA, BETA)
        cost = Combined(Squared()) if combined else Squared()
        return risk(model, cost, bayes_rule(model, cost), THETA)

    def broadcast() -> Any:
        x = np.arange(n + 1)
        # In pieces of at most 40 MB, which only the largest n needs.
        pieces = np.array_split(THETA[:, None], 1 + n // 10_001)
        return np.hstack(
            [(stats.binom.pmf(x, n, t) * loss(t, x)).sum(1) for t in pieces]
        )

    def expect() -> Any:
        with warnings.catch_warnings(action="ignore"):
            return [stats.binom.expect(partial(loss, t), (n, t)) for t in THETA]

    def exact(theta: Any) -> Any:
        radius = 12 * (n * theta * (1 - theta)) ** 0.5 + 40
        first, last = max(0, int(n * theta - radius)), min(n, int(n * theta + radius))
        mass = mpmath.binomial(n, first) * theta**first * (1 - theta) ** (n - first)
        result = 0
        for x in map(mpmath.mpf, range(first, last + 1)):
            result += mass * loss(theta, x)
            mass *= (n - x) / (x + 1) * theta / (1 - theta)
        return result

    checked = [1, 137, 250, 499]
    answers = [exact(mpmath.mpf(t)) for t in THETA[checked]]
    work = f"`risk`, {'combined' if combined else 'squared'}, n = {n:,}"
    yield Race(work, "broadcast `binom.pmf`", target, ours, broadcast, answers, checked)
    if combined:
        yield Race(work, "loop of `binom.expect`", 10, ours, expect, answers, checked)


def bayes_risk_races(name: str, loss: Any, n: int = 50) -> Iterator[Race]:
    """Race to the Bayes risk of x/n under a linear or a 0-1 loss."""
    window = isinstance(loss, ZeroOne)

    def posterior_loss(cdf: Any, a: Any, b: Any, d: Any) -> Any:
        if window:
            return cdf(a, b, d - loss.eps) + 1 - cdf(a, b, d + loss.eps)
        mean = a / (a + b)
        too_high = d * cdf(a, b, d) - mean * cdf(a + 1, b, d)
        return (loss.k0 + loss.k1) * too_high + loss.k0 * (mean - d)

    def by_hand() -> Any:
        x = np.arange(n + 1)
        losses = posterior_loss(
            lambda a, b, t: special.betainc(a, b, np.clip(t, 0, 1) if window else t),
            x + ALPHA,
            n - x + BETA,
            x / n,
        )
        return stats.betabinom.pmf(x, n, ALPHA, BETA) @ losses

    def cost(d: float, t: float) -> float:
        if window:
            return float(abs(t - d) > loss.eps)
        return float(max(loss.k0 * (t - d), loss.k1 * (d - t)))

    def expect() -> Any:
        with warnings.catch_warnings(action="ignore"):
            return sum(
                stats.betabinom.pmf(x, n, ALPHA, BETA)
                * stats.beta.expect(partial(cost, x / n), (x + ALPHA, n - x + BETA))
                for x in range(n + 1)
            )

    def ours() -> float:
        return bayes_risk(BetaBinomial(n, ALPHA, BETA), loss, lambda x: x / n)

    def cdf(a: Any, b: Any, t: Any) -> Any:
        return mpmath.betainc(a, b, 0, min(max(t, 0), 1), regularized=True)

    exact = sum(
        mpmath.binomial(n, x)
        * mpmath.beta(x + ALPHA, n - x + BETA)
        * posterior_loss(cdf, x + ALPHA, n - x + BETA, x / n)
        for x in map(mpmath.mpf, range(n + 1))
    ) / mpmath.beta(ALPHA, BETA)
    work = f"`bayes_risk`, {name}, n = {n}"
    yield Race(work, "loop of `beta.expect`", 2000, ours, expect, exact)
    yield Race(work, "`betainc` by hand", 0.5, ours, by_hand, exact)


def cauchy_race() -> Race:
    """Race to 200 posterior means under a Cauchy prior."""
    observed = np.linspace(-8, 8, 200)

    def ours() -> Any:
        model = Model(stats.cauchy(), lambda t: stats.norm(t, 1))
        return bayes_rule(model, Squared())(observed)

    def moment(x: float, power: int) -> Any:
        def integrand(t: float) -> Any:
            return t**power * stats.cauchy.pdf(t) * stats.norm.pdf(x, t)

        return integrate.quad(integrand, -np.inf, np.inf)[0]

    def loop() -> Any:
        return [moment(x, 1) / moment(x, 0) for x in observed]

    # The predictive is a Voigt profile, and Tweedie's formula gives the mean.
    faddeeva = special.wofz((observed + 1j) / np.sqrt(2))
    exact = faddeeva.imag / faddeeva.real
    return Race(
        "200 posterior means, Cauchy prior", "loop of `quad`", 300, ours, loop, exact
    )


def races() -> Iterator[Race]:
    """Yield every race that has a target."""
    with mpmath.workdps(30):
        for n, target in ((8, 2), (100, 10), (10**4, 100), (10**5, 100)):
            for combined in (False, True):
                yield from risk_races(n, target, combined=combined)
        yield from bayes_risk_races("absolute", Absolute())
        yield from bayes_risk_races("linear", Linear(3, 1))
        yield from bayes_risk_races("0-1", ZeroOne(0.05))
    yield cauchy_race()
