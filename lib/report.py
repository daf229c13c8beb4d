"""What a chapter hands to its page: numbers for the prose, tables and files."""

import os
import sys
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, Literal

# myst-nb fills a {glue:text} role from an output of this type, which Jupyter hides.
_HIDDEN = "application/papermill.record/"


def audience() -> Literal["form", "build", "notebook"]:
    """Whom outputs are for: a page's form, the book's build, or a reader's Jupyter."""
    if hasattr(sys.stdout, "outputs"):  # A form puts its transcript there.
        return "form"
    return "build" if "LOSSBOOK_BUILD" in os.environ else "notebook"


def publish_display_data(data: dict[str, str], metadata: dict[str, Any]) -> None:
    if hasattr(sys.stdout, "outputs"):
        sys.stdout.outputs.append(metadata["lossbook"] | {"data": data})
    else:
        from IPython import display  # which a form then need not download

        display.publish_display_data(data, metadata)


def publish(data: dict[str, str], kind: str, **record: Any) -> None:
    """Show ``data`` in Jupyter, with a record beside it for the book's build."""
    publish_display_data(data, {"lossbook": {"kind": kind, **record}})


def quote(**numbers: object) -> None:
    """Make computed numbers, formatted as they should read, available to the prose."""
    for name, number in numbers.items():
        # myst-nb evaluates the text, which without quotes would turn 0.500 into 0.5.
        data = {f"{_HIDDEN}text/plain": repr(str(number))}
        metadata = {"scrapbook": {"name": name, "mime_prefix": _HIDDEN}}
        publish_display_data(data, metadata)


def table(columns: Mapping[str, Iterable[object]]) -> None:
    """Show a table, given its columns by heading. Headings and entries are Markdown."""
    rows = [columns, ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    lines = ["| " + " | ".join(map(_entry, row)) + " |" for row in rows]
    publish({"text/markdown": "\n".join(lines)}, "table")


def attach(name: str, text: str) -> None:
    """Offer a text file: as a download on the page, or saved beside the notebook."""
    note = f"Run this cell to save `{name}` beside the notebook."
    if audience() == "notebook":
        note = f"Saved `{_saved(Path(name), text.encode())}` beside the notebook."
    publish({"text/markdown": note}, "file", name=name, text=text)


def _saved(wanted: Path, content: bytes) -> Path:
    """Write a file, under a numbered name if it would replace a different one."""
    path, numbers = wanted, count(2)
    while path.exists() and path.read_bytes() != content:
        path = wanted.with_stem(f"{wanted.stem} ({next(numbers)})")
    if not path.exists():
        path.write_bytes(content)
    return path


def _entry(value: object) -> str:
    # A bar would end the entry, even inside maths.
    parts = str(value).split("$")
    parts[::2] = [text.replace("|", "&#124;") for text in parts[::2]]
    parts[1::2] = [maths.replace("|", r"\vert ") for maths in parts[1::2]]
    return "$".join(parts)
