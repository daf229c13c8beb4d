"""The whole build, and the run of one chapter."""

from collections.abc import Mapping
from pathlib import Path

from nbformat import NotebookNode

from lossbook import execute
from lossbook.archive import ARCHIVE, kit, zipped
from lossbook.cache import executed_chapters, fingerprint
from lossbook.destination import Destination, read_tree, under
from lossbook.notebooks import Handouts
from lossbook.parameters import Value
from lossbook.records import output_files
from lossbook.render import rendered
from lossbook.source import INSTRUCTOR, Book, Page

_PARTS = ("html", "notebooks", "worksheets", "instructor", "outputs")
_STAMP = ".lossbook/fingerprint"


def build(book: Book, out: Path) -> Path:
    """Write everything under ``out``, or nothing. Returns the site's first page."""
    destination = Destination(out)
    stamp = {_STAMP: fingerprint(book).encode()}
    with destination.locked():
        if destination.holds(stamp) and destination.is_intact(_PARTS):
            print("Nothing has changed since the last build")
        else:
            files = _products(book, current_runs(book, destination))
            destination.replace(files | stamp, _PARTS)
    return out / "html" / "index.html"


def current_runs(book: Book, destination: Destination) -> dict[str, NotebookNode]:
    return executed_chapters(book, destination.private / "runs")


def run_chapter(book: Book, page: Page, values: Mapping[str, Value], out: Path) -> Path:
    """Run one chapter into a folder of its own. Returns its notebook."""
    with execute.running(book, [(page, values)]) as results:
        _, run, _ = next(results)
    name = f"{Path(page.name).name}.ipynb"
    files = under("outputs", output_files({page.name: run}))
    files[name] = Handouts(book).plain(page.name, run, linked=False)
    destination = Destination(out / "runs" / page.name)
    with destination.locked():
        destination.replace(files, ["outputs"])
    return destination.folder / name


def _products(book: Book, runs: Mapping[str, NotebookNode]) -> dict[str, bytes]:
    print("Building the site", flush=True)
    with rendered(book, runs) as site:
        pages = read_tree(site)
    maker = Handouts(book)
    public = {n: run for n, run in runs.items() if not n.startswith(INSTRUCTOR)}
    handouts = maker.for_students(public)
    solutions = {f"{n}.ipynb": maker.plain(n, runs[n]) for n in runs if n not in public}
    # The site holds the kit unpacked too: pages link into it, and Binder runs it.
    downloads = kit(book, handouts)
    pages |= downloads | {ARCHIVE: zipped(downloads)}
    outputs = output_files(public)
    return under("html", pages) | handouts | solutions | under("outputs", outputs)
