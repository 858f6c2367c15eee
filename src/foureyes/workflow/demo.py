"""The story that `foureyes demo` tells: a plan, a finding, the fix, and the pass."""

import os
import subprocess
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.domain.progress import Watcher
from foureyes.domain.result import Result
from foureyes.domain.workflow import Status
from foureyes.testing import Message, ScriptedModel, Shell, Usage
from foureyes.workflow import api
from foureyes.workspace import git_program

Chapter = Callable[[Watcher], Coroutine[Any, Any, Result]]

KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "COMSPEC", "TEMP", "TMP", "TMPDIR", "TERM", "COLORTERM", "NO_COLOR", "LANG")

TASK = "Add pagination to the catalogue"
BEFORE = """\
def search(items, word):
    return [item for item in items if word in item]
"""
BUGGY = (
    BEFORE
    + """

def page_count(items, size):
    return len(items) // size


def page(items, number, size):
    if not 1 <= number <= page_count(items, size):
        raise IndexError(f"no page {number}")
    return items[(number - 1) * size : number * size]
"""
)
FIXED = BUGGY.replace("len(items) // size", "(len(items) + size - 1) // size")

PLAN = {
    "summary": "Add two small functions beside search(), so that callers can page through its results.",
    "steps": [
        "Add page_count(items, size) to catalogue.py.",
        "Add page(items, number, size), which checks the number.",
    ],
    "requirements": ["Every item is on exactly one page.", "A page number out of range raises IndexError."],
    "assumptions": ["Pages are numbered from 1."],
    "questions": [],
    "critique": [],
}
FINDING = {
    "severity": "high",
    "title": "The last, partly filled page can't be reached",
    "body": "With 25 items and a size of 10, page_count() gives 2, so page(items, 3, 10) raises IndexError and five "
    "items are never shown. Round the division up.",
    "file": "catalogue.py",
    "line": 6,
    "regression": False,
}
IN_RANGE = {"id": "R2", "status": "met", "evidence": "page() checks the number first."}
FIRST_ROUND = {
    "summary": "The range check is right, but the page count rounds down.",
    "complete": True,
    "findings": [FINDING],
    "rulings": [],
    "requirements": [{"id": "R1", "status": "unmet", "evidence": "The last items can be on no page."}, IN_RANGE],
    "test_gaps": [],
}
SECOND_ROUND = FIRST_ROUND | {
    "summary": "The page count now rounds up.",
    "findings": [],
    "rulings": [{"id": "F1", "status": "fixed", "reason": "25 items give 3 pages."}],
    "requirements": [{"id": "R1", "status": "met", "evidence": "page_count() rounds up."}, IN_RANGE],
}


def play(tell: Callable[[str, Chapter], None]) -> None:
    """`tell` gets each chapter with its heading, and runs it."""
    read = Shell("cat catalogue.py")
    script = (read, PLAN, read, FIRST_ROUND, Message(SECOND_ROUND, usage=Usage(60, 40, 10)))
    with TemporaryDirectory(prefix="foureyes-demo-") as scratch, ScriptedModel(*script) as model:
        home, shop = Path(scratch, "home"), Path(scratch, "shop")
        model.configure(home / ".codex")
        with _isolated(home):
            source = _repository(shop)
            tell(
                f'1. foureyes plan "{TASK}"', _ending("planned", lambda watch: api.plan(TASK, shop, on_progress=watch))
            )

            def review(watch: Watcher) -> Coroutine[Any, Any, Result]:
                return api.review(shop, on_progress=watch)

            source.write_text(BUGGY)
            tell("2. Someone implements it, with a bug: foureyes review", _ending("changes_requested", review))
            source.write_text(FIXED)
            tell("3. They fix one line, and only that is sent: foureyes review", _ending("passed", review))


def _ending(status: Status, chapter: Chapter) -> Chapter:
    async def checked(watch: Watcher) -> Result:
        result = await chapter(watch)
        if result.status != status:
            raise FoureyesError(f"The demo ended as {result.status}. {result.message} Run `foureyes doctor`.")
        return result

    return checked


def _repository(folder: Path) -> Path:
    folder.mkdir()
    source = folder / "catalogue.py"
    source.write_text(BEFORE)
    identity = ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid"]
    try:
        for arguments in (
            ["init", "-q", "-b", "main"],
            ["add", "."],
            [*identity, "commit", "-qm", "Add the catalogue"],
        ):
            subprocess.run([git_program(), *arguments], cwd=folder, check=True, capture_output=True)
    except subprocess.CalledProcessError as error:
        raise UsageError(f"The demo needs git, which failed: {error}. Update git.") from error
    return source


@contextmanager
def _isolated(home: Path) -> Iterator[None]:
    from codex_cli_bin import bundled_codex_path

    before = dict(os.environ)
    os.environ.clear()
    os.environ.update({name: before[name] for name in KEPT_VARIABLES if name in before})
    os.environ.update(HOME=str(home), USERPROFILE=str(home), GIT_CONFIG_NOSYSTEM="1", CODEX_HOME=str(home / ".codex"))
    os.environ.update(FOUREYES_HOME=str(home / "foureyes"), FOUREYES_CODEX=str(bundled_codex_path()))
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
