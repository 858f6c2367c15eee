import asyncio

import click

from foureyes.cli.output import show, write
from foureyes.report.live import live_progress
from foureyes.workflow.demo import Chapter, play


@click.command("demo")
def command() -> None:
    """See the whole loop on a small buggy repository: the real Codex, a scripted model, and no login."""
    write(
        "This demo runs the real pipeline and the real Codex in a temporary folder.\n"
        "The model is scripted: its answers were written in advance. None of your settings or state is touched.\n"
    )
    play(_tell)
    write("\nThat was the loop. On your own change, run `foureyes login` once, then `foureyes review`.\n")


def _tell(heading: str, chapter: Chapter) -> None:
    click.secho(f"\n── {heading}\n", bold=True)
    with live_progress() as watch:
        result = asyncio.run(chapter(watch))
    show(result)
