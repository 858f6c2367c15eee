import click

from foureyes.domain.errors import FoureyesError
from foureyes.hosts.hooks import EVENTS, handle


class Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Wrong usage can't exit with 2 here: the host would block its agent with our complaint, at every stop."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise FoureyesError(f"{error.format_message()} Run `foureyes install` again.") from error


@click.command("hook", cls=Hook)
@click.argument("event", type=click.Choice(list(EVENTS)))
@click.option("--host", default="claude", show_default=True, metavar="HOST", help="The agent that runs the hook.")
def command(event: str, host: str) -> int:
    """Handle a coding agent's event, given as JSON on stdin. `foureyes install` has the agent run this.

    FOUREYES_GATE=off makes every hook do nothing.
    """
    return handle(event, host)
