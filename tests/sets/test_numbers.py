"""The book's own problems, solved without a kernel for many seeds.

LOSSBOOK_SEEDS=500 tries more of them.
"""

import os
import re
from pathlib import Path
from unittest.mock import Mock

import matplotlib.pyplot as plt
import numpy as np
import pytest

from lossbook.handouts.assignment import accepted
from lossbook.source.book import Book
from lossbook.source.numbers import draw, fill
from lossbook.source.problems import Code

SETS = Book.at(Path(__file__).resolve().parents[2]).problem_sets
SEEDS = range(int(os.getenv("LOSSBOOK_SEEDS", "40")))
PROBLEMS = [(name, i) for name, s in SETS.items() for i in range(len(s.problems))]


def solve(problems, problem, numbers):
    """The answers. The problem runs alone, so it cannot lean on another's numbers."""
    names, results = {}, {}
    for code in problems.setup:
        exec(code.source.removeprefix(":tags: [starter]"), names)
    names |= {**numbers, "quote": lambda **found: results.update(found)}
    for part in problem.parts:
        for piece in part.solution:
            if isinstance(piece, Code):
                exec(piece.source, names)
        for piece in part.solution:
            if isinstance(piece, str):
                fill(piece, {**numbers, **results})
    wanted = [m.answer for part in problem.parts for m in part.marks if m.answer]
    return [float(results[name]) for name in wanted]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("name", "index"), PROBLEMS)
def test_every_draw_is_true_and_fresh(name, index, monkeypatch):
    monkeypatch.setattr(plt, "subplots", lambda **_: (None, Mock()))
    monkeypatch.setattr(plt, "show", lambda: None)
    own = SETS[name].problems[index]
    on_the_site = solve(SETS[name], own, own.numbers)
    draws = [draw(own.numbers_cell.source, f"{seed} {own.label}") for seed in SEEDS]
    different = {str(numbers): numbers for numbers in draws}.values()
    assert len(different) >= 7
    for numbers in different:
        # The solution's own assertions hold what its words say against lib.
        answers = solve(SETS[name], own, numbers)
        assert all(1e-4 < answer < 1e4 for answer in answers), numbers
        ranges = zip(on_the_site, map(accepted, answers), strict=True)
        assert not all(low <= old <= high for old, (low, high) in ranges), numbers


@pytest.mark.parametrize("name", SETS)
def test_a_set_needs_no_page_of_the_book_beside_it(name):
    assert set(re.findall(r"\{([a-z:]+)\}`", SETS[name].questions())) <= {"term"}


def test_the_sets_have_fifty_marks_and_the_examination_a_hundred():
    totals = {name: sum(p.points for p in s.problems) for name, s in SETS.items()}
    sets = {f"problem-set-{number}": 50 for number in (1, 2, 3)}
    assert totals == {"examination": 100, **sets}


def test_three_right_digits_are_accepted_and_an_error_over_one_per_cent_is_not():
    for answer in np.geomspace(1e-4, 1e4, 2001).tolist():
        for signed in (answer, -answer):
            low, high = accepted(signed)
            assert low <= float(f"{signed:.3g}") <= high
            assert high - low <= 0.0201 * answer
    low, high = accepted(310)
    assert 309 < low < 310 < high < 311
