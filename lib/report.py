"""What a chapter hands to its page: numbers for the prose, tables and files."""

from collections.abc import Iterable, Mapping
from typing import Any

from IPython.display import publish_display_data

# myst-nb fills a {glue:text} role from an output of this type, which Jupyter hides.
_HIDDEN = "application/papermill.record/"


def publish(data: dict[str, str], kind: str, **record: Any) -> None:
    """Show ``data`` in Jupyter, with a record beside it for the book's build."""
    publish_display_data(data, {"lossbook": {"kind": kind, **record}})


def quote(**numbers: object) -> None:
    """Make computed numbers, formatted as they should read, available to the prose."""
    for name, number in numbers.items():
        # myst-nb evaluates the text, which without quotes would turn 0.500 into 0.5.
        data = {f"{_HIDDEN}text/plain": repr(str(number))}
        publish_display_data(
            data, {"scrapbook": {"name": name, "mime_prefix": _HIDDEN}}
        )


def table(columns: Mapping[str, Iterable[object]]) -> None:
    """Show a table, given its columns by heading. Headings and entries are Markdown."""
    rows = [columns, ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    lines = ["| " + " | ".join(map(_entry, row)) + " |" for row in rows]
    publish({"text/markdown": "\n".join(lines)}, "table")


def attach(name: str, text: str) -> None:
    """Add a text file to the book's outputs."""
    note = f"The book's outputs include `{name}`."
    publish({"text/markdown": note}, "file", name=name, text=text)


def _entry(value: object) -> str:
    # A bar would end the entry, even inside maths.
    parts = str(value).split("$")
    parts[::2] = [text.replace("|", "&#124;") for text in parts[::2]]
    parts[1::2] = [maths.replace("|", r"\vert ") for maths in parts[1::2]]
    return "$".join(parts)
