"""A result in words for an agent, in pages that every host passes on whole, and in a line for its user."""

from collections.abc import Iterator

from foureyes.domain.errors import UsageError
from foureyes.domain.result import Result, next_step
from foureyes.domain.text import one_line
from foureyes.domain.workflow import Status
from foureyes.report import wording
from foureyes.report.text import as_text

PAGE_BYTES = 7000  # with its frame, under the 8,192 characters at which dsh prunes and the 12 KB at which Codex cuts
LISTED = 3  # things named in a line for the user

BY_REASON = {
    "check_failed": "Fix the failing check, then call `review`.",
    "pending": "Call `review` once you have made your change.",
    "stale": "Call `review` again, and edit nothing until it has ended.",
    "interrupted": "This is not a pass. Make the call that started the job again.",
    "cancelled": "Nothing is signed off. Call `review` when there is something to review.",
}
BY_STATUS: dict[Status, str] = {
    "passed": "You may finish. Any further edit needs another `review`.",
    "no_changes": "There is nothing to review. For changes from before this session, call `review` with `everything`.",
    "planned": "Implement the plan, then call `review`.",
    "changes_requested": "Fix what blocks, or call `dispute` where the Reviewer is mistaken. Then call `review`.",
    "not_reviewed": "This is not a pass. Tell the user that it was not reviewed, and why.",
    "needs_input": "Put the questions to the user, then call `answer` with the replies.",
    "needs_decision": "Stop, and show this to the user. Only they can decide how to go on.",
}


def reply(result: Result, page: int = 1, id: str | None = None) -> str:
    """`id` fetches this result again, where that isn't its workflow's."""
    id = id or result.workflow
    if result.status == "running":
        return still_running(id)
    pages = _pages(as_text(result).removesuffix(next_step(result)).strip())
    if not 1 <= page <= len(pages):
        raise UsageError(f"This result has {wording.count(len(pages), 'page')}. Ask for one of those.")
    step = BY_REASON.get(result.reason or "") or BY_STATUS[result.status]
    if result.status == "passed" and result.scope:
        step = "Call `review` without `paths` to have the whole change signed off."
    if page < len(pages):
        step = f'For the rest, call `status` with id "{id}" and page {page + 1}. {step}'
    position = f" (page {page} of {len(pages)})" if len(pages) > 1 else ""
    return f"status: {result.status}{position}\n\n{pages[page - 1]}\n\nNext: {step}"


def still_running(id: str) -> str:
    return f'status: running\nid: {id}\n\nNext: Call `wait` with id "{id}". Edit nothing meanwhile.'


def order_to_fix(result: Result) -> str:
    return f"foureyes checked your changes, and they have not passed. The tools named below are its.\n\n{reply(result)}"


def warning(result: Result) -> str:
    """What the gate is letting through."""
    id = result.workflow
    blockers = [f"{each.id} {one_line(each.title, 80)}" for each in result.findings if each.blocking]
    blockers += [f"the check {one_line(each.command, 80)}" for each in result.checks if not each.passed]
    blockers += [each.id for each in result.plan.requirements if each.state == "unmet"] if result.plan else []
    if result.status == "not_reviewed":
        state = f"not reviewed ({result.reason}). {one_line(result.message, 500)}"
    elif result.status == "needs_decision":
        state = f"not passed, and needs your decision. {one_line(result.message, 500)}"
    else:
        state = "not passed. The agent has stopped without fixing what blocks."
    still_open = f" Still open: {_some(blockers)}." if blockers else ""
    return f"foureyes: {state}{still_open} See `foureyes status {id}`; `foureyes resume {id}` goes on."


def caveats(result: Result) -> str:
    """What a pass leaves out, if anything."""
    unread = [f"{one_line(each.path, 80)} ({each.reason})" for each in result.files if each.reason]
    remarks = [f"Not reviewed: {_some(unread)}."] if unread else []
    remarks += [one_line(notice, 200) for notice in result.notices[:LISTED]]
    return f"foureyes: passed. {' '.join(remarks)}" if remarks and result.status == "passed" else ""


def _some(things: list[str]) -> str:
    return "; ".join(things[:LISTED]) + (f" and {len(things) - LISTED} more" if len(things) > LISTED else "")


def _pages(text: str) -> list[str]:
    pages, room = [""], PAGE_BYTES
    for piece in _pieces(text):
        size = len(piece.encode())
        if size > room:
            pages.append("")
            room = PAGE_BYTES
        pages[-1] += piece
        room -= size
    return [page.strip("\n") for page in pages]


def _pieces(text: str) -> Iterator[str]:
    """Paragraphs; lines, of one that is long; and slices, of a line that is."""
    most = PAGE_BYTES // 4  # a character is up to four bytes
    for paragraph in text.split("\n\n"):
        if len(paragraph) < most - 1:
            yield f"{paragraph}\n\n"
        else:
            for line in f"{paragraph}\n\n".splitlines(keepends=True):
                yield from (line[start : start + most] for start in range(0, len(line), most))
