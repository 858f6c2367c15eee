import sys

import click

from foureyes.cli import options, person
from foureyes.cli.jobs import see_through
from foureyes.workflow.prepare import open_questions, prepare_answer


@click.command("answer")
@click.argument("text", nargs=-1)
@options.in_workflow
@options.background
@options.as_json
def command(text: tuple[str, ...], id: str | None, background: bool, as_json: bool) -> int:
    """Answer the Planner's questions: with TEXT, from stdin, or one by one at a terminal."""
    project = options.open_project()
    questions = open_questions(project.find(id))
    reply = " ".join(text)
    if not reply and person.is_present():
        reply = person.answer_questions(questions)
    elif reply in ("", "-"):
        reply = options.read_text(sys.stdin.buffer)
    return see_through(prepare_answer(project, reply, id), as_json, background)
