"""A rule is a function from x to a decision: a reader's own, or a Bayes rule."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lib.losses import Combined, Loss
from lib.models import BaseModel
from lib.numerics import floats
from lib.numerics.blackbox import BlackBox
from lib.numerics.checks import refuse
from lib.numerics.floats import Array, Function
from lib.numerics.interpolation import interpolate


def for_reader(values: Array, shape: tuple[int, ...]) -> Any:
    """Return results in the given shape: two lines of them become a pair."""
    shaped = floats.defined(values).reshape(values.shape[:-1] + shape)
    return tuple(shaped) if values.ndim == 2 else shaped[()]


@dataclass(frozen=True, eq=False)
class BayesRule:
    """The function from x to decisions that `bayes_rule` returns."""

    solve: Function = field(repr=False)
    model: BaseModel
    loss: Loss
    actions: Array | None

    @property
    def opaque(self) -> bool:
        """Tell whether it may stray from the posterior, and so hold surprises."""
        return self.actions is not None

    def __call__(self, x: Any) -> Any:
        observed = self.model.check_x(x)
        return for_reader(self.decisions(observed.ravel()), observed.shape)

    @floats.quiet
    def decisions(self, x: Array) -> Array:
        """Return the decisions at a flat array of x."""
        if floats.is_final() or (self.model.conjugate and not self.loss.costly):
            return self.solve(x)
        # An average asks about thousands of neighbours, and each is an integral.
        lines = 2 if isinstance(self.loss, Combined) else 1
        return interpolate(self.solve, x, lines, self.loss.precision)


class Rule:
    """A reader's function, a constant decision or a Bayes rule, ready to be asked."""

    def __init__(self, name: str, rule: Any, model: BaseModel, loss: Loss) -> None:
        if isinstance(rule, Loss | BaseModel):
            refuse(name, rule, "a function of x, or a decision")
        ours = isinstance(rule, BayesRule)
        same = ours and (rule.loss is loss or repr(rule.loss) == repr(loss))
        self.opaque = not (same and rule.model == model) or rule.opaque
        function = rule if callable(rule) else lambda x: rule
        box = BlackBox(name, function, isinstance(loss, Combined), trusted=ours)
        self._name, self._ask = name, box if self.opaque else rule.decisions

    def __call__(self, x: Array) -> Array:
        decisions = self._ask(x)
        if floats.is_final() and np.isnan(decisions).any():
            at = x[np.isnan(np.atleast_2d(decisions)).any(axis=0)][0]
            refuse(f"the result of {self._name} at x = {at:g}", np.nan, "a number")
        return decisions
