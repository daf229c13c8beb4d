"""Run hand-outs and forms in one process, so that the libraries are imported once.

`test_downloads.py` starts this in the unpacked archive, and reads what went wrong.
"""

import gc
import io
import json
import os
import re
import sys
import traceback
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import mpmath


def run(path):
    """Its traceback and warnings. The first cell must find `lib` by itself."""
    cells = json.loads(path.read_bytes())["cells"]
    setup, *sources = ("".join(c["source"]) for c in cells if c["cell_type"] == "code")
    namespace = {"__name__": "__main__"}
    mpmath.mp.prec = mpmath.iv.prec = 53  # as in a fresh kernel
    with (
        chdir(path.parent),
        patch("sys.path", sys.path.copy()),
        warnings.catch_warnings(),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()) as complaints,
    ):
        try:
            exec(setup, namespace)
            with patch.multiple("lib.figures", **drawing(path)):
                for source in sources:
                    exec(source, namespace)
        except Exception:
            traceback.print_exc()
    return complaints.getvalue()


def drawing(path):
    """The build renders every frame of a slider, and a notebook has its worksheet's
    figures. So a figure is rendered once here, for the notebook.
    """
    from lib.figures import plt, show

    def still(fig, name, **words):
        show(fig, name, **words) if "notebooks" in path.parts else plt.close(fig)

    def slider(draw, name, variable, *, values, start, **words):
        still(draw(start), name, **words)

    return {"show": still, "slider": slider}


def answer(request):
    """Its error, or its text and tables if they have a warning or a NaN."""
    from answering import reply

    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        found = json.loads(reply(json.dumps(request)))
    shown = " ".join(
        output.get("text") or output["data"].get("text/markdown", output.get("caption"))
        for output in found.get("outputs", [])
    )
    if not shown or re.search(r"\bnan\b|Warning:", shown):
        return f"{request['values']}: {found.get('error', shown)}\n"
    return ""


if __name__ == "__main__":
    gc.set_threshold(100_000)
    os.environ["MPLBACKEND"] = "agg"
    work = json.load(sys.stdin)
    faults = {name: run(Path(name)) for name in work["handouts"]}
    sys.path.append(work["answering"])
    for name, requests in work["forms"].items():
        faults[name] = "".join(map(answer, requests))
    print(json.dumps(faults))
