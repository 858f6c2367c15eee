import asyncio

import click

from foureyes.cli import options
from foureyes.cli.output import say, write, write_json
from foureyes.report.live import live_progress
from foureyes.workflow.handoff import hand_off


@click.command("handoff")
@options.workflow_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """Print a command that opens the Reviewer's thread in Codex. Later rounds start a thread of their own."""
    project = options.open_project()
    with live_progress() as watch:
        handoff = asyncio.run(hand_off(project, project.enter(id), watch))
    if as_json:
        write_json(handoff)
    else:
        say("The Reviewer's thread is yours. Go on with it in Codex:")
        write(f"{handoff.command}\n")
