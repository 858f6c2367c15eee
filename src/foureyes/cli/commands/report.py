from pathlib import Path

import click

from foureyes.cli import options
from foureyes.cli.output import write_json, write_report
from foureyes.report.formats import FORMATS


@click.command("report")
@options.workflow_id
@click.option("--format", type=click.Choice(FORMATS), default="markdown", show_default=True)
@options.output
@options.as_json
def command(id: str | None, format: str, file: Path | None, as_json: bool) -> None:
    """Write a workflow's last result as a report. Exits 0 whatever the verdict.

    \b
    Example:
      foureyes report --format html --output /tmp/review.html
    """
    project = options.open_project()
    result = project.result(project.find(id))
    if as_json:
        write_json(result, file)
    else:
        write_report(project, [result], format, file)
