"""What each label of the book is called: "(2.1)", "Lemma 5.1", "Exercise 12".

The site and the plain notebooks both take their numbers from here, so they agree.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from string import ascii_lowercase

from pybtex.database import parse_file

from lossbook import BookError
from lossbook.source.blocks import directive, tokens
from lossbook.source.book import Book, Page

_PAPERS_OWN = re.compile(r"(?:eq-)?(?:rukhin|lee)-(?:[a-z]+-)?(\d[\d.]*)")
_PROBLEM_SET = re.compile(r"(?:problem-set-(\d+)|examination)$")


@dataclass(frozen=True)
class Label:
    page: str
    text: str
    number: str = ""


def whose(name: str) -> str:
    """Such as "Lee, " if a label or a claim's id belongs to a paper."""
    paper = re.match("(?:eq-)?(rukhin|lee)-", name)
    return f"{paper[1].title()}, " if paper else ""


def labels_of(book: Book) -> dict[str, Label]:
    """What every label, citation key and page (as ``/book/name``) is called."""
    labels = dict(_citations(book))
    counts: Counter[str] = Counter()
    for page in book.public_pages.values():
        headings = list(_headings(page))
        title = headings[0][0] if headings else page.name
        labels[f"/book/{page.name}"] = Label(page.name, title)
        for heading, names in headings:
            labels |= dict.fromkeys(names, Label(page.name, heading))
        counts["equation"] = 0
        # A problem set is handed out alone, so it numbers its own: 2.1, 2.2, …
        problem_set = _PROBLEM_SET.search(page.name)
        for kind, label in _numbered(page):
            if label in labels:
                other = labels[label].page
                raise BookError(f"{page.name}: {other} already has the label {label}")
            if own := _PAPERS_OWN.fullmatch(label):
                number = own[1]
            elif problem_set and kind == "exercise":
                counts[page.name] += 1
                number = f"{problem_set[1] or 'E'}.{counts[page.name]}"
            else:
                counts[kind] += 1
                number = _letters(counts[kind]) if kind == "equation" else counts[kind]
            text = f"({number})" if kind == "equation" else f"{kind.title()} {number}"
            labels[label] = Label(page.name, text, str(number))
    return labels


def _headings(page: Page) -> Iterator[tuple[str, list[str]]]:
    """Each heading of a page, with the labels that stand just above it."""
    texts = [c.source for c in page.notebook().cells if c.cell_type == "markdown"]
    names = []
    for (token, _), (following, _) in pairwise(chain(*map(tokens, texts))):
        if token.type == "myst_target":
            names.append(token.content)
            continue
        if token.type == "heading_open":
            yield following.content, names
        names = []


def _numbered(page: Page) -> Iterator[tuple[str, str]]:
    """The kind and label of all that a page numbers, in order."""
    for cell in page.notebook().cells:
        if cell.cell_type == "markdown":
            yield from _in_markdown(cell.source)
        else:
            yield from (("figure", f"fig-{name}") for name in _figures(cell.source))


def _in_markdown(text: str) -> Iterator[tuple[str, str]]:
    for token, _ in tokens(text):
        if token.type == "math_block_label":
            yield "equation", token.info
        elif block := directive(token):
            if block.label:
                yield block.kind.removeprefix("prf:"), block.label
            yield from _in_markdown(block.body)


def _figures(code: str) -> Iterator[str]:
    try:
        tree = ast.parse(code)
    except SyntaxError:  # the run reports it, with the cell
        return
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: call.lineno):
        match call:
            case ast.Call(
                ast.Name("show" | "slider"), [_, ast.Constant(str(name)), *_]
            ):
                yield name


def _letters(count: int) -> str:
    """a, b, … z, aa, bb, …"""
    rounds, position = divmod(count - 1, len(ascii_lowercase))
    return ascii_lowercase[position] * (rounds + 1)


def _citations(book: Book) -> Iterator[tuple[str, Label]]:
    for path in (book.root / "book").glob("*.bib"):
        for key, entry in parse_file(path, encoding="utf-8").entries.items():
            names = " and ".join(p.last_names[0] for p in entry.persons["author"])
            yield key, Label("", f"{names} ({entry.fields.get('year', 'no date')})")
