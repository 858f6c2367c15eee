import click

from foureyes.cli import options
from foureyes.cli.output import write, write_json
from foureyes.workflow.decisions import dispute


@click.command("dispute")
@click.argument("finding")
@click.argument("text")
@options.in_workflow
@options.as_json
def command(finding: str, text: str, id: str | None, as_json: bool) -> None:
    """Say why a finding (F1) or an unmet requirement (R1) is mistaken. It stays open until the Reviewer rules.

    \b
    Example:
      foureyes dispute F2 "The caller validates this, in api.py:40"
    """
    project = options.open_project()
    result = dispute(project, project.find(id), finding, text)
    if as_json:
        write_json(result)
    else:
        write(f"{finding.upper()} is disputed, and still open. Run `foureyes review` for the Reviewer's ruling.\n")
