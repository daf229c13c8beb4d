"""Ask a reader's rule for its decisions."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from lib.arguments import Array, refuse, shaped_like
from lib.losses import Loss

RuleLike: TypeAlias = Callable[[Any], Any] | float | tuple[float, float]

_CHUNK = 2**16


class Rule:
    """A rule whose answers are checked, and laid out as a loss expects them."""

    def __init__(self, rule: RuleLike, loss: Loss, *, is_bayes: bool = False) -> None:
        self._rule, self._loss = rule, loss
        # A Bayes rule is costly, and has no surprises at an improbable x.
        self.is_bayes = is_bayes

    def _ask(self, x: Array) -> Any:
        if not callable(self._rule):
            return self._rule
        try:
            # Floats, because arithmetic on integers overflows without a word.
            return self._rule(x.copy())
        except (IndexError, TypeError):
            if (x != np.floor(x)).any():
                raise
            return self._rule(
                x.astype(np.int64)
            )  # The rule looks counts up in a table.

    def __call__(self, x: Array) -> Array:
        """Return a table of decisions, with a column for each x."""
        decisions = np.empty((self._loss.parts, x.size))
        for start in range(0, x.size, _CHUNK):
            some = x[start : start + _CHUNK]
            answer = self._ask(some)
            if self._loss.parts == 1 and isinstance(answer, tuple):
                refuse(
                    "the result of rule",
                    answer,
                    "one estimate, unless the loss is Combined",
                )
            if (
                self._loss.parts == 2
                and isinstance(answer, np.ndarray)
                and answer.shape == some.shape
            ):
                refuse(
                    "the result of rule",
                    answer,
                    "a pair (d, gamma) under a combined loss",
                )
            for line, part in enumerate(
                self._loss.unpack("the result of rule", answer)
            ):
                decisions[line, start : start + _CHUNK] = shaped_like(
                    "rule", part, some
                )
        if np.isnan(decisions).any():
            where = x[np.isnan(decisions).any(axis=0)][0]
            refuse(f"the result of rule at x = {where:g}", np.nan, "a number")
        return decisions
