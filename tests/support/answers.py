"""What the scripted model says as a Planner or a Reviewer."""

from foureyes.testing import HttpError

BUGGY = "def add(a, b):\n    return a - b  # the sum of both\n"
FIXED = "def add(a, b):\n    return b + a  # the sum of both\n"

NO_QUOTA = HttpError(429, {"error": {"type": "usage_limit_reached", "message": "Used up.", "resets_at": 1798999999}})


def finding(title="add subtracts", severity="high", file="app.py", line=2, **more):
    body = "add(1, 1) gives 0."
    return {"severity": severity, "title": title, "body": body, "file": file, "line": line, "regression": False} | more


def verdict(*findings, summary="Read it.", complete=True, gaps=(), **words):
    """Keyword arguments are rulings (`F1="fixed"`) and the state of requirements (`R1="met"`)."""
    return {
        "summary": summary,
        "complete": complete,
        "findings": list(findings),
        "rulings": [{"id": id, "status": word, "reason": ""} for id, word in words.items() if id[0] == "F"],
        "requirements": [{"id": id, "status": word, "evidence": ""} for id, word in words.items() if id[0] == "R"],
        "test_gaps": list(gaps),
    }


def plan(*requirements, questions=(), critique=()):
    return {
        "summary": "Change add().",
        "steps": ["Edit app.py."],
        "requirements": list(requirements),
        "assumptions": ["Only numbers are added."],
        "questions": list(questions),
        "critique": list(critique),
    }


def states(result):
    return {finding.id: finding.state for finding in result.findings}
