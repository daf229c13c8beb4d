import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def built():
    """The folder `_build`, after a build of the whole book."""
    subprocess.run([sys.executable, "-m", "lossbook", "build"], cwd=ROOT, check=True)
    return ROOT / "_build"
