"""Numerical answers to exercises: recorded by a solution, checked in a worksheet."""

import json
from base64 import b64decode, b64encode

import numpy as np
from numpy.typing import ArrayLike

from lib.report import publish


def answer(value: ArrayLike) -> None:
    """Show the number or numbers that an exercise asks for."""
    numbers = np.asarray(value, dtype=float).ravel().tolist()
    # Encoded only so that a student does not read the answer by accident.
    key = b64encode(json.dumps([float(f"{x:.9g}") for x in numbers]).encode()).decode()
    shown = ", ".join(f"{number:.6g}" for number in numbers)
    publish({"text/plain": f"Answer: {shown}"}, "answer", key=key, count=len(numbers))


def check_answer(value: ArrayLike | None, key: str) -> None:
    """Say whether a student's answer is right to three significant digits."""
    print(_feedback(value, key))


def _feedback(value: ArrayLike | None, key: str) -> str:
    if value is None:
        return "No answer yet."
    right = np.array(json.loads(b64decode(key)))
    wanted = "one number" if right.size == 1 else f"a list of {right.size} numbers"
    try:
        given = np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError):
        return f"The answer is {wanted}, not {value!r}."
    if given.size != right.size:
        return f"The answer is {wanted}; you gave {given.size}."
    ordinary = np.isfinite(right) & (right != 0)
    third_digit = 10 ** (np.floor(np.log10(np.where(ordinary, abs(right), 1))) - 2)
    # Half a unit of the third digit, and a hair more for an answer on the boundary.
    margin = np.where(ordinary, 0.501 * third_digit, 1e-9)
    agrees = (right - margin <= given) & (given <= right + margin)
    if agrees.all():
        return "Right."
    if agrees.any():
        return f"Not yet: {agrees.sum()} of your {agrees.size} numbers agree."
    return "Not yet: that does not agree to three significant digits."
