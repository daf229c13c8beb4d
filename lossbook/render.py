"""Have Jupyter Book make pages from executed notebooks, with warnings as errors."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import yaml
from nbformat import NotebookNode

from lossbook import BookError
from lossbook.execute import kernel_settings
from lossbook.source import INSTRUCTOR, Book

_JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"


@contextmanager
def rendered(
    book: Book, runs: Mapping[str, NotebookNode], builder: str = "html"
) -> Iterator[Path]:
    """The folder that a builder writes. Each time starts afresh, so none is stale."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        stage = Path(scratch).resolve()
        _stage(book, runs, stage)
        command = [sys.executable, "-c", _JUPYTER_BOOK, "build", str(stage)]
        result = subprocess.run(
            [*command, "--builder", builder, "-W", "--keep-going", "-q"],
            capture_output=True,
            cwd=stage,
            encoding="utf-8",
            env=os.environ | kernel_settings(book) | {"NO_COLOR": "1"},
        )
        if result.returncode:
            raise BookError(_complaints(book, stage, result.stderr or result.stdout))
        yield stage / "_build" / builder


def _stage(book: Book, runs: Mapping[str, NotebookNode], stage: Path) -> None:
    """A copy of the sources in which each chapter is its executed notebook."""
    left_out = shutil.ignore_patterns("*.md", "*.ipynb", ".*", INSTRUCTOR.strip("/"))
    shutil.copytree(book.root / "book", stage / "book", ignore=left_out)
    shutil.copy(book.root / "_toc.yml", stage)
    config = deepcopy(book.config)
    config.setdefault("execute", {})["execute_notebooks"] = "off"
    config["sphinx"]["config"] |= {"lossbook_root": str(book.root)}
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    for name, page in book.pages.items():
        if name.startswith(INSTRUCTOR):
            continue
        if name in runs:
            notebook = deepcopy(runs[name])
            # With this, Sphinx reports the lines of the Markdown source.
            lines = [cell.metadata["line"] - 1 for cell in notebook.cells]
            notebook.metadata["source_map"] = lines
            nbformat.write(notebook, stage / f"book/{name}.ipynb")
        else:
            (stage / f"book/{name}.md").write_text(page.text, encoding="utf-8")


def _complaints(book: Book, stage: Path, output: str) -> str:
    """Sphinx's messages, with each place named as the author knows it."""

    def place(match: re.Match[str]) -> str:
        name = Path(match[1]).as_posix()
        known = name in book.pages and match[2]
        return book.pages[name].place(int(match[2])) if known else name

    # Jupyter Book's own traceback, at the end, says only that Sphinx failed.
    output = output.partition("Traceback (most recent")[0].strip() or output
    location = re.escape(str(stage / "book")) + r".([\w/\\-]+)[.\w]*(?::(\d+))?"
    return "the site did not build\n" + re.sub(location, place, output).strip()
