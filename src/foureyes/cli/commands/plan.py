from typing import BinaryIO

import click

from foureyes.cli import options
from foureyes.cli.jobs import see_through
from foureyes.workflow.prepare import prepare_plan


@click.command("plan")
@click.argument("task", default="")
@click.option("--from", "file", type=click.File("rb"), help="Critique and adopt the plan in this file; - is stdin.")
@options.model
@options.effort
@options.background
@options.as_json
def command(
    task: str, file: BinaryIO | None, model: str | None, effort: str | None, background: bool, as_json: bool
) -> int:
    """Have Codex plan TASK. Later reviews hold the change to the plan's requirements.

    \b
    Examples:
      foureyes plan "Add rate limiting to the API"
      foureyes plan --from PLAN.md
    """
    source = options.read_text(file) if file else None
    return see_through(
        prepare_plan(options.open_project(), task, source=source, model=model, effort=effort), as_json, background
    )
