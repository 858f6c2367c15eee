import click

from foureyes.cli import options
from foureyes.cli.output import say, write_json, write_table
from foureyes.domain.text import one_line
from foureyes.workflow.listing import listing


@click.command("list")
@click.option("--all", "everywhere", is_flag=True, help="Those of every folder.")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=20, show_default=True, metavar="N")
@options.as_json
def command(everywhere: bool, limit: int, as_json: bool) -> None:
    """List this folder's workflows, newest first."""
    rows = listing(options.open_project(), everywhere, limit)
    if as_json:
        write_json(rows)
    elif not rows:
        say("There are no workflows yet." if everywhere else "There are no workflows here. `--all` looks everywhere.")
    else:
        cells = [
            (
                r.workflow,
                r.updated[:16].replace("T", " "),
                r.status,
                r.rounds,
                r.blockers,
                r.root if everywhere else "",
                r.subject,
                one_line(r.task, 50),
            )
            for r in rows
        ]
        write_table(
            [("WORKFLOW", "UPDATED", "STATUS", "ROUNDS", "BLOCKERS", "FOLDER" * everywhere, "OF", "TASK"), *cells]
        )
