from typing import Any

import click

from foureyes.cli import options
from foureyes.cli.jobs import see_through
from foureyes.cli.output import say
from foureyes.domain.requests import RunRequest
from foureyes.workflow.prepare import prepare_run


@click.command("run")
@click.argument("task")
@click.option("--executor", metavar="AGENT", default="", help="dsh, claude, codex, acp:COMMAND or cmd:COMMAND.")
@click.option("--yes", "-y", "approved", is_flag=True, help="Approve the plan in advance.")
@click.option("--worktree", is_flag=True, help="Work on a new branch, in a new git worktree beside this one.")
@options.checks
@options.model
@options.effort
@options.background
@options.as_json
def command(worktree: bool, background: bool, as_json: bool, **request: Any) -> int:
    """Plan TASK, let an agent implement it, then check, review and fix until a pass or a limit.

    \b
    Example:
      foureyes run "Fix the flaky upload test" --executor claude --check pytest --worktree
    """
    job = prepare_run(options.open_project(), RunRequest(**request), worktree)
    if worktree:
        say(f"Workflow {job.workflow.id} works in {job.workflow.seat.root}, on the branch {job.workflow.seat.branch}.")
    return see_through(job, as_json, background)
