"""What `assign` writes, and what it will not replace."""

import gc
import re
from dataclasses import replace
from pathlib import Path

import pytest

from lossbook import BookError
from lossbook.commands.assign import assign
from lossbook.destination import read_tree, write_tree

ROOT = Path(__file__).resolve().parents[2]
NBGRADERS = {"gradebook.db": b"marks", "submitted/ada/other/other.ipynb": b"work"}


@pytest.fixture(autouse=True)
def collected():
    """papermill leaves event loops open, which must not warn in some other test."""
    yield
    gc.collect()


def test_it_repeats_itself_and_replaces_only_when_told(book_with, tmp_path):
    book, course = book_with(), tmp_path / "course"
    theirs = NBGRADERS | {"nbgrader_config.py": b"# mine"}
    write_tree(course, theirs)
    assign(book, "sums", 1, tmp_path, replace=False)
    first = read_tree(course)
    assign(book, "sums", 1, tmp_path, replace=False)
    with pytest.raises(BookError, match="add --replace"):
        assign(book, "sums", 2, tmp_path, replace=False)
    assert read_tree(course) == first

    (course / "source/sums/sums.ipynb").write_bytes(b"edited")
    assign(book, "sums", 2, tmp_path, replace=True)
    second = read_tree(course)
    assert second["handouts/sums/sums.ipynb"] != first["handouts/sums/sums.ipynb"]
    assert second["kept/1/source/sums/sums.ipynb"] == b"edited"
    assert theirs.items() <= second.items()


@pytest.mark.parametrize("sign", ["release", "downloaded", "submitted/ada"])
def test_work_that_has_gone_out_is_never_replaced(book_with, tmp_path, sign):
    files = {"source/sums/sums.ipynb": b"as set", f"{sign}/sums/sums.ipynb": b"work"}
    write_tree(tmp_path / "course", files)
    with pytest.raises(BookError, match="it is in use"):
        assign(book_with(), "sums", 2, tmp_path, replace=True)
    assert files.items() <= read_tree(tmp_path / "course").items()


def test_the_students_files_do_not_depend_on_the_answers(book_with, source, tmp_path):
    """So they hold none, in any encoding."""
    other = source.replace("x / n, sound=n - x", "n / x, sound=n + x")
    for out, text in [("a", source), ("b", other.replace("privately", "secretly"))]:
        assign(book_with(text), "sums", 1, tmp_path / out, replace=False)
    for folder, same in [("handouts", True), ("source", False), ("solutions", False)]:
        a, b = (read_tree(tmp_path / out / "course" / folder) for out in "ab")
        assert (a == b) is same


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("quote(sound=1)", "ex-shares: part 1: `share` has marks, but no cell"),
        ("quote(share=[1, 2], sound=1)", "must be one finite number"),
        ("assert x > n", r"book/instructor/sums.md:32\): AssertionError"),
    ],
)
def test_a_faulty_solution_writes_nothing(book_with, source, tmp_path, new, message):
    text = source.replace("quote(share=x / n, sound=n - x)", new)
    with pytest.raises(BookError, match=message):
        assign(
            book_with(text.replace("<<share>>", "it")),
            "sums",
            1,
            tmp_path,
            replace=False,
        )
    assert not (tmp_path / "course").exists()


def test_an_unknown_set_is_refused_with_the_nearest(book_with, tmp_path):
    with pytest.raises(BookError, match=r"no problem set 'sum'\. Did you mean sums"):
        assign(book_with(), "sum", 1, tmp_path, replace=False)


def test_the_lecturers_example_can_be_added_to_a_set(book_with, tmp_path):
    page = (ROOT / "book/teaching/marking.md").read_text(encoding="utf-8")
    text = (ROOT / "book/instructor/problem-set-1.md").read_text(encoding="utf-8")
    added = re.search(r"````md\n(.*?)````", page, re.DOTALL)[1]
    book = replace(book_with(f"{text}\n{added}"), lib=ROOT / "lib")
    assign(book, "sums", 1, tmp_path, replace=False)
    handout = (tmp_path / "course/handouts/sums/sums.html").read_text(encoding="utf-8")
    assert "Apache License" in handout and "OPEN FONT LICENSE" in handout
    assert "There are 6 problems and 53 marks." in handout
    assert re.search(r"Of \d+ seeds, \d come up", handout)
    assert set(re.findall(r'(?:src="|href="|url\()(\w*)', handout)) == {"data"}
