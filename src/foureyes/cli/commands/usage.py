import asyncio
import time

import click

from foureyes.cli import options
from foureyes.cli.output import write, write_json, write_table
from foureyes.workflow.accounting import account


@click.command("usage")
@click.option("--days", type=click.IntRange(1, 36_500), default=30, show_default=True, metavar="N")
@options.as_json
def command(days: int, as_json: bool) -> None:
    """Show turns and tokens by day, repository and model, and what is left of the account's limits."""
    report = asyncio.run(account(options.open_project().store, days))
    if as_json:
        write_json(report)
        return
    rows = [(r.day, r.repository, r.model or "", r.usage) for r in report.days] + [("Total", "", "", report.total)]
    cells = [(day, where, model, u.turns, u.input, u.output, f"{u.cached_share:.0%}") for day, where, model, u in rows]
    write_table([("DAY", "REPOSITORY", "MODEL", "TURNS", "INPUT", "OUTPUT", "CACHED"), *cells])
    for limit in report.limits:
        window = f"{limit.minutes / 60:g}-hour " if limit.minutes else ""
        resets = time.strftime(", until %a %H:%M", time.localtime(limit.resets_at)) if limit.resets_at else ""
        write(f"{100 - limit.used_percent:g}% of the {window}limit is left{resets}.\n")
