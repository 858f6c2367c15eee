import subprocess
import sys

import pytest
from support.reports import BASE, TREE, finding, result, third_round

from foureyes.domain.change import FileStatus
from foureyes.domain.dossier import Dossier
from foureyes.domain.errors import UsageError
from foureyes.domain.findings import Excerpt, Moment
from foureyes.domain.plan import Plan, Requirement
from foureyes.domain.result import next_step
from foureyes.domain.workflow import Check
from foureyes.report.formats import render
from foureyes.report.terminal import show
from foureyes.report.text import as_text


def test_a_finding_has_its_place_its_body_and_its_code():
    note = finding(line=10, blocking=False, body="One.\nTwo.", excerpt=Excerpt(9, ("a = 1", "b = 2")))
    assert (
        "F1 [high] Title\n   shop/refunds.py:10 · note\n   One.\n   Two.\n      9 | a = 1\n   > 10 | b = 2\n"
        in as_text(result(findings=(note,)))
    )


def test_a_review_tells_all_that_happened_and_ends_with_the_next_step():
    review = third_round().result
    text = as_text(review)
    assert text.startswith("Changes requested: 2 blocking findings, 1 unmet requirement, 1 note\n")
    assert text.endswith(next_step(review))
    for expected in (
        f"Base: {BASE[:10]} (merge base with main)",
        review.summary,
        "shop/refunds.py:3 · upheld",
        "Upheld in round 3: The bulk import doesn't use the form.",
        "R2 [unmet] Refunds never add up to more than was paid.\n   Earlier refunds are not counted.",
        "F1 [fixed] Any amount can be refunded",
        ".env: withheld",
        "No test refunds one order twice.",
        "gpt-5.5 (high effort) · 1 turn, 24,300 tokens in (21,800 cached), 1,420 out",
    ):
        assert expected in text


def test_a_pass_names_its_tree_and_its_scope():
    assert f"covers the change up to tree {TREE[:10]}." in as_text(result("passed"))
    assert f"covers only src, docs in tree {TREE[:10]}" in as_text(result("passed", scope=("src", "docs")))


def test_a_pass_does_not_claim_a_file_that_was_not_read():
    files = (FileStatus("app.py", True), FileStatus(".env", False, "withheld"))
    assert f"tree {TREE[:10]}, except for 1 file not read." in as_text(result("passed", files=files))


def test_without_a_verdict_a_met_requirement_is_dated():
    plan = Plan(summary="", steps=(), requirements=(Requirement("R1", "It works.", "met"),))
    assert "requirements are as of round 2." in as_text(result("not_reviewed", round=2, plan=plan))


@pytest.mark.parametrize(
    ("steps", "tag"), [(["upheld"], ""), (["disputed"], " · disputed"), (["disputed", "upheld"], " · upheld")]
)
def test_a_finding_is_disputed_only_until_the_ruling(steps, tag):
    history = tuple(Moment(1, step) for step in ("opened", *steps))
    assert f"refunds.py:3{tag}\n" in as_text(result(findings=(finding(history=history),)))


def test_a_result_of_no_workflow_names_none():
    assert "Workflow" not in as_text(result("passed", workflow="", round=0))


def test_a_plan_is_shown_in_full():
    plan = Plan(
        summary="",
        steps=("Read.", "Write."),
        requirements=(Requirement("R1", "It works."),),
        assumptions=("UTF-8.",),
        critique=("Vague.",),
        questions=("Which port?",),
    )
    assert (
        "Steps:\n1. Read.\n2. Write.\n\nRequirements:\nR1 It works.\n\n"
        "Assumptions:\n- UTF-8.\n\nCritique:\n- Vague.\n\nQuestions:\n1. Which port?\n"
    ) in as_text(result("needs_input", plan=plan))


def test_a_failed_check_is_shown_with_its_output():
    checks = (Check("pytest", 1, "one\r\ntwo\r\n"), Check("make", None, ""))
    text = as_text(result(reason="check_failed", checks=checks))
    assert "- pytest\n  failed with exit code 1\n  | one\n  | two\n\n- make\n  ran out of time\n" in text


def test_the_terminal_shows_every_word_of_the_plain_text(capsys):
    review = third_round().result
    show(review)
    shown = capsys.readouterr().out
    words = as_text(review).replace("`", " ").split()
    assert [word for word in words if word.strip("[]:|>-") not in shown] == []


def test_a_narrow_terminal_wraps_code_and_loses_none(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    show(result(findings=(finding(file="z" * 90, excerpt=Excerpt(3, ("¤" * 150,))),)))
    shown = capsys.readouterr().out
    assert (shown.count("¤"), shown.count("z")) == (150, 90)
    assert max(map(len, shown.splitlines())) <= 40


def test_plain_output_loads_no_heavy_library():
    script = """
import sys
from foureyes.report import formats, live, text
with live.live_progress(): formats.render("text", [])
print(*{"rich", "pygments", "jinja2", "asyncio"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(UsageError, match="text, markdown, html, sarif, github"):
        render("pdf", [Dossier(result())])
