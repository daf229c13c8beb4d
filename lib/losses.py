"""Losses: what a decision costs, where that cost bends, and which decision is best.

Inside `lib`, decisions are a table with one column for each x: a single line of
estimates, or under `Combined` a line of estimates and a line of estimated losses.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lib import search
from lib.arguments import (
    Array,
    Function,
    NoAnswerError,
    positive,
    product,
    quiet,
    reals,
    refuse,
    shaped_like,
)
from lib.distributions import Distribution, reach
from lib.quadrature import provisional

LossLike: TypeAlias = "Loss | Callable[[Array, Array], Any]"

_ALL_INFINITE = (
    "there is no Bayes rule: every decision has infinite posterior loss, or the loss "
    "or its weight passes 1e300 where there is probability"
)
_OUTWARDS = np.outer([-1, 1], 2.0 ** np.r_[0:8, 8:65:8]).ravel()
_ROUND_NUMBERS = np.array([0, -1e-3, 1e-3, -1, 1, -1e3, 1e3])


class Loss(ABC):
    """What the verbs need of a loss."""

    parts = 1  # how many numbers make one decision
    batch = 128  # how many posteriors to work on at once
    may_jump = True
    regret_floor = 1.0  # regret is accurate beside this share of the Bayes risk

    @quiet
    def __call__(self, theta: ArrayLike, d: Any) -> Any:
        """Return the loss of deciding `d` when the truth is `theta`."""
        given = [reals("theta", theta), *(reals("d", p) for p in self.unpack("d", d))]
        for name, array in zip(("theta", "d", "gamma"), given, strict=False):
            if np.isnan(array).any():
                refuse(name, np.nan, "a number")
        truth, *decision = np.broadcast_arrays(*given)
        values = self.value(truth.ravel(), np.array([p.ravel() for p in decision]))
        return values.reshape(truth.shape)[()]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def unpack(self, name: str, decision: Any) -> list[Any]:
        """Split a reader's decision into its parts."""
        return [decision]

    @abstractmethod
    def value(self, theta: Array, decisions: Array) -> Array:
        """Return the loss, broadcasting `theta` against each line of `decisions`."""

    def kinks(self, theta: Array) -> Array | None:
        """Return for each θ a line of the estimates at which the loss is not smooth."""
        return theta[:, None]

    def bound(self, theta: Array, decisions: Array) -> Array:
        """Return for each θ a bound on the loss of all `decisions`; inf if unknown."""
        return np.full(theta.shape, np.inf)

    @abstractmethod
    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        """Return each row's posterior loss."""

    @abstractmethod
    def decide(self, posterior: Distribution) -> Array:
        """Return each row's Bayes decision."""

    def least(self, posterior: Distribution) -> Array:
        """Return the posterior loss of each row's Bayes decision."""
        return self.expected(posterior, self.decide(posterior))

    def regret(self, posterior: Distribution, decisions: Array) -> Array:
        """Return two lines: the posterior loss above the least, and the least."""
        least = self.least(posterior)
        excess = self.expected(posterior, decisions) - least
        return np.array([np.maximum(excess, 0), least])


class ErrorLoss(Loss):
    """A loss of the form weight(θ) × cost(d − target(θ))."""

    _bends: tuple[float, ...] = ()  # errors at which the cost is not smooth
    _shown: tuple[str, ...] = ()  # arguments to print, beside weight and target

    def __init__(
        self, *, weight: Function | None = None, target: Function | None = None
    ) -> None:
        for name, function in (("weight", weight), ("target", target)):
            if function is not None and not callable(function):
                refuse(name, function, "a function of an array of theta")
        self.weight, self.target = weight, target
        self._plain = weight is None and target is None
        if self._plain:
            self.batch = 2**14

    def __repr__(self) -> str:
        given = {key: vars(self)[key] for key in (*self._shown, "weight", "target")}
        shown = (
            f"{key}={value!r}" for key, value in given.items() if value is not None
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    @abstractmethod
    def _cost(self, aim: Array, d: Array) -> Array: ...

    @abstractmethod
    def _expected(self, view: Distribution, d: Array) -> Array: ...

    @abstractmethod
    def _best(self, view: Distribution) -> Array: ...

    def _mass(self, view: Distribution) -> Array:
        return view.mass()

    @staticmethod
    def _apply(name: str, function: Function, theta: Array) -> Array:
        flat = theta.flatten()
        return shaped_like(name, function(flat), flat).reshape(theta.shape)

    def _weight(self, theta: Array) -> Array:
        assert self.weight is not None
        weight = self._apply("weight", self.weight, theta)
        if (negative := weight < 0).any():
            refuse(f"weight({theta[negative][0]:g})", weight[negative][0], "at least 0")
        return weight

    def _aim(self, theta: Array) -> Array:
        if self.target is None:
            return theta
        return self._apply("target", self.target, theta)

    def _view(self, posterior: Distribution) -> Distribution:
        """Return the weighted posterior of the target."""
        if self._plain:
            return posterior
        return posterior.seen_through(
            None if self.weight is None else self._weight,
            None if self.target is None else self._aim,
        )

    def value(self, theta: Array, decisions: Array) -> Array:
        cost = self._cost(self._aim(theta), decisions[0])
        return cost if self.weight is None else product(self._weight(theta), cost)

    def kinks(self, theta: Array) -> Array | None:
        return np.add.outer(self._aim(theta), self._bends) if self._bends else None

    def bound(self, theta: Array, decisions: Array) -> Array:
        extremes = np.array([[[decisions[0].min()], [decisions[0].max()]]])
        return np.asarray(self.value(theta, extremes).max(axis=0))

    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        return self._expected(self._view(posterior), decisions[0])

    def decide(self, posterior: Distribution) -> Array:
        return self._solve(self._view(posterior))[None]

    def least(self, posterior: Distribution) -> Array:
        view = self._view(posterior)
        return self._expected(view, self._solve_where_it_matters(view))

    def _solve_where_it_matters(self, view: Distribution) -> Array:
        """Solve, but where next to no weight is left, let any decision do."""
        if self.weight is None or not (idle := self._mass(view) < 1e-303).any():
            return self._solve(view)
        best = np.nan_to_num(view.typical())
        if (rows := np.flatnonzero(~idle)).size:
            best[rows] = self._solve(view.take(rows))
        return best

    def _solve(self, view: Distribution) -> Array:
        if view.closed_form:
            return self._best(view)
        mass = self._mass(view)
        if np.isnan(mass).any():
            refuse("each of weight and target", np.nan, "finite wherever theta may lie")
        if (mass == 0).any():
            refuse("the posterior mean of weight", 0, "above 0, without underflow")
        if np.isfinite(mass).all():
            best = self._best(view)
        else:
            best = np.empty(len(view))
            for infinite, solve in enumerate((self._best, self._at_pole)):
                if (rows := np.flatnonzero(np.isinf(mass) == infinite)).size:
                    best[rows] = solve(view.take(rows))
        if not np.isfinite(best).all() or np.isinf(self._expected(view, best)).any():
            raise NoAnswerError(_ALL_INFINITE)
        return best

    def _at_pole(self, view: Distribution) -> Array:
        """Decide under a weight with no mean, whose pole must then cost nothing."""
        poles = view.poles()
        shifted = [poles + bend for bend in self._bends]
        candidates = np.hstack([poles.mean(axis=1, keepdims=True), poles, *shifted])
        candidates[np.isinf(candidates)] = np.nan
        with provisional():
            return search.lowest(view.asker(self._expected), candidates)[0]


class Squared(ErrorLoss):
    r"""Squared error, :math:`\alpha(\theta)\,(d - \varphi(\theta))^2`.

    Its Bayes rule is the weighted posterior mean of the target (Lee's Lemma 2).

    Parameters
    ----------
    weight : function of an array, optional
        Lee's :math:`\alpha(\theta) \ge 0`: how much an error matters at each θ. The
        default is 1.
    target : function of an array, optional
        Lee's :math:`\varphi(\theta)`: what is being estimated. The default is θ.

    Notes
    -----
    All four built-in losses take a weight and a target. These are known only by
    their values, so a feature narrower than about a tenth of the posterior's
    standard deviation could be missed. Jumps and kinks are found.

    A weight may be infinite at an end of θ's range; times an error of 0 it counts
    as 0. If its posterior mean is infinite too, the Bayes rule is the one decision
    that costs nothing at that end. A weighted loss that passes 1e300 within reach
    of a sum or an integral counts as infinite.

    Examples
    --------
    >>> Squared()(0.5, [0.25, 0.5])
    array([0.0625, 0.    ])
    >>> relative = Squared(weight=lambda t: 1 / (t * (1 - t)))
    >>> bayes_rule(BetaBinomial(10, 1, 1), relative)([0, 3, 10])
    array([0. , 0.3, 1. ])
    """

    may_jump = False

    def __init__(
        self, *, weight: Function | None = None, target: Function | None = None
    ) -> None:
        super().__init__(weight=weight, target=target)
        self.regret_floor = 1e-18 if self._plain else 1e-9

    def _cost(self, aim: Array, d: Array) -> Array:
        error = d - aim
        return np.square(error, out=error)

    def _expected(self, view: Distribution, d: Array) -> Array:
        return view.squared_error(d)

    def _mass(self, view: Distribution) -> Array:
        return view.moments()[0]

    def _best(self, view: Distribution) -> Array:
        return view.moments()[1]

    def regret(self, posterior: Distribution, decisions: Array) -> Array:
        # Lee's Theorem 3: a difference of two losses would lose a small regret.
        view = self._view(posterior)
        best = self._solve_where_it_matters(view)
        gap = abs(decisions[0] - best)
        gap[gap <= 2 * np.spacing(abs(best))] = 0
        return np.array([product(self._mass(view), gap**2), view.squared_error(best)])


class Linear(ErrorLoss):
    """Linear loss: `k0` for each unit too low, and `k1` for each unit too high.

    Its Bayes rule is the ``k0 / (k0 + k1)`` fractile of the weighted posterior of
    the target (Lee's Lemma 5.2), and the smallest if there are several.

    Parameters
    ----------
    k0, k1 : float
        The two costs, both above 0.
    weight, target : function of an array, optional
        As for `Squared`. The target need not be monotone.

    Examples
    --------
    >>> Linear(3, 1)(0.5, [0.4, 0.6])
    array([0.3, 0.1])
    >>> print(f"{bayes_rule(BetaBinomial(20, 2, 3), Linear(3, 1))(6):.4f}")
    0.3804
    """

    may_jump = False
    _bends = (0.0,)
    _shown: tuple[str, ...] = ("k0", "k1")

    def __init__(
        self,
        k0: float,
        k1: float,
        *,
        weight: Function | None = None,
        target: Function | None = None,
    ) -> None:
        self.k0, self.k1 = positive("k0", k0), positive("k1", k1)
        super().__init__(weight=weight, target=target)

    def _cost(self, aim: Array, d: Array) -> Array:
        error = d - aim
        return abs(np.maximum(-self.k0 * error, self.k1 * error))

    def _expected(self, view: Distribution, d: Array) -> Array:
        return view.linear_error(d, self.k0, self.k1)

    def _best(self, view: Distribution) -> Array:
        return view.quantile(np.full(len(view), self.k0), np.full(len(view), self.k1))


class Absolute(Linear):
    """Absolute error: `Linear` with both costs 1.

    Its Bayes rule is the weighted posterior median of the target (Lee's Lemma 5.1),
    and the smallest if there are several.

    Parameters
    ----------
    weight, target : function of an array, optional
        As for `Squared`.

    Examples
    --------
    >>> bayes_rule(BetaBinomial(1, 1, 1), Absolute())([0, 1]).round(4)
    array([0.2929, 0.7071])
    """

    _shown = ()

    def __init__(
        self, *, weight: Function | None = None, target: Function | None = None
    ) -> None:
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
    weight, target : function of an array, optional
        As for `Squared`.

    Notes
    -----
    Without a closed form, `lib` slides the window across a few hundred positions,
    finds each at which the density is the same at its two ends, and keeps the
    heaviest. A peak that the posterior's own search missed (see `Model`) is missed
    here too. With a target, the decision is good to about six digits.

    Examples
    --------
    >>> ZeroOne(0.1)(0.3, [0.4, 0.41])
    array([0., 1.])
    >>> bayes_rule(BetaBinomial(10, 1, 1), ZeroOne(0.05))([0, 5])
    array([0.05, 0.5 ])
    """

    _shown = ("eps",)

    def __init__(
        self,
        eps: float,
        *,
        weight: Function | None = None,
        target: Function | None = None,
    ) -> None:
        self.eps = positive("eps", eps)
        self._bends = (-self.eps, self.eps)
        super().__init__(weight=weight, target=target)

    def _cost(self, aim: Array, d: Array) -> Array:
        return np.asarray(np.heaviside(abs(d - aim) - reach(d, self.eps), 0.0))

    def _expected(self, view: Distribution, d: Array) -> Array:
        return view.outside(d, self.eps)

    def _best(self, view: Distribution) -> Array:
        return view.window(self.eps)


class OwnLoss(Loss):
    """A reader's function W(theta, d), of which nothing else is known."""

    def __init__(self, function: Callable[[Array, Array], Any]) -> None:
        self.function = function

    def __repr__(self) -> str:
        return repr(self.function)

    def value(self, theta: Array, decisions: Array) -> Array:
        truth, d = np.broadcast_arrays(theta, decisions[0])
        flat = truth.flatten()
        values = shaped_like("loss", self.function(flat, d.flatten()), flat)
        return values.reshape(d.shape)

    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        return posterior.expect(
            lambda t, row: self.value(t, decisions[:, row]), decisions.T
        )

    def decide(self, posterior: Distribution) -> Array:
        objective = posterior.asker(lambda batch, d: self.expected(batch, d[None]))
        marks = posterior.landmarks()
        low, middle, high = np.nanquantile(marks, [0.2, 0.5, 0.8], axis=1)[:, :, None]
        spread = np.where(high > low, high - low, np.maximum(abs(middle), 1))
        # The decision need not be on θ's scale, so look far beyond the posterior.
        fixed = np.tile(_ROUND_NUMBERS, (len(marks), 1))
        candidates = np.hstack([marks, middle + spread * _OUTWARDS, fixed])
        with provisional():
            best = search.minimise(objective, candidates, spread[:, 0])[:, None]
            distance = abs(best - middle) / spread
            # Far out, a divergent tail can just stop overflowing, and so seem finite.
            sides = best + 1e-6 * distance * spread * np.array([-1, 1])
            far = np.where(distance < 4, np.nan, sides)
            cliff = search.on_table(objective, far) == np.inf
        cliff &= np.isfinite(self.value(middle, sides[None]))
        least = self.expected(posterior, best.T)
        if not (least < np.inf).all() or (cliff.sum(axis=1) == 1).any():
            raise NoAnswerError(f"{_ALL_INFINITE}, or is nan there")
        if (least == -np.inf).any() or (distance > 2.0**56).any():
            raise NoAnswerError("there is no Bayes rule: posterior loss has no minimum")
        return best.T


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
    A posterior loss below about 1e-308 becomes γ = 0, and from then on is taken at
    its word: any miss costs ``inf``.

    Examples
    --------
    >>> loss = Combined(Squared())
    >>> print(loss(0.5, (0.25, 0.0625)))
    0.5
    >>> estimate, gamma = bayes_rule(BetaBinomial(8, 1, 1), loss)(3)
    >>> print(f"{estimate:.4f} {gamma:.4f}")
    0.4000 0.0218
    """

    parts = 2

    def __init__(self, loss: LossLike) -> None:
        self.loss = as_loss(loss)
        if self.loss.parts != 1:
            refuse("loss", loss, "a loss that is not already combined")
        self.batch, self.may_jump = self.loss.batch, self.loss.may_jump

    def __repr__(self) -> str:
        return f"Combined({self.loss!r})"

    def unpack(self, name: str, decision: Any) -> list[Any]:
        listed = isinstance(decision, tuple | list) or np.ndim(decision) > 0
        if not listed or len(decision) != 2:
            refuse(name, decision, "a pair (d, gamma) under a combined loss")
        gamma = reals("gamma", decision[1], "biuf")
        if (gamma < 0).any():
            refuse(f"gamma in {name}", np.nanmin(gamma), "at least 0")
        return [decision[0], gamma]

    @staticmethod
    def _combine(loss: Array, gamma: Array) -> Array:
        root = np.sqrt(gamma)
        if 0 < root.min(initial=1) <= root.max(initial=1) < np.inf:
            result: Array = loss * (1 / root)
            result += root
            return result
        return np.where((loss == 0) | (root == np.inf), 0.0, loss / abs(root)) + root

    def value(self, theta: Array, decisions: Array) -> Array:
        return self._combine(self.loss.value(theta, decisions), decisions[1])

    def kinks(self, theta: Array) -> Array | None:
        return self.loss.kinks(theta)

    def bound(self, theta: Array, decisions: Array) -> Array:
        worst, gamma = self.loss.bound(theta, decisions), decisions[1]
        return np.asarray(worst / np.sqrt(abs(gamma.min())) + np.sqrt(gamma.max()))

    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        return self._combine(self.loss.expected(posterior, decisions[:1]), decisions[1])

    def decide(self, posterior: Distribution) -> Array:
        best = self.loss.decide(posterior)
        return np.array([best[0], self._gamma(self.loss.expected(posterior, best))])

    def least(self, posterior: Distribution) -> Array:
        gamma = self._gamma(self.loss.least(posterior))
        return self._combine(gamma, gamma)

    @staticmethod
    def _gamma(least: Array) -> Array:
        if (least < 0).any():
            refuse("the loss inside Combined", least.min(), "at least 0 on average")
        return least


def as_loss(loss: LossLike) -> Loss:
    """Return a built-in loss as it is, and wrap a reader's function."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, type) or not callable(loss):
        refuse("loss", loss, "a loss such as Squared(), or a function W(theta, d)")
    return OwnLoss(loss)
