"""A reader keeps their place and their choices: as a page loads, and on Back."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import launch

CHAPTER = "book/rukhin/minimax.html"


@pytest.fixture(scope="module")
def browser(browser, chromium):
    """Playwright turns the back/forward cache off, and readers have it on."""
    switches = ["--disable-back-forward-cache"]
    return launch(browser.browser_type, chromium, ignore_default_args=switches)


@pytest.mark.parametrize("anchor", ["", "#exercises"])
def test_nothing_jumps_when_mathjax_comes_late(new_tab, anchor):
    tab, held = new_tab(screen="phone"), []
    tab.page.route("**/mathjax.js", lambda route: held.append(route))
    with tab.page.expect_request("**/mathjax.js"):
        tab.page.goto(tab.base + CHAPTER + anchor, wait_until="domcontentloaded")
    expect(tab.page.locator("h1")).to_be_visible()
    tab.page.screenshot()  # so that it has been painted
    held[0].continue_()
    tab.settle()
    assert tab.page.evaluate("shift") < 0.1
    assert 0 < tab.page.locator(anchor or "h1").bounding_box()["y"] < 150


def test_the_prose_shows_when_mathjax_does_not_come(new_tab):
    tab = new_tab()
    tab.page.route("**/mathjax.js", lambda route: route.abort())
    tab.page.goto(tab.base + CHAPTER)
    expect(tab.page.locator("html[data-awaiting]")).to_have_count(0)


def test_a_link_opens_the_fold_that_holds_its_target(visit):
    page = visit(CHAPTER).page
    anchor = page.locator(".solution p[id]").last.get_attribute("id")
    expect(visit(f"{CHAPTER}#{anchor}").page.locator(":target")).to_be_in_viewport()


@pytest.mark.parametrize("cached", [True, False])
def test_back_keeps_the_folds_the_place_and_the_chosen_mode(visit, cached):
    tab = visit(CHAPTER)
    page = tab.page
    solution = page.locator("details.solution").nth(1)
    for fold in (page.locator("details.code").first, solution):
        fold.locator("> summary").click()
    top = solution.bounding_box()["y"]
    page.evaluate("window.isTheSamePage = true")
    if not cached:
        page.evaluate("addEventListener('unload', () => {})")
    page.locator("#menu a[href$='bibliography.html']").click()
    page.wait_for_url("**/bibliography.html")
    page.get_by_label("Dark mode").click()
    # Playwright loses sight of a page that comes out of the cache.
    device = page.context.new_cdp_session(page)
    # Later, or the page could be gone before it has answered.
    page.evaluate("setTimeout(() => history.back(), 10)")
    state = """location.href.endsWith("minimax.html")
        && document.querySelector(".fitted") && [
            "isTheSamePage" in window,
            document.documentElement.dataset.mode,
            document.querySelectorAll("details[open]").length,
            Math.round(document.querySelectorAll("details.solution")[1]
                .getBoundingClientRect().top),
        ]"""
    found = None
    for _ in range(600):
        page.wait_for_timeout(100)
        ask = {"expression": state, "returnByValue": True}
        if found := device.send("Runtime.evaluate", ask)["result"].get("value"):
            break
    assert found == [cached, "dark", 2, pytest.approx(top, abs=2)]
