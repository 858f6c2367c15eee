from typing import Any

import click

from foureyes.cli import everyday, options
from foureyes.report.formats import FORMATS


@click.command("review")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--base", metavar="REF", help="Compare with the merge base of REF.")
@click.option("--staged", is_flag=True, help="Review what is staged.")
@click.option("--commit", metavar="REV", help="Review one commit.")
@click.option(
    "--branch", "branches", metavar="REF", multiple=True, help="Review a branch, with no checkout. Repeatable."
)
@click.option("--focus", metavar="TEXT", default="", help="What to look at hardest.")
@options.checks
@options.model
@options.effort
@click.option("--new", is_flag=True, help="Start a new workflow. Open blockers are carried over.")
@options.background
@click.option("--format", type=click.Choice(FORMATS), help="Print a report in this format.")
@options.output
@options.as_json
def command(as_json: bool, **arguments: Any) -> int:
    """Have Codex review everything between the base and the working tree, or only PATHS.

    Run it again after a fix: Codex reads what is new and rules on its findings.

    \b
    Examples:
      foureyes review
      foureyes review --base origin/release --check pytest
      foureyes review --branch fix-a --branch fix-b --format markdown
    """
    if arguments["format"] and as_json:
        raise click.UsageError("Choose --json or --format, not both.")
    return everyday.review(options.open_project(), as_json, **arguments)
