"""The package, installed far from any checkout, builds the same book."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lossbook.destination import read_tree

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation"]


def wheel_of(source, folder):
    subprocess.run([*PIP, "wheel", *OFFLINE, "-w", folder, source], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return wheel_of(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_git_url_gives_the_same_wheel(wheel, tmp_path):
    git = ["git", f"--git-dir={tmp_path / 'book.git'}"]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    for step in (["add", "--all"], [*author, "commit", "--quiet", "--message=All"]):
        subprocess.run([*git, f"--work-tree={ROOT}", *step], cwd=ROOT, check=True)
    from_git = wheel_of(f"git+{(tmp_path / 'book.git').as_uri()}", tmp_path / "wheel")
    assert from_git.read_bytes() == wheel.read_bytes()


def test_a_second_clean_build_from_the_wheel_gives_the_same_bytes(
    built, wheel, environment, tmp_path
):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    python = environment(project["project"]["dependencies"])
    subprocess.run(
        [*PIP, "--python", python, "install", "--no-deps", wheel], check=True
    )
    command = shutil.which("lossbook", path=Path(python).parent)
    env = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    subprocess.run([command, "build"], cwd=tmp_path, env=env, check=True)
    for part in ("outputs", "notebooks", "worksheets", "instructor", "html/book"):
        ours, theirs = read_tree(built / part), read_tree(tmp_path / "_build" / part)
        assert theirs
        assert [name for name in theirs if ours.get(name) != theirs[name]] == []
    assert len(read_tree(built / "outputs")) == len(
        read_tree(tmp_path / "_build/outputs")
    )
