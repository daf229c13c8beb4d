"""Arrays of floats, the limits of floats, and what to make of a value past them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = tuple[Array, ...]
Function: TypeAlias = Callable[[Array], Any]
# A batch of functions in one: its arguments are points, and the row of each.
RowFunction: TypeAlias = Callable[[Array, Array], Any]
Cost: TypeAlias = Callable[[Array, Array], Array]  # of θ and a decision

ACCURACY = 1e-7  # a result with a larger relative error is refused
TIE = 1e-11  # numbers this close, relatively, are taken to be equal
NEGLIGIBLE = 1e-12  # the share of a sum that may be left out
LEAST = 5e-324  # the least positive float
TINY = 1e-300  # below this, no relative accuracy is promised
UNDERFLOW = float(np.log(LEAST))
UNSEEN = 2 * UNDERFLOW  # the log of a probability that no float can make count
RARE = -23.0  # the log of a probability at which a formula may break down unnoticed

# Infinities are part of the subject, so results are checked instead of warned about.
quiet = np.errstate(all="ignore")
_provisional = ContextVar("provisional", default=False)
# Once it has freed so large a block, glibc reuses the memory of temporary arrays.
# Fetching that afresh from the system takes a third of the time of an integral.
np.empty(4_000_000)


class RefusalError(ValueError):
    """The input is bad, or the answer is undefined or cannot be established."""


class FloatLimitError(RefusalError):
    """Overflow or underflow could have changed the answer."""

    def __str__(self) -> str:
        return "a rule, loss, weight or target overflows or underflows where it matters"


def unresolved(reason: str) -> RefusalError:
    """Return the refusal of a number whose accuracy cannot be vouched for."""
    return RefusalError(f"convergence is not established: {reason}")


@contextmanager
def provisional(active: bool = True) -> Iterator[None]:
    """Ask for best estimates, and NaN for a refusal, for a caller that checks.

    An outer integral sees the errors of an inner one as noise, and refuses only if
    they matter. A search checks the point at which it ends.
    """
    token = _provisional.set(active)
    try:
        yield
    finally:
        _provisional.reset(token)


def is_final() -> bool:
    """Tell whether a result goes to the reader as it is, and so must be checked."""
    return not _provisional.get()


def require(good: Array, refusal: RefusalError) -> None:
    """Refuse a final result unless all is `good`."""
    if is_final() and not good.all():
        raise refusal


def defined(values: Array) -> Array:
    """Return `values`, or refuse if any is NaN."""
    reason = "∞ − ∞, or a rule, loss, weight or target is nan where theta or x may lie"
    require(values == values, RefusalError(f"the answer is undefined: it is {reason}"))
    return values


def overflowed(f: Callable[..., Any], *points: Array) -> Array:
    """Tell at which points `f` meets a limit of floats, as against a true infinity."""
    try:
        with provisional(False), np.errstate(over="raise", under="raise"):
            if points[0].size:
                f(*points)
    except (FloatingPointError, FloatLimitError):
        if points[0].size == 1:
            return np.array([True])
        halves = zip(*(np.array_split(array, 2) for array in points), strict=True)
        return np.hstack([overflowed(f, *half) for half in halves])
    except RefusalError:
        pass
    return np.zeros(points[0].size, dtype=bool)


def without_overflow(f: Callable[..., Array], *points: Array) -> Array:
    """Return `f` at the points, but refuse a value that overflow has spoilt."""
    values = f(*points)
    if is_final() and (broken := ~np.isfinite(values)).any():
        require(~overflowed(f, *(a[broken] for a in points)), FloatLimitError())
    return values


def breakdowns(
    f: RowFunction, group: Array, t: Array, row: Array, log_mass: Array, values: Array
) -> tuple[Array, Array, Array]:
    """Judge groups of points at which the `values` of `f` are not all finite.

    Return each group's most probable point, whether `f` overflows there, and what the
    group adds to a sum if not. A true infinity counts, however improbable it is.
    """
    order = np.lexsort((-log_mass, group))
    first = np.unique(group[order], return_index=True)[1]
    counts = np.isinf(values) | np.isnan(values) & (log_mass > RARE)
    added = np.add.reduceat(np.where(counts, values, 0)[:, order], first, axis=1)
    at = order[first]
    # In the bulk there is no finite answer either way, which is all a search needs.
    over = (log_mass[at] < np.log(ACCURACY)) | is_final()
    over[over] = overflowed(f, t[at[over]], row[at[over]])
    added[:, over] = 0
    if is_final() and (undefined := at[np.isnan(added).any(axis=0)]).size:
        f(t[undefined], row[undefined])  # It may have a reason of its own to refuse.
    return at, over, added


def product(a: Array, b: Any) -> Array:
    """Multiply, taking 0 times infinity to be 0 as measure theory does."""
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def times_exp(values: Any, logs: Array) -> Any:
    """Return values × exp(logs), though exp(logs) alone would underflow."""
    half = np.exp(logs / 2)
    return np.multiply(result := values * half, half, out=result)


def of_rows(f: RowFunction, rows: Array) -> RowFunction:
    """Return the batch of functions made of the given rows of `f`."""
    return lambda t, row: f(t, rows[row])


def harmless(log_mass: Array, size: Array) -> Array:
    """Tell where even the largest float would add nothing to a sum of that `size`."""
    return times_exp(np.finfo(float).max, log_mass) <= NEGLIGIBLE * size


def in_pieces(f: Callable[..., Array], size: int, *lines: Array) -> Array:
    """Return f(*lines), asking about `size` entries at a time to bound the memory."""
    starts = range(0, len(lines[0]), size)
    parts = [f(*(line[at : at + size] for line in lines)) for at in starts]
    return np.hstack(parts) if parts else np.empty(0)
