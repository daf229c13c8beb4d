"""Cut the pages into passages, each with an anchor, for the search and the previews."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import count
from pathlib import Path

import snowballstemmer
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from lossbook.site.context import label_at
from lossbook.site.folds import Fold, Summary
from lossbook.source.labels import whose

_INDEX = "_static/passage-index.js"  # a script, since file:// forbids fetching data
_UNSEEN = (nodes.raw, nodes.Invisible, Summary)


@dataclass(frozen=True)
class Passage:
    """``text`` is plain, but for its formulas. ``name`` is as in "Lee, Lemma 5.1"."""

    anchor: str
    kind: str
    section: str
    name: str
    title: str
    text: str


def setup(app: Sphinx) -> None:
    pages: dict[str, list[Passage]] = {}

    def collect(app: Sphinx, doctree: nodes.document, docname: str) -> None:
        if app.builder.name == "html":
            pages[docname] = list(_Cutter(app).cut(doctree, section=""))

    def write(app: Sphinx, error: Exception | None) -> None:
        if pages and not error:
            Path(app.outdir, _INDEX).write_text(_index(app, pages), encoding="utf-8")

    app.connect("builder-inited", _stop_sphinx_search)
    app.connect("doctree-resolved", collect, priority=800)
    app.connect("build-finished", write)


def _stop_sphinx_search(app: Sphinx) -> None:
    """It drops numbers, and finds pages where a reader wants passages."""
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False


class _Cutter:
    """Cuts one page, and gives an anchor to each passage that has none."""

    def __init__(self, app: Sphinx) -> None:
        self._labels = label_at(app)
        self._anchors = (f"passage-{number}" for number in count(1))

    def cut(self, node: nodes.Element, section: str) -> Iterator[Passage]:
        parts = [part for part in node.children if isinstance(part, nodes.Element)]
        if isinstance(node, _UNSEEN):
            return
        if isinstance(node, nodes.section) and (title := _title(node)):
            opening = [p for p in parts if isinstance(p, nodes.paragraph)][:1]
            kind = "section" if section else "page"
            yield self._passage(section, node, kind, title, opening)
            section = title
        elif isinstance(node, Fold) and "claim" in node["classes"]:
            # The verdicts page has its words.
            parts = list(node.findall(nodes.literal_block))
        elif whole := _as_a_whole(node):
            yield self._passage(section, *whole)
            equations = node.findall(nodes.math_block, include_self=False)
            parts = [equation for equation in equations if equation.get("label")]
        for part in parts:
            yield from self.cut(part, section)

    def _passage(
        self,
        section: str,
        target: nodes.Element,
        kind: str,
        title: str,
        content: Sequence[nodes.Node],
    ) -> Passage:
        target["ids"] = target["ids"] or [next(self._anchors)]
        anchor, name = target["ids"][0], ""
        if anchor in self._labels:
            key, label = self._labels[anchor]
            author = "" if label.number.isalpha() else whose(key)
            name = author + "Equation " * (kind == "equation") + label.text
        text = re.sub(r"\s*\n\s*", "\n", "".join(map(self._text, content))).strip()
        # Inside its formula, a comma cannot drop to the next line.
        text = re.sub(r"\\\)([.,;])", r"\1\\)", text)
        return Passage(anchor, kind, section, name, title, text)

    def _text(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.literal_block):
            return node.astext() + "\n"
        if isinstance(node, _UNSEEN):
            return ""
        if not isinstance(node, nodes.Element):
            return node.astext().replace("\n", " ")
        text = "".join(map(self._text, node.children))
        if isinstance(node, nodes.math):
            return rf"\({text}\)"
        if isinstance(node, nodes.math_block):
            found = self._labels.get(node.get("label"))
            return (
                rf"\[{text}" + (rf"\qquad {found[1].text}" if found else "") + "\\]\n"
            )
        if isinstance(node, nodes.row):
            return " | ".join(self._text(entry).strip() for entry in node.children)
        return text + "\n" * isinstance(node, nodes.paragraph)


def _as_a_whole(
    node: nodes.Element,
) -> tuple[nodes.Element, str, str, Sequence[nodes.Node]] | None:
    """If a node is one passage: where to link, its kind, its title and its content."""
    body = node.children[1:]  # after a title, a term or a picture
    match node:
        case nodes.math_block() if node.get("label"):
            return node, "equation", "", [node]
        case nodes.math_block() | nodes.paragraph():
            return node, "text", "", [node]
        case nodes.row():
            return node, "row", "", [node]
        case nodes.literal_block():
            return node, "code", "", [node]
        case nodes.figure():
            return node, "figure", "", body
        case nodes.definition_list_item() if "glossary" in node.parent["classes"]:
            term = next(node.findall(nodes.term))
            return term, "term", term.astext(), body
        case addnodes.desc_signature():
            summary = list(node.parent.findall(nodes.paragraph))[:1]
            return node, "api", node["fullname"], summary
        case _ if "entry" in node["classes"]:
            verdict, _, *words, _ = node.children
            return node, "verdict", verdict.astext().replace(" ", ": ", 1), words
        case _ if "proof" in node["classes"] and "label" in node:
            return node, "result", _title(node), body
        case _ if "exercise" in node["classes"]:
            return node, "exercise", _title(node), body
    return None


def _title(node: nodes.Element) -> str:
    titles = (part for part in node.children if isinstance(part, nodes.title))
    return "".join(title.astext() for title in titles).strip()


def _index(app: Sphinx, pages: dict[str, list[Passage]]) -> str:
    """The passages of each page, and the words of the book that share a stem."""
    prose = " ".join(f"{p.title} {p.text}" for page in pages.values() for p in page)
    stem = snowballstemmer.stemmer("english").stemWord
    families = defaultdict(list)
    for word in sorted(set(re.findall("[a-z]{3,}", prose.lower()))):
        families[stem(word)].append(word)
    index = {
        "families": [words for words in families.values() if len(words) > 1],
        "pages": [
            {
                "path": app.builder.get_target_uri(docname),
                "title": app.env.titles[docname].astext(),
                "passages": [astuple(passage) for passage in passages],
            }
            for docname, passages in sorted(pages.items())
        ],
    }
    return f"window.passageIndex = {json.dumps(index, separators=(',', ':'))};\n"
