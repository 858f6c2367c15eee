import json

import pytest
from markdown_it import MarkdownIt
from sarif_pydantic import Sarif
from support.reports import finding, large, result, third_round

from foureyes.domain.change import FileStatus
from foureyes.domain.dossier import Dossier
from foureyes.domain.workflow import Check
from foureyes.report.formats import FORMATS, render
from foureyes.report.markdown import CUT, LIMIT

NO_VERDICT = ("not_reviewed", "needs_decision", "needs_input", "running")


def sarif_runs(*results):
    """As an independent SARIF library reads them."""
    return Sarif.model_validate(json.loads(render("sarif", [Dossier(each) for each in results]))).runs


@pytest.mark.parametrize("format", FORMATS)
def test_not_reviewed_says_so_and_why(format):
    document = render(format, [Dossier(result("not_reviewed", reason="quota", message="The quota is used up."))])
    for expected in ("Not reviewed", "The quota is used up.", "This is not a pass."):
        assert expected in document
    assert "Passed" not in document


@pytest.mark.parametrize("status", NO_VERDICT)
def test_the_lack_of_a_verdict_is_an_error_to_tools(status):
    (run,) = sarif_runs(result(status))
    assert not run.invocations[0].execution_successful
    assert [(each.rule_id, each.level.value) for each in run.results] == [("no-verdict", "error")]
    assert render("github", [Dossier(result(status))]).startswith("::error ")


def test_a_pass_is_no_error_to_tools():
    (run,) = sarif_runs(result("passed"))
    assert (run.invocations[0].execution_successful, run.results) == (True, [])
    assert render("github", [Dossier(result("passed"))]).startswith("::notice title=Passed::")


@pytest.mark.parametrize("format", FORMATS)
def test_a_pass_tells_what_it_left_out(format):
    files = (FileStatus("app.py", True), FileStatus("run.sh", False, "binary"))
    document = render(format, [Dossier(result("passed", files=files, notices=("No check ran.",)))])
    assert "run.sh: binary" in document
    assert "No check ran." in document


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_check_is_reported_with_its_output(format):
    failed = result(reason="check_failed", checks=(Check("make test", 2, "expected 3, got 4"),))
    document = render(format, [Dossier(failed)])
    assert "make test" in document
    assert "expected 3, got 4" in document


@pytest.mark.parametrize("format", FORMATS)
def test_several_branches_are_told_apart(format):
    document = render(format, [Dossier(result("passed", subject=f"branch {name}")) for name in ("one", "two")])
    assert document.index("branch one") < document.index("branch two")


def test_sarif_holds_what_is_open_at_its_place():
    (run,) = sarif_runs(third_round().result)
    places = [each.locations[0].physical_location for each in run.results]
    assert [(each.rule_id, each.level.value) for each in run.results] == [
        ("unmet-requirement", "error"),
        ("high-finding", "error"),
        ("medium-finding", "error"),
        ("low-finding", "note"),
    ]
    assert (places[1].artifact_location.uri, places[1].region.start_line) == ("shop/refunds.py", 4)
    assert {each.rule_id for each in run.results} <= {rule.id for rule in run.tool.driver.rules}


def test_a_sarif_fingerprint_outlasts_a_new_id_line_and_workflow():
    first = result(findings=(finding("F1", fingerprint="abc"),))
    later = result(workflow="other", findings=(finding("F7", line=90, fingerprint="abc"),))
    for run in sarif_runs(first, later):
        assert run.results[0].partial_fingerprints == {"primaryLocationLineHash": "abc"}


def test_sarif_has_a_uri_for_any_path_and_no_placeholder_or_link_in_a_message():
    (run,) = sarif_runs(result(findings=(finding(file="a b/ü:#.py", body="{0} [x](1)"),)))
    assert run.results[0].locations[0].physical_location.artifact_location.uri == "a%20b/%C3%BC%3A%23.py"
    assert run.results[0].message.text.endswith("{{0}} [x]\u200b(1)")


def test_an_annotation_has_the_place_of_a_finding_only_if_that_exists():
    findings = (finding(file="a,b.py", body="50%\nmore"), finding("F2", located=False, blocking=False))
    assert render("github", [Dossier(result(findings=findings))]).splitlines()[1:] == [
        "::error title=F1 (high)%3A Title,file=a%2Cb.py,line=3::F1 (high): Title%0A50%25%0Amore",
        "::warning title=F2 (high%2C note%2C not located)%3A Title (shop/refunds.py%3A3)"
        "::F2 (high, note, not located): Title (shop/refunds.py:3)%0ABody",
    ]


def test_markdown_keeps_the_code_in_a_finding_as_code():
    body = "Call `a<b>()` on my_list:\n```python\nif x:\n    y\n```\n1. *Then* stop."
    page = MarkdownIt().render(render("markdown", [Dossier(result(findings=(finding(body=body),)))]))
    assert (
        "<p>Call <code>a&lt;b&gt;()</code> on my_list:</p>\n"
        "<pre><code>if x:\n    y\n</code></pre>\n<p>1. *Then* stop.</p>"
    ) in page


def test_a_long_comment_loses_details_before_findings():
    document = render("markdown", [large(files=200, lines=5)])
    assert len(document.encode()) <= LIMIT
    assert "counted twice" in document
    assert "**F200 low**" in document
    assert document.endswith(f"{CUT}\n")


def test_a_comment_that_cannot_hold_every_finding_holds_every_verdict():
    findings = tuple(finding(f"F{n}", title="長" * 100) for n in range(1, 400))
    results = (result(subject="branch one", findings=findings), result("not_reviewed", subject="branch two"))
    document = render("markdown", [Dossier(each) for each in results])
    assert LIMIT - 1000 < len(document.encode()) <= LIMIT
    assert "branch two: Not reviewed" in document
    assert document.endswith(f"(shop/refunds.py:3)\n\n{CUT}\n")
