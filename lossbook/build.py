"""The whole build, and the run of one chapter."""

from collections.abc import Mapping
from pathlib import Path

from nbformat import NotebookNode

from lossbook import execute
from lossbook.archive import ARCHIVE, kit, zipped
from lossbook.cache import executed_chapters
from lossbook.destination import Destination, read_tree, under
from lossbook.notebooks import Handouts
from lossbook.parameters import Value
from lossbook.records import output_files
from lossbook.render import rendered
from lossbook.source import INSTRUCTOR, Book, Page

_PARTS = ("html", "notebooks", "worksheets", "instructor", "outputs")


def build(book: Book, out: Path) -> Path:
    """Write everything under ``out``, or nothing. Returns the site's first page."""
    destination = Destination(out)
    with destination.locked():
        runs = current_runs(book, destination)
        print("Building the site", flush=True)
        with rendered(book, runs) as site:
            pages = read_tree(site)
        maker = Handouts(book)
        public = {name: run for name, run in runs.items() if not _is_private(name)}
        handouts = {}
        for name, run in public.items():
            handouts[f"notebooks/{name}.ipynb"] = maker.plain(name, run)
            if book.pages[name].has_exercises:
                handouts[f"worksheets/{name}.ipynb"] = maker.worksheet(name, run)
        solutions = {
            f"{name}.ipynb": maker.plain(name, run)
            for name, run in runs.items()
            if _is_private(name)
        }
        # The site holds the kit unpacked too: pages link into it, and Binder runs it.
        downloads = kit(book, handouts)
        pages |= downloads | {ARCHIVE: zipped(downloads)}
        outputs = under("outputs", output_files(public))
        destination.replace(
            under("html", pages) | handouts | solutions | outputs, _PARTS
        )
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


def _is_private(name: str) -> bool:
    return name.startswith(INSTRUCTOR)
