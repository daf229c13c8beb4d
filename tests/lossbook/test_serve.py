import json
import re
import time
from contextlib import contextmanager, suppress
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import psutil


def fetch(address):
    """A server may print its address a moment before it listens."""
    opener = build_opener(ProxyHandler({}))
    for _ in range(60):
        with suppress(URLError):
            return opener.open(address)
        time.sleep(0.5)
    return opener.open(address)


@contextmanager
def serving(checkout, pattern, *arguments):
    """The process, and the first match of a pattern in its output."""
    with checkout.start(*arguments) as process:
        try:
            matches = (re.search(pattern, line) for line in process.stdout)
            yield psutil.Process(process.pid), next(filter(None, matches))
        finally:
            children = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            for child in psutil.wait_procs(children, timeout=20)[1]:
                child.kill()


def test_serve_listens_on_loopback_only(checkout):
    with serving(checkout, r"http://\S+", "serve", "--port", "0") as (process, address):
        assert b"Coins" in fetch(f"{address[0]}book/part/coins.html").read()
        family = [process, *process.children()]
        sockets = [socket for member in family for socket in member.net_connections()]
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
        port = re.search(r":(\d+)/", address[0])[1]
        assert "--port" in checkout.fail("serve", "--port", port)


def test_lab_opens_the_chapters_and_keeps_the_readers_work(checkout):
    options = ["lab", "--no-browser", "--allow-root", "--ServerApp.port=0"]
    pattern = r"(http://127.0.0.1:[1-9]\d*)/lab(\?token=\w+)"
    with serving(checkout, pattern, *options) as (_, address):
        listing = json.load(
            fetch(f"{address[1]}/api/contents/notebooks/part{address[2]}")
        )
    assert "coins.ipynb" in [entry["name"] for entry in listing["content"]]

    (checkout.out / "lab/notebooks/part/coins.ipynb").write_bytes(b"my work")
    assert "Keeping your notebooks/part/coins.ipynb" in checkout.succeed(
        "lab", "--version"
    )
    assert checkout.read("lab/notebooks/part/coins.ipynb") == "my work"
