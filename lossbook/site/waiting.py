"""Read the pages that are ready while `lossbook` is still running the others."""

import sys
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment


def setup(app: Sphinx) -> None:
    # For each page that is still running, the file in which its notebook will be.
    app.add_config_value("lossbook_awaited", {}, "env")
    # Early, so that the verdicts page is moved after even these.
    app.connect("env-before-read-docs", _ready_pages_first, priority=100)
    app.connect("source-read", _wait_for_run)


def _ready_pages_first(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    docnames.sort(key=lambda docname: docname in app.config.lossbook_awaited)


def _wait_for_run(app: Sphinx, docname: str, source: list[str]) -> None:
    if path := app.config.lossbook_awaited.get(docname):
        sys.stdin.read()  # `lossbook` closes it once every notebook is written.
        source[0] = Path(path).read_text(encoding="utf-8")
