"""One self-contained page, which loads nothing and runs only its own script."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from foureyes.domain.dossier import Dossier
from foureyes.domain.findings import RANK, Finding, Step
from foureyes.domain.result import next_step
from foureyes.domain.text import printable
from foureyes.domain.workflow import Round
from foureyes.report import wording
from foureyes.report.diffs import FileDiff, Highlighter, excerpt_rows, lay_out
from foureyes.report.logs import defuse
from foureyes.report.outline import remarks
from foureyes.report.prose import pieces


class Stop(NamedTuple):
    """A point on the timeline. It has no round if findings were carried over before the first."""

    round: Round | None
    steps: dict[Step, list[Finding]]


class Review(NamedTuple):
    """A dossier, arranged for the page. Each finding is in a diff, or else `elsewhere` or `closed`."""

    dossier: Dossier
    diffs: list[FileDiff]
    elsewhere: list[tuple[Finding, Markup]]
    closed: list[tuple[Finding, Markup]]
    timeline: list[Stop]


class Asset(NamedTuple):
    """Inline CSS or JavaScript, and the hash by which the page's policy allows it."""

    source: Markup
    hash: str


def render(dossiers: Sequence[Dossier]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("foureyes.report"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording, next_step=next_step, remarks=remarks, pieces=pieces, severities=tuple(RANK), when=_when
    )
    highlight = Highlighter()
    page = environment.get_template("page.html").render(
        reviews=[_arrange(dossier, highlight) for dossier in dossiers],
        style=_asset("page.css"),
        script=_asset("page.js"),
    )
    return defuse(page, lambda character: f"&#{ord(character)};") + "\n"


def _arrange(dossier: Dossier, highlight: Highlighter) -> Review:
    result = dossier.result
    # A closed finding's line may hold other code by now.
    diffs = lay_out(dossier.changes or (), result.open_findings, highlight)
    placed = {finding.id for diff in diffs for finding in diff.findings}
    rest = [(finding, excerpt_rows(finding, highlight)) for finding in result.findings if finding.id not in placed]
    elsewhere = [each for each in rest if each[0].state == "open"]
    closed = [each for each in rest if each[0].state != "open"]
    return Review(dossier, diffs, elsewhere, closed, _timeline(dossier))


def _timeline(dossier: Dossier) -> list[Stop]:
    stops = {round.number: Stop(round, defaultdict(list)) for round in dossier.rounds}
    for finding in sorted(dossier.result.findings, key=lambda finding: (len(finding.id), finding.id)):
        for moment in finding.history:
            stops.setdefault(moment.round, Stop(None, defaultdict(list))).steps[moment.step].append(finding)
    return [stops[number] for number in sorted(stops)]


def _asset(name: str) -> Asset:
    source = files("foureyes.report").joinpath("templates", name).read_text(encoding="utf-8")
    return Asset(Markup(source), base64.b64encode(hashlib.sha256(source.encode()).digest()).decode())


def _when(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"
