"""Have Jupyter Book make pages from executed notebooks, with warnings as errors."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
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

# The imports take seconds, so they load while the notebooks run. The process is
# short-lived, so collecting its garbage would only slow it.
_JUPYTER_BOOK = """
import gc
gc.disable()
import lossbook.site.outputs, jupyter_book.sphinx, matplotlib.pyplot, scipy.stats
from jupyter_book.cli.main import main
input()
main()
"""

Runs = Mapping[str, NotebookNode]


@contextmanager
def renderer(book: Book, builder: str = "html") -> Iterator[Callable[[Runs], Path]]:
    """Start Jupyter Book, and give a function that builds once and returns the folder.

    Each build starts afresh in a temporary folder, so none is stale.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        stage = Path(scratch).resolve()
        command = [sys.executable, "-c", _JUPYTER_BOOK, "build", str(stage)]
        with subprocess.Popen(
            [*command, "--builder", builder, "-W", "--keep-going", "-q"],
            cwd=stage,
            encoding="utf-8",
            env=os.environ | kernel_settings(book) | {"NO_COLOR": "1"},
            stderr=subprocess.PIPE,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process:

            def render(runs: Runs) -> Path:
                _stage(book, runs, stage)
                output, errors = process.communicate("\n")
                if process.returncode:
                    raise BookError(_complaints(book, stage, errors or output))
                return stage / "_build" / builder

            try:
                yield render
            finally:
                process.kill()


def _stage(book: Book, runs: Runs, stage: Path) -> None:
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
