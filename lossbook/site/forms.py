"""The form of a "Try it" section, and the answer box of a numerical exercise."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx_exercise.nodes import exercise_enumerable_node, solution_node

from lossbook.destination import write_tree
from lossbook.handouts.archive import zipped
from lossbook.site import volume
from lossbook.site.context import book_of, page_name
from lossbook.source.parameters import Parameter, declared
from lossbook.source.program import FORMS, LIB, packages_of, program_of

PYODIDE_VERSION = "314.0.8"
# Pyodide with NumPy, SciPy and Matplotlib. `tools.try_in_pyodide` fails above this.
MEGABYTES = 45
_SCRIPTS = {
    "try-it": ["numbers", "python", "results", "try-it"],
    "answer-box": ["numbers", "answer-box"],
}
_ANSWERING = Path(__file__).parents[1] / "run/answering.py"
_BOUNDS = re.compile(r'<p class="answer" data-bounds="([^"]+)"')


def setup(app: Sphinx) -> None:
    address = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
    app.add_config_value("lossbook_pyodide", address, "html")
    # Before cells and solutions are folded.
    app.connect("doctree-resolved", _add_forms, priority=300)
    app.connect("html-page-context", _add_scripts, priority=600)
    app.connect("build-finished", _write_programs)


def _add_forms(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.name == volume.BUILDER:
        return
    page = book_of(app).pages.get(page_name(docname))
    if page and declared(page):
        cells = doctree.findall(nodes.container)
        cell = next(cell for cell in cells if "tag_parameters" in cell["classes"])
        form = _rendered(
            app,
            "try-it.html",
            fields=[_field(parameter) for parameter in declared(page).values()],
            forms="../" * docname.count("/") + FORMS,
            lib=LIB,
            megabytes=MEGABYTES,
            page=page.name,
            pyodide=app.config.lossbook_pyodide.removesuffix("/") + "/",
            running=app.builder.get_relative_uri(docname, "book/running"),
        )
        cell.parent.replace(cell, form)
    exercises = {e["label"]: e for e in doctree.findall(exercise_enumerable_node)}
    for solution in doctree.findall(solution_node):
        if found := _BOUNDS.search(solution.astext()):
            label, bounds = solution["target_label"], found[1]
            count = len(bounds.split()) // 2
            exercises[label] += _rendered(
                app, "answer-box.html", label=label, bounds=bounds, count=count
            )


def _field(parameter: Parameter) -> dict[str, Any]:
    is_list = isinstance(parameter.default, list)
    entries: Any = parameter.default if is_list else [parameter.default]
    kind = type(entries[0]).__name__
    numbers = (f"{entry:.15g}" for entry in entries)
    label = parameter.label.replace("'", "’")
    if re.match(r"[a-z]{3}|an? ", label):  # a word, and no symbol
        label = label[0].upper() + label[1:]
    return asdict(parameter) | {
        "is_list": is_list,
        "kind": kind,
        "label": label,
        "span": parameter.span,
        "text": ", ".join(numbers),
    }


def _rendered(app: Sphinx, template: str, **context: Any) -> nodes.raw:
    return nodes.raw("", app.builder.templates.render(template, context), format="html")


def _add_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    body = context.get("body", "")
    scripts = [
        s for form in _SCRIPTS if f'class="{form}"' in body for s in _SCRIPTS[form]
    ]
    for name in dict.fromkeys(scripts):
        app.add_js_file(f"forms/{name}.js", loading_method="defer")
    if scripts:
        app.add_css_file("forms.css")
        context["wanted_styles"].add("_static/forms.css")


def _write_programs(app: Sphinx, error: Exception | None) -> None:
    """What answers the forms, whether in the browser or under ``lossbook serve``."""
    if error or app.builder.name == volume.BUILDER:
        return
    book = book_of(app)
    lib = book.lib_files() | {_ANSWERING.name: _ANSWERING.read_bytes()}
    files = {LIB: zipped(lib, folder="")}
    for page in filter(declared, book.public_pages.values()):
        program = program_of(page)
        described = asdict(program) | {
            "packages": packages_of(f"import answering\n{program.definitions}", lib),
            "parameters": list(declared(page)),
        }
        files[f"{page.name}.json"] = json.dumps(described).encode()
    write_tree(Path(app.outdir, FORMS), files)
