"""A whole round with real nbgrader, by the commands on the lecturer's page."""

import csv
import os
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from nbgrader.api import Gradebook

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "book/teaching/marking.md").read_text(encoding="utf-8")
NAME = "problem-set-1"
# As `python -m`, but seconds sooner: see lossbook's `__init__`.
RUN = """import runpy, sys, lossbook
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)"""


def follow(start, folder):
    """Run the page's command that starts with these words."""
    command = re.search(rf"^{start}.*", PAGE, re.MULTILINE)[0].split()
    result = subprocess.run(
        [sys.executable, "-c", RUN, *command],
        capture_output=True,
        cwd=folder,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    assert result.returncode == 0, result.stderr[-3000:]


def answered(handout, answers, *, written=False):
    notebook = nbformat.reads(handout, as_version=4)
    for cell in notebook.cells:
        for name, value in answers.items():
            cell.source = re.sub(
                rf"^{name} = None", f"{name} = {value}", cell.source, flags=re.MULTILINE
            )
        if written and cell.source == "YOUR ANSWER HERE":
            cell.source = "My reasoning."
    return notebook


def welds_by_hand(handout):
    """The first two answers, from the question as a student reads it."""
    x, n = map(int, re.search(r"flaws in (\d+) of (\d+) welds", handout).groups())
    a, b = map(int, re.search(r"Beta}\((\d+),(\d+)\)", handout).groups())
    mean = Fraction(a + x, a + b + n)
    return float(mean), float(mean * (1 - mean) / (a + b + n + 1))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    home = tmp_path_factory.mktemp("lecturer") / "my teaching"
    home.mkdir()
    follow("lossbook assign", home)
    course = home / "statistics/course"
    assert not (course / "gradebook.db").exists()
    archive = ZipFile(course / f"handouts/{NAME}/{NAME}.zip")
    handout = archive.read(f"{NAME}/{NAME}.ipynb").decode()
    solutions = (course / f"solutions/{NAME}/{NAME}-solutions.html").read_text("utf-8")
    printed = dict(re.findall(r"<code>(\w+)</code> = ([\d.]+)", solutions))
    mean, variance = welds_by_hand(handout)
    # Only the copy of lib that came with the assignment will do.
    own_lib = f"{mean} * Path(__import__('lib').__file__).is_relative_to(Path.cwd())"
    partly = {"delta_b": own_lib, "gamma_b": variance * 1.02, "share": "'most'"}
    partly["her_loss"] = f"np.array([{2 * variance**0.5:.3g}])"
    forgetful = answered(handout, printed)
    forgetful.cells = [c for c in forgetful.cells if "hidden test" not in c.source]
    forgetful.cells = [c for c in forgetful.cells if c.source != "YOUR ANSWER HERE"]
    returned = {
        "right.ipynb": answered(handout, printed, written=True),
        "Partly, Right.ipynb": answered(handout, partly),
        f"blank/{NAME} (1).ipynb": answered(handout, {}),
        "crashing.ipynb": answered(handout, printed | {"his_loss": "1 / 0"}),
        "deleting.ipynb": forgetful,
        ".ipynb_checkpoints/right-checkpoint.ipynb": answered(handout, {}),
    }
    for name, notebook in returned.items():
        path = course / f"downloaded/{NAME}/archive/{name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
    for step in ("generate_assignment", "zip_collect", "autograde"):
        follow(f"nbgrader {step}", course)
    return course


def test_each_submission_gets_the_marks_that_it_should(course):
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        waiting = gradebook.find_submission_notebook(NAME, NAME, "right").grades
        for grade in waiting:
            if grade.needs_manual_grade:
                grade.manual_score = grade.max_score
        gradebook.db.commit()
        assert not gradebook.find_submission(NAME, "blank").needs_manual_grade
    follow("nbgrader export", course)
    rows = list(csv.DictReader((course / "marks.csv").read_text("utf-8").splitlines()))
    assert {row["max_score"] for row in rows} == {"50.0"}
    # The set's numbers are worth 15 marks, and its written answers 35.
    assert {row["student_id"]: float(row["score"]) for row in rows} == {
        "right": 50,
        "Partly_Right": 2,
        "blank": 0,
        "crashing": 14,
        "deleting": 15,
    }


def test_the_handout_is_what_nbgrader_releases(course):
    ours, theirs = (
        nbformat.read(course / f"{folder}/{NAME}/{NAME}.ipynb", as_version=4)
        for folder in ("handouts", "release")
    )
    assert ours.cells == theirs.cells


def test_the_blank_notebook_runs_without_error_up_to_its_tests(course):
    marked = nbformat.read(course / f"autograded/blank/{NAME}/{NAME}.ipynb", 4)
    ran = [
        c for c in marked.cells if c.cell_type == "code" and "HIDDEN" not in c.source
    ]
    assert "from lib import" in ran[1].source
    assert [cell.outputs for cell in ran if cell.outputs] == []
