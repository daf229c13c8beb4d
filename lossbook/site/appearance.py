"""The site's own style sheet and scripts."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    pass
