"""Asking the person at the terminal. An agent's shell has none, so it can't speak for them."""

import sys

from foureyes.cli.output import say
from foureyes.domain.errors import UsageError
from foureyes.domain.progress import Progress, Watcher


def is_present() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def confirm(question: str) -> bool:
    if not is_present():
        raise UsageError("A person has to confirm this. Run the same command at a terminal.")
    import click

    say(question)
    return click.confirm("Go ahead?", err=True)


def answer_questions(questions: tuple[str, ...]) -> str:
    """Empty if they would rather answer later."""
    import click

    answers = []
    for number, question in enumerate(questions, 1):
        say(f"\n{number}. {question}")
        if answer := click.prompt("Answer (or Enter to skip)", default="", show_default=False, err=True).strip():
            answers.append(f"{number}. {answer}")
    return "\n".join(answers)


async def permit(watch: Watcher, action: str) -> bool:
    """Asked while a job runs, so it goes through the progress display, and Ctrl-C needn't wait for a reply."""
    import asyncio
    import os

    from foureyes.process.waiting import in_thread

    watch(Progress(f"The editing agent asks for permission: {action}. Allow it? [y/N]", lasting=True))
    reply = await asyncio.shield(in_thread(lambda: os.read(sys.stdin.fileno(), 4096)))
    return reply.strip().lower() in (b"y", b"yes")
