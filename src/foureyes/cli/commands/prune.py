import asyncio

import click

from foureyes.cli import options
from foureyes.cli.output import write, write_json
from foureyes.workflow.pruning import prune


@click.command("prune")
@click.option("--older-than", "days", type=click.FloatRange(min=0), default=0, metavar="DAYS", help="Keep newer ones.")
@click.option("--yes", "-y", is_flag=True, help="Really remove them. Without this, only say what would go.")
@options.as_json
def command(days: float, yes: bool, as_json: bool) -> None:
    """Remove finished workflows, with their snapshots and archived Codex threads.

    Running and open workflows are never touched. Passes, open blockers and usage figures are kept.
    """
    pruned = asyncio.run(prune(options.open_project().store, days, dry_run=not yes))
    if as_json:
        write_json(pruned)
        return
    size = f"{pruned.snapshot_bytes / 1e6:.1f} MB"
    what = f"{len(pruned.workflows)} workflows, {pruned.threads} threads and {size} of snapshots"
    write(
        f"Removed {what}; kept {pruned.kept}.\n"
        if yes
        else f"Would remove {what}, and keep {pruned.kept}. Pass --yes to do so.\n"
    )
