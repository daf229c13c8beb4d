"""A browser, the built site under a sub-path, and a tab that notes what goes wrong."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

SUB_PATH = "/courses/decisions/"
SCREENS = {
    "desktop": {"width": 1280, "height": 800},
    "phone": {"width": 375, "height": 667},
}
FAULTS, LOOKS, THIN = (
    Path(__file__).with_name(name).read_text(encoding="utf-8")
    for name in ("faults.js", "looks.js", "thin.js")
)
# No name leads anywhere. To block by routing would turn off the browser's cache.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
NOTE_SHIFTS = """window.shift = 0;
new PerformanceObserver(seen => seen.getEntries().forEach(one => shift += one.value))
    .observe({type: "layout-shift", buffered: true})"""
# A rule that can find no serious fault is not worth its time.
AXE = """async ([within, options]) => {
    const mild = axe._audit.rules.filter(rule => /minor|moderate/.test(rule.impact));
    axe.configure({rules: mild.map(({id}) => ({id, enabled: false}))});
    return (await axe.run(within, options)).violations;
}"""
PATIENCE = 60_000  # milliseconds, for a busy machine

expect.set_options(timeout=PATIENCE)


def launch(kind, program, **options):
    """A browser without the address bar's pop-ups, which cost each window a second."""
    with kind.launch(executable_path=program) as plain:
        started = plain.new_browser_cdp_session().send("SystemInfo.getInfo")
    # Chromium reads only the last such switch, so this one repeats Playwright's.
    switch = re.findall(r"--disable-features=[\w,]+", started["commandLine"])[0]
    switch += ",WebUIOmniboxPopup,WebUIOmniboxAimPopup"
    switches = [OFFLINE, switch, "--disable-gpu"]
    return kind.launch(executable_path=program, args=switches, **options)


# Not for the whole session: Playwright's event loop would obstruct other tests.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield launch(playwright.chromium, chromium)


@pytest.fixture(scope="session")
def site(chromium, built):
    return built / "html"


class Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        if not self.path.startswith(SUB_PATH):
            return self.send_error(404)
        self.path = self.path.replace(SUB_PATH, "/", 1)
        return super().send_head()

    def log_message(self, *message):
        pass


@pytest.fixture(scope="session")
def address(site):
    handler = partial(Handler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


class Tab:
    """One reader's tab on the site at ``base``."""

    def __init__(self, browser, base, screen="desktop", **options):
        self.base = base
        self.requests, self.errors = [], []
        self.page = page = browser.new_page(viewport=SCREENS[screen], **options)
        page.set_default_timeout(PATIENCE)
        page.add_init_script(NOTE_SHIFTS)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("console", self._note)

    def _note(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} {message.location['url']}")

    def forget(self):
        self.requests.clear()
        self.errors.clear()

    def open(self, path):
        self.page.goto(self.base + path)
        self.settle()
        return self

    def settle(self):
        self.page.wait_for_selector("html.fitted", state="attached")
        frame = "new Promise(requestAnimationFrame)"
        self.page.evaluate(f"async () => {{ await {frame}; await {frame}; }}")

    def view(self, screen, mode="light"):
        self.page.set_viewport_size(SCREENS[screen])
        self.page.emulate_media(color_scheme=mode)
        expect(self.page.locator("html")).to_have_attribute("data-mode", mode)
        self.settle()

    def set_folds(self, *, opened):
        change = "(folds, open) => folds.forEach(fold => fold.open = open)"
        self.page.locator("details").evaluate_all(change, opened)
        self.settle()

    def outside_requests(self):
        return [url for url in self.requests if not url.startswith(self.base)]

    def faults(self, kind):
        """What the function of this name in ``faults.js`` finds."""
        return self.page.evaluate(f"() => {{ {FAULTS}; return {kind}(); }}")

    def keep_only_new_looks(self, known):
        """Thin the page for a check of its colours, and return its new looks."""
        return self.page.evaluate(LOOKS, known)

    def axe_faults(self, within="html", **options):
        """Serious faults. The page keeps its layout, but its formulas go blank."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Axe().axe_script)
            self.page.evaluate(THIN)
        # Axe's own requests for style sheets would be errors under file://.
        options |= {"resultTypes": ["violations"], "preload": False}
        return [
            f"{fault['id']}: {node['html'][:200]}"
            for fault in self.page.evaluate(AXE, [within, options])
            if fault["impact"] in ("serious", "critical")
            for node in fault["nodes"]
        ]


@pytest.fixture(scope="module")
def new_tab(browser, address):
    return partial(Tab, browser, base=address)


@pytest.fixture
def visit(new_tab):
    """Open pages for one test, which fails on a script error or outside request."""
    tabs = []

    def visit(path, **options):
        tabs.append(new_tab(**options))
        return tabs[-1].open(path)

    yield visit
    for tab in tabs:
        tab.page.close()
        assert tab.errors == []
        assert tab.outside_requests() == []


@pytest.fixture(params=["sub-path", "file"])
def base(request, address, site):
    return address if request.param == "sub-path" else f"{site.as_uri()}/"
