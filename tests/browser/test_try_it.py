"""Every chapter's form, answered by `lossbook serve`."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from lossbook.commands.serve import Server
from lossbook.source.book import Book
from lossbook.source.parameters import declared
from tools.try_in_pyodide import compute, contents, in_background

BOOK = Book.at(Path(__file__).resolve().parents[2])
FORMS = [name for name, page in BOOK.public_pages.items() if declared(page)]
# Most of a page's time goes to its formulas, which test_pages.py has seen.
ONLY_THE_FORMS_FORMULAS = """document.addEventListener("readystatechange", () => {
    document.querySelectorAll(".math:not(#try-it *)").forEach(math => math.remove());
}, {once: true})"""


@pytest.fixture(scope="module")
def served(site):
    with in_background(Server(site, 0)) as address:
        yield address


@pytest.fixture(scope="module")
def tab(new_tab, served):
    tab = new_tab(base=served)
    tab.page.add_init_script(ONLY_THE_FORMS_FORMULAS)
    return tab


@pytest.mark.parametrize("name", FORMS)
def test_a_form_gives_what_its_whole_chapter_gave(tab, name):
    tab.forget()
    page = tab.open(f"book/{name}.html").page
    built = contents(page)
    compute(page)
    assert contents(page) == built
    assert page.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    assert tab.errors + tab.outside_requests() == []


def test_each_box_takes_its_solutions_answer_and_no_near_whole_number(visit):
    page = visit("book/rukhin/table-1.html").page
    answers = page.locator("p.answer").all_text_contents()
    boxes = page.locator(".answer-box").all()
    assert any("," in answer for answer in answers)
    for box, answer in zip(boxes, answers, strict=True):
        right = answer.removeprefix("Answer: ")
        wrong = str(int(right) - 1) if right.isdecimal() else f"{right} 1"
        for text in (right, wrong):
            box.locator("input").fill(text)
            box.locator("input").press("Enter")
            assert (box.locator("output").inner_text() == "Right.") == (text == right)


def test_a_reader_on_a_phone_gets_an_estimate_and_its_figure(visit, served):
    tab = visit("book/beyond/your-problem.html", base=served, screen="phone")
    result = tab.page.locator(".tag_try-it .cell_output")
    picture = result.locator("img").get_attribute("src")
    tab.page.fill("[name=n]", "200")
    tab.page.fill("[name=x]", "31")
    compute(tab.page)
    expect(result).to_contain_text("0.1584")  # 32 / 202
    expect(result).to_contain_text("0.000657")  # 32 · 170 / (202² · 203)
    assert result.locator("img").get_attribute("src") != picture
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert tab.axe_faults() == []
