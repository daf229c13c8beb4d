"""Losses. Each knows its value, its kinks, and its minimiser under a posterior.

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
    Index,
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

_ALL_INFINITE = "there is no Bayes rule: every decision has infinite posterior loss"
_DOUBLINGS = np.r_[2.0 ** np.arange(0, 8), 2.0 ** np.arange(8, 65, 8)]


class Loss(ABC):
    """What the verbs need of a loss."""

    parts = 1  # how many numbers make one decision
    batch = 64  # how many posteriors to work on at once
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
        values = self.value(truth.ravel(), np.reshape(decision, (self.parts, -1)))
        return values.reshape(truth.shape)[()]

    def unpack(self, name: str, decision: Any) -> list[Any]:
        """Split a reader's decision into its parts."""
        return [decision]

    @abstractmethod
    def value(self, theta: Array, decisions: Array) -> Array:
        """Return the loss, broadcasting `theta` against each line of `decisions`."""

    def aim(self, theta: Array) -> Array:
        """Return the estimate that would be exactly right."""
        return theta

    def kinks(self, theta: Array) -> Array | None:
        """Return a table of the estimates at which the loss bends or jumps."""
        return None

    def bound(self, theta: Array, decisions: Array) -> Array:
        """Return for each θ a bound on the loss of all `decisions`; inf if unknown."""
        return np.full(theta.shape, np.inf)

    @abstractmethod
    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        """Return each row's posterior loss."""

    @abstractmethod
    def decide(self, posterior: Distribution) -> Array:
        """Return each row's Bayes decision."""

    def regret(self, posterior: Distribution, decisions: Array) -> Array:
        """Return two lines: the posterior loss above the least, and the least."""
        least = self.expected(posterior, self.decide(posterior))
        return np.array(
            [np.maximum(self.expected(posterior, decisions) - least, 0), least]
        )


class ErrorLoss(Loss):
    """A loss of the form weight(θ) × cost(d − target(θ))."""

    _bends: tuple[float, ...] = ()  # errors at which the cost is not smooth

    def __init__(
        self, *, weight: Function | None = None, target: Function | None = None
    ) -> None:
        for name, function in (("weight", weight), ("target", target)):
            if function is not None and not callable(function):
                refuse(name, function, "a function of an array of theta")
        self.weight, self.target = weight, target

    @property
    def batch(self) -> int:  # type: ignore[override]
        return 256 if self.weight or self.target else 2**14

    def __repr__(self) -> str:
        given = (f"{k}={v!r}" for k, v in vars(self).items() if v and k[0] != "_")
        return f"{type(self).__name__}({', '.join(given)})"

    @abstractmethod
    def _cost(self, aim: Array, d: Array) -> Array: ...

    @abstractmethod
    def _expected(self, aim: Distribution, d: Array) -> Array: ...

    @abstractmethod
    def _best(self, aim: Distribution) -> Array: ...

    def _mass(self, aim: Distribution) -> Array:
        return aim.mass()

    def _weight(self, theta: Array) -> Array:
        assert self.weight
        flat = theta.ravel()
        weight = shaped_like("weight", self.weight(flat), flat)
        if (negative := weight < 0).any():
            refuse(f"weight({flat[negative][0]:g})", weight[negative][0], "at least 0")
        return weight.reshape(theta.shape)

    def aim(self, theta: Array) -> Array:
        if not self.target:
            return theta
        flat = theta.ravel()
        return shaped_like("target", self.target(flat), flat).reshape(theta.shape)

    def _view(self, posterior: Distribution) -> Distribution:
        """Return the weighted posterior of the target."""
        if not (self.weight or self.target):
            return posterior
        return posterior.seen_through(
            self._weight if self.weight else None, self.aim if self.target else None
        )

    def value(self, theta: Array, decisions: Array) -> Array:
        cost = self._cost(self.aim(theta), decisions[0])
        return product(self._weight(theta), cost) if self.weight else cost

    def kinks(self, theta: Array) -> Array | None:
        return self.aim(theta)[:, None] + self._bends if self._bends else None

    def bound(self, theta: Array, decisions: Array) -> Array:
        extremes = np.array([[[decisions[0].min()], [decisions[0].max()]]])
        return np.asarray(self.value(theta, extremes).max(axis=0))

    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        return self._expected(self._view(posterior), decisions[0])

    def decide(self, posterior: Distribution) -> Array:
        return self._solve(self._view(posterior))[None]

    def _solve(self, aim: Distribution) -> Array:
        if aim.closed_form:
            return self._best(aim)
        mass = self._mass(aim)
        if np.isnan(mass).any():
            raise ValueError(
                "weight and target must be numbers wherever theta may lie, not nan"
            )
        if (mass == 0).any():
            raise NoAnswerError(
                "there is no one Bayes rule: weight is 0 wherever theta may lie"
            )
        if np.isfinite(mass).all():
            best = self._best(aim)
        else:
            best = np.empty(len(aim))
            for rows, solve in (
                (mass < np.inf, self._best),
                (mass == np.inf, self._at_pole),
            ):
                if rows.any():
                    best[rows] = solve(aim.take(np.flatnonzero(rows)))
        if not (
            np.isfinite(best).all() and np.isfinite(self._expected(aim, best)).all()
        ):
            raise NoAnswerError(_ALL_INFINITE)
        return best

    def _at_pole(self, aim: Distribution) -> Array:
        """Decide under a weight with no mean: only no cost at its pole is affordable."""
        poles = aim.poles()
        shifted = [poles + bend for bend in self._bends]
        candidates = np.hstack([poles.mean(axis=1, keepdims=True), poles, *shifted])
        candidates[np.isinf(candidates)] = np.nan
        with provisional():
            return search.lowest(
                lambda d, row: self._expected(aim.take(row), d), candidates
            )[0]


class Squared(ErrorLoss):
    """Squared error."""

    may_jump = False

    @property
    def regret_floor(self) -> float:  # type: ignore[override]
        return 1e-9 if self.weight or self.target else 1e-18

    def _cost(self, aim: Array, d: Array) -> Array:
        error = d - aim
        error *= error
        return error

    def _expected(self, aim: Distribution, d: Array) -> Array:
        return aim.squared_error(d)

    def _mass(self, aim: Distribution) -> Array:
        return aim.moments()[0]

    def _best(self, aim: Distribution) -> Array:
        return aim.moments()[1]

    def regret(self, posterior: Distribution, decisions: Array) -> Array:
        aim, d = self._view(posterior), decisions[0]
        best = self._solve(aim)
        least, mass = aim.squared_error(best), self._mass(aim)
        # A difference of two losses would lose a small regret to rounding.
        gap = np.where(abs(d - best) <= 2 * np.spacing(abs(best)), 0.0, d - best)
        return np.array([product(mass, gap**2), least])


class Linear(ErrorLoss):
    """Linear loss."""

    may_jump = False
    _bends = (0.0,)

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
        return np.maximum(-self.k0 * error, self.k1 * error) + 0.0

    def _expected(self, aim: Distribution, d: Array) -> Array:
        return aim.linear_error(d, self.k0, self.k1)

    def _best(self, aim: Distribution) -> Array:
        return aim.quantile(np.full(len(aim), self.k0), np.full(len(aim), self.k1))


class Absolute(Linear):
    """Absolute error."""

    def __init__(
        self, *, weight: Function | None = None, target: Function | None = None
    ) -> None:
        super().__init__(1.0, 1.0, weight=weight, target=target)

    def __repr__(self) -> str:
        return super().__repr__().replace("k0=1.0, k1=1.0", "").replace("(, ", "(")


class ZeroOne(ErrorLoss):
    """0-1 loss."""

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

    def _expected(self, aim: Distribution, d: Array) -> Array:
        return aim.outside(d, self.eps)

    def _best(self, aim: Distribution) -> Array:
        return aim.window(self.eps)


class OwnLoss(Loss):
    """A reader's function W(theta, d), of which nothing else is known."""

    def __init__(self, function: Callable[[Array, Array], Any]) -> None:
        self.function = function

    def __repr__(self) -> str:
        return repr(self.function)

    def value(self, theta: Array, decisions: Array) -> Array:
        truth, d = np.broadcast_arrays(theta, decisions[0])
        flat = truth.flatten()
        return shaped_like("loss", self.function(flat, d.flatten()), flat).reshape(
            d.shape
        )

    def kinks(self, theta: Array) -> Array:
        return theta[:, None]

    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        return posterior.expect(
            lambda t, row: self.value(t, decisions[:, row]), decisions.T
        )

    def decide(self, posterior: Distribution) -> Array:
        def objective(d: Array, row: Index) -> Array:
            pieces = np.array_split(np.arange(row.size), 1 + row.size // 1024)
            return np.concatenate(
                [self.expected(posterior.take(row[i]), d[None, i]) for i in pieces]
            )

        marks = posterior.landmarks()
        low, middle, high = np.nanquantile(marks, [0.2, 0.5, 0.8], axis=1)[:, :, None]
        spread = np.where(high > low, high - low, np.maximum(abs(middle), 1))
        # The decision need not be on θ's scale, so look far beyond the posterior.
        outwards = np.r_[-_DOUBLINGS, _DOUBLINGS]
        fixed = np.tile([0, -1, 1, 1e-3, -1e-3, 1e3, -1e3], (len(marks), 1))
        candidates = np.hstack([marks, middle + spread * outwards, fixed])
        with provisional():
            best = search.minimise(objective, candidates, spread[:, 0])
            sides = best[:, None] + 1e-6 * (spread + abs(best[:, None])) * [-1, 1]
            # Beside such a cliff the tail has only just stopped overflowing.
            cliff = search.on_table(objective, sides) == np.inf
            cliff &= np.isfinite(self.value(middle, sides[None]))
        least = self.expected(posterior, best[None])
        far = abs(best - middle[:, 0]) > 4 * spread[:, 0]
        if not (least < np.inf).all() or (far & (cliff.sum(axis=1) == 1)).any():
            raise NoAnswerError(_ALL_INFINITE + ", or one that is undefined")
        if (least == -np.inf).any() or (
            abs(best - middle[:, 0]) > 2.0**56 * spread[:, 0]
        ).any():
            raise NoAnswerError(
                "there is no Bayes rule: the posterior loss has no minimum"
            )
        return best[None]


class Combined(Loss):
    """Rukhin's combined loss."""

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
        if np.any(reals("gamma", decision[1], "biuf") < 0):
            refuse(f"gamma in {name}", np.nanmin(decision[1]), "at least 0")
        return list(decision)

    @staticmethod
    def _combine(loss: Array, gamma: Array) -> Array:
        root = np.sqrt(gamma) + 0.0
        if root.size and root.min() > 0 and root.max() < np.inf:
            result = loss * (1 / root)
            result += root
            return result
        return np.where((loss == 0) | (root == np.inf), 0.0, loss / root) + root

    def value(self, theta: Array, decisions: Array) -> Array:
        return self._combine(self.loss.value(theta, decisions), decisions[1])

    def aim(self, theta: Array) -> Array:
        return self.loss.aim(theta)

    def kinks(self, theta: Array) -> Array | None:
        return self.loss.kinks(theta)

    def bound(self, theta: Array, decisions: Array) -> Array:
        gamma = decisions[1]
        worst = self._combine(
            self.loss.bound(theta, decisions), gamma.min(keepdims=True)
        )
        return np.asarray(worst + np.sqrt(gamma.max()))

    def expected(self, posterior: Distribution, decisions: Array) -> Array:
        return self._combine(self.loss.expected(posterior, decisions[:1]), decisions[1])

    def decide(self, posterior: Distribution) -> Array:
        best = self.loss.decide(posterior)
        gamma = self.loss.expected(posterior, best)
        if (gamma < 0).any():
            refuse("the loss inside Combined", gamma.min(), "at least 0 on average")
        return np.vstack([best, gamma])


def as_loss(loss: LossLike) -> Loss:
    """Return a built-in loss as it is, and wrap a reader's function."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, type) or not callable(loss):
        refuse("loss", loss, "a loss such as Squared(), or a function W(theta, d)")
    return OwnLoss(loss)
