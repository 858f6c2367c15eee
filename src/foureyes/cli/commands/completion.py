import click
from click.shell_completion import get_completion_class

from foureyes.cli.group import foureyes
from foureyes.cli.output import write


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the completion script for a shell.

    \b
    bash, zsh:  eval "$(foureyes completion bash)"
    fish:       foureyes completion fish | source
    """
    completion = get_completion_class(shell)
    assert completion
    write(completion(foureyes, {}, "foureyes", "_FOUREYES_COMPLETE").source())
