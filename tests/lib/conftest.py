import warnings

import mpmath
import pytest


@pytest.fixture(autouse=True)
def strict_and_precise():
    """Make any warning an error, and give mpmath's references digits to spare."""
    with warnings.catch_warnings(action="error"), mpmath.workdps(30):
        yield
