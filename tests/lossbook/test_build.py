import json
import re
import shutil
import sys
import time
from contextlib import suppress

import psutil
import pytest

from lossbook.destination import write_tree

PAGE = "html/book/part/coins.html"
PRINTS = 'print("one", flush=True); print("two")'
# The book's extension imports `lossbook` in any case, and doing so first saves seconds.
PLAIN = "import lossbook; from jupyter_book.cli.main import main; main()"


def article(html):
    """A page's own content, less the download links."""
    text = re.search(r"<main.*</main>", html, re.DOTALL)[0]
    return re.sub(r'<p class="downloads".*?</p>|\s+', "", text, flags=re.DOTALL)


def test_a_build_shows_progress_and_ends_with_the_place_of_the_site(miniature):
    lines = miniature.first_output.splitlines()
    assert sum("part/coins" in line for line in lines) == 1
    assert lines[-1].endswith(str(miniature.out.resolve() / "html" / "index.html"))


@pytest.fixture(scope="module")
def revised(miniature, tmp_path_factory):
    """Built again, with a chapter that is named as a problem set and notes each run."""
    book = miniature.copy(tmp_path_factory.mktemp("revised"))
    log = f"_ = open({str(book.out / 'runs.txt')!r}, 'a').write('ran ')"
    book.edit('print("ready")', f"{PRINTS}; {log}", "book/part/problems.md")
    problems = book.root / "book/part/problems.md"
    problems.rename(problems.with_stem("problem-set-4"))
    book.edit("part/problems", "part/problem-set-4", "_toc.yml")
    book.edit("{doc}`problems`", "{doc}`problem-set-4`")
    book.succeed("build")
    return book


def test_each_notebook_runs_exactly_once(revised):
    assert revised.read("runs.txt") == "ran "


def test_printed_text_is_one_output_however_it_arrives(revised):
    cells = json.loads(revised.read("notebooks/part/problem-set-4.ipynb"))["cells"]
    (cell,) = [cell for cell in cells if PRINTS in "".join(cell["source"])]
    assert [output["text"] for output in cell["outputs"]] == [["one\n", "two\n"]]


def test_a_problem_set_numbers_its_own_exercises(revised):
    assert "Exercise 4.1" in revised.read("html/book/part/problem-set-4.html")


def test_pages_carry_the_papers_numbers_and_the_numbers_of_the_run(miniature):
    text = re.sub(r"<[^>]+>", "", miniature.read(PAGE))
    assert "Half is 0.500, as (a) and Figure 1 show." in text
    assert "Lemma 5.1" in text
    assert "By (2.1)," in text


def test_claims_reach_the_outputs_and_the_verdicts_page(miniature):
    (claim,) = json.loads(miniature.read("outputs/claims.json"))
    found = [claim[key] for key in ("id", "verdict", "evidence", "page")]
    assert found == ["rukhin-square", "slip", "numeric", "part/coins"]
    link = "part/coins.html#claim-rukhin-square"
    assert link in miniature.read("html/book/verdicts.html")


def assert_fails(checkout, messages, builds):
    before = checkout.files()
    for _ in range(builds):
        error = checkout.fail("build")
        for message in messages:
            assert re.search(f"part/coins[,:] {message}", error), error
        assert "Traceback" not in error
    assert checkout.files() == before


# One fault of each kind is built twice: a failed build must not let the next pass.
@pytest.mark.parametrize(
    ("old", "new", "message", "builds"),
    [
        ("return 2 * n", "return 1 / 0", r"cell 5 .*ZeroDivisionError", 2),
        ("return 2 * n", "return 2 *", r"cell 4 .*SyntaxError", 1),
        ("return 2 * n", "return 4 * n", r"cell 5 .*rukhin-square", 1),
        ("repaired=", "corrected=", r"cell 5 .*reported as 'slip', but is 'false'", 1),
        ("check(\n", "if False: check(\n", r".*rukhin-square", 2),
        ("quote(", "import warnings; warnings.warn('odd'); quote(", r"cell 6 .*odd", 2),
        ("quote(", "import os; os._exit(1); quote(", r"cell 6 .*died", 1),
    ],
)
def test_a_fault_fails_every_build_and_leaves_the_last_site(
    checkout, old, new, message, builds
):
    checkout.edit(old, new)
    assert_fails(checkout, [message], builds)


def test_each_lost_reference_is_named_in_every_build_and_the_last_site_stays(checkout):
    checkout.edit("{eq}`eq-four`", "{eq}`eq-five`")
    checkout.edit("{doc}`problems`", "{doc}`riddles`")
    checkout.edit("{glue:text}`half`", "{glue:text}`all`")
    messages = ["cell 7 .*eq-five", "cell 3 .*riddles", "cell 7 .*'all'"]
    assert_fails(checkout, messages, builds=2)


def test_a_rebuild_runs_only_what_changed_and_writes_what_a_clean_one_would(checkout):
    assert "Nothing has changed" in checkout.succeed("build")
    checkout.edit("{1 / 2:.3f}", "{1 / 2:.5f}")
    checkout.edit("choose(7,", "choose(8,", "book/instructor/problems.md")
    ran = re.findall(r"\] (\S+)", checkout.succeed("build"))
    assert sorted(ran) == ["instructor/problems", "part/coins"]
    assert "0.50000" in checkout.read(PAGE)
    rebuilt, checkout.out = checkout.files(), checkout.root / "clean"
    checkout.succeed("build", "--out", checkout.out)
    assert checkout.files() == rebuilt


def test_an_edit_to_the_prose_runs_nothing_and_reaches_every_copy(checkout):
    checkout.edit("# Coins\n", "# Coins\n\nA new opening.\n\n+++\n\nAnd a new cell.\n")
    assert "Running 0 of 3" in checkout.succeed("build")
    for path in (PAGE, "notebooks/part/coins.ipynb", "worksheets/part/coins.ipynb"):
        assert "A new opening." in checkout.read(path)
    checkout.edit("{eq}`eq-four`", "{eq}`eq-five`")
    assert "part/coins, cell 8 " in checkout.fail("build")


def test_a_change_to_lib_reaches_the_page(checkout):
    checkout.edit("Answer: ", "Result: ", "lib/answers.py")
    assert "Running 3 of 3" in checkout.succeed("build")
    assert "Result: 0.333333" in checkout.read(PAGE)


def test_a_deleted_page_comes_back(checkout):
    (checkout.out / PAGE).unlink()
    assert "Running 0 of 3" in checkout.succeed("build")
    assert "Coins" in checkout.read(PAGE)


def test_a_removed_chapter_leaves_nothing_behind(checkout):
    checkout.edit("  - file: book/part/problems\n", "", "_toc.yml")
    checkout.edit(", as in {doc}`problems`", "")
    (checkout.root / "book/instructor/problems.md").unlink()
    checkout.succeed("build")
    assert not list(checkout.out.rglob("problems*"))
    assert "problems" not in checkout.read("html/_static/passage-index.js")


def test_out_keeps_files_that_the_build_did_not_write(checkout):
    mine = ["notes.txt", "html/CNAME", "notebooks/part/mine.ipynb", "outputs/figures/a"]
    for name in mine:
        (checkout.out / name).write_bytes(b"mine")
    (checkout.out / "worksheets/part/coins.ipynb").write_bytes(b"my answers")
    assert "kept" in checkout.succeed("build")
    assert {checkout.read(name) for name in mine} == {"mine"}
    assert checkout.read("kept/1/worksheets/part/coins.ipynb") == "my answers"


def test_out_refuses_to_overwrite_another_site(checkout, tmp_path):
    theirs = tmp_path / "www/html/index.html"
    theirs.parent.mkdir(parents=True)
    theirs.write_bytes(b"theirs")
    shutil.copytree(checkout.out / ".lossbook/runs", tmp_path / "www/.lossbook/runs")
    assert str(theirs) in checkout.fail("build", "--out", tmp_path / "www")
    assert [path.read_bytes() for path in theirs.parent.iterdir()] == [b"theirs"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no gentle signal")
@pytest.mark.parametrize("signal", [2, 15, 9])
def test_an_interrupted_build_leaves_the_site_and_no_kernel(checkout, tmp_path, signal):
    before = checkout.files()
    started = tmp_path / "started"
    wait = f"import time; open({str(started)!r}, 'w'); time.sleep(300)"
    checkout.edit("answer(1 / 3)", wait)
    with checkout.start("build") as build:
        while not started.exists():
            assert build.poll() is None
            time.sleep(0.1)
        kernels = psutil.Process(build.pid).children(recursive=True)
        assert "another lossbook" in checkout.fail("build")
        build.send_signal(signal)
        assert build.wait(timeout=60) != 0
    assert kernels
    for kernel in psutil.wait_procs(kernels, timeout=10)[1]:
        with suppress(psutil.NoSuchProcess):
            assert kernel.status() == psutil.STATUS_ZOMBIE
    assert checkout.files() == before


def test_a_new_package_runs_everything_and_the_users_settings_change_nothing(
    checkout, tmp_path
):
    spec = {"argv": ["no-such-python"], "display_name": "x", "language": "python"}
    users = {
        "extra/other-2.0.dist-info/METADATA": b"Name: other\nVersion: 2.0\n",
        "ipython/profile_default/startup/exit.py": b"import os; os._exit(1)",
        "jupyter/kernels/python3/kernel.json": json.dumps(spec).encode(),
        "matplotlibrc": b"axes.facecolor: red",
    }
    write_tree(tmp_path, users)
    before = checkout.files()
    assert "Running 3 of 3" in checkout.succeed(
        "build",
        IPYTHONDIR=str(tmp_path / "ipython"),
        JUPYTER_PATH=str(tmp_path / "jupyter"),
        MATPLOTLIBRC=str(tmp_path),
        PYTHONPATH=str(tmp_path / "extra"),
    )
    assert checkout.files() == before


def test_plain_jupyter_book_gives_the_same_pages_and_is_never_stale(checkout):
    pages = [PAGE, "html/book/verdicts.html", "html/book/index.html"]
    ours = [article(checkout.read(page)) for page in pages]
    lossbook, checkout.command = checkout.command, [sys.executable, "-c", PLAIN]
    checkout.succeed("clean", "--all", ".")
    checkout.succeed("build", ".", "-W")
    assert [article(checkout.read(page)) for page in pages] == ours
    assert ".ipynb" not in checkout.read(PAGE)
    assert not [n for n, data in checkout.files("html").items() if b"marker's" in data]

    checkout.edit("def answer(", "def renamed(", "lib/answers.py")
    for _ in range(2):
        assert "ImportError" in checkout.fail("build", ".")

    checkout.edit("def renamed(", "def answer(", "lib/answers.py")
    checkout.command = lossbook
    checkout.succeed("build")
    assert "coins.ipynb" in checkout.read(PAGE)


def test_launch_buttons_wait_for_the_repositorys_address(checkout):
    assert not re.search("mybinder|colab|github.com/", article(checkout.read(PAGE)))
    assert "mybinder" not in checkout.read(PAGE)
    checkout.succeed(
        "build", GITHUB_SERVER_URL="https://github.com", GITHUB_REPOSITORY="owner/name"
    )
    notebook = "notebooks/part/coins.ipynb"
    assert f"v2/gh/owner/name/launch?labpath={notebook}" in checkout.read(PAGE)
    assert f"github/owner/name/blob/launch/{notebook}" in checkout.read(PAGE)
    assert "https://github.com/owner/name" in checkout.read(f"html/{notebook}")
