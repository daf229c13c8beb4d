"""The Sphinx extension. It serves `lossbook build` and a plain Jupyter Book build."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.typing import ExtensionMetadata

# By name, so that the hand-outs can use `sliders` without loading Sphinx.
_PARTS = (
    "appearance",
    "claims",
    "downloads",
    "folds",
    "forms",
    "freshness",
    "glossary",
    "numbering",
    "passages",
    "problems",
    "shipped",
    "typesetting",
    "verdicts",
    "volume",
    "waiting",
)


def setup(app: "Sphinx") -> "ExtensionMetadata":
    # Where the sources are, when Sphinx reads a staged copy with executed notebooks.
    app.add_config_value("lossbook_root", "", "env")
    for part in _PARTS:
        import_module(f"{__name__}.{part}").setup(app)
    # The verdicts page must be read after all others.
    return {"parallel_read_safe": False}
