"""The book that a Sphinx build is about."""

from functools import cache
from pathlib import Path

from docutils.nodes import make_id
from sphinx import addnodes
from sphinx.application import Sphinx

from lossbook.source.book import Book
from lossbook.source.labels import Label, labels_of


@cache
def book_of(app: Sphinx) -> Book:
    return Book.at(Path(app.config.lossbook_root or app.srcdir))


@cache
def labels(app: Sphinx) -> dict[str, Label]:
    return labels_of(book_of(app))


@cache
def label_at(app: Sphinx) -> dict[str, tuple[str, Label]]:
    """Each numbered label, with its name, by every anchor that Sphinx may give it."""
    return {
        anchor: (name, label)
        for name, label in labels(app).items()
        for anchor in (name, make_id(name), make_id(f"equation-{name}"))
        if label.number
    }


def is_staged(app: Sphinx) -> bool:
    """True under `lossbook`, and false in a plain Jupyter Book build."""
    return bool(app.config.lossbook_root)


def parts_of(app: Sphinx) -> dict[str, str | None]:
    """The caption under which ``_toc.yml`` lists each page but the first."""
    parts = app.env.tocs[app.config.root_doc].findall(addnodes.toctree)
    return {page: part["caption"] for part in parts for page in part["includefiles"]}


def page_name(docname: str) -> str:
    return docname.removeprefix("book/")
