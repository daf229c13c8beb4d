"""Run chapters with papermill, side by side, and leave no kernel behind."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError

from lossbook import BookError
from lossbook.destination import write_tree
from lossbook.source.book import Book, Page
from lossbook.source.parameters import Value, declared

# We report a failure ourselves, once.
logging.getLogger("papermill").setLevel(logging.CRITICAL)
# Much of a run is imports. They make many objects and no garbage, and need no debugger.
_KERNEL_START = b"""
import gc, sys
gc.set_threshold(100_000)
sys.modules["debugpy"] = None
"""


def kernel_settings(book: Book) -> dict[str, str]:
    """The environment under which a chapter runs alike for every user."""
    search_path = [str(book.lib.parent), os.getenv("PYTHONPATH")]
    return {
        "LOSSBOOK_BUILD": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "PYTHONUTF8": "1",
    }


class Runner:
    """Runs chapters in a scratch folder, each in a fresh kernel of this Python."""

    def __init__(self, book: Book, scratch: Path) -> None:
        self._stopped = Event()
        self._kernels: list[AsyncKernelManager] = []
        # These two stand in for the user's own start-up scripts and plot style.
        (scratch / "matplotlibrc").touch()
        write_tree(scratch, {"profile_default/ipython_config.py": _KERNEL_START})
        env = os.environ | kernel_settings(book) | {"IPYTHONDIR": str(scratch)}
        kernels = self._kernels

        class OwnKernel(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # With no folders to search, "python3" is the running interpreter.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                options |= {"env": env, "cwd": scratch, "stderr": subprocess.DEVNULL}
                await super().start_kernel(**options)
                kernels.append(self)

        self._manager = OwnKernel

    def run(self, page: Page, values: Mapping[str, Value]) -> NotebookNode:
        """The executed notebook, with no trace of when or where it ran."""
        try:
            executed: NotebookNode = papermill.execute_notebook(
                page.notebook(),
                None,
                parameters=dict(values),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                kernel_manager_class=self._manager,
                shutdown_kernel="immediate",
                record_timing=False,
                coalesce_streams=True,  # or timing would decide where print is cut
                on_cell_start=self._note_cell(lines := [1]),
            )
        except PapermillExecutionError as error:
            reason = " ".join(f"{error.ename}: {error.evalue}".split())
            raise BookError(f"{page.place(lines[-1])}: {reason}") from error
        except RuntimeError as error:  # a kernel that died, or never started
            raise BookError(f"{page.place(lines[-1])}: {error}") from error
        _refuse_warnings(page, executed)
        return _tidied(executed, page, values)

    def stop(self) -> None:
        """Kill the running kernels, and let no further cell start."""
        self._stopped.set()
        for kernel in self._kernels:
            if process := getattr(kernel.provisioner, "process", None):
                process.kill()

    def _note_cell(self, lines: list[int]) -> Any:
        def note(cell: NotebookNode, cell_index: int) -> None:
            if self._stopped.is_set():
                raise BookError("stopped")
            lines.append(cell.metadata.get("line", lines[-1]))

        return note


@contextmanager
def running(
    book: Book, jobs: Sequence[tuple[Page, Mapping[str, Value]]]
) -> Iterator[Iterator[tuple[Page, NotebookNode, float]]]:
    """Give each page's notebook and seconds as it finishes. Leaving stops the rest."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        ThreadPoolExecutor(min(cores, 8)) as pool,
    ):
        runner = Runner(book, Path(scratch))

        def timed(
            page: Page, values: Mapping[str, Value]
        ) -> tuple[Page, NotebookNode, float]:
            start = time.monotonic()
            return page, runner.run(page, values), time.monotonic() - start

        try:
            futures = [pool.submit(timed, *job) for job in jobs]
            yield (future.result() for future in as_completed(futures))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()
    if sys.platform == "win32":
        # papermill leaves the process with a kind of event loop that cannot start
        # another program, as Playwright must.
        asyncio.set_event_loop_policy(None)


def _refuse_warnings(page: Page, notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                warning = " ".join(output.text.split())[:400]
                raise BookError(f"{page.place(cell.metadata['line'])}: {warning}")


def _tidied(run: NotebookNode, page: Page, values: Mapping[str, Value]) -> NotebookNode:
    """Put the injected values in the parameters cell, and drop papermill's notes."""
    run.cells = [cell for cell in run.cells if "line" in cell.metadata]
    notebook = page.with_outputs(run)
    for cell in notebook.cells:
        if values and "parameters" in cell.metadata.tags:
            cell.source = "\n".join(
                parameter.declaration(values.get(name, parameter.default))
                for name, parameter in declared(page).items()
            )
    return notebook
