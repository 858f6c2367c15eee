"""The commands, by topic. Each is imported only when it runs, since start-up time is paid on every hook."""

from importlib import import_module

import click

from foureyes import __version__

TOPICS = {
    "Review": {
        "review": "Have Codex review the change",
        "verify": "Exit 0 only if this tree is signed off; no model call",
        "dispute": "Argue against a finding, for the Reviewer to rule on",
        "waive": "Accept a finding, as a person",
        "report": "Write the result as Markdown, HTML, SARIF or annotations",
    },
    "Plan and implement": {
        "plan": "Have Codex plan a task, or critique a plan",
        "answer": "Answer the Planner's questions",
        "run": "Plan, let an agent implement, review and fix until a pass",
    },
    "Jobs": {
        "status": "Show the last result",
        "wait": "Wait for a running job",
        "cancel": "End a workflow for good",
        "resume": "Continue after an interruption or a limit",
        "handoff": "Take over the Reviewer's thread in Codex",
        "list": "List workflows",
        "usage": "Show turns, tokens and the account's limits",
        "prune": "Remove finished workflows",
    },
    "Coding agents": {
        "install": "Set foureyes up in claude, dsh or codex",
        "uninstall": "Take it out again",
        "sessions": "List the agents' live sessions",
        "dispatch": "Hand a plan to a live session",
        "mcp": "Serve the tools over MCP (an agent starts this)",
        "hook": "Handle an agent's event (an agent starts this)",
    },
    "Set-up": {
        "demo": "See the whole loop, with no login",
        "doctor": "Check that everything works",
        "login": "Log in to Codex",
        "trust": "Allow the commands in the repository's .foureyes.toml",
        "completion": "Print the completion script for a shell",
    },
}
COMMANDS = [name for commands in TOPICS.values() for name in commands]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f"foureyes.cli.commands.{cmd_name}").command
            return command
        if ctx.resilient_parsing:
            return None
        from difflib import get_close_matches

        nearest = "".join(f" Did you mean {name!r}?" for name in get_close_matches(cmd_name, COMMANDS, 1))
        raise click.UsageError(f"No such command {cmd_name!r}.{nearest}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, commands in TOPICS.items():
            with formatter.section(topic):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in commands.items()])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="foureyes %(version)s")
def foureyes() -> None:
    """Codex plans and reviews, read-only. You, or your agent, write the code.

    \b
    Examples:
      foureyes review --check pytest
      foureyes plan "Add rate limiting to the API"
      foureyes run "Fix the flaky upload test" --executor claude
      foureyes verify --committed && git push

    \b
    Exit codes: 0 passed, no changes or planned; 1 changes requested; 2 wrong usage;
    3 not reviewed; 4 a person is needed; 5 still running.
    """
