import click

from foureyes.cli import options
from foureyes.cli.output import show


@click.command("status")
@options.workflow_id
@options.as_json
def command(id: str | None, as_json: bool) -> int:
    """Show a workflow's last result, and exit with its code. For the files as they are now, use `verify`."""
    project = options.open_project()
    return show(project.result(project.find(id)), as_json)
