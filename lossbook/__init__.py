"""Runs and publishes the book. It knows no statistics."""

import sys

# nbformat imports jsonschema, which spends seconds loading this optional checker of
# web addresses. Notebooks have no use for it, and None makes it count as absent.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


class BookError(Exception):
    """A fault that the user can mend, with a message that names its cause."""
