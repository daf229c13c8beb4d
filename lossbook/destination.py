"""Write results into a user's folder, and never lose a file that is not ours."""

import json
import shutil
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from lossbook import BookError


def read_tree(folder: Path) -> dict[str, bytes]:
    """The files under a folder, by relative path."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def under(prefix: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{prefix}/{name}": content for name, content in files.items()}


class Destination:
    """A folder, with a list of the files that we wrote there and their digests."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.private = folder / ".lossbook"
        self._manifest = self.private / "written.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.private.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.private / "lock").acquire(blocking=False)
        except Timeout:
            raise BookError(f"another lossbook is writing to {self.folder}") from None
        with lock:
            yield

    def replace(self, files: Mapping[str, bytes], parts: Iterable[str]) -> None:
        """Put ``files`` in place of all that we wrote in the named parts before."""
        written = self._written()
        former = set(self._written_in(parts))
        changed = {
            name: content
            for name, content in files.items()
            if self._digest(name) != _digest(content)
        }
        for name in changed:
            self._refuse_if_foreign(name, written)
        # Everything is on disk before the first file moves: a full disk spoils nothing.
        incoming = self.private / "incoming"
        shutil.rmtree(incoming, ignore_errors=True)
        write_tree(incoming, changed)
        with _uninterrupted():
            for name in sorted(self.edited() & {*changed, *(former - files.keys())}):
                self._keep(name)
            self.adopt(files)
            for name in changed:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (incoming / name).replace(self.folder / name)
            for name in former - files.keys():
                self._remove(name)
            self._save({n: d for n, d in self._written().items() if self._exists(n)})
        shutil.rmtree(incoming, ignore_errors=True)

    def holds(self, files: Mapping[str, bytes]) -> bool:
        return all(self._digest(name) == _digest(data) for name, data in files.items())

    def is_intact(self, parts: Iterable[str]) -> bool:
        """Whether all that we wrote in these parts is as we left it."""
        return all(self._digest(n) == d for n, d in self._written_in(parts).items())

    def edited(self) -> set[str]:
        """The files that the user has changed since we wrote them."""
        return {
            n for n, d in self._written().items() if self._digest(n) not in (None, d)
        }

    def adopt(self, files: Mapping[str, bytes]) -> None:
        """Count these files as ours."""
        digests = {name: _digest(content) for name, content in files.items()}
        self._save(self._written() | digests)

    def _refuse_if_foreign(self, name: str, written: Mapping[str, str]) -> None:
        path = self.folder / name
        blocking = [folder for folder in path.parents if folder.is_file()]
        if path.is_dir() or (path.exists() and name not in written):
            blocking.append(path)
        if blocking:
            raise BookError(
                f"{blocking[0]} is in the way, and lossbook did not write it. "
                "Move it, or choose another folder with --out."
            )

    def _keep(self, name: str) -> None:
        """Move aside a file that the user changed after we wrote it."""
        places = (self.folder / "kept" / str(number) / name for number in count(1))
        place = next(path for path in places if not path.exists())
        place.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).rename(place)
        print(f"You changed {name}, so it is kept as {place}")

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            folder = self.folder / parent
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def _exists(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def _digest(self, name: str) -> str | None:
        path = self.folder / name
        return _digest(path.read_bytes()) if path.is_file() else None

    def _written(self) -> dict[str, str]:
        if not self._manifest.exists():
            return {}
        return dict(json.loads(self._manifest.read_bytes()))

    def _written_in(self, parts: Iterable[str]) -> dict[str, str]:
        prefixes = tuple(f"{part}/" for part in parts)
        return {n: d for n, d in self._written().items() if n.startswith(prefixes)}

    def _save(self, written: Mapping[str, str]) -> None:
        write_whole(self._manifest, json.dumps(written, indent=0).encode())


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption cannot leave half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Finish what takes only a moment, so that no site is left half replaced."""
    stops = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(stop, signal.SIG_IGN) for stop in stops]
    try:
        yield
    finally:
        for stop, handler in zip(stops, handlers, strict=True):
            signal.signal(stop, handler)
