import asyncio

import click

from foureyes.cli import options, person
from foureyes.cli.output import write_json, write_table
from foureyes.domain.errors import WRONG_USAGE
from foureyes.hosts.diagnosis import diagnose_hosts
from foureyes.workflow.diagnosis import diagnose


@click.command("doctor")
@click.option("--discard", is_flag=True, help="Forget the processes whose end can't be confirmed. Needs a terminal.")
@options.as_json
def command(discard: bool, as_json: bool) -> int:
    """Check git, the store, the settings, Codex and each installed agent. Calls no model. Exits 2 on a problem."""
    if discard and not person.confirm(
        "foureyes will forget the processes that it could not end. They may still be running."
    ):
        raise click.Abort
    found = asyncio.run(diagnose(discard)) + asyncio.run(diagnose_hosts())
    if as_json:
        write_json({"checks": found})
    else:
        write_table([(each.state, each.name, each.detail) for each in found])
    return WRONG_USAGE if any(each.state == "problem" for each in found) else 0
