import sys

import click

from foureyes.cli import options
from foureyes.cli.output import write, write_json
from foureyes.domain.text import one_line
from foureyes.hosts.dispatching import send
from foureyes.workflow.project import shell_sessions


@click.command("dispatch")
@click.option("--to", metavar="SESSION", help="The start of a session's id, if not the one in this folder.")
@options.as_json
def command(to: str | None, as_json: bool) -> None:
    """Hand the plan on stdin to a coding agent's live session, to implement. Calls no model.

    \b
    Example:
      foureyes dispatch < PLAN.md && foureyes wait
    """
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("The plan comes on stdin: foureyes dispatch < PLAN.md")
    dispatch = send(options.open_project(), options.read_text(sys.stdin.buffer), to, shell_sessions())
    if as_json:
        write_json({"id": dispatch.id, "session": dispatch.session, "root": dispatch.root})
    else:
        write(
            f"Session {one_line(dispatch.session)} gets the plan now if it can be woken, or else at its next stop.\n"
            f"Run `foureyes wait {dispatch.id}` for the verdict on its work.\n"
        )
