import click

from foureyes.cli import options, person
from foureyes.cli.output import show
from foureyes.domain.findings import Entry
from foureyes.domain.transitions import find
from foureyes.workflow.decisions import waive


@click.command("waive")
@click.argument("finding")
@click.option("--reason", metavar="TEXT", required=True, help="Why it is acceptable. Reports show this.")
@options.in_workflow
@options.as_json
def command(finding: str, reason: str, id: str | None, as_json: bool) -> int:
    """Accept a finding (F1) or an unmet requirement (R1). Needs a person at a terminal.

    The waiver of a finding lapses when the code that it covers changes.
    """
    project = options.open_project()
    workflow = project.find(id)
    target = find(workflow, finding.upper())
    description = f"{target.place}: {target.title}" if isinstance(target, Entry) else target.text
    if not person.confirm(f"You are waiving {target.id}, {description}"):
        raise click.Abort
    show(waive(project, workflow, finding, reason), as_json)
    return 0
