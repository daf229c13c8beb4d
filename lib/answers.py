"""Numerical answers to exercises: recorded by a solution, checked in a worksheet."""

import json
from base64 import b64decode, b64encode

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lib.report import publish


def answer(value: ArrayLike) -> None:
    """Show the number or numbers that an exercise asks for."""
    numbers = np.asarray(value, dtype=float).ravel().tolist()
    kept = [x if x.is_integer() else float(f"{x:.9g}") for x in numbers]
    # Encoded only so that a student does not read the answer by accident.
    key = b64encode(json.dumps(kept).encode()).decode()
    shown = ", ".join(f"{x:.15g}" if x.is_integer() else f"{x:.6g}" for x in kept)
    # The exercise's answer box on the page takes the same bounds as a worksheet.
    bounds = " ".join(map(json.dumps, np.transpose(_bounds(np.array(kept))).flat))
    html = f'<p class="answer" data-bounds="{bounds}">Answer: {shown}</p>'
    data = {"text/plain": f"Answer: {shown}", "text/html": html}
    publish(data, "answer", key=key, count=len(numbers))


def check_answer(value: ArrayLike | None, key: str) -> None:
    """Say whether an answer is right: exactly if whole, or else to three digits."""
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
    low, high = _bounds(right)
    agrees = (low <= given) & (given <= high)
    if agrees.all():
        return "Right."
    if agrees.any():
        return f"Not yet: {agrees.sum()} of your {agrees.size} numbers agree."
    rule = "must be exact, and any other right to three significant digits"
    return f"Not yet. A whole number {rule}."


def _bounds(right: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """The least and the greatest values that count as right."""
    ordinary = np.isfinite(right) & (right != 0)
    third_digit = 10 ** (np.floor(np.log10(np.where(ordinary, abs(right), 1))) - 2)
    # A whole number leaves room only for the error of a calculation in floats.
    digit = np.where(right == np.round(right), 0.01, third_digit)
    # Half a unit of that digit, and a hair more for an answer on the boundary.
    margin = np.where(ordinary, 0.501 * digit, 1e-9)
    return right - margin, right + margin
