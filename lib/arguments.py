"""Check what a reader passes in, and what a reader's functions give back."""

import math
import reprlib
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Function: TypeAlias = Callable[[Array], Any]
# A batch of functions in one: its arguments are points, and the row of each.
RowFunction: TypeAlias = Callable[[Array, Index], Array]

# Infinities are part of the subject, so every entry point silences NumPy's
# warnings about them and checks its results instead.
quiet = np.errstate(all="ignore")


class NoAnswerError(ValueError, ArithmeticError):
    """The answer is undefined, or could not be found to the promised accuracy."""


def refuse(name: str, value: object, allowed: str) -> NoReturn:
    """Raise the error for a bad argument."""
    if isinstance(value, np.generic):
        value = value.item()
    raise ValueError(f"{name} must be {allowed}, not {reprlib.repr(value)}")


def number(
    name: str,
    value: object,
    allowed: str = "a finite number",
    test: Callable[[float], bool] = math.isfinite,
) -> float:
    """Return one finite real number that passes `test`."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float | Fraction):
        refuse(name, value, allowed)
    if not (-1e308 < value < 1e308 and test(float(value))):
        refuse(name, value, allowed)
    return float(value)


def positive(name: str, value: object) -> float:
    """Return one finite number above 0."""
    return number(name, value, "a finite number above 0", lambda v: v > 0)


def whole(name: str, value: object, least: int) -> int:
    """Return one whole number, which may have come as a float."""
    allowed = f"a whole number, at least {least}"
    return int(number(name, value, allowed, lambda v: v >= least and v.is_integer()))


def reals(name: str, value: object, kinds: str = "iuf") -> Array:
    """Return an array of floats, given numbers of the NumPy `kinds`."""
    try:
        array = np.asarray(value)
    except ValueError:
        refuse(name, value, "a number or a rectangular array of numbers")
    # Fractions, and integers too long for 64 bits, arrive as objects.
    exact = array.dtype == object and all(
        isinstance(v, int | Fraction) for v in array.flat
    )
    if array.dtype.kind not in kinds and not exact:
        refuse(name, value, "a real number or an array of real numbers")
    return array.astype(float, copy=False)


def within(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    counts: bool = False,
) -> Array:
    """Return an array of finite numbers from `low` to `high`, whole if `counts`."""
    array = reals(name, value)
    good = np.isfinite(array) & (array >= low) & (array <= high)
    if counts:
        good &= array == np.floor(array)
    if not good.all():
        allowed = "a whole number" if counts else "a finite number"
        if high < math.inf:
            allowed += f" from {low:.15g} to {high:.15g}"
        elif low > -math.inf:
            allowed += f", at least {low:.15g}"
        refuse(name, array[~good][0], allowed)
    return array


def shaped_like(name: str, result: object, points: Array) -> Array:
    """Return what a reader's function gave, as one float for each of `points`."""
    array = reals(f"the result of {name}", result, "biuf")
    if array.shape == points.shape:
        return array
    if array.ndim:
        refuse(
            f"the shape of what {name} returns",
            array.shape,
            f"that of its argument, {points.shape}, or a single number",
        )
    return np.full(points.shape, array)


def product(a: Array, b: Array) -> Array:
    """Multiply, taking 0 times infinity to be 0 as measure theory does."""
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def pieces(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of at most `size`, to keep memory bounded."""
    return [slice(start, start + size) for start in range(0, count, size)]
