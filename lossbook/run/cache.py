"""Executed chapters, kept for as long as nothing that they depend on changes."""

import gzip
import json
import sys
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path

from nbformat import NotebookNode, from_dict

from lossbook import BookError
from lossbook.destination import Destination, read_tree, write_whole
from lossbook.run import execute
from lossbook.source.book import Book

Runs = Mapping[str, NotebookNode]


def fingerprint(book: Book) -> str:
    """A hash of all that a whole build depends on."""
    trees = (read_tree(book.root / "book"), read_tree(Path(__file__).parents[1]))
    sources = [
        (name, content)
        for tree in trees
        for name, content in tree.items()
        if "__pycache__" not in name
    ]
    settings = (book.config, book.toc, book.licences(), book.repository())
    return _hash(sources, settings, book.lib_files(), _installed_versions())


class RunCache:
    """The runs of a book's chapters, each in a file named for all that it ran on."""

    def __init__(self, book: Book, destination: Destination) -> None:
        self._book, self._folder = book, destination.private / "runs"
        self._lib = book.lib_files()
        runner = Path(execute.__file__).read_bytes()
        common = _hash(self._lib, _installed_versions(), runner)
        self._paths = {
            name: self._folder / f"{_hash(name, page.code, common)}.json.gz"
            for name, page in book.chapters.items()
        }
        self.ready = {name: run for name in self._paths if (run := self._read(name))}
        # The longest go first, so that no core waits alone at the end.
        self.due = sorted(
            (page for name, page in book.chapters.items() if name not in self.ready),
            key=lambda page: -len(page.text),
        )

    def completed(
        self, on_run: Callable[[str, NotebookNode], None] | None = None
    ) -> Runs:
        """Run the chapters that are `due`, and return every chapter's run."""
        runs, count = dict(self.ready), len(self.due)
        print(f"Running {count} of {len(self._paths)} notebooks", flush=True)
        with execute.running(self._book, [(page, {}) for page in self.due]) as results:
            for done, (page, run, seconds) in enumerate(results, start=1):
                if self._book.lib_files() != self._lib:
                    raise BookError("lib changed while the notebooks ran. Build again.")
                runs[page.name] = self._write(page.name, run)
                print(f"  [{done}/{count}] {page.name} ({seconds:.0f} s)", flush=True)
                if on_run:
                    on_run(page.name, runs[page.name])
        for outdated in set(self._folder.glob("*")) - set(self._paths.values()):
            outdated.unlink()
        return {name: runs[name] for name in self._paths}

    def _write(self, name: str, run: NotebookNode) -> NotebookNode:
        """Keep a run, and return it just as a later build will read it."""
        text = json.dumps(run, sort_keys=True).encode()
        # gzip is here for its checksum. Compressing would only take time.
        write_whole(self._paths[name], gzip.compress(text, compresslevel=0))
        return self._notebook(name, text)

    def _read(self, name: str) -> NotebookNode | None:
        """A kept run. One that is damaged counts as missing."""
        try:
            return self._notebook(name, gzip.decompress(self._paths[name].read_bytes()))
        except (OSError, EOFError, ValueError, zlib.error):
            return None

    def _notebook(self, name: str, text: bytes) -> NotebookNode:
        return self._book.pages[name].with_outputs(from_dict(json.loads(text)))


def _hash(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _installed_versions() -> list[str]:
    # Once anything imports setuptools, its private copies of packages are on the path.
    path = [folder for folder in sys.path if Path(folder).name != "_vendor"]
    # Such as numpy-2.3.1.dist-info. To parse the files inside would take 0.3 s.
    packages = {
        found.name for folder in path for found in Path(folder).glob("*.*-info")
    }
    return [sys.version, *sorted(packages)]
