"""The five verbs: any model, any loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.arguments import Array, NoAnswerError, quiet, refuse
from lib.distributions import Distribution
from lib.losses import Loss, LossLike, as_loss
from lib.models import BaseModel, pieces
from lib.rules import Rule, RuleLike


def _checked(model: BaseModel, loss: LossLike) -> Loss:
    if not isinstance(model, BaseModel):
        refuse("model", model, "a BetaBinomial, GammaPoisson, NormalNormal or Model")
    return as_loss(loss)


def _as_rule(rule: RuleLike, loss: Loss) -> Rule:
    return Rule(rule, loss, is_bayes=isinstance(rule, BayesRule))


def _defined(result: Array) -> Any:
    if np.isnan(result).any():
        raise NoAnswerError(
            "the expected loss is undefined: it is ∞ − ∞, or the loss, its weight "
            "or its target is nan where there is probability"
        )
    return result[()]


def _given_x(
    model: BaseModel,
    loss: Loss,
    x: Array,
    decisions: Array,
    ask: Callable[[Distribution, Array], Array],
    lines: int,
) -> Array:
    """Put a question to the posterior of each x, a batch at a time."""
    result = np.empty((lines, x.size))
    for some in pieces(x.size, loss.batch):
        for rows, posterior in model.posteriors(x[some]):
            result[:, some][:, rows] = ask(posterior, decisions[:, some][:, rows])
    return result


@dataclass(frozen=True)
class BayesRule:
    """The function from x to decisions that `bayes_rule` returns."""

    model: BaseModel
    loss: Loss

    @quiet
    def __call__(self, x: ArrayLike) -> Any:
        observed = self.model.check_x(x)
        flat, parts = observed.ravel(), self.loss.parts
        distinct, position = np.unique(flat, return_inverse=True)
        decisions = _given_x(
            self.model,
            self.loss,
            distinct,
            distinct[None],
            lambda p, _: self.loss.decide(p),
            parts,
        )[:, position].reshape(parts, *observed.shape)
        return decisions[0] if parts == 1 else tuple(decisions)


def bayes_rule(model: BaseModel, loss: LossLike) -> BayesRule:
    """Return the rule that minimises posterior loss."""
    return BayesRule(model, _checked(model, loss))


@quiet
def posterior_loss(
    model: BaseModel, loss: LossLike, rule: RuleLike, x: ArrayLike
) -> Any:
    """Return the expected loss given x."""
    cost, observed = _checked(model, loss), model.check_x(x)
    flat = observed.ravel()
    result = _given_x(model, cost, flat, _as_rule(rule, cost)(flat), cost.expected, 1)
    return _defined(result.reshape(observed.shape))


@quiet
def risk(model: BaseModel, loss: LossLike, rule: RuleLike, theta: ArrayLike) -> Any:
    """Return the expected loss given θ."""
    cost, truth = _checked(model, loss), model.check_theta(theta)
    result = model.risks(cost, _as_rule(rule, cost), truth.ravel())
    return _defined(result.reshape(truth.shape))


@quiet
def bayes_risk(model: BaseModel, loss: LossLike, rule: RuleLike) -> float:
    """Return the expected loss over both θ and x."""
    cost = _checked(model, loss)
    decide = _as_rule(rule, cost)
    result = model.over_x(
        lambda x: _given_x(model, cost, x, decide(x), cost.expected, 1), cost, decide
    )
    return float(_defined(result)[0])


@quiet
def regret(model: BaseModel, loss: LossLike, rule: RuleLike) -> float:
    """Return the Bayes risk above that of the Bayes rule."""
    cost = _checked(model, loss)
    decide = _as_rule(rule, cost)
    excess, least = model.over_x(
        lambda x: _given_x(model, cost, x, decide(x), cost.regret, 2),
        cost,
        decide,
        cost.regret_floor,
    )
    if np.isinf(least):
        raise NoAnswerError(
            "regret is undefined: it is ∞ − ∞, as every Bayes risk is infinite"
        )
    return float(_defined(np.asarray(excess)))
