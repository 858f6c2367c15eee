import click

from foureyes.cli import options, person
from foureyes.cli.output import write
from foureyes.config import REPOSITORY_FILE
from foureyes.workflow.decisions import commands_to_trust, trust


@click.command("trust")
def command() -> None:
    """Allow the commands that the repository's .foureyes.toml names, until they change. Needs a terminal."""
    project = options.open_project()
    versions = commands_to_trust(project)
    if not versions:
        write(f"{REPOSITORY_FILE} names no command, so there is nothing to trust.\n")
    for where, commands in versions.items():
        listed = "".join(f"\n  {key} = {value!r}" for key, value in commands.items())
        if not person.confirm(f"{REPOSITORY_FILE} {where} names these commands, to be run with your rights:{listed}"):
            raise click.Abort
        trust(project, commands)
        write("Trusted.\n")
