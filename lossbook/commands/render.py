"""Have Jupyter Book make pages from executed notebooks, with warnings as errors."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import yaml
from nbformat import NotebookNode

from lossbook import BookError
from lossbook.destination import lock_of
from lossbook.run.cache import RunCache, Runs
from lossbook.run.execute import kernel_settings
from lossbook.source.book import INSTRUCTOR, Book

# The process is short-lived. Collecting its garbage, at exit too, would take seconds.
# Importing `lossbook` first saves seconds more: see its `__init__`.
_JUPYTER_BOOK = """
import atexit, gc
gc.disable()
atexit.register(gc.freeze)
import lossbook
from jupyter_book.cli.main import main
main()
"""


class Renderer:
    """Jupyter Book at work on a fresh copy of the sources, so that no page is stale.

    It starts at once, on the runs that are ready. The notebook of a chapter that is
    still due is locked until `add` has written it, and Sphinx waits for that lock.
    """

    def __init__(self, book: Book, cache: RunCache, builder: str = "html") -> None:
        self._book, self._builder = book, builder
        with ExitStack() as stack:
            scratch = TemporaryDirectory(ignore_cleanup_errors=True)
            self._stage = Path(stack.enter_context(scratch)).resolve()
            awaited = [page.name for page in cache.due if page.is_public]
            _stage(book, cache.ready, awaited, self._stage)
            self._locks = {
                name: stack.enter_context(lock_of(self._stage / f"book/{name}.ipynb"))
                for name in awaited
            }
            self._process = stack.enter_context(self._start())
            stack.callback(self._process.kill)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def add(self, name: str, run: NotebookNode) -> None:
        """Hand over a chapter that has now run."""
        if name in self._locks:
            _write(run, self._stage / f"book/{name}.ipynb")
            self._locks[name].release()

    def finish(self) -> Path:
        """Wait for the site, and return its folder."""
        output, errors = self._process.communicate()
        if self._process.returncode:
            raise BookError(_complaints(self._book, self._stage, errors or output))
        return self._stage / "_build" / self._builder

    def _start(self) -> subprocess.Popen[str]:
        command = [sys.executable, "-c", _JUPYTER_BOOK, "build", str(self._stage)]
        return subprocess.Popen(
            [*command, "--builder", self._builder, "-W", "--keep-going", "-q"],
            cwd=self._stage,
            encoding="utf-8",
            env=os.environ | kernel_settings(self._book) | {"NO_COLOR": "1"},
            stderr=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )


def _stage(book: Book, ready: Runs, awaited: list[str], stage: Path) -> None:
    """Copy the sources, each chapter as its run or as an empty place for it."""
    left_out = shutil.ignore_patterns("*.md", "*.ipynb", ".*", INSTRUCTOR.strip("/"))
    shutil.copytree(book.root / "book", stage / "book", ignore=left_out)
    shutil.copy(book.root / "_toc.yml", stage)
    for name, page in book.public_pages.items():
        if name in ready:
            _write(ready[name], stage / f"book/{name}.ipynb")
        elif name in awaited:
            (stage / f"book/{name}.ipynb").touch()
        else:
            (stage / f"book/{name}.md").write_text(page.text, encoding="utf-8")
    config = deepcopy(book.config)
    config.setdefault("execute", {})["execute_notebooks"] = "off"
    config["sphinx"]["config"] |= {
        "lossbook_awaited": [f"book/{name}" for name in awaited],
        "lossbook_root": str(book.root),
    }
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _write(run: NotebookNode, path: Path) -> None:
    # With this, Sphinx reports the lines of the Markdown source.
    lines = [cell.metadata["line"] - 1 for cell in run.cells]
    notebook = run | {"metadata": run.metadata | {"source_map": lines}}
    path.write_text(json.dumps(notebook), encoding="utf-8")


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
