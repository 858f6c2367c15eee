import click

from foureyes.cli import options, person
from foureyes.cli.output import show, write
from foureyes.workflow.decisions import waive, waiver


@click.command("waive")
@click.argument("finding")
@click.option("--reason", metavar="TEXT", required=True, help="Why it is acceptable. Reports show this.")
@options.in_workflow
@options.as_json
def command(finding: str, reason: str, id: str | None, as_json: bool) -> None:
    """Accept a finding (F1), an unmet requirement (R1), or a file that can't be read (its path from the root).

    Needs a person at a terminal. A waiver lapses when the code or the file that it covers changes.
    """
    project = options.open_project()
    workflow = project.find(id)
    description, event = waiver(workflow, finding, reason)
    if not person.confirm(f"You are waiving {description}"):
        raise click.Abort
    result = waive(project, workflow, event)
    if as_json or result.round:
        show(result, as_json)
    else:
        write("Waived. Run `foureyes review` again.\n")
