"""The book's own theme, and the fonts and MathJax that it takes from other packages."""

import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from lossbook.site.context import book_of, parts_of

_SERIF = [f"SourceSerifPro-{s}" for s in ("Regular", "It", "Semibold", "SemiboldIt")]
_SANS = [f"SourceSansPro-{s}" for s in ("Regular", "Semibold")]

# For each distribution: where a file goes under _static, and where it comes from.
_BORROWED = {
    "sphinx-mathjax-offline": {
        "mathjax.js": "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"
    },
    "font-source-serif-pro": {
        "fonts/LICENSE-serif.txt": "font_source_serif_pro/files/LICENSE.txt",
        **{f"fonts/{f}.ttf": f"font_source_serif_pro/files/{f}.ttf" for f in _SERIF},
    },
    "font-source-sans-pro": {
        "fonts/LICENSE-sans.txt": "font_source_sans_pro/files/LICENSE.txt",
        **{f"fonts/{f}.ttf": f"font_source_sans_pro/files/{f}.ttf" for f in _SANS},
    },
}


def setup(app: Sphinx) -> None:
    app.add_html_theme("lossbook", str(Path(__file__).with_name("theme")))
    app.connect("builder-inited", _borrow)
    app.connect("html-page-context", _describe_page)


def _borrow(app: Sphinx) -> None:
    for package, files in _BORROWED.items():
        for name, origin in files.items():
            target = Path(app.outdir, "_static", name)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(str(distribution(package).locate_file(origin)), target)


def _describe_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    context["author"] = app.config.author
    context["part"] = parts_of(app).get(page)
    context["repository"] = book_of(app).repository()
    # The theme styles the other extensions' markup itself, and the book has no tabs.
    own_styles = (f"_static/{name}" for name in context["styles"])
    context["wanted_styles"] = {"_static/copybutton.css", *own_styles}
    context["unwanted_scripts"] = {"_static/design-tabs.js"}
