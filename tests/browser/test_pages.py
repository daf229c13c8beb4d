"""Every page, loaded once, in light and dark, on a desktop and on a phone."""

import gzip
import re
from functools import cache
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect
from sliders import Slider

from lossbook.source.book import Book

BOOK = [f"book/{n}.html" for n in Book.find().public_pages]
CHAPTERS = Book.find().chapters
OTHERS = ["licences.html", "search.html"]
HEAVIEST = 1_500_000  # bytes, compressed
TALLEST = 14_000  # pixels, with the folds shut
# What axe may find in one mode, and not in the other.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# On a phone, only these have other colours than on a desktop, or are no longer large.
RECOLOURED = {"desktop": "html", "phone": ".masthead, .sections, h1, h2, h3, h4"}
# One change at a time, since each has the whole page laid out again.
VIEWS = [
    ("phone", "light"),
    ("phone", "dark"),
    ("desktop", "dark"),
    ("desktop", "light"),
]
FOLD_NAMES = """folds => folds.map(fold => [
    fold.firstChild.textContent,
    fold.parentElement.querySelector("figure .caption-number")?.textContent.trim(),
])"""


@pytest.fixture(scope="module")
def reader(new_tab):
    """One tab for all pages, in which MathJax is compiled once."""
    return new_tab()


@pytest.fixture(scope="module", params=[*BOOK, *OTHERS])
def tab(request, reader):
    """The tests of a page share it, and those that change it come last."""
    reader.page.goto("about:blank")
    reader.page.set_viewport_size({"width": 1280, "height": 800})
    reader.page.emulate_media(color_scheme="light")
    reader.forget()
    reader.open(request.param)
    reader.page.wait_for_load_state("networkidle")
    reader.opening_requests = list(reader.requests)
    return reader


@cache
def compressed_size(file):
    return len(gzip.compress(file.read_bytes(), compresslevel=6))


@cache
def anchors(file):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: found.add(dict(pairs).get("id"))
    parser.feed(file.read_text(encoding="utf-8"))
    return found


def file_at(url, site, address):
    return site / unquote(urlsplit(url.removeprefix(address)).path)


def dead_links(tab, site):
    def is_alive(url):
        if urlsplit(url).netloc != urlsplit(tab.base).netloc:
            return url.startswith("https://")
        file, anchor = file_at(url, site, tab.base), unquote(urlsplit(url).fragment)
        is_there = url.startswith(tab.base) and file.is_file()
        return is_there and (not anchor or anchor in anchors(file))

    links = tab.page.locator("a[href], link[href]")
    urls = links.evaluate_all("links => links.map(link => link.href)")
    return [url for url in urls if not is_alive(url)]


def test_is_light_enough_to_open(tab, site, address):
    files = {file_at(url, site, address) for url in tab.opening_requests}
    assert 0 < sum(map(compressed_size, files)) <= HEAVIEST


def test_loads_mathjax_once_and_only_for_formulas(tab):
    loads = [url for url in tab.opening_requests if "mathjax" in url]
    assert len(loads) == min(1, tab.page.locator(".math").count())


def test_does_not_jump_as_it_loads(tab):
    assert tab.page.evaluate("shift") < 0.1


def chapter_of(tab):
    return CHAPTERS.get(tab.page.url.removeprefix(f"{tab.base}book/").split(".")[0])


def test_a_chapter_is_short_enough_to_read(tab):
    height = tab.page.evaluate("document.documentElement.scrollHeight")
    assert height <= TALLEST or not chapter_of(tab)


def test_the_badges_hold_all_the_code_of_the_checks(tab):
    cells = chapter.code if (chapter := chapter_of(tab)) else []
    checks = {code for code, tags in cells if tags == ["check"]}
    held = tab.page.locator("details.claim pre").all_text_contents()
    assert {code.strip() for code in checks} <= {code.strip() for code in held}


def test_shows_its_contents_and_the_search_box(tab):
    expect(tab.page.locator("#menu").get_by_role("searchbox")).to_be_in_viewport(
        ratio=1
    )
    headings = tab.page.locator("main section > h2").count()
    assert tab.page.locator(".on-page > ul > li > ul > li:visible").count() == headings


def test_each_fold_is_named_for_what_it_holds(tab):
    assert tab.page.locator("summary[aria-label]").count() == 0
    for name, figure in tab.page.locator("details.code").evaluate_all(FOLD_NAMES):
        assert re.match("Code |Imports|Supporting code", name)
        assert not figure or name in (f"Code for {figure}", "Code for these results")


def test_text_and_figures_are_whole(tab):
    kinds = ("badTex", "rawMarkup", "repeatedIds", "badFigures")
    assert [fault for kind in kinds for fault in tab.faults(kind)] == []


def test_has_no_dead_link(tab, site):
    assert dead_links(tab, site) == []


def test_the_keyboard_reaches_every_frame_and_nothing_moves(tab, site):
    for slider in Slider.all_on(tab.page):
        layout = slider.layout()
        slider.input.press("End")
        for index in reversed(range(len(slider.frames))):
            slider.expect_frame(index)
            assert slider.layout() == layout
            tab.page.keyboard.press("ArrowLeft")
        pictures = {(site / "_images" / f).read_bytes() for f, _ in slider.frames}
        assert len(pictures) == len(slider.frames)


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_fits_and_is_accessible(tab, screen):
    kinds = [
        "sidewaysScroll",
        "outsideTheColumn",
        "coveredEquationNumbers",
        "tallBadges",
    ]
    if screen == "desktop":
        kinds.append("scrollingCode")
    tab.view(screen)
    for opened in (False, True):
        tab.set_folds(opened=opened)
        assert [fault for kind in kinds for fault in tab.faults(kind)] == []
    assert (
        tab.axe_faults(rules={rule: {"enabled": False} for rule in COLOUR_RULES}) == []
    )


@pytest.fixture(scope="module")
def passed_looks():
    return []


def test_its_colours_can_be_told_apart(tab, passed_looks):
    tab.set_folds(opened=True)
    looks = tab.keep_only_new_looks(passed_looks)
    for screen, mode in VIEWS:
        tab.view(screen, mode)
        faults = tab.axe_faults(RECOLOURED[screen], runOnly=COLOUR_RULES)
        assert faults == [], (screen, mode)
    passed_looks += looks


def test_has_had_no_error_and_asked_no_other_host(tab):
    assert tab.errors == []
    assert tab.outside_requests() == []


def test_the_site_has_no_other_page(site):
    pages = {file.relative_to(site).as_posix() for file in site.rglob("*.html")}
    pages = {page for page in pages if not page.startswith("slides/")}
    assert pages == {*BOOK, *OTHERS, "index.html"}


class TestTheChecksCanFail:
    @pytest.fixture
    def spoil(self, reader):
        reader.open("search.html").view("phone")

        def spoil(html):
            add = "(main, html) => main.insertAdjacentHTML('beforeend', html)"
            reader.page.locator("main").evaluate(add, html)
            reader.page.evaluate("typeset(document.body)")
            return reader

        return spoil

    @pytest.mark.parametrize(
        ("kinds", "html"),
        [
            ("badTex", r'<span class="math">\(\thetta\)</span>'),
            ("badTex", r'<span class="math">\(x^2^3\)</span>'),
            ("badTex", '<span class="math">x</span>'),
            ("rawMarkup repeatedIds", '<p id="menu">for $n = 2</p>'),
            ("badFigures", '<img src="_static/favicon.svg" alt="plot">'),
            ("sidewaysScroll outsideTheColumn", '<pre style="width: 30rem">x</pre>'),
            ("tallBadges", '<div class="claim">one<br>two<br>three</div>'),
            ("scrollingCode", f'<div class="cell_input"><pre>{"x" * 88}</pre></div>'),
            (
                "coveredEquationNumbers",
                r'<div class="math"><b class="eqno" style="position: absolute">(1)</b>'
                r"\[x\]</div>",
            ),
        ],
    )
    def test_faults(self, spoil, kinds, html):
        tab = spoil(html)
        assert all(tab.faults(kind) for kind in kinds.split())

    def test_links(self, spoil, site):
        targets = ["nowhere.html", "book/primer.html#nowhere", "/index.html"]
        tab = spoil("".join(f'<a href="{target}">x</a>' for target in targets))
        assert len(dead_links(tab, site)) == len(targets)

    @pytest.mark.parametrize(
        ("rule", "html"),
        [
            ("color-contrast", '<p style="color: #ccc">Too faint to read</p>'),
            ("color-contrast", '<pre><span style="color: #ccc">faint</span></pre>'),
            ("button-name", "<button></button>"),
        ],
    )
    def test_axe(self, spoil, rule, html):
        (fault,) = spoil(html).axe_faults()
        assert fault.startswith(rule)

    @pytest.mark.parametrize(
        "html",
        [
            '<p style="color: #ccc">Faint</p>',
            '<p>Plain, and <em style="color: #ccc">faint</em></p>',
            '<div style="background: #222"><p>Dark on dark</p></div>',
        ],
    )
    def test_a_faint_look_is_kept_among_repeats(self, spoil, html):
        plain = "<p>Plain, and <em>stressed</em></p><div><p>Boxed</p></div>"
        tab = spoil(plain * 3 + html + plain)
        tab.keep_only_new_looks([])
        assert tab.page.get_by_text("Boxed").count() == 1
        (fault,) = tab.axe_faults(runOnly=COLOUR_RULES)
        assert fault.startswith("color-contrast")

    def test_shifts(self, reader):
        reader.open("book/bibliography.html")
        reader.page.locator("h1").evaluate("title => title.style.marginTop = '400px'")
        reader.page.wait_for_function("shift > 0.1")

    def test_requests_and_errors(self, spoil):
        tab = spoil('<img src="/elsewhere.png" onerror="undefinedName">')
        tab.page.wait_for_function("[...document.images].at(-1).complete")
        tab.settle()
        assert len(tab.outside_requests()) == 1
        assert any("undefinedName" in error for error in tab.errors)
