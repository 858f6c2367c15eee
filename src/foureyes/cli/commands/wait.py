import click

from foureyes.cli import options
from foureyes.cli.output import show
from foureyes.hosts import dispatching
from foureyes.report.live import live_progress
from foureyes.workflow.signals import run_until_signalled
from foureyes.workflow.waiting import wait


@click.command("wait")
@options.workflow_id
@click.option(
    "--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Give up after this long, with exit 5."
)
@options.as_json
def command(id: str | None, timeout: float | None, as_json: bool) -> int:
    """Wait for a workflow's running job, or for the verdict on a dispatched plan. Ctrl-C leaves the work running."""
    project = options.open_project()
    if dispatch := dispatching.awaited(project, id):
        with live_progress() as watch:
            result = run_until_signalled(dispatching.wait(project, dispatch, timeout, watch))
        return show(result or dispatching.standing(project, dispatch), as_json)
    workflow = project.find(id)
    with live_progress() as watch:
        result = run_until_signalled(wait(project, workflow, timeout, watch))
    return show(result or project.result(workflow), as_json)
