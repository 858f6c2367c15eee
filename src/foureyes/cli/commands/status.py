import click

from foureyes.cli import everyday, options


@click.command("status")
@options.workflow_id
@options.as_json
def command(id: str | None, as_json: bool) -> int:
    """Show a workflow's last result, and exit with its code. For the files as they are now, use `verify`."""
    return everyday.status(options.open_project(), as_json, id)
