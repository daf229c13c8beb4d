"""Ask a reader's rule for its decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import legendre

from lib.arguments import Array, pieces, refuse, shaped_like
from lib.losses import Loss
from lib.quadrature import NODES, TO_SERIES

RuleLike: TypeAlias = Callable[[Any], Any] | float | tuple[float, float]

_RUN = 256  # neighbouring x that one polynomial may serve


@dataclass(frozen=True)
class Rule:
    """A rule whose answers are checked, and laid out as `loss` expects them.

    If it `is_bayes` for the model at hand, it is costly to ask, and holds no
    surprises at an improbable x. If x is `continuous`, the rule may be NaN at a
    single point or far in a tail, so the integral decides whether that matters.
    It `is_best` if it is the Bayes rule for this very loss.
    """

    function: RuleLike
    loss: Loss
    is_bayes: bool = False
    continuous: bool = False
    is_best: bool = False

    @property
    def fineness(self) -> int:
        """Return how finely an integral should first sample the rule."""
        return 1 if self.is_bayes else 4

    def _ask(self, x: Array) -> Any:
        if not callable(self.function):
            return self.function
        try:
            # Floats, because arithmetic on integers overflows without a word.
            return self.function(x.copy())
        except (IndexError, TypeError):
            if (x != np.floor(x)).any():
                raise
            return self.function(x.astype(np.int64))  # It looks counts up in a table.

    def __call__(self, x: Array) -> Array:
        """Return a table of decisions, with a column for each x."""
        if self.is_bayes and self.continuous and x.size > 4 * _RUN:
            distinct, position = np.unique(x, return_inverse=True)
            return self._interpolated(distinct)[:, position]
        return self._exactly(x)

    def _interpolated(self, x: Array) -> Array:
        """Spare a costly rule each run of sorted x on which it is a polynomial."""
        runs = x[: x.size - x.size % _RUN].reshape(-1, _RUN)
        first, length = runs[:, :1], runs[:, -1:] - runs[:, :1]
        nodes = (first + length * (NODES + 1) / 2).ravel()
        try:
            at_nodes = self(nodes)
        except ValueError:  # A node may fall where no x is possible.
            return self._exactly(x)
        at_nodes = at_nodes.reshape(self.loss.parts, len(runs), NODES.size)
        series = at_nodes @ TO_SERIES.T
        error, size = abs(series[..., -3:]).sum(axis=2), abs(at_nodes).min(axis=2)
        smooth = (error <= 1e-10 * size).all(axis=0)
        basis = legendre.legvander(2 * (runs - first) / length - 1, NODES.size - 1)
        fitted = np.vecdot(basis, series[:, :, None])
        decisions = np.empty((self.loss.parts, x.size))
        decisions[:, : runs.size] = fitted.reshape(self.loss.parts, runs.size)
        rest = np.ones(x.size, dtype=bool)
        rest[: runs.size] = ~smooth.repeat(_RUN)
        decisions[:, rest] = self._exactly(x[rest])
        return decisions

    def _exactly(self, x: Array) -> Array:
        name, paired = "the result of rule", self.loss.parts == 2
        decisions = np.empty((self.loss.parts, x.size))
        for some in pieces(x.size, 2**16):
            answer = self._ask(x[some])
            if isinstance(answer, tuple) and not paired:
                refuse(name, answer, "one estimate, unless the loss is Combined")
            if paired and getattr(answer, "shape", None) == x[some].shape:
                refuse(name, answer, "a pair (d, gamma) under a combined loss")
            for line, part in enumerate(self.loss.unpack(name, answer)):
                decisions[line, some] = shaped_like("rule", part, x[some])
        if not self.continuous and np.isnan(decisions).any():
            where = x[np.isnan(decisions).any(axis=0)][0]
            refuse(f"{name} at x = {where:g}", np.nan, "a number")
        return decisions
