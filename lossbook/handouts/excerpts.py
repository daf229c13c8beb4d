"""What a slide takes from the book by its label."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

from docutils.nodes import make_id
from nbformat import NotebookNode

from lossbook import BookError
from lossbook.handouts.markup import Plain
from lossbook.run.records import quoted, records
from lossbook.source.blocks import directive, tokens
from lossbook.source.book import Book
from lossbook.source.labels import labels_of, whose

_HEADING = re.compile(r"^(?:\((\S+)\)=\n+)?#+ ", re.MULTILINE)
# It belongs to the chapter's sentence. The stop in \right. and the comma in \, do not.
_LAST_STOP = re.compile(r"(?<!\\right)(?<!\\)[.,](?=\s*(\\end\{\w+\})?\Z)")


@dataclass(frozen=True)
class Excerpt:
    """A record from a run, or else plain Markdown under the key ``text``."""

    kind: str
    page: str
    anchor: str
    name: str
    content: dict[str, Any]


class Excerpts:
    def __init__(self, book: Book, runs: Mapping[str, NotebookNode]) -> None:
        self.labels = labels_of(book)
        self.numbers = {
            f"{page}::{name}": number
            for page, run in runs.items()
            for name, number in quoted(run.cells).items()
        }
        self._book, self._runs = book, runs
        self._pages = {name: label.page for name, label in self.labels.items()}
        self._pages |= {f"claim-{k}": c["chapter"] for k, c in book.register().items()}
        self._on = cache(lambda page: dict(self._read(page)))

    def find(self, label: str, place: str) -> Excerpt:
        if label not in self._pages:
            nearest = get_close_matches(label, self._pages, n=1)
            hint = f". Did you mean {nearest[0]}?" if nearest else ""
            problem = f"{label!r} is neither a label nor a file beside the deck"
            raise BookError(f"{place}: {problem}{hint}")
        page = self._pages[label]
        if not page or label not in self._on(page):
            raise BookError(
                f"{place}: {label!r} is no figure, equation, result, exercise, claim "
                "or section with a computed table"
            )
        return self._on(page)[label]

    def _read(self, page: str) -> Iterator[tuple[str, Excerpt]]:
        run = self._runs.get(page) or self._book.pages[page].notebook()
        plain = Plain(page, self.labels, quoted(run.cells))
        section = ""
        for cell in run.cells:
            if cell.cell_type == "markdown":
                yield from self._statements(cell.source, plain)
                section = [section, *_HEADING.findall(cell.source)][-1]
            for figure in records([cell], "figure"):
                label = f"fig-{figure['name']}"
                yield label, Excerpt("figure", page, label, plain.name(label), figure)
            for claim in records([cell], "claim"):
                label, name = (
                    f"claim-{claim['id']}",
                    whose(claim["id"]) + claim["place"],
                )
                yield label, Excerpt("claim", page, make_id(label), name, claim)
            if section and (table := next(records([cell], "table"), None)):
                name, text = plain.name(section), table["data"]["text/markdown"]
                yield section, Excerpt("text", page, section, name, {"text": text})
                section = ""  # only its first

    def _statements(self, text: str, plain: Plain) -> Iterator[tuple[str, Excerpt]]:
        for token, _ in tokens(text):
            if token.type == "math_block_label":
                label, number = token.info, self.labels[token.info].number
                name, tag = f"{whose(label)}({number})", rf" \tag{{{number}}}"
                if number.isalpha():  # which means nothing away from its page
                    name, tag = plain.name(f"/book/{plain.page}"), ""
                tex = _LAST_STOP.sub("", token.content.strip())
                content = {"text": f"$$\n{tex}{tag}\n$$"}
                anchor = make_id(f"equation-{label}")
                yield label, Excerpt("text", plain.page, anchor, name, content)
            elif block := directive(token):
                if label := block.label:
                    content = {"title": block.title, "text": plain.text(block.body)}
                    kind = "exercise" if block.kind == "exercise" else "proof"
                    name = whose(label) + plain.name(label)
                    yield label, Excerpt(kind, plain.page, label, name, content)
                yield from self._statements(block.body, plain)
