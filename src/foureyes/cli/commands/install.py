from pathlib import Path

import click

from foureyes.cli import options
from foureyes.cli.output import write, write_json
from foureyes.domain.text import printable
from foureyes.hosts.install import HOSTS, WHEN, Edit, When, install, next_steps

host = click.argument("host", type=click.Choice(list(HOSTS)))
for_project = click.option("--project", "is_local", is_flag=True, help="For this project, not for the user.")
dry_run = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


@click.command("install")
@host
@for_project
@click.option(
    "--when",
    type=click.Choice(WHEN),
    default="complex",
    show_default=True,
    help="Which tasks the agent has planned. With off it asks Codex only when told to, and has no stop gate.",
)
@dry_run
@options.as_json
def command(host: str, is_local: bool, when: When, dry_run: bool, as_json: bool) -> None:
    """Give a coding agent the tools, the stop gate and a skill that says when to use them.

    \b
    Examples:
      foureyes install claude
      foureyes install dsh --project --when always --dry-run
    """
    project = folder(is_local)
    edits = install(host, project, when, dry_run)
    show_edits(edits, dry_run, [*next_steps(host, project), "`foureyes doctor` tests the result."], as_json)


def folder(is_local: bool) -> Path | None:
    return options.open_project().workspace.root if is_local else None


def show_edits(edits: list[Edit], dry_run: bool, steps: list[str], as_json: bool) -> None:
    steps = steps if edits and not dry_run else []
    if as_json:
        changes = [{"path": printable(str(edit.path)), "diff": printable(edit.diff)} for edit in edits]
        write_json({"dry_run": dry_run, "edits": changes, "next_steps": steps})
        return
    files = f"{len(edits)} file{'s' * (len(edits) > 1)}"
    summary = f"This would change {files}. Nothing was written." if dry_run else f"Changed {files}."
    lines = [*(f"{edit.diff.rstrip()}\n" for edit in edits), summary if edits else "Nothing to change.", *steps]
    write(printable("\n".join(lines)) + "\n")
