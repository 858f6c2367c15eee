import click

from foureyes.cli import options
from foureyes.cli.output import say, write_json, write_table
from foureyes.domain.workflow import Seat
from foureyes.hosts.sessions import live_sessions


@click.command("sessions")
@click.option("--all", "everywhere", is_flag=True, help="Those of every folder.")
@options.as_json
def command(everywhere: bool, as_json: bool) -> None:
    """List the live sessions of coding agents in this folder, which `dispatch` can reach."""
    project, rows = options.open_project(), []
    for session in live_sessions(project.store):
        if everywhere or session.root == project.root:
            workflow = project.store.at(Seat(session.root, session=session.id))
            rows.append(
                {
                    "session": session.id,
                    "host": session.host,
                    "root": session.root,
                    "workflow": workflow and workflow.id,
                    "status": project.result(workflow).status if workflow and workflow.job else None,
                }
            )
    if as_json:
        write_json(rows)
    elif rows:
        write_table([[name.upper() for name in rows[0]], *([cell or "-" for cell in row.values()] for row in rows)])
    else:
        say("There are no live sessions." if everywhere else "There are no live sessions here. Try `--all`.")
