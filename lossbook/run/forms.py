"""Answer a site's forms in one Python process, which a reader can stop.

The code comes from the built site. A request gives only a page's name and numbers.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from lossbook import BookError
from lossbook.source.program import LIB

# The slow imports are made while the reader is still reading.
_PROCESS = """
import sys
sys.path.insert(0, sys.argv[1])
import answering, lib.figures
answering.answer_lines()
"""
_GLANCE = 0.1  # seconds between looks at whether the reader is still waiting


class Forms:
    """The forms whose programs are in ``folder``."""

    def __init__(self, folder: Path, python: str = sys.executable) -> None:
        self._folder, self._python = folder, python
        self._process: subprocess.Popen[str] | None = None
        self._lib = b""
        self._turn = Lock()

    def prepare(self) -> "subprocess.Popen[str]":
        """The process, started afresh if it has ended or the site's `lib` changed."""
        lib = (self._folder / LIB).read_bytes()
        if not self._process or self._process.poll() is not None or lib != self._lib:
            self.close()
            self._lib = lib
            self._process = subprocess.Popen(
                [self._python, "-c", _PROCESS, self._folder / LIB],
                cwd=self._folder,
                encoding="utf-8",
                env=os.environ | {"MPLBACKEND": "agg", "MATPLOTLIBRC": os.devnull},
                stderr=subprocess.DEVNULL,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        return self._process

    def reply(self, request: bytes, is_left: Callable[[], bool]) -> dict[str, Any]:
        """The outputs or the error. The work ends as soon as ``is_left`` is true."""
        line = json.dumps(self._program_with_values(request)) + "\n"
        with self._turn, ThreadPoolExecutor(1) as pool:
            process = self.prepare()
            answer = pool.submit(_exchange, process, line)
            while not wait([answer], _GLANCE).done:
                if is_left():
                    process.kill()
                    process.wait()
            if not answer.result().endswith("\n"):
                process.wait()
                self.prepare()
                return {"error": "Python stopped before it had an answer."}
            return dict(json.loads(answer.result()))

    def close(self) -> None:
        if process := self._process:
            with suppress(OSError), process:
                process.kill()

    def _program_with_values(self, request: bytes) -> dict[str, Any]:
        programs = {
            path.relative_to(self._folder).as_posix().removesuffix(".json"): path
            for path in self._folder.rglob("*.json")
        }
        with suppress(ValueError, RecursionError):
            match json.loads(request):
                case {"page": str(page), "values": dict(values)} if page in programs:
                    program: dict[str, Any] = json.loads(programs[page].read_bytes())
                    names = program["parameters"]
                    if values.keys() == {*names} and all(map(_typed, values.values())):
                        return program | {"values": values}
                    raise BookError(f"{page} takes numbers for {', '.join(names)}.")
        raise BookError("A request names a page that has a form, and gives its values.")


def _typed(value: object) -> bool:
    entries = value if isinstance(value, list) else [value]
    return all(isinstance(entry, int | float) for entry in entries)


def _exchange(process: "subprocess.Popen[str]", line: str) -> str:
    """The line that the process gives back, or less if it ends first."""
    assert process.stdin and process.stdout
    with suppress(OSError, ValueError):
        process.stdin.write(line)
        process.stdin.flush()
        return str(process.stdout.readline())
    return ""
