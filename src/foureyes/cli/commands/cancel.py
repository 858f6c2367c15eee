import asyncio

import click

from foureyes.cli import options
from foureyes.cli.output import write, write_json
from foureyes.workflow.waiting import cancel


@click.command("cancel")
@options.workflow_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """End a workflow for good, and stop its job. Its open blockers are carried over to the next one."""
    project = options.open_project()
    result = asyncio.run(cancel(project, project.find(id)))
    if as_json:
        write_json(result)
    else:
        write(f"Workflow {result.workflow} is cancelled.\n")
