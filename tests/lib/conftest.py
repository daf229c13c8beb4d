import warnings

import mpmath
import pytest
from scipy._lib import doccer


@pytest.fixture(autouse=True)
def strict_and_precise():
    """Make any warning an error, and give mpmath's references digits to spare."""
    with warnings.catch_warnings(action="error"), mpmath.workdps(30):
        yield


@pytest.fixture(autouse=True)
def without_docstrings(monkeypatch):
    """SciPy writes one for each frozen distribution: a seventh of these tests' time."""
    monkeypatch.setattr(doccer, "docformat", lambda text, fields=None: text)
