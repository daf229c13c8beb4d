"""Arrange Sphinx's single page as a printed volume: chapters, contents and links."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from lossbook.site.context import parts_of

BUILDER = "singlehtml"
_DOCUMENT = "#document-"


@dataclass(frozen=True)
class Chapter:
    """An entry in the contents. Each of its sections is an anchor and a title."""

    part: str | None
    anchor: str
    title: str
    sections: list[tuple[str, str]]


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _share_handlers)
    app.connect("doctree-resolved", _arrange, priority=900)
    app.connect("html-page-context", _choose_template)


def _share_handlers(app: Sphinx) -> None:
    """Once one extension has handlers for this builder, Sphinx ignores HTML's."""
    handlers = app.registry.translation_handlers
    handlers[BUILDER] = handlers["html"] | handlers.get(BUILDER, {})


def _arrange(app: Sphinx, doctree: nodes.document, root: str) -> None:
    if app.builder.name != BUILDER:
        return
    # Sphinx nests every page inside the first. Set them side by side.
    pages = list(doctree.findall(addnodes.start_of_file))
    for page in pages:
        page.parent.remove(page)
    first = addnodes.start_of_file("", *doctree.children, docname=root)
    pages.insert(0, first)
    doctree[:] = pages
    _keep_anchors_apart(pages)

    cover = first.next_node(nodes.figure)
    doctree["cover"] = cover[0].astext() if cover else ""
    parts = parts_of(app)
    doctree["chapters"] = []
    for page in pages:
        top = _sections(page)[0]
        part = parts.get(page["docname"])
        title = "Overview" if page is first else top[0].astext()
        sections = [(s["ids"][0], s[0].astext()) for s in _sections(top)]
        doctree["chapters"].append(Chapter(part, top["ids"][0], title, sections))
        if part:
            top.insert(0, nodes.paragraph("", part, classes=["part"]))


def _sections(parent: nodes.Element) -> list[nodes.section]:
    return [child for child in parent.children if isinstance(child, nodes.section)]


def _keep_anchors_apart(pages: list[addnodes.start_of_file]) -> None:
    """Many pages have a section "exercises". Each link must reach the one it meant."""
    uses = Counter(
        anchor for p in pages for e in p.findall(nodes.Element) for anchor in e["ids"]
    )
    tops = {page["docname"]: _sections(page)[0] for page in pages}

    def unique(docname: str, anchor: str) -> str:
        return f"{docname.replace('/', '-')}-{anchor}" if uses[anchor] > 1 else anchor

    for page in pages:
        here = page["docname"]
        for element in page.findall(nodes.Element):
            # Sphinx finds a figure's number by its first id, which is unique already.
            element["ids"] = [unique(here, anchor) for anchor in element["ids"]]
    for page in pages:
        for link in page.findall(nodes.reference):
            if "refid" in link:
                link["refid"] = unique(page["docname"], link["refid"])
            elif link.get("refuri", "").startswith(_DOCUMENT):
                address = link.attributes.pop("refuri").removeprefix(_DOCUMENT)
                there, _, anchor = address.partition("#")
                link["refid"] = unique(there, anchor) or tops[there]["ids"][0]


def _choose_template(
    app: Sphinx,
    page: str,
    template: str,
    context: dict[str, Any],
    doctree: nodes.document | None,
) -> str | None:
    if doctree is None or "chapters" not in doctree:
        return None
    context["chapters"] = doctree["chapters"]
    context["cover"] = doctree["cover"]
    context["docstitle"] = app.config.html_title
    return "volume.html"
