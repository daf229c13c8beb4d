"""Answer a "Try it" form, under ``lossbook serve`` or in the reader's browser.

The site carries this file beside `lib` and runs it there, without `lossbook`.
"""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from lib.parameters import ParameterError


class Transcript(io.StringIO):
    """Stands in for standard output, and keeps text, tables and figures in order.

    `lib.report` adds to its `outputs`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.outputs: list[dict[str, Any]] = []

    def write(self, text: str) -> int:
        if not self.outputs or self.outputs[-1]["kind"] != "text":
            self.outputs.append({"kind": "text", "text": ""})
        self.outputs[-1]["text"] += text
        return len(text)


def reply(request: str) -> str:
    """From a chapter's ``definitions`` and ``call``, and a reader's ``values``, to the
    ``outputs`` or an ``error``. Both ways it is one line of JSON.
    """
    form = json.loads(request)
    transcript = Transcript()
    namespace: dict[str, Any] = {}
    try:
        with redirect_stdout(Transcript()):  # only the call's outputs are the result
            exec(form["definitions"], namespace)
        with redirect_stdout(transcript), redirect_stderr(transcript):
            exec(form["call"], namespace | form["values"])
    except ParameterError as error:
        return json.dumps({"error": str(error)})
    except Exception as error:
        return json.dumps({"error": f"{type(error).__name__}: {error}"})
    return json.dumps({"outputs": transcript.outputs})


def answer_lines() -> None:
    for request in sys.stdin:
        print(reply(request), flush=True)
