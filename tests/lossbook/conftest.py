import os
import shutil
import subprocess
import sys
from pathlib import Path

import forked
import pytest

ROOT = Path(__file__).resolve().parents[2]
LOSSBOOK = [sys.executable, "-m", "lossbook"]


class Checkout:
    """A copy of the miniature book, on which a test runs the real command."""

    def __init__(self, root):
        self.root = root
        self.out = root / "_build"
        self.command = LOSSBOOK
        own = {k: v for k, v in os.environ.items() if not k.startswith("GITHUB_")}
        self.env = own | {"PYTHONUTF8": "1"}

    def copy(self, folder):
        return Checkout(shutil.copytree(self.root, folder / "copy"))

    def run(self, *arguments, **env):
        arguments = [*map(str, arguments)]
        # A setting may act on the imports, so that it needs a fresh start.
        if forked.CAN_FORK and self.command == LOSSBOOK and not env:
            return forked.run(arguments, self.root, self.env)
        return subprocess.run(
            [*self.command, *arguments],
            capture_output=True,
            cwd=self.root,
            encoding="utf-8",
            env=self.env | env,
        )

    def succeed(self, *arguments, **env):
        result = self.run(*arguments, **env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def fail(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode != 0, result.stdout
        return result.stderr

    def start(self, *arguments):
        return subprocess.Popen(
            [*self.command, *arguments],
            cwd=self.root,
            encoding="utf-8",
            env=self.env,
            stderr=subprocess.STDOUT,
            stdout=subprocess.PIPE,
        )

    def edit(self, old, new, path="book/part/coins.md"):
        text = (self.root / path).read_text(encoding="utf-8")
        assert old in text
        (self.root / path).write_text(text.replace(old, new), encoding="utf-8")

    def read(self, path):
        return (self.out / path).read_text(encoding="utf-8")

    def files(self, part=""):
        return {
            path.relative_to(self.out).as_posix(): path.read_bytes()
            for path in (self.out / part).rglob("*")
            if path.is_file() and ".lossbook" not in path.parts
        }


@pytest.fixture(scope="session")
def miniature(once, light_lib):
    """The miniature book, built once. Tests that change it take `checkout`."""

    def make(folder):
        root = shutil.copytree(Path(__file__).with_name("miniature"), folder / "a book")
        shutil.copytree(
            light_lib, root / "lib", ignore=shutil.ignore_patterns("*.toml")
        )
        (root / "register.toml").rename(root / "lib/register/rukhin.toml")
        shutil.copy(ROOT / "_config.yml", root)
        shutil.copy(ROOT / "book/references.bib", root / "book")
        (folder / "output").write_text(Checkout(root).succeed("build"), "utf-8")

    folder = once("miniature", make)
    book = Checkout(folder / "a book")
    book.first_output = (folder / "output").read_text("utf-8")
    return book


@pytest.fixture
def checkout(miniature, tmp_path):
    return miniature.copy(tmp_path)
