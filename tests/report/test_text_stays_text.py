"""Whatever a finding, a file name or a diff holds, no reader of a report takes it for markup or a command."""

import contextlib
import io
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.reports import finding, result

from foureyes.domain.change import FileChange, account_for
from foureyes.domain.dossier import Dossier
from foureyes.domain.findings import Excerpt, Moment
from foureyes.domain.plan import Plan, Requirement
from foureyes.domain.text import printable
from foureyes.domain.workflow import Check, Round
from foureyes.report.formats import render
from foureyes.report.markdown import as_markdown
from foureyes.report.terminal import show

MARKUP = (
    *("<script>x</script>", "<img src=x onerror=y>", '" onfocus="y', "</title>", "<!--", "&lt;", "{{ 7 * 7 }}"),
    *("[a](http://b.invalid)", "![a](b)", "[a]: b", "www.b.invalid", "**a**", "_a_", "~~a~~", "`", "```", "~~~", "\\"),
    *("# ", "> ", "- ", "1. ", "---", "===", "a|b\n-|-", "    ", "/merge", "@octocat", "#12", "[/bold]", "[red]"),
    *("::error::x", "::stop-commands::x", "##[error]x", "##vso[task.complete]", "%0A", ",file=x", ":", "#"),
    *("\x1b[2J", "\x1b]0;x\x07", "\x9b2J", "\u202e", "\ufeff", "\udcff", "\0", "\n", "\r", "\r\n", "\u2028", "\t", " "),
)
texts = st.lists(st.sampled_from(MARKUP) | st.text(max_size=2), max_size=6).map("".join)
ALL_AT_ONCE = "\n".join(MARKUP)
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
LOG_COMMAND = re.compile(r"^\s*::|##(vso)?\[", re.MULTILINE)


def saying(text, status="changes_requested"):
    """A dossier with this text wherever a user, a diff or a model can put one."""
    text = f"x{text}x" if not text.strip() else text
    patch = "@@ -0,0 +1 @@\n" + "".join(f"+{line}\n" for line in text.split("\n"))
    changes = (FileChange(f"{text}.py", text, "renamed", patch), FileChange(text, None, "added", "", "binary"))
    said = {"title": text, "body": text, "excerpt": Excerpt(1, (text,)), "history": (Moment(1, "disputed", text),) * 2}
    findings = (finding(file=f"{text}.py", line=1, **said), finding("F2", file=text, state="fixed", **said))
    lists = dict.fromkeys(("steps", "assumptions", "questions", "critique"), (text,))
    outcome = result(
        status,
        **dict.fromkeys(("message", "base_label", "subject", "summary", "model", "effort", "task"), text),
        **dict.fromkeys(("scope", "test_gaps", "notices"), (text,)),
        findings=findings,
        files=account_for(changes),
        plan=Plan(summary=text, requirements=(Requirement("R1", text, "unmet", text),), **lists),
        checks=(Check(text, 1, text),),
    )
    round = Round(number=1, key="", base="", tree="", files=(), summary=text)
    return Dossier(outcome, (round,), changes)


def report(format, text):
    return render(format, [saying(text), saying(text, "needs_input")])


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        if tag not in ("code", "span", "div"):  # highlighting and rows depend on the text
            self.found.append((tag, *(name for name, _ in attributes)))
        else:
            assert {name for name, _ in attributes} <= {"class", "data-line"}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("format", ["text", "markdown", "sarif"])
@given(text=texts)
@example(text=ALL_AT_ONCE)
@settings(max_examples=50)
def test_a_terminal_or_a_log_has_nothing_to_obey(format, text):
    document = report(format, text).encode().decode()
    assert not CONTROL.search(document)
    assert not LOG_COMMAND.search(document)


@given(texts)
@example(ALL_AT_ONCE)
@settings(max_examples=25)
def test_the_terminal_report_has_no_escapes_but_its_own(text):
    with contextlib.redirect_stdout(io.StringIO()) as shown:
        show(saying(f"[red]{text}").result)
    assert not CONTROL.search(shown.getvalue())
    assert "[red]" in shown.getvalue()


@given(texts)
@example(ALL_AT_ONCE)
@settings(max_examples=50)
def test_annotations_are_only_our_own(text):
    document = report("github", text).encode().decode()
    ours = r"::(error|notice) title=[^:,]+(,file=[^:,]+,line=1)?::.*"
    assert [bool(re.fullmatch(ours, line)) for line in document.splitlines()] == [True] * 14
    assert not CONTROL.search(document)
    assert not re.search(r"##\[|%0A\s*::", document)
    assert not re.search(r"@\w", re.sub(",file=[^,]+", "", document))  # a path has to stay exact, to find its file


@given(texts)
@example(ALL_AT_ONCE)
@settings(max_examples=150)
def test_markdown_has_no_markup_or_mention_but_its_own(text):
    def structure(document):
        blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(document)
        tokens = [token for block in blocks for token in block.children or [block]]
        words = [token.content for token in tokens if token.type == "text"]
        assert not re.search(r"@\w|#\d|://|www\.", " ".join(words))
        plain = ("text", "code_inline", "softbreak", "paragraph_open", "paragraph_close", "fence", "inline")
        return [token.type for token in tokens if token.type not in plain]

    assert structure(report("markdown", text)) == structure(report("markdown", "x"))


@given(texts.filter(lambda text: "`" not in text).map(printable))
def test_markdown_shows_the_characters_that_were_written(text):
    shown = Elements(MarkdownIt().render(as_markdown(text))).text
    assert shown.replace("\u200b", "").split() == text.replace("\u200b", "").split()
    assert not re.search("^/", as_markdown(text), re.MULTILINE)


@given(texts)
@example(ALL_AT_ONCE)
@settings(max_examples=25)
def test_sarif_gives_back_the_text_of_a_finding(text):
    message = json.loads(report("sarif", f"a{text}z"))["runs"][0]["results"][-1]["message"]["text"]
    assert not re.search(r"@\w|\]\(", message)
    doubled = printable(f"a{text}z").replace("{", "{{").replace("}", "}}")
    assert message.replace("\u200b", "").endswith(doubled.replace("\u200b", ""))


@given(texts)
@example(ALL_AT_ONCE)
@settings(max_examples=15)
def test_the_page_has_no_element_or_attribute_but_its_own(text):
    page = report("html", text).encode().decode()
    assert Elements(page).found == Elements(report("html", "x")).found
    assert not CONTROL.search(page)
    assert not LOG_COMMAND.search(page)
