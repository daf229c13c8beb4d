"""What a reader can do: slide, unfold, copy, open the menu and change the mode."""

from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader
from sliders import Slider

CHAPTER = "book/rukhin/minimax.html"
SHORT_CHAPTER = "book/beyond/unbiased.html"
LONG_SUM = " + ".join("abcdefghijklmnopqrstuvwxyz")
PHONE = {"screen": "phone", "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def chapter(new_tab):
    """For the tests that leave the page as they found it."""
    tab = new_tab().open(CHAPTER)
    yield tab.page
    assert tab.errors == []


def test_the_book_has_ten_sliders(site):
    pages = (file.read_text(encoding="utf-8") for file in site.rglob("*.html"))
    assert sum(page.count('class="slider"') for page in pages) >= 10


def test_a_slider_follows_the_mouse(visit, base):
    page = visit(SHORT_CHAPTER, base=base).page
    slider = next(Slider.all_on(page))
    page.mouse.move(**slider.point(0))
    page.mouse.down()
    slider.expect_frame(0)
    page.mouse.move(**slider.point(1), steps=8)
    slider.expect_frame(-1)


def test_a_slider_follows_a_finger(visit):
    page = visit(SHORT_CHAPTER, **PHONE).page
    slider = next(Slider.all_on(page))
    page.touchscreen.tap(**slider.point(0))
    slider.expect_frame(0)
    device = page.context.new_cdp_session(page)
    for step in range(9):
        kind = "touchMove" if step else "touchStart"
        touch = {"type": kind, "touchPoints": [slider.point(step / 8)]}
        device.send("Input.dispatchTouchEvent", touch)
    slider.expect_frame(-1)


def test_a_slider_keeps_its_picture_until_the_next_has_arrived(visit):
    page = visit(SHORT_CHAPTER).page
    held = []
    page.route("**/*-frame-0.svg", lambda route: held.append(route))
    slider = next(Slider.all_on(page))
    slider.input.press("End")
    slider.expect_frame(-1)
    before = slider.figure.locator("img").screenshot()
    slider.input.press("Home")
    assert slider.figure.locator("img").screenshot() == before
    for route in held:
        route.continue_()
    slider.expect_frame(0)


def test_a_slider_says_when_a_picture_does_not_come(visit):
    tab = visit(SHORT_CHAPTER)
    tab.page.route("**/*-frame-0.svg", lambda route: route.fulfill(body="no picture"))
    slider = next(Slider.all_on(tab.page))
    slider.input.press("End")
    slider.expect_frame(-1)
    slider.input.press("Home")
    failure = slider.figure.locator(".slider-failure")
    expect(failure).to_contain_text(f"= {slider.frames[0][1]} did not load")
    tab.page.unroute_all()
    slider.input.press("End")
    slider.input.press("Home")
    slider.expect_frame(0)
    expect(failure).to_be_empty()


def test_on_paper_a_slider_is_a_still_and_folded_code_is_left_out(chapter):
    chapter.emulate_media(media="print")
    figure = chapter.locator("figure:has(.slider)").first
    expect(figure.locator("input")).to_be_hidden()
    expect(figure.locator("img")).to_be_visible()
    expect(figure.locator("output")).to_be_visible()
    expect(chapter.locator("details.code:visible")).to_have_count(0)
    chapter.emulate_media(media="screen")


@pytest.mark.parametrize("kind", ["solution", "sd-dropdown", "code", "claim"])
def test_a_fold_opens_by_mouse_and_closes_by_keyboard(chapter, kind):
    fold = chapter.locator(f"details.{kind}").first
    summary, content = fold.locator("> summary"), fold.locator("> summary + *")
    expect(content).to_be_hidden()
    summary.click()
    expect(content).to_be_visible()
    summary.press("Enter")
    expect(content).to_be_hidden()


def test_a_badge_opens_on_its_evidence_and_its_code(chapter):
    badge = chapter.locator("#claim-rukhin-gamma-1")
    line = badge.locator("summary")
    expect(line.locator(".verdict")).to_have_text("slip")
    expect(line.locator(".evidence")).to_have_text("symbolic")
    line.click()
    expect(badge.locator("li mjx-container").first).to_be_visible()
    expect(badge.locator("pre").last).to_contain_text('"rukhin-gamma-1"')
    line.click()


def test_a_result_is_in_a_box_that_shows_where_it_ends(chapter):
    result = chapter.locator(".proof.proposition").first
    expect(result).to_have_css("border-left-width", "3px")
    expect(result).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_the_copy_button_shows_its_focus(chapter):
    button = chapter.locator(".tag_formula .copybtn").first
    button.focus()
    chapter.keyboard.press("Shift+Tab")
    chapter.keyboard.press("Tab")
    expect(button).to_have_css("opacity", "1")
    expect(button).to_have_css("outline-style", "solid")


def test_one_switch_shows_all_code_on_every_page_but_opens_no_solution(visit):
    tab = visit(CHAPTER)
    code = tab.page.locator(".cell_input:not(.solution *, .tag_parameters *)")
    switch = tab.page.get_by_role("switch", name="Show all code")
    folded = code.filter(visible=False)
    assert folded.count() > 5
    switch.check()
    expect(folded).to_have_count(0)
    expect(tab.page.locator(".solution[open]")).to_have_count(0)
    tab.open("book/rukhin/bayes-pairs.html")
    expect(folded).to_have_count(0)
    switch.uncheck()
    expect(tab.page.locator("details[open]")).to_have_count(0)


def test_what_is_too_wide_for_a_phone_scrolls_in_its_own_box(visit, site):
    wide = [
        rf'<div class="math"><span class="eqno">(1)</span>\[{LONG_SUM}\]</div>',
        rf'<p>So <span class="math">\({LONG_SUM}\)</span> is long.</p>',
        f"<pre>{LONG_SUM}</pre>",
        f'<div class="table-box"><table><tr>{"<td>0.1234</td>" * 12}</table></div>',
    ]
    tab = visit("search.html", screen="phone")
    source = (site / "search.html").read_text(encoding="utf-8")
    body = source.replace("</h1>", f'</h1><div id="wide">{"".join(wide)}</div>')
    tab.page.route(
        "**/wide.html", lambda route: route.fulfill(body=body, content_type="text/html")
    )
    tab.open("wide.html")
    for kind in ("sidewaysScroll", "outsideTheColumn", "coveredEquationNumbers"):
        assert tab.faults(kind) == []
    boxes = tab.page.locator("#wide [tabindex='0']")
    expect(boxes).to_have_count(len(wide))
    for box in boxes.all():
        box.press("ArrowRight")
        expect(box).not_to_have_js_property("scrollLeft", 0)


def test_the_top_folder_leads_to_the_first_page(visit, base):
    page = visit("index.html", base=base).page
    expect(page).to_have_url(f"{base}book/index.html")
    expect(page.locator("mjx-container > svg").first).to_be_visible()


def test_the_phone_menu_leads_to_a_chapter_with_contents_and_copy_buttons(visit):
    tab = visit("book/index.html", **PHONE)
    page, menu = tab.page, tab.page.locator("#menu")
    button = page.get_by_role("button", name="Contents")
    expect(menu).to_be_hidden()
    button.tap()
    expect(menu).to_be_visible()
    assert tab.axe_faults() == []
    page.keyboard.press("Escape")
    expect(menu).to_be_hidden()
    button.tap()
    menu.locator("a[href$='/minimax.html']").tap()
    expect(page).to_have_url(tab.base + CHAPTER)
    tab.settle()
    expect(page.get_by_role("link", name="Search")).to_be_in_viewport()
    expect(page.locator(".tag_formula .copybtn").first).to_have_css("opacity", "1")
    page.locator(".sections summary").tap()
    page.locator(".sections").get_by_role("link", name="Exercises").tap()
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


def test_the_mode_button_overrides_the_system_on_every_page(visit):
    tab = visit("book/running.html", color_scheme="dark")
    root, button = tab.page.locator("html"), tab.page.get_by_label("Dark mode")
    expect(root).to_have_css("color-scheme", "dark")
    button.click()
    expect(button).to_have_attribute("aria-pressed", "false")
    tab.open("search.html")
    expect(root).to_have_css("color-scheme", "light")


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_a_figure_has_the_ground_of_its_page(visit, mode):
    page = visit("book/index.html", color_scheme=mode).page
    picture = page.locator("figure img").first
    picture.scroll_into_view_if_needed()
    picture.evaluate("image => image.decode()")
    pixels = Image.open(BytesIO(picture.screenshot())).convert("RGB")
    colours = pixels.getcolors(pixels.width * pixels.height)
    _, ground = max(colours)
    expect(page.locator("body")).to_have_css("background-color", f"rgb{ground}")
    assert max(abs(sum(colour) - sum(ground)) for _, colour in colours) > 3 * 150


def test_the_correction_shows_no_code_and_prints_on_four_pages_at_most(visit):
    page = visit("book/correction.html").page
    expect(page.locator(".cell_input:visible")).to_have_count(0)
    margin = dict.fromkeys(["top", "right", "bottom", "left"], "20mm")
    printed = page.pdf(format="A4", margin=margin)
    assert 0 < len(PdfReader(BytesIO(printed)).pages) <= 4
