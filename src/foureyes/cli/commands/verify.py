import click

from foureyes.cli import everyday, options


@click.command("verify")
@click.option("--base", metavar="REF", help="Require passes from the merge base of REF.")
@click.option("--committed", is_flag=True, help="Verify HEAD, which is what a push sends, and not the working tree.")
@click.option("--staged", is_flag=True, help="Verify what is staged.")
@click.option("--commit", metavar="REV", help="Verify one commit.")
@options.as_json
def command(base: str | None, committed: bool, staged: bool, commit: str | None, as_json: bool) -> int:
    """Exit 0 only if Codex has signed off this exact tree, or it has no changes. Never calls a model."""
    return everyday.verify(
        options.open_project(), as_json, base=base, committed=committed, staged=staged, commit=commit
    )
