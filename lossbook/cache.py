"""Executed chapters, kept for as long as nothing that they depend on changes."""

import sys
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from lossbook import execute
from lossbook.destination import write_whole
from lossbook.source import Book, Page


def installed_versions() -> list[str]:
    packages = {f"{found.name} {found.version}" for found in distributions()}
    return [sys.version, *sorted(packages)]


def executed_chapters(book: Book, folder: Path) -> dict[str, NotebookNode]:
    """Every chapter's run: from ``folder`` if it is current there, or else afresh."""
    runner = Path(execute.__file__).read_bytes()
    common = repr((book.lib_files(), installed_versions(), runner))

    def path(page: Page) -> Path:
        key = sha256(repr((page.name, page.text, common)).encode()).hexdigest()
        return folder / f"{key[:32]}.ipynb"

    paths = {name: path(page) for name, page in book.chapters.items()}
    due = [page for name, page in book.chapters.items() if not paths[name].exists()]
    # The longest go first, so that no core waits alone at the end.
    due.sort(key=lambda page: -len(page.text))
    print(f"Running {len(due)} of {len(paths)} notebooks", flush=True)
    with execute.running(book, [(page, {}) for page in due]) as results:
        for done, (page, notebook, seconds) in enumerate(results, start=1):
            write_whole(paths[page.name], nbformat.writes(notebook).encode())
            print(f"  [{done}/{len(due)}] {page.name} ({seconds:.0f} s)", flush=True)
    for outdated in set(folder.glob("*")) - set(paths.values()):
        outdated.unlink()
    return {name: nbformat.read(path, as_version=4) for name, path in paths.items()}
