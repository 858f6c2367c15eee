"""The HTML report, in a real browser."""

import shutil

import pytest
from msgspec.structs import replace
from support.reports import CHROMIUM_FLAGS, change, finding, large, result, third_round

from foureyes.domain.dossier import Dossier
from foureyes.report.formats import render


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("There is no chromium on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a report. No test may cause an error, a breach of the page's policy or a request for anything else."""
    file, seen = tmp_path / "report.html", []

    def note(event):
        seen.append(getattr(event, "url", event))

    def visit(*dossiers, width=1280, scheme="light"):
        file.write_text(render("html", dossiers), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(file.as_uri())
        return tab

    for event in ("console", "pageerror", "request"):
        tab.on(event, note)
    yield visit
    for event in ("console", "pageerror", "request"):
        tab.remove_listener(event, note)
    assert seen == [file.as_uri()]


def shown(page):
    return page.locator(".finding:visible header > b").all_text_contents()


def focused(page):
    return page.evaluate("document.activeElement.id")


def test_each_finding_follows_its_highlighted_line(visit):
    page = visit(third_round())
    line = page.locator(".lines:has(+ #r1-F4) > div:last-child")
    assert (line.get_attribute("data-line"), line.text_content()) == ("4", "    if amount > order.total:")
    assert line.locator(".k").all_text_contents() == ["if"]
    assert shown(page) == ["F2", "F4", "F5", "F1", "F3"]


def test_the_page_shows_rounds_requirements_tokens_and_what_was_not_read(visit):
    page = visit(third_round())
    assert page.locator(".timeline .badge").all_text_contents() == [
        *("opened F1 F2 F3", "fixed F1", "disputed F2", "waived F3", "upheld F2", "opened F4 F5")
    ]
    assert page.locator(".plan .badge").all_text_contents() == ["met", "unmet", "met"]
    widths = [bar.bounding_box()["width"] for bar in page.locator("rect.output").all()]
    assert widths[0] / widths[2] == pytest.approx(20_550 / 25_720, abs=0.01)
    assert page.get_by_text(".env: withheld").is_visible()


def test_filters_combine_and_a_link_undoes_those_in_its_way(visit):
    page = visit(third_round())
    page.get_by_label("medium").uncheck()
    page.get_by_label("fixed").press("Space")
    assert shown(page) == ["F4", "F5"]
    assert page.locator("output").text_content() == "2 of 5"
    page.locator(".timeline").get_by_text("F1").first.click()
    assert (shown(page), focused(page)) == (["F4", "F5", "F1"], "r1-F1")


def test_keys_walk_through_the_findings_and_unfold_their_file(visit):
    page = visit(third_round())
    page.locator(".file summary").first.press("Enter")
    walk = []
    for key in "jjkk":
        page.keyboard.press(key)
        walk.append(focused(page))
    assert walk == ["r1-F2", "r1-F4", "r1-F2", "r1-F3"]


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    page = visit(third_round(), scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(14, 17, 22)"
    page.get_by_role("button").press("Enter")
    assert page.evaluate(background) == "rgb(245, 246, 248)"


def test_long_words_fit_a_phone_and_markup_shows_as_written(visit):
    text = "<img src=x onerror=console.log(1)>##[error]" + "w" * 200
    changes = (change(text, "", f"{text}\n"),)
    found = (finding(file=text, line=1, title=text, body=text),)
    page = visit(third_round(), Dossier(result(subject=text, findings=found), changes=changes), width=360)
    page.locator("#r2 .index a").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#r2 :is(.path, .lines, h3, .finding p)").all_text_contents() == [text] * 4


def test_rows_keep_their_numbers_across_hunks_and_line_endings(visit):
    before = "\ufeff" + "".join(f"n = {n}\r\n" for n in range(1, 21))
    after = before.replace("n = 2\r\n", "").replace("n = 19", "n = -19")
    page = visit(Dossier(result(findings=(finding(file="a.py", line=18),)), changes=(change("a.py", before, after),)))
    rows = page.locator(".lines > div").evaluate_all("rows => rows.map(r => `${r.dataset.line} ${r.textContent}`)")
    assert rows[:3] == ["1 n = 1", " n = 2", "2 n = 3"]
    assert rows[-3:] == [" n = 19", "18 n = -19", "19 n = 20"]
    assert page.locator(".gap").count() == 1


def test_without_a_diff_findings_show_their_excerpts(visit):
    page = visit(replace(third_round(), changes=None))
    assert page.get_by_text("The diff can't be shown").is_visible()
    assert page.locator("#r1-F4 .hit").text_content() == "    if amount > order.total:"


def test_a_large_report_holds_every_file_and_reaches_its_last_finding(visit):
    page = visit(large(lines=10))
    assert page.evaluate("['.file', '.finding'].map(s => document.querySelectorAll(s).length)") == [500, 200]
    page.keyboard.press("k")
    assert focused(page) == "r1-F200"
    page.wait_for_function(
        "() => { const y = document.activeElement.getBoundingClientRect().y; return y > 0 && y < 800 }"
    )
