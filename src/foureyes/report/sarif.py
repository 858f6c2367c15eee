"""SARIF 2.1.0, for code scanning and for editors."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from urllib.parse import quote

from foureyes.domain.dossier import Dossier
from foureyes.domain.findings import RANK
from foureyes.domain.result import Result
from foureyes.domain.text import one_line
from foureyes.report import wording
from foureyes.report.logs import defuse
from foureyes.report.markdown import as_markdown
from foureyes.report.outline import remarks
from foureyes.report.problems import Problem, problems_of
from foureyes.report.prose import unlinked

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
RULES = {
    **{f"{severity}-finding": f"A defect of {severity} severity that the Reviewer found." for severity in RANK},
    "unmet-requirement": "The change does not meet a requirement of the plan.",
    "failed-check": "A test or lint command failed.",
    "no-verdict": "The review reached no verdict. This is not a pass.",
}

Object = dict[str, object]


def render(dossiers: Sequence[Dossier]) -> str:
    runs = [_run(dossier.result, len(dossiers) > 1) for dossier in dossiers]
    log = {"$schema": SCHEMA, "version": "2.1.0", "runs": runs}
    return defuse(json.dumps(log, indent=2), lambda character: f"\\u{ord(character):04x}") + "\n"


def _run(result: Result, among_others: bool) -> Object:
    rules = [{"id": rule, "shortDescription": {"text": text}, "help": {"text": text}} for rule, text in RULES.items()]
    notes = [f"{section.title}: {item.text}" for section in remarks(result) for item in section.items]
    invocation = {
        "executionSuccessful": not wording.is_undecided(result),
        "exitCode": result.exit_code,
        "exitCodeDescription": one_line(wording.headline(result)),
        "toolExecutionNotifications": [{"level": "note", "message": _message(note)} for note in notes],
    }
    # Code scanning wants a place for every result, so one about the whole change goes to its first file.
    first_file = result.files[0].path if result.files else "."
    # It also wants each run of one file in a category of its own.
    category = f"foureyes/{one_line(result.subject)}" if among_others else "foureyes"
    return {
        "tool": {"driver": {"name": "foureyes", "version": version("foureyes"), "rules": rules}},
        "automationDetails": {"id": f"{category}/{result.workflow}"},
        "invocations": [invocation],
        "results": [_result(problem, first_file) for problem in problems_of(result)],
        "properties": {"status": result.status, "base": result.base, "tree": result.tree, "round": result.round},
    }


def _result(problem: Problem, first_file: str) -> Object:
    uri = quote(problem.file or first_file, errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": {"startLine": problem.line or 1}}
    return {
        "ruleId": problem.rule,
        "level": problem.level,
        "message": _message(f"{problem.title}\n\n{problem.text}".strip()),
        "locations": [{"physicalLocation": place}],
        # Code scanning reads no other key.
        "partialFingerprints": {"primaryLocationLineHash": problem.fingerprint},
    }


def _message(text: str) -> Object:
    """Single braces would be placeholders, and `[text](target)` a link even in plain text."""
    text = text.replace("{", "{{").replace("}", "}}")
    return {"text": unlinked(text), "markdown": as_markdown(text)}
