"""The PDF of the book, printed by Chromium from Sphinx's single page."""

from io import BytesIO
from pathlib import Path

from playwright.sync_api import Page
from pypdf import PdfReader, PdfWriter

from lossbook import BookError
from lossbook.handouts.chromium import browser, opened

PDF = "loss-and-risk.pdf"
_MOST_PRINTS = 4

_FIND_TOO_WIDE = """() => [...document.querySelectorAll("main :is(p, pre, table, svg)")]
    .filter(part => part.checkVisibility())
    .filter(part => part.getBoundingClientRect().right > document.body.clientWidth + 1
        || part.scrollWidth > part.clientWidth + 1)
    .map(part => part.closest("[id]").id)"""

_FIND_LOST_TARGETS = """() => [...document.querySelectorAll("a[href^='#']")]
    .map(link => decodeURIComponent(link.hash))
    .filter(target => !document.getElementById(target.slice(1)))"""

_LIST_CONTENTS = """() => [...document.querySelectorAll(".contents a")]
    .map(a => [a.hash.slice(1), a.firstChild.data, a.matches(".chapter")])"""

# Chromium's page breaks depend on what is left from the print before.
_FORGET_LAYOUT = """() => {
    document.body.hidden = true;
    document.body.getBoundingClientRect();
    document.body.hidden = false;
}"""

_FILL_CONTENTS = """numbers => {
    for (const link of document.querySelectorAll(".contents a"))
        link.lastElementChild.textContent = numbers[link.hash.slice(1)];
}"""


def printed(program: str, file: Path) -> bytes:
    """The PDF of the one-page book, with the numbers filled into its contents."""
    with browser(program) as chromium:
        page = opened(chromium, file.parent, file.name)
        page.evaluate("readyForPaper")
        if places := page.evaluate(_FIND_TOO_WIDE):
            raise BookError(f"something under #{places[0]} is too wide for the paper")
        if targets := page.evaluate(_FIND_LOST_TARGETS):
            raise BookError(f"a link leads to {targets[0]}, which is not in the PDF")
        document, numbers = _paginated(page)
        return _with_bookmarks(document, page.evaluate(_LIST_CONTENTS), numbers)


def _paginated(page: Page) -> tuple[PdfReader, dict[str, int]]:
    """Only a print can tell where each anchor falls. Print until the contents agree."""
    numbers: dict[str, int] = {}
    for attempt in range(_MOST_PRINTS):
        is_trial = attempt == 0
        page.evaluate(_FORGET_LAYOUT)
        content = page.pdf(prefer_css_page_size=True, tagged=not is_trial)
        document = PdfReader(BytesIO(content))
        listed, numbers = numbers, _page_numbers(document)
        if listed == numbers:
            return document, numbers
        page.evaluate(_FILL_CONTENTS, numbers)
    raise BookError("the page numbers change each time that the book is printed")


def _page_numbers(document: PdfReader) -> dict[str, int]:
    return {
        name.removeprefix("/"): index + 1
        for name, place in document.named_destinations.items()
        if (index := document.get_destination_page_number(place)) is not None
    }


def _with_bookmarks(
    document: PdfReader, contents: list[tuple[str, str, bool]], numbers: dict[str, int]
) -> bytes:
    """Chromium's own bookmarks repeat the words of a heading that opens a page."""
    writer = PdfWriter(document, incremental=True)
    writer.add_outline_item(title="Contents", page_number=1)
    chapter = None
    for anchor, title, is_chapter in contents:
        index = numbers[anchor] - 1
        if is_chapter:
            chapter = writer.add_outline_item(
                title=title, page_number=index, is_open=False
            )
        else:
            writer.add_outline_item(title=title, page_number=index, parent=chapter)
    writer.page_mode = "/UseOutlines"
    writer.write(buffer := BytesIO())
    return buffer.getvalue()
