"""The miniature's form in Chromium: served, on a static host, and opened as a file."""

import json
import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from tarfile import open as open_tar
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from lossbook.commands.serve import Server
from lossbook.site.forms import MEGABYTES, PYODIDE_VERSION
from tests.browser.conftest import browser  # noqa: F401
from tools.try_in_pyodide import in_background, static_host

PAGE = "book/part/coins.html"
WHEEL = "numpy==2.6.0 --no-deps --only-binary :all: --python-version 3.14"
WHEEL += " --platform pyemscripten_2026_0_wasm32"


@pytest.fixture(scope="module")
def pyodide(pytestconfig):
    """A folder with Pyodide's core from npm, and NumPy for it from PyPI."""
    folder = pytestconfig.cache.mkdir(f"pyodide-{PYODIDE_VERSION}")
    if (folder / "ready").exists():
        return folder
    if not (npm := shutil.which("npm")):
        give_up = (
            pytest.fail if "LOSSBOOK_REQUIRE_BROWSER" in os.environ else pytest.skip
        )
        give_up("npm was not found")
    pip = [sys.executable, "-m", "pip", "download", *WHEEL.split()]
    for command in ([npm, "pack", f"pyodide@{PYODIDE_VERSION}"], pip):
        subprocess.run(command, cwd=folder, check=True, timeout=300)
    with open_tar(next(folder.glob("*.tgz"))) as archive:
        for member in archive:
            content = archive.extractfile(member).read()
            (folder / Path(member.name).name).write_bytes(content)
    lock = json.loads((folder / "pyodide-lock.json").read_bytes())
    wheel = next(folder.glob("*.whl"))
    digest = sha256(wheel.read_bytes()).hexdigest()
    lock["packages"]["numpy"] |= {"file_name": wheel.name, "sha256": digest}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
    (folder / "ready").touch()
    return folder


@pytest.fixture(scope="module")
def site(miniature, tmp_path_factory):
    """The miniature needs no SciPy, which only Pyodide's own host has for it."""
    book = miniature.copy(tmp_path_factory.mktemp("host"))
    book.edit("  config:\n", "  config:\n    lossbook_pyodide: python\n", "_config.yml")
    book.succeed("build")
    return book.out / "html"


@pytest.fixture(scope="module")
def served(site):
    with in_background(Server(site, 0)) as address:
        yield address + PAGE


@pytest.fixture
def hosted(site):
    """Under a sub-path, as on GitHub Pages."""
    with static_host(site.parent) as address:
        yield f"{address}html/{PAGE}"


@pytest.fixture
def page(browser):  # noqa: F811
    with browser.new_context() as context:
        context.route("https://**", lambda route: route.abort())
        page = context.new_page()
        page.asked, errors = [], []
        context.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []
        assert [url for url in page.asked if url.startswith("https:")] == []


def submit(page, **texts):
    for name, text in texts.items():
        page.fill(f".try-it [name={name}]", text)
    page.get_by_role("button", name="Compute").click()


def result(page):
    return page.locator(".tag_try-it .cell_output")


def status(page):
    return page.locator(".try-it .status")


def test_a_served_form_computes_shares_and_resets(page, served):
    page.goto(served)
    page.get_by_label("Shout").uncheck()
    submit(page, n="1e2", chance="1/4", sizes="3, 4 5")
    expect(result(page)).to_contain_text("is 200, and <i>the sizes</i> sum to 12.")
    expect(result(page).locator("td")).to_have_text(["3", "4", "5"])
    expect(result(page).locator("th mjx-container")).to_have_count(1)
    with page.expect_download() as saving:
        result(page).get_by_role("link", name="values.txt").click()
    assert saving.value.path().read_bytes() == b"[100, 0.25, [3, 4, 5], False]"

    shared = page.url
    page.get_by_role("button", name="Reset").click()
    expect(result(page)).to_contain_text("Twice 2 is 4")
    expect(result(page).locator("th mjx-container")).to_have_count(1)
    assert urlsplit(page.url).query == ""
    page.goto(shared)
    expect(result(page)).to_contain_text("Twice 100 is 200")
    expect(page.get_by_label("Shout")).not_to_be_checked()


def test_a_bad_value_gets_a_message_beside_its_field(page, served):
    page.goto(f"{served}?n=%3Cb%3E")
    expect(page.get_by_label("Tosses")).to_have_value("<b>")
    for name, text, message in [
        ("n", "0", "Give a whole number from 1 to 1000."),
        ("n", "2.5", "Give a whole number"),
        ("n", "0x10", "Give a whole number"),
        ("n", "1.000", "no separator"),
        ("n", "13", "n must not be <b>13</b>"),
        ("chance", "", "Give a number from 0 to 1."),
        ("chance", "0,5", "with no comma"),
        ("sizes", "1,000", "commas separate entries"),
        ("sizes", "2, 0", "Give whole numbers from 1 to 10000."),
    ]:
        page.get_by_role("button", name="Reset").click()
        submit(page, **{name: text})
        expect(page.locator(f".field:has([name={name}]) .fault")).to_contain_text(
            message
        )
        expect(page.locator(f"[name={name}]")).to_be_focused()
        expect(status(page)).to_contain_text("for other settings")


def stop_and_go_on(page):
    submit(page, n="999")
    expect(status(page)).to_contain_text("Computing…")
    expect(page.locator(".try-it progress")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(status(page)).to_contain_text("Stopped.")
    submit(page, n="21")
    expect(result(page)).to_contain_text("Twice 21 is 42")


def test_a_served_form_can_be_stopped(page, served):
    page.goto(served)
    stop_and_go_on(page)


def test_pyodide_is_fetched_when_asked_for_computes_and_stops(
    page, hosted, site, pyodide, request
):
    shutil.copytree(pyodide, site / "python")
    request.addfinalizer(lambda: shutil.rmtree(site / "python"))
    page.goto(f"{hosted}?n=30&sizes=5,6")
    expect(status(page)).to_contain_text(f"up to {MEGABYTES} MB from 127.0.0.1")
    assert [url for url in page.asked if "/python/" in url] == []
    submit(page)
    expect(result(page)).to_contain_text("is 60, and <i>the sizes</i> sum to 11.")
    assert [url for url in page.asked if url.endswith(".whl")]
    stop_and_go_on(page)


def test_by_default_pyodide_comes_from_its_own_address(miniature):
    address = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
    assert f'data-pyodide="{address}"' in miniature.read(f"html/{PAGE}")


def test_without_python_the_page_links_the_other_ways(page, hosted, site):
    other_ways = page.get_by_role("link", name="Other ways to run it")
    page.goto(hosted)
    submit(page, n="3")
    expect(status(page)).to_contain_text("Python could not be loaded")
    expect(other_ways).to_have_attribute("href", "../running.html")
    page.goto((site / PAGE).as_uri())
    expect(status(page)).to_contain_text("opened as a file")
    expect(other_ways).to_be_visible()


def test_an_exercise_says_whether_an_answer_is_right(page, site):
    page.goto((site / PAGE).as_uri())
    box = page.locator(".exercise .answer-box")
    for text, reply in [
        ("", "No answer yet."),
        ("0.333", "Right."),
        ("0.33", "Not yet."),
        (" 1 / 3 ", "Right."),
        ("0,333", "no comma"),
        ("a third", "Write a number"),
    ]:
        box.get_by_label("Your answer").fill(text)
        box.get_by_role("button", name="Check").click()
        expect(box.locator("output")).to_contain_text(reply)
