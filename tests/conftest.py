import gc
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from lossbook import BookError
from lossbook.handouts.chromium import find_chromium

ROOT = Path(__file__).resolve().parent.parent
COSTLY_FIXTURES = {
    "book_with",
    "built",
    "checkout",
    "chromium",
    "course",
    "environment",
    "revised",
    "wheel",
}


def pytest_configure():
    # A background job starts with Ctrl-C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The workers fill the cores, so that further threads would only spin.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(100_000)  # by default, collecting garbage takes a twentieth


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the slow tests. Their files go first, so that no worker ends alone."""
    for item in items:
        if COSTLY_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in files)


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Gives a folder that `make(folder)` has filled, once for all parallel workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def once(name, make):
        folder, done = shared / name, shared / f"{name}.done"
        with FileLock(shared / f"{name}.lock"):
            if not folder.exists():
                folder.mkdir()
                make(folder)
                done.touch()
        assert done.exists(), f"{name} could not be made: see the first error"
        return folder

    return once


@pytest.fixture(scope="session")
def built(once):
    """The folder `_build`, after a build of the whole book."""
    command = [sys.executable, "-m", "lossbook", "build"]
    once("book", lambda _: subprocess.run(command, cwd=ROOT, check=True))
    return ROOT / "_build"


@pytest.fixture(scope="session")
def light_lib(tmp_path_factory):
    """`lib` without its public names, which cost each kernel a second of SciPy."""
    lib = shutil.copytree(ROOT / "lib", tmp_path_factory.mktemp("light") / "lib")
    (lib / "__init__.py").write_bytes(b"")
    return lib


@pytest.fixture(scope="session")
def chromium():
    try:
        return find_chromium()
    except BookError as error:
        if "LOSSBOOK_REQUIRE_BROWSER" in os.environ:
            pytest.fail(str(error))
        pytest.skip(str(error))
