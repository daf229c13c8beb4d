"""Print the whole book with Chromium."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from playwright.sync_api import Browser, Error, Page, sync_playwright
from pypdf import PdfReader

from lossbook import BookError
from lossbook.build import current_runs
from lossbook.chromium import VARIABLE, find_chromium
from lossbook.destination import Destination
from lossbook.render import rendered
from lossbook.site import volume
from lossbook.source import Book

PDF = "loss-and-risk.pdf"
_OLDEST_CHROMIUM = 131  # the first to print page numbers from a style sheet
_PATIENCE = 600_000  # milliseconds

_FIND_TOO_WIDE = """() => [...document.querySelectorAll("main :is(p, pre, table, svg)")]
    .filter(part => part.checkVisibility())
    .filter(part => part.getBoundingClientRect().right > document.body.clientWidth + 1
        || part.scrollWidth > part.clientWidth + 1)
    .map(part => part.closest("[id]").id)"""

_FIND_LOST_TARGETS = """() => [...document.querySelectorAll("a[href^='#']")]
    .map(link => decodeURIComponent(link.hash))
    .filter(target => !document.getElementById(target.slice(1)))"""

_FILL_CONTENTS = """numbers => {
    for (const link of document.querySelectorAll(".contents a"))
        link.lastElementChild.textContent = numbers[link.hash.slice(1)];
}"""


def print_book(book: Book, out: Path) -> Path:
    """Write the PDF under ``out``, running any chapter that has changed."""
    program = find_chromium()
    _require_recent(program)
    destination = Destination(out)
    with destination.locked():
        runs = current_runs(book, destination)
        print("Printing the book", flush=True)
        with rendered(book, runs, builder=volume.BUILDER) as site:
            # Sphinx writes the page's paths as if it stood in the top folder.
            page = (site / "book" / "index.html").rename(site / "volume.html")
            destination.replace({PDF: printed(program, page)}, [PDF])
    return out / PDF


def _require_recent(program: str) -> None:
    with _browser(program) as browser:
        version = int(browser.version.split(".")[0])
    if version < _OLDEST_CHROMIUM:
        raise BookError(
            f"{program} is version {version}, and printing needs {_OLDEST_CHROMIUM} or "
            f"later. Update it, or set {VARIABLE} to the path of a newer one."
        )


def printed(program: str, file: Path) -> bytes:
    """The PDF of the one-page book, with the numbers filled into its contents."""
    with _browser(program) as browser:
        page = browser.new_page()
        page.set_default_timeout(_PATIENCE)
        page.emulate_media(media="print")
        page.goto(file.as_uri())
        page.wait_for_selector("html.ready", state="attached")
        if places := page.evaluate(_FIND_TOO_WIDE):
            raise BookError(f"something under #{places[0]} is too wide for the paper")
        if targets := page.evaluate(_FIND_LOST_TARGETS):
            raise BookError(f"a link leads to {targets[0]}, which is not in the PDF")
        page.evaluate(_FILL_CONTENTS, _page_numbers(page))
        return page.pdf(prefer_css_page_size=True, outline=True, tagged=True)


def _page_numbers(page: Page) -> dict[str, int]:
    """Where each anchor falls. Only a trial print can tell."""
    trial = PdfReader(BytesIO(page.pdf(prefer_css_page_size=True)))
    return {
        name.removeprefix("/"): index + 1
        for name, place in trial.named_destinations.items()
        if (index := trial.get_destination_page_number(place)) is not None
    }


@contextmanager
def _browser(program: str) -> Iterator[Browser]:
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program)
    except Error as error:
        reason = error.message.splitlines()[0]
        raise BookError(f"{program} could not print the book: {reason}") from error
