import click

from foureyes.cli import options
from foureyes.cli.commands import install
from foureyes.hosts.install import uninstall


@click.command("uninstall")
@install.host
@install.for_project
@install.dry_run
@options.as_json
def command(host: str, is_local: bool, dry_run: bool, as_json: bool) -> None:
    """Take out of a coding agent's settings what `install` put in, and nothing else."""
    install.show_edits(uninstall(host, install.folder(is_local), dry_run), dry_run, [], as_json)
