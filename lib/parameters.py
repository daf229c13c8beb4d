"""The parameters of a chapter's "Try it" section, each with its type and range.

The page's form and the command read these declarations from the chapter's source, so
labels and bounds are written as literals.
"""

import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any


class ParameterError(ValueError):
    """A value that a chapter cannot take."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this line alone, since the fault is not in the code."""
        return [str(self)]


@dataclass(frozen=True)
class Real:
    """A number from ``low`` to ``high``, both included."""

    value: Any
    label: str
    low: float
    high: float
    whole = listed = False

    def checked(self, name: str) -> Any:
        if not self.listed:
            return self._number(name, self.value)
        entries = list(self.value) if isinstance(self.value, Iterable) else [self.value]
        if not entries:
            raise ParameterError(f"{name} must be a list of one or more numbers.")
        return [self._number(f"each entry of {name}", entry) for entry in entries]

    def _number(self, name: str, value: Any) -> float:
        real = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if real and self.low <= value <= self.high and not (self.whole and value % 1):
            return int(value) if self.whole else float(value)
        low, high = (f"{Decimal(str(end)):f}" for end in (self.low, self.high))
        wanted = f"a {'whole ' * self.whole}number from {low} to {high}"
        raise ParameterError(f"{name} must be {wanted}, not {value!r}.")


class Whole(Real):
    """A whole number from ``low`` to ``high``. It may come as ``1e2`` or ``30.0``."""

    whole = True


class Reals(Real):
    """A list of one or more numbers, each from ``low`` to ``high``."""

    listed = True


class Wholes(Whole, Reals):
    """A list of one or more whole numbers, each from ``low`` to ``high``."""


@dataclass(frozen=True)
class Flag:
    """``True`` or ``False``."""

    value: Any
    label: str

    def checked(self, name: str) -> bool:
        if self.value not in (True, False):
            raise ParameterError(f"{name} must be True or False, not {self.value!r}.")
        return bool(self.value)


def try_it(function: Callable[..., object], /, **parameters: Real | Flag) -> None:
    """Call ``function`` with the parameters' values, once each is in its range."""
    values = {name: parameter.checked(name) for name, parameter in parameters.items()}
    try:
        function(**values)
    except ValueError as error:
        raise ParameterError(str(error)) from error
