import click


@click.command("mcp")
def command() -> None:
    """Serve the tools over MCP, on stdin and stdout. `foureyes install` has a coding agent start this."""
    from foureyes.hosts.mcp import serve
    from foureyes.workflow.signals import run_until_signalled

    run_until_signalled(serve())
