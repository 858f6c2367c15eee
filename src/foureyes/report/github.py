"""Annotations for GitHub Actions: one workflow command on each line."""

from collections.abc import Iterator, Sequence

from foureyes.domain.dossier import Dossier
from foureyes.domain.result import Result
from foureyes.domain.text import one_line, printable
from foureyes.report import wording
from foureyes.report.logs import defuse
from foureyes.report.outline import remarks
from foureyes.report.problems import problems_of
from foureyes.report.prose import unlinked

MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
PROPERTY = MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(dossiers: Sequence[Dossier]) -> str:
    return "".join(line for dossier in dossiers for line in _annotations(dossier.result, len(dossiers) > 1))


def _annotations(result: Result, among_others: bool) -> Iterator[str]:
    """The verdict comes first, as GitHub shows only the first ten annotations of each level."""
    subject = f"{one_line(result.subject)}: " if among_others else ""
    if not wording.is_undecided(result):
        text = printable(f"{wording.explanation(result)}\n{result.summary}").strip()
        yield _command("error" if result.exit_code else "notice", subject + one_line(wording.headline(result)), text)
    for section in remarks(result):
        yield _command("notice", subject + section.title, "\n".join(item.text for item in section.items))
    for problem in problems_of(result):
        level = "notice" if problem.level == "note" else problem.level
        yield _command(level, subject + problem.title, problem.text, problem.file, problem.line)


def _command(level: str, title: str, text: str, file: str | None = None, line: int | None = None) -> str:
    properties = {"title": unlinked(title), "file": file and printable(file), "line": line}
    listed = ",".join(f"{name}={defuse(str(value)).translate(PROPERTY)}" for name, value in properties.items() if value)
    # The log shows the message alone, so the title is repeated there.
    message = defuse(unlinked(f"{title}\n{text}".strip()))
    return f"::{level} {listed}::{message.translate(MESSAGE)}\n"
