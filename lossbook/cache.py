"""Executed chapters, kept for as long as nothing that they depend on changes."""

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from lossbook import BookError, execute
from lossbook.destination import read_tree, write_whole
from lossbook.source import Book, Page


def fingerprint(book: Book) -> str:
    """A hash of all that a whole build depends on."""
    trees = (read_tree(book.root / "book"), read_tree(Path(__file__).parent))
    sources = [
        (name, content)
        for tree in trees
        for name, content in tree.items()
        if "__pycache__" not in name
    ]
    settings = (book.config, book.toc, book.licences(), book.repository())
    return _hash(sources, settings, book.lib_files(), _installed_versions())


def executed_chapters(book: Book, folder: Path) -> dict[str, NotebookNode]:
    """Every chapter's run: from ``folder`` if it is current there, or else afresh."""
    runner = Path(execute.__file__).read_bytes()
    lib = book.lib_files()
    common = _hash(lib, _installed_versions(), runner)

    def path(page: Page) -> Path:
        return folder / f"{_hash(page.name, page.text, common)}.ipynb"

    paths = {name: path(page) for name, page in book.chapters.items()}
    due = [page for name, page in book.chapters.items() if not paths[name].exists()]
    # The longest go first, so that no core waits alone at the end.
    due.sort(key=lambda page: -len(page.text))
    print(f"Running {len(due)} of {len(paths)} notebooks", flush=True)
    with execute.running(book, [(page, {}) for page in due]) as results:
        for done, (page, notebook, seconds) in enumerate(results, start=1):
            if book.lib_files() != lib:
                raise BookError("lib changed while the notebooks ran. Build again.")
            write_whole(paths[page.name], nbformat.writes(notebook).encode())
            print(f"  [{done}/{len(due)}] {page.name} ({seconds:.0f} s)", flush=True)
    for outdated in set(folder.glob("*")) - set(paths.values()):
        outdated.unlink()
    return {name: nbformat.read(path, as_version=4) for name, path in paths.items()}


def _hash(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _installed_versions() -> list[str]:
    packages = {f"{found.name} {found.version}" for found in distributions()}
    return [sys.version, *sorted(packages)]
