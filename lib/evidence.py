"""Three ways to compare the two sides of a claim: symbolic, certified and numeric."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Rational
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Relation = Literal["==", "<", "<=", ">", ">="]

# The signs of left − right that make each relation true.
_SIGNS = {"==": [0], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}


class ClaimError(AssertionError):
    """The evidence does not give the verdict that the book reports."""


@dataclass(frozen=True)
class Comparison:
    """What was compared, by which kind of evidence, and how it came out."""

    kind: str
    what: str
    true: bool
    detail: str

    def __bool__(self) -> bool:
        return self.true


def numeric(
    left: ArrayLike,
    relation: Relation,
    right: ArrayLike,
    what: str,
    *,
    rtol: float = 1e-9,
    atol: float = 0.0,
) -> Comparison:
    """Compare floats entry by entry, to within ``atol + rtol * abs(right)``.

    A strict inequality must clear that margin. NaN is refused.
    """
    lefts, rights = (side.astype(float) for side in _sides(left, relation, right, what))
    if np.isnan(lefts).any() or np.isnan(rights).any():
        raise ClaimError(f"{what}: a side is NaN")
    gap = np.subtract(lefts, rights, out=np.zeros_like(lefts), where=lefts != rights)
    size = np.where(np.isfinite(rights), abs(rights), 0)
    signs = np.sign(gap) * (abs(gap) > atol + rtol * size)
    fails = ~np.isin(signs, _SIGNS[relation])
    if fails.any():
        worst = np.argmax(np.where(fails, abs(gap), -1))
        share = f"fails in {fails.sum()} of {fails.size}, at worst " * (fails.size > 1)
        detail = f"{share}{lefts[worst]:.8g} against {rights[worst]:.8g}"
    elif relation != "==":
        detail = f"smallest margin {abs(gap).min():.2g}"
    elif not gap.any():
        detail = "equal to the last digit"
    elif atol:
        detail = f"largest discrepancy {abs(gap).max():.1e}"
    else:
        relative = abs(gap) / np.where(size > 0, size, 1)
        detail = f"largest relative discrepancy {relative.max():.1e}"
    return Comparison("numeric", what, not fails.any(), detail)


def certified(left: Any, relation: Relation, right: Any, what: str) -> Comparison:
    """Compare integers, fractions, exact SymPy numbers or ``mpmath.iv`` intervals.

    Nothing is rounded. Intervals that leave the answer open are refused.
    """
    lefts, rights = _sides(left, relation, right, what)
    failures = 0
    for one, other in zip(lefts, rights, strict=True):
        (low, high), (other_low, other_high) = _ends(one, what), _ends(other, what)
        signs = range(_sign(low, other_high, what), _sign(high, other_low, what) + 1)
        if len(outcomes := {sign in _SIGNS[relation] for sign in signs}) > 1:
            raise ClaimError(f"{what}: {one} and {other} overlap, and decide nothing")
        failures += not outcomes.pop()
    detail = f"fails in {failures} of {lefts.size}" if failures else "with no rounding"
    return Comparison("certified", what, not failures, detail)


def symbolic(
    left: Any,
    relation: Relation,
    right: Any,
    what: str,
    *,
    at: Mapping[Any, Any] | None = None,
) -> Comparison:
    """Prove a relation between SymPy expressions, or find a counterexample.

    The proof covers every value that the symbols' assumptions allow. ``at`` says where
    to look for a counterexample. A relation with neither is refused.
    """
    import sympy as sp

    sides = _sides(left, relation, right, what)
    pairs = [(_exact(a, what), _exact(b, what)) for a, b in zip(*sides, strict=True)]
    for one, other in pairs:
        for point in _trial_points(one.free_symbols | other.free_symbols, at or {}):
            here, there = one.subs(point).doit(), other.subs(point).doit()
            comparable = here.is_comparable and there.is_comparable
            if comparable and _sign(here, there, what) not in _SIGNS[relation]:
                place = ", ".join(f"{name} = {value}" for name, value in point.items())
                values = f"{float(here):.10g} against {float(there):.10g}"
                detail = f"{values} at {place}" if place else values
                return Comparison("symbolic", what, False, detail)
    rewritings = (sp.factor, sp.expand, sp.simplify, lambda e: sp.factor(e.simplify()))
    for one, other in pairs:
        gap = sp.S.Zero if one == other else (one - other).doit()
        if not any(sp.Rel(form(gap), 0, relation) is sp.true for form in rewritings):
            wanted = f"{gap} {relation} 0"
            raise ClaimError(f"{what}: no proof or counterexample of {wanted}")
    return Comparison("symbolic", what, True, "proved with SymPy")


def _sides(left: Any, relation: str, right: Any, what: str) -> list[NDArray[Any]]:
    """The two sides as flat arrays of one length."""
    if relation not in _SIGNS:
        raise ValueError(f"relation must be one of {', '.join(_SIGNS)}: {relation!r}")
    sides = [side.ravel() for side in np.broadcast_arrays(left, right)]
    if any(side.dtype == bool for side in sides):
        raise TypeError(f"{what}: give the two sides, not a boolean")
    if not sides[0].size:
        raise ClaimError(f"{what}: there is nothing to compare")
    return sides


def _exact(value: Any, what: str) -> Any:
    import sympy as sp

    if isinstance(value, Rational):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if not isinstance(value, sp.Expr) or value.has(sp.Float):
        raise TypeError(f"{what}: {value!r} is not an exact number or expression")
    return value


def _ends(value: Any, what: str) -> list[Any]:
    """The exact ends of an interval, or a number twice."""
    import sympy as sp
    from mpmath import iv, mpmathify, sign

    if not isinstance(value, iv.mpf):
        return [_exact(value, what)] * 2
    if not value.delta < iv.inf:
        raise ClaimError(f"{what}: the interval {value} is unbounded")
    ends = mpmathify(value.a), mpmathify(value.b)  # which rounds nothing
    return [int(sign(e)) * abs(int(e.man)) * sp.Integer(2) ** e.exp for e in ends]


def _sign(one: Any, other: Any, what: str) -> int:
    """The sign of the difference of two exact numbers."""
    gap = one - other
    if gap.is_extended_positive or gap.is_extended_negative:
        return 1 if gap.is_extended_positive else -1
    if one == other or (gap.is_number and (gap.expand() == 0 or gap.equals(0))):
        return 0
    raise ClaimError(f"{what}: cannot decide the sign of {gap}")


def _trial_points(symbols: set[Any], at: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    """A few points that the symbols' assumptions allow, with ``at`` held fixed."""
    import sympy as sp

    for shift in range(2):
        point = {}
        for index, symbol in enumerate(sorted(symbols, key=str)):
            # Small fractions suit a probability; squares keep square roots rational.
            small = sp.Rational(1 + shift, 3 + 2 * index)
            whole = sp.Integer(2 + shift + index) ** 2
            candidates = [small, whole, whole + 1, -whole]
            if symbol in at:
                candidates = [_exact(at[symbol], f"at[{symbol}]")]
            allowed = [c for c in candidates if sp.check_assumptions(c, symbol)]
            if not allowed:
                raise ValueError(f"at must give {symbol} a value that it may take")
            point[symbol] = allowed[0]
        yield point
