"""The five verbs: any model, any loss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.arguments import Array, NoAnswerError, pieces, quiet, refuse
from lib.distributions import Distribution
from lib.losses import Loss, LossLike, as_loss
from lib.models import BaseModel
from lib.rules import Rule, RuleLike


def _checked(model: BaseModel, loss: LossLike) -> Loss:
    if not isinstance(model, BaseModel):
        refuse("model", model, "a BetaBinomial, GammaPoisson, NormalNormal or Model")
    return as_loss(loss)


def _to_average(model: BaseModel, loss: LossLike, rule: RuleLike) -> Rule:
    """Return the rule, ready to be averaged over x."""
    scored = _checked(model, loss)
    solved = rule.loss if isinstance(rule, BayesRule) and rule.model == model else None
    return Rule(
        rule,
        scored,
        is_bayes=solved is not None,
        is_best=solved == scored,
        continuous=model.continuous,
    )


def _defined(result: Array) -> Any:
    if np.isnan(result).any():
        raise NoAnswerError(
            "the answer is undefined: it is ∞ − ∞, or the rule, loss, weight or "
            "target is nan or overflows where there is probability"
        )
    return result[()]


def _by_posterior(
    model: BaseModel,
    loss: Loss,
    ask: Callable[..., Array],
    lines: int,
    x: Array,
    *tables: Array,
) -> Array:
    """Ask the posterior of each x, a batch at a time, with its column of each table."""
    result = np.empty((lines, x.size))
    for some in pieces(x.size, loss.batch):
        for rows, posterior in model.posteriors(x[some]):
            columns = (table[:, some][:, rows] for table in tables)
            result[:, some][:, rows] = ask(posterior, *columns)
    return result


def _given_x(
    model: BaseModel,
    rule: Rule,
    x: Array,
    ask: Callable[[Distribution, Array], Array],
    lines: int = 1,
) -> Array:
    """Ask the posterior of each x about the rule's decision."""
    decisions = rule(x)
    result = _by_posterior(model, rule.loss, ask, lines, x, decisions)
    if rule.continuous:
        result[:, np.isnan(decisions).any(axis=0)] = np.nan
    return result


def _least_risk(model: BaseModel, best: Rule) -> float:
    """Return the Bayes risk of the Bayes rule, building each posterior only once."""
    least = partial(_by_posterior, model, best.loss, best.loss.least, 1)
    return float(_defined(model.over_x(least, best, floor=0)[0]))


@dataclass(frozen=True)
class BayesRule:
    """The function from x to decisions that `bayes_rule` returns."""

    model: BaseModel
    loss: Loss

    def _solve(self, x: Array) -> Array:
        loss = self.loss
        return _by_posterior(self.model, loss, loss.decide, loss.parts, x)

    @quiet
    def __call__(self, x: ArrayLike) -> Any:
        observed = self.model.check_x(x)
        flat = observed.ravel()
        if (flat[1:] > flat[:-1]).all():
            decisions = self._solve(flat)
        else:
            distinct, position = np.unique(flat, return_inverse=True)
            decisions = self._solve(distinct)[:, position]
        decisions = _defined(decisions).reshape(self.loss.parts, *observed.shape)
        return decisions[0] if self.loss.parts == 1 else tuple(decisions)


def bayes_rule(model: BaseModel, loss: LossLike) -> BayesRule:
    """Return the rule that minimises posterior loss.

    Parameters
    ----------
    model : model
        A `BetaBinomial`, `GammaPoisson`, `NormalNormal` or `Model`.
    loss : loss or function
        A built-in loss, or your own function ``W(theta, d)`` of two arrays.

    Returns
    -------
    function
        From a number, list or array of x to decisions of the same shape; under
        `Combined`, to a pair of such. It raises a `ValueError` at an x where every
        decision has infinite posterior loss.

    Notes
    -----
    Your own loss is minimised over all real d by a search, good to about six
    digits. `lib` scans some 30 quantiles of the posterior, points ever farther from
    it on both sides, and a few round numbers, and then refines the three deepest
    valleys. It could miss a valley that lies between two of those points and does
    not show at either. A decision at which the loss is ``nan`` counts as forbidden.

    Examples
    --------
    >>> model = BetaBinomial(n=8, alpha=1, beta=1)
    >>> bayes_rule(model, Squared())([0, 3, 8])
    array([0.1, 0.4, 0.9])
    >>> def linex(theta, d):
    ...     return np.exp(d - theta) - (d - theta) - 1
    >>> print(f"{bayes_rule(NormalNormal(1, 1, 0, 1), linex)(3):.5f}")
    1.25000
    """
    return BayesRule(model, _checked(model, loss))


@quiet
def posterior_loss(
    model: BaseModel, loss: LossLike, rule: RuleLike, x: ArrayLike
) -> Any:
    """Return the expected loss of a rule given x, averaging over θ.

    Parameters
    ----------
    model, loss
        As for `bayes_rule`.
    rule : function or constant
        Any function from an array of x to decisions. Under `Combined` it returns a
        pair ``(d, gamma)``.
    x : number, list or array
        What was observed.

    Returns
    -------
    float or array
        In the shape of `x`; ``inf`` where the expectation diverges.

    Examples
    --------
    >>> model = BetaBinomial(n=2, alpha=1, beta=1)
    >>> posterior_loss(model, Squared(), lambda x: x / 2, [0, 1, 2])
    array([0.1 , 0.05, 0.1 ])
    """
    decide, observed = Rule(rule, _checked(model, loss)), model.check_x(x)
    result = _given_x(model, decide, observed.ravel(), decide.loss.expected)
    return _defined(result.reshape(observed.shape))


@quiet
def risk(model: BaseModel, loss: LossLike, rule: RuleLike, theta: ArrayLike) -> Any:
    """Return the expected loss of a rule given θ, averaging over x.

    Parameters
    ----------
    model, loss, rule
        As for `posterior_loss`. The model's prior plays no part.
    theta : number, list or array
        The truth. The ends of its range are allowed.

    Returns
    -------
    float or array
        In the shape of `theta`. It is ``inf`` if the expectation diverges, or if a
        binomial x of positive probability, however small, has infinite loss.

    Notes
    -----
    A sum over counts leaves out only terms that provably add up to less than 1e-11
    of it. It holds the rule's decisions in memory, and so refuses a binomial n
    above 30,000,000. A Poisson sum stops where probabilities fall below 1e-323.

    When x is continuous the rule is known only by its values. Its jumps and kinks
    are found, but a blip that comes and goes within about a fortieth of a standard
    deviation of x (a tenth, in a `Model`) could be missed.

    Examples
    --------
    >>> risk(BetaBinomial(10, 1, 1), Squared(), lambda x: x / 10, [0, 0.5, 1])
    array([0.   , 0.025, 0.   ])
    >>> print(f"{risk(NormalNormal(1, 1, 0, 1), ZeroOne(20), lambda x: x, 0):.3e}")
    5.507e-89
    """
    decide, truth = _to_average(model, loss, rule), model.check_theta(theta)
    return _defined(model.risks(decide, truth.ravel()).reshape(truth.shape))


@quiet
def bayes_risk(model: BaseModel, loss: LossLike, rule: RuleLike) -> float:
    """Return the expected loss of a rule, averaging over both θ and x.

    Parameters
    ----------
    model, loss, rule
        As for `posterior_loss`. The prior must be proper.

    Returns
    -------
    float
        The predictive mean of the posterior loss; ``inf`` if it diverges.

    Notes
    -----
    A `BetaBinomial` or a `GammaPoisson` is summed over every probable x, in bounded
    memory. One that would need more than 1,000,000,000 terms is refused.

    When x is continuous, a posterior loss that shows only over a thousandth of its
    standard deviation could be missed, as at the step of a target when n is 1e8.

    Examples
    --------
    >>> model = BetaBinomial(n=10, alpha=1, beta=1)
    >>> print(f"{bayes_risk(model, Squared(), lambda x: x / 10):.6f}")
    0.016667
    """
    decide = _to_average(model, loss, rule)
    if decide.is_best:
        return _least_risk(model, decide)
    (result,) = model.over_x(
        lambda x: _given_x(model, decide, x, decide.loss.expected), decide, floor=0
    )
    return float(_defined(result))


@quiet
def regret(model: BaseModel, loss: LossLike, rule: RuleLike) -> float:
    """Return how far a rule's Bayes risk lies above that of the Bayes rule.

    Parameters
    ----------
    model, loss, rule
        As for `bayes_risk`.

    Returns
    -------
    float
        At least 0. Its error is small beside the Bayes risk, and under `Squared`
        beside the regret itself. If even the Bayes rule has infinite Bayes risk,
        regret is undefined and a `ValueError` says so.

    Examples
    --------
    >>> print(f"{regret(BetaBinomial(20, 2, 3), Squared(), lambda x: x / 20):.6f}")
    0.002000
    """
    decide = _to_average(model, loss, rule)
    if decide.is_best:
        excess, least = np.array([0, _least_risk(model, decide)])
    else:
        excess, least = model.over_x(
            lambda x: _given_x(model, decide, x, decide.loss.regret, lines=2),
            decide,
            decide.loss.regret_floor,
        )
    if np.isinf(least):
        raise NoAnswerError("regret is undefined: every Bayes risk is infinite")
    return float(_defined(excess))
