"""The book that a Sphinx build is about."""

from functools import cache
from pathlib import Path

from sphinx.application import Sphinx

from lossbook.source import Book


@cache
def book_of(app: Sphinx) -> Book:
    return Book.at(Path(app.config.lossbook_root or app.srcdir))


def is_staged(app: Sphinx) -> bool:
    """True under `lossbook`, and false in a plain Jupyter Book build."""
    return bool(app.config.lossbook_root)


def page_name(docname: str) -> str:
    return docname.removeprefix("book/")
