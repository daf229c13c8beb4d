"""Losses: what a decision costs, on average too, and which decision is best.

A `belief` here is a batch of distributions of θ, and `d` has a decision for each.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from lib.numerics import floats, minima
from lib.numerics.blackbox import BlackBox, pair
from lib.numerics.checks import numbers, positive, refuse
from lib.numerics.distributions import Batches, Distribution, Integrand, farther
from lib.numerics.floats import Array, Function


class Loss(ABC):
    """What the verbs need of a loss."""

    # What the numerical methods are told about it:
    jumps: tuple[float, ...] = ()  # the errors at which it may jump
    costly = True  # whether its mean lacks a closed form
    precision = 1e-9  # of its best decision, when that is found numerically
    slack = 1.0  # the share of the Bayes risk beside which a regret is accurate

    @abstractmethod
    def value(self, theta: Array, d: Array) -> Array:
        """Return the loss, broadcasting `theta` against `d`."""

    @abstractmethod
    def expected(self, belief: Batches, d: Array) -> Array:
        """Return the mean of the loss over θ."""

    @abstractmethod
    def best(self, belief: Batches, actions: Array | None) -> Array:
        """Return the decision that makes `expected` least."""

    def compare(self, belief: Batches, d: Array, other: Array) -> tuple[Array, Array]:
        """Return how far the expected loss of `d` exceeds that of `other`, and that."""
        base = self.expected(belief, other)
        return self.expected(belief, d) - base, base

    def of(self, rule: Any) -> Integrand:
        """Return the loss of a rule, as a function of θ and x."""
        return Integrand(self.value, rule, self.edges, self.costly, rule.opaque)

    def edges(self, theta: Array) -> Array:
        """Return for each θ a line of the estimates at which the loss may jump."""
        return np.add.outer(theta, self.jumps)

    @floats.quiet
    def __call__(self, theta: Any, d: Any) -> Any:
        """Return the loss of deciding `d` when the truth is `theta`."""
        return self.value(numbers("theta", theta), numbers("d", d))[()]


class ErrorLoss(Loss):
    """A loss of the form weight(θ) × cost(d − target(θ))."""

    def __init__(self, *, weight: Any = None, target: Any = None) -> None:
        self.weight, self.target = weight, target
        self._weight = None if weight is None else _checked_weight(weight)
        self._target = None if target is None else BlackBox("target", target)
        self.costly = weight is not None or target is not None

    def __repr__(self) -> str:
        given = ((key, getattr(self, key)) for key in signature(type(self)).parameters)
        shown = (f"{key}={value!r}" for key, value in given if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"

    @abstractmethod
    def cost(self, aim: Array, d: Array) -> Array:
        """Return the unweighted loss, which does not fall as `d` moves from `aim`."""

    @abstractmethod
    def mean_cost(self, aim: Distribution, d: Array) -> Array:
        """Return the mean of `cost`."""

    @abstractmethod
    def minimiser(self, aim: Distribution) -> Array:
        """Return the `d` that makes `mean_cost` least."""

    def _aim(self, theta: Array) -> Array:
        return self._target(theta) if self._target else theta

    def _ask(self, belief: Batches, question: Callable[..., Array], *d: Array) -> Array:
        """Ask about the target, under the belief reweighted: Lee's device."""

        def ask(theta: Distribution, *d: Array) -> Array:
            return question(theta.seen_through(self._weight, self._target), *d)

        return belief.ask(ask if self.costly else question, *d, costly=self.costly)

    def value(self, theta: Array, d: Array) -> Array:
        cost = self.cost(self._aim(theta), d)
        return floats.product(self._weight(theta), cost) if self._weight else cost

    def expected(self, belief: Batches, d: Array) -> Array:
        return self._ask(belief, self.mean_cost, d)

    def best(self, belief: Batches, actions: Array | None) -> Array:
        def solve(aim: Distribution) -> Array:
            if actions is not None:
                return minima.among(aim, self.mean_cost, actions)
            return minima.by_formula(aim, self.mean_cost, self.minimiser, self.jumps)

        return self._ask(belief, solve)

    def edges(self, theta: Array) -> Array:
        return super().edges(self._aim(theta))


class Squared(ErrorLoss):
    r"""Squared error, :math:`\alpha(\theta)\,(d - \varphi(\theta))^2`.

    Its Bayes rule is the weighted posterior mean of the target (Lee's Lemma 2).

    Parameters
    ----------
    weight : function of θ, optional
        Lee's :math:`\alpha(\theta) \ge 0`: how much an error matters at each θ. The
        default is 1.
    target : function of θ, optional
        Lee's :math:`\varphi(\theta)`: what is being estimated. The default is θ.

    Notes
    -----
    A weight may be infinite at an end of θ's range; times an error of 0 it counts
    as 0. If its posterior mean is infinite too, the Bayes rule is the one decision
    that costs nothing at that end.

    Examples
    --------
    >>> Squared()(0.5, [0.25, 0.5])
    array([0.0625, 0.    ])
    >>> relative = Squared(weight=lambda t: 1 / (t * (1 - t)))
    >>> bayes_rule(BetaBinomial(10, 1, 1), relative)([0, 3, 10])
    array([0. , 0.3, 1. ])
    """

    slack = 1e-60

    def cost(self, aim: Array, d: Array) -> Array:
        return (d - aim) ** 2

    def mean_cost(self, aim: Distribution, d: Array) -> Array:
        return aim.squared_error(d)

    def minimiser(self, aim: Distribution) -> Array:
        return aim.mean()

    def compare(self, belief: Batches, d: Array, other: Array) -> tuple[Array, Array]:
        # Lee's Theorem 3: a difference of two losses would lose a small regret.
        excess = self._ask(belief, lambda aim, *both: aim.squared_gap(*both), d, other)
        return excess, self.expected(belief, other)


class Linear(ErrorLoss):
    """Linear loss: `k0` for each unit too low, and `k1` for each unit too high.

    Its Bayes rule is the ``k0 / (k0 + k1)`` fractile of the weighted posterior of
    the target (Lee's Lemma 5.2), and the smallest if there are several.

    Parameters
    ----------
    k0, k1 : float
        The two costs, both above 0.
    weight, target : function of θ, optional
        As for `Squared`. The target need not be monotone.

    Examples
    --------
    >>> Linear(3, 1)(0.5, [0.4, 0.6])
    array([0.3, 0.1])
    >>> print(f"{bayes_rule(BetaBinomial(20, 2, 3), Linear(3, 1))(6):.4f}")
    0.3804
    """

    def __init__(
        self, k0: float, k1: float, *, weight: Any = None, target: Any = None
    ) -> None:
        self.k0, self.k1 = positive("k0", k0), positive("k1", k1)
        super().__init__(weight=weight, target=target)

    def cost(self, aim: Array, d: Array) -> Array:
        return abs(np.maximum(self.k0 * (aim - d), self.k1 * (d - aim)))

    def mean_cost(self, aim: Distribution, d: Array) -> Array:
        return aim.linear_error(d, self.k0, self.k1)

    def minimiser(self, aim: Distribution) -> Array:
        share = min(self.k0, self.k1) / (self.k0 + self.k1)  # in the smaller tail
        return aim.quantile(np.full(len(aim), share), upper=self.k0 > self.k1)


class Absolute(Linear):
    """Absolute error: `Linear` with both costs 1.

    Its Bayes rule is the weighted posterior median of the target (Lee's Lemma 5.1),
    and the smallest if there are several.

    Parameters
    ----------
    weight, target : function of θ, optional
        As for `Squared`.

    Examples
    --------
    >>> bayes_rule(BetaBinomial(1, 1, 1), Absolute())([0, 1]).round(4)
    array([0.2929, 0.7071])
    """

    def __init__(self, *, weight: Any = None, target: Any = None) -> None:
        super().__init__(1.0, 1.0, weight=weight, target=target)


class ZeroOne(ErrorLoss):
    """0-1 loss: 1 when the error exceeds `eps`, and otherwise 0.

    Its Bayes rule is the centre of the window of half-width `eps` that holds the
    most weighted posterior mass (Lee's Lemma 9). If the window has room to move,
    it is centred on the mass that it covers.

    Parameters
    ----------
    eps : float
        The largest error that counts as a hit, above 0. An error equal to `eps` up
        to rounding is a hit.
    weight, target : function of θ, optional
        As for `Squared`.

    Examples
    --------
    >>> ZeroOne(0.1)(0.3, [0.4, 0.41])
    array([0., 1.])
    >>> bayes_rule(BetaBinomial(10, 1, 1), ZeroOne(0.05))([0, 5])
    array([0.05, 0.5 ])
    """

    def __init__(self, eps: float, *, weight: Any = None, target: Any = None) -> None:
        self.eps = positive("eps", eps)
        self.jumps = (-self.eps, self.eps)
        self.precision = 1e-10 if target is None else OwnLoss.precision
        super().__init__(weight=weight, target=target)

    def cost(self, aim: Array, d: Array) -> Array:
        return farther(aim, d, self.eps)

    def mean_cost(self, aim: Distribution, d: Array) -> Array:
        return aim.outside(d, self.eps)

    def minimiser(self, aim: Distribution) -> Array:
        return aim.densest(self.eps)


class OwnLoss(Loss):
    """A reader's function W(theta, d), of which nothing else is known."""

    jumps, precision = (0.0,), 1e-6

    def __init__(self, function: Callable[..., Any]) -> None:
        self._answers = BlackBox("loss", function)

    def __repr__(self) -> str:
        return repr(self._answers.function)

    def value(self, theta: Array, d: Array) -> Array:
        if (undecided := np.isnan(d)).any():
            return np.where(undecided, np.nan, self._answers(theta, np.nan_to_num(d)))
        return self._answers(theta, d)

    def _mean(self, belief: Distribution, d: Array) -> Array:
        return belief.expect(lambda theta, row: self.value(theta, d[row]), d[:, None])

    def _ready(self, belief: Distribution, d: Array) -> Distribution:
        """Return the belief, set to notice the loss's steps in θ at decisions `d`."""
        # A few decisions can each be scanned for steps. Many need finer panels.
        d = np.unique(d)
        some, parts = (d, 4) if d.size <= 8 else (d[[0, -1]], minima.FINEST)
        return belief.finer(parts, lambda theta: self.value(theta, some[:, None]))

    def expected(self, belief: Batches, d: Array) -> Array:
        return belief.ask(
            lambda one, d: self._mean(self._ready(one, d), d), d, costly=True
        )

    def best(self, belief: Batches, actions: Array | None) -> Array:
        def solve(one: Distribution) -> Array:
            if actions is not None:
                return minima.among(self._ready(one, actions), self._mean, actions)
            one = one.finer(1, lambda theta: self.value(theta, np.c_[:2.0]))
            return minima.by_search(one, self._mean, self.value)

        return belief.ask(solve, costly=True)


class Combined(Loss):
    r"""Rukhin's loss (1.1) for an estimate together with an estimate of its loss.

    A decision is a pair ``(d, gamma)``, and the loss is
    :math:`W(\theta, d)\,\gamma^{-1/2} + \gamma^{1/2}`. At γ = 0 it is 0 if W = 0,
    and otherwise infinite. The Bayes rule pairs W's Bayes rule with its posterior
    loss.

    Parameters
    ----------
    loss : loss or function
        W: any other loss, or a function ``W(theta, d)`` that is at least 0.

    Notes
    -----
    A posterior loss too small for a float is given as the least positive one,
    5e-324, and never as a claim to be exactly right.

    Examples
    --------
    >>> loss = Combined(Squared())
    >>> print(loss(0.5, (0.25, 0.0625)))
    0.5
    >>> estimate, gamma = bayes_rule(BetaBinomial(8, 1, 1), loss)(3)
    >>> print(f"{estimate:.4f} {gamma:.4f}")
    0.4000 0.0218
    """

    def __init__(self, loss: Any) -> None:
        self.loss = as_loss(loss)
        if isinstance(self.loss, Combined):
            refuse("loss", loss, "a loss that is not already combined")
        self.costly, self.precision = self.loss.costly, self.loss.precision

    def __repr__(self) -> str:
        return f"Combined({self.loss!r})"

    @floats.quiet
    def __call__(self, theta: Any, d: Any) -> Any:
        estimate, gamma = pair("d", d)
        return self._score(self.loss(theta, estimate), numbers("gamma", gamma))[()]

    @staticmethod
    def _score(loss: Array, gamma: Array) -> Array:
        root = np.sqrt(gamma)
        if 1e-150 < root.min(initial=1) <= root.max(initial=1) < np.inf:
            return loss * (1 / root) + root
        if (gamma < 0).any():
            refuse("gamma", np.nanmin(gamma), "at least 0")
        # Through W / γ, a miss at a γ that has underflowed shows as overflow.
        fine = np.where(root == 0, loss * np.inf, loss / gamma * root)
        return np.where((loss == 0) | (root == np.inf), 0, fine) + root

    def value(self, theta: Array, d: Array) -> Array:
        estimate, gamma = d
        return self._score(self.loss.value(theta, estimate), gamma)

    def expected(self, belief: Batches, d: Array) -> Array:
        estimate, gamma = d
        return self._score(self.loss.expected(belief, estimate), gamma)

    def best(self, belief: Batches, actions: Array | None) -> Array:
        estimate = self.loss.best(belief, actions)
        gamma = self.loss.expected(belief, estimate)
        if (gamma < 0).any():
            refuse("the mean loss inside Combined", np.nanmin(gamma), "at least 0")
        if (gamma == 0).any():
            worst = belief.ask(self._at_ends, estimate, costly=False)
            gamma[(gamma == 0) & (worst != 0)] = floats.LEAST
        return np.array([estimate, gamma])

    def _at_ends(self, belief: Distribution, d: Array) -> Array:
        return self.loss.value(np.nan_to_num(belief.poles().T), d).max(axis=0)

    def edges(self, theta: Array) -> Array:
        return self.loss.edges(theta)


def _checked_weight(function: Any) -> Function:
    weight = BlackBox("weight", function)

    def checked(theta: Array) -> Array:
        if (negative := (values := weight(theta)) < 0).any():
            refuse(f"weight({theta[negative][0]:g})", values[negative][0], "at least 0")
        return values

    return checked


def as_loss(loss: Any) -> Loss:
    """Return a built-in loss as it is, and wrap a reader's function."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, type) or not callable(loss):
        refuse("loss", loss, "a loss such as Squared(), or a function W(theta, d)")
    return OwnLoss(loss)
