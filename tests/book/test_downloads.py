"""The archive, unpacked where only Jupyter and the packages that it lists exist."""

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest

from lossbook.source.book import Book
from lossbook.source.parameters import declared
from tools.lint_chapters import touching_maths

ROOT = Path(__file__).resolve().parents[2]
BOOK = Book.at(ROOT)
PUBLIC = [name for name, page in BOOK.chapters.items() if page.is_public]
HANDOUTS = [f"notebooks/{name}.ipynb" for name in PUBLIC]
HANDOUTS += [f"worksheets/{n}.ipynb" for n in PUBLIC if BOOK.pages[n].has_exercises]
# A count of successes may not exceed the number of trials.
TIES = {"x": "n", "seedlings": "n", "successes": "trials"}
FORMS = [name for name in PUBLIC if declared(BOOK.pages[name])]
IN_A_KERNEL = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], as_version=4)
notebook.cells.append(nbformat.v4.new_code_cell(sys.argv[2]))
nbclient.execute(notebook, timeout=600)
"""
OWN_CELL = """
(ax,) = draw_posterior(16).axes
assert ax.dataLim.ymax < ax.get_ylim()[1], "the curve is cut off"
"""


def ends_of_ranges(page):
    """Each parameter at each end with the others as they are, then all at once."""
    parameters = declared(page)
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    for end in ("low", "high"):
        ends = {n: p.read(str(getattr(p, end))) for n, p in parameters.items()}
        for changed in [*({name: value} for name, value in ends.items()), ends]:
            values = defaults | changed
            for count, trials in TIES.items():
                if count in values:
                    values[count] = min(values[count], values[trials])
            yield values


@pytest.fixture(scope="module")
def unpacked(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    ZipFile(built / "html/loss-and-risk.zip").extractall(folder)
    return folder / "loss-and-risk"


@pytest.fixture(scope="module")
def bare_python(unpacked, environment):
    """Runs a Python that has only Jupyter's kernel and the packages listed."""
    listed = (unpacked / "requirements.txt").read_text(encoding="utf-8").split()
    python = environment([*listed, "ipykernel", "nbclient"])
    hidden = ("PYTHONPATH", "LOSSBOOK_BUILD")
    env = {k: v for k, v in os.environ.items() if k not in hidden}
    run = partial(subprocess.run, env=env, capture_output=True, encoding="utf-8")
    assert run([python, "-c", "import lib"], cwd=unpacked.parent).returncode
    return lambda *arguments, **options: run([python, *arguments], **options)


@pytest.fixture(scope="module")
def faults(built, unpacked, bare_python):
    """What went wrong in each hand-out, and in each form at the ends of its ranges."""
    requests = {
        name: [
            json.loads((built / f"html/_forms/{name}.json").read_bytes())
            | {"values": v}
            for v in {str(v): v for v in ends_of_ranges(BOOK.pages[name])}.values()
        ]
        for name in FORMS
    }
    answering = str(built / "html/_forms/lib.zip")
    work = json.dumps({"handouts": HANDOUTS, "forms": requests, "answering": answering})
    done = bare_python(Path(__file__).with_name("reader.py"), cwd=unpacked, input=work)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", HANDOUTS)
def test_it_runs_as_handed_out(faults, name):
    assert not faults[name], faults[name]


@pytest.mark.parametrize("name", FORMS)
def test_try_it_runs_at_the_ends_of_its_ranges(faults, name):
    assert not faults[name], faults[name]


def test_a_reader_draws_a_posterior_of_their_own_in_a_kernel(unpacked, bare_python):
    path = unpacked / "worksheets/primer.ipynb"
    done = bare_python("-c", IN_A_KERNEL, path, OWN_CELL, cwd=path.parent)
    assert done.returncode == 0, done.stderr


def test_the_install_lines_leave_the_systems_python_alone(unpacked):
    """Debian's Python refuses a `pip install` outside a virtual environment."""
    readme = (unpacked / "README.md").read_text(encoding="utf-8")
    commands = re.findall(r"^    (\S+) -m (.+)", readme, re.MULTILINE)
    assert len(commands) == 6
    for python, arguments in commands:
        assert python.startswith(".venv") != (arguments == "venv .venv")
        assert f"{python} -m {arguments}\n" in BOOK.pages["running"].text


def test_a_page_that_names_a_command_links_to_how_to_get_it():
    for name, page in BOOK.public_pages.items():
        if name != "running" and re.search(
            r"(`|^)lossbook \w", page.text, re.MULTILINE
        ):
            assert re.search(r"running>?`|sec-running-command", page.text), name


@pytest.mark.parametrize("name", HANDOUTS)
def test_it_is_plain_and_holds_nothing_of_this_machine(built, unpacked, name):
    path = unpacked / name
    assert path.read_bytes() == (built / name).read_bytes()
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    texts += [output.get("data", {}).get("text/markdown", "") for output in outputs]
    text = "\n".join(texts)
    markup = r"\{[a-z:]+\}`|^\s*(?::::|```\{|:\w+:|\([\w.-]+\)=)|\$\$ *\([\w.-]+\)$"
    assert re.findall(markup, text, re.MULTILINE) == []
    assert [found for part in texts for found in touching_maths(part)] == []
    for link in re.findall(r"\]\(([^)]+\.ipynb)\)", text):
        assert (path.parent / link).is_file()
    for output in outputs:
        output.get("data", {}).pop("image/png", None)
    written = nbformat.writes(notebook)
    assert not re.search(r"\d{4}-\d\d-\d\dT|papermill| at 0x|ipykernel_", written)
    assert not [place for place in (str(ROOT), sys.prefix) if place in written]


def test_a_worksheet_holds_no_solution(unpacked):
    for name in HANDOUTS:
        text = (unpacked / name).read_text(encoding="utf-8")
        if name.startswith("worksheets/"):
            assert not re.search(r"Solution to|Answer: ", text), name
            assert "# Your code" in text
            assert not re.search(r'"\s*check\(', text), name


def test_the_instructors_solutions_are_nowhere_else(built, unpacked):
    places = [*(built / "html").rglob("*"), *unpacked.rglob("*")]
    public = b"".join(p.read_bytes() for p in places if p.is_file())
    assert len(list((built / "instructor").glob("*.ipynb"))) == len(BOOK.problem_sets)
    for problems in BOOK.problem_sets.values():
        solutions = re.findall(
            r"#### Solution(.*?)#### Marks", problems.text, re.DOTALL
        )
        phrases = re.findall(r"[A-Za-z ,.]{75,}", "".join(solutions))
        assert phrases
        assert [phrase for phrase in phrases if phrase.encode() in public] == []
