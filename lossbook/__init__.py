"""Runs and publishes the book. It knows no statistics."""


class BookError(Exception):
    """A fault that the user can mend, with a message that names its cause."""
