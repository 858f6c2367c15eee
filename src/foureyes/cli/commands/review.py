from pathlib import Path
from typing import Any

import click

from foureyes.cli import jobs, options, output
from foureyes.report.formats import FORMATS
from foureyes.workflow.prepare import prepare_review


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
def command(
    branches: tuple[str, ...], background: bool, format: str | None, file: Path | None, as_json: bool, **request: Any
) -> int:
    """Have Codex review everything between the base and the working tree, or only PATHS.

    Run it again after a fix: Codex reads what is new and rules on its findings.

    \b
    Examples:
      foureyes review
      foureyes review --base origin/release --check pytest
      foureyes review --branch fix-a --branch fix-b --format markdown
    """
    if format and as_json:
        raise click.UsageError("Choose --json or --format, not both.")
    project, names = options.open_project(), list(dict.fromkeys(branches))
    prepared = [prepare_review(project, branch=branch, **request) for branch in names or (None,)]
    if len(prepared) > 1 and not background:
        results = jobs.results_of_jobs(prepared, names)
    else:
        results = [jobs.result_of_job(job, background) for job in prepared]

    if as_json:
        output.write_json(results if len(results) > 1 else results[0], file)
    elif format or file:
        output.write_report(project, results, format or "text", file)
    else:
        for result in results:
            output.show(result)
    return jobs.exit_code(results, background)
