import csv
import shutil
import subprocess
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement


def needed(names):
    """The installed distributions that these names require, themselves included."""
    found, waiting = {}, [Requirement(name) for name in names]
    while waiting:
        requirement = waiting.pop()
        package = distribution(requirement.name)
        if package.name not in found:
            found[package.name] = package
            waiting += [
                further
                for further in map(Requirement, package.requires or [])
                if not further.marker or further.marker.evaluate({"extra": ""})
            ]
    return found.values()


def link_or_copy(origin, target):
    try:
        target.hardlink_to(origin)
    except FileExistsError:  # two packages may list one file
        pass
    except OSError:  # as on another disk
        shutil.copy2(origin, target)


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Makes a new Python with only the named packages, copied from this one."""

    def make(names):
        folder = tmp_path_factory.mktemp("python")
        venv.create(folder)
        scripts = sysconfig.get_path("scripts", "venv", {"base": folder})
        python = shutil.which("python", path=scripts)
        ask = [python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
        packages = Path(subprocess.check_output(ask, encoding="utf-8").strip())
        for package in needed(names):
            # `package.files` would take seconds.
            for file, *_ in csv.reader(package.read_text("RECORD").splitlines()):
                if ".." not in file and (origin := package.locate_file(file)).is_file():
                    (packages / file).parent.mkdir(parents=True, exist_ok=True)
                    link_or_copy(origin, packages / file)
        return python

    return make
