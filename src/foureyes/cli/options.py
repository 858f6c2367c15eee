"""The options and arguments that several commands share."""

from pathlib import Path
from typing import BinaryIO

import click

from foureyes.domain.errors import UsageError
from foureyes.workflow.limits import MAX_TEXT_BYTES
from foureyes.workflow.project import Project

workflow_id = click.argument("id", required=False)
in_workflow = click.option("--workflow", "id", metavar="ID", help="A workflow other than this folder's current one.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
model = click.option("--model", metavar="NAME", help="The model, if not Codex's own choice.")
effort = click.option("--effort", metavar="LEVEL", help="Its reasoning effort, such as low, medium or high.")
checks = click.option(
    "--check", "checks", metavar="CMD", multiple=True, help="A command that must pass first. Repeatable."
)
background = click.option("--background", is_flag=True, help="Leave the job running; `foureyes wait` gets its result.")
output = click.option(
    "--output",
    "-o",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file instead of stdout.",
)


def open_project() -> Project:
    return click.get_current_context().with_resource(Project.of_shell())


def read_text(file: BinaryIO) -> str:
    content = file.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise UsageError(f"{file.name} is longer than {MAX_TEXT_BYTES // 1000} KB. Shorten it.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{file.name} is not UTF-8 text. Save it as UTF-8.")
    return text
