"""Read the book on this machine: the site from a server, the chapters in JupyterLab."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lossbook import BookError
from lossbook.source import Book

LOOPBACK = "127.0.0.1"


def serve(site: Path, port: int) -> None:
    handler = partial(SimpleHTTPRequestHandler, directory=str(site))
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except OSError as error:
        hint = "Choose another with --port."
        raise BookError(f"cannot use port {port}: {error.strerror}. {hint}") from error
    address = f"http://{LOOPBACK}:{server.server_port}/"
    print(f"Serving the book at {address} until you press Ctrl-C", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


def lab(book: Book, out: Path, arguments: list[str]) -> int:
    """Open the built notebooks. A later build moves aside any that the user changes."""
    search_path = [str(book.lib.parent), os.getenv("PYTHONPATH")]
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "JUPYTER_PREFER_ENV_PATH": "1",  # this Python's kernel, before the user's own
    }
    command = [sys.executable, "-m", "jupyterlab", f"--ip={LOOPBACK}"]
    command += [
        f"--ServerApp.root_dir={out}",
        "--LabApp.default_url=/lab/tree/notebooks",
    ]
    with subprocess.Popen([*command, *arguments], env=env) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.terminate()  # JupyterLab shuts its kernels down on this
            return 0
