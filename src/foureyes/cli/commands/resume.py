import click

from foureyes.cli import options, person
from foureyes.cli.jobs import see_through
from foureyes.domain.policy import LIMITS
from foureyes.workflow.decisions import extend
from foureyes.workflow.prepare import prepare_resume


@click.command("resume")
@options.workflow_id
@click.option("--yes", "-y", "approve", is_flag=True, help="Approve the plan of a `run`.")
@options.background
@options.as_json
def command(id: str | None, approve: bool, background: bool, as_json: bool) -> int:
    """Continue a plan, a review or a run from its last stored step.

    At a limit, a person at a terminal can grant the rounds and tokens afresh.
    """
    project = options.open_project()
    workflow = project.find(id)
    at_limit = workflow.outcome.reason in LIMITS and person.is_present()
    if at_limit and person.confirm(f"{workflow.outcome.message} This allows {workflow.policy.max_rounds} more rounds."):
        extend(project, workflow)
    return see_through(prepare_resume(project, id, approve), as_json, background)
