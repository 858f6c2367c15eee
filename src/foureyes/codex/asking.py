"""What Codex asks of its client in mid-turn. Whatever no handler accepts is declined."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Literal, TypeAlias

from msgspec import Struct, field

from foureyes.codex.wire import Wire


class Option(Wire, frozen=True):
    label: str
    description: str = ""


class Question(Wire, frozen=True):
    """A clarifying question from the model. The answer may be an option's label or any other text."""

    id: str
    text: str = field(name="question")
    header: str = ""
    options: tuple[Option, ...] | None = None


class Approval(Struct, frozen=True):
    """The model asks to run a command, or to change files, outside its sandbox."""

    kind: Literal["command", "file_change"]
    command: str | None
    paths: tuple[str, ...]
    reason: str | None


QuestionHandler: TypeAlias = Callable[[Question], Awaitable[str | None]]
ApprovalHandler: TypeAlias = Callable[[Approval], Awaitable[bool]]


class Ask(Wire, frozen=True):
    """The parameters of any request that a handler may answer."""

    thread_id: str
    turn_id: str
    item_id: str = ""
    questions: tuple[Question, ...] = ()
    command: str | None = None
    reason: str | None = None


QUESTION = "item/tool/requestUserInput"
APPROVALS: dict[str, Literal["command", "file_change"]] = {
    "item/commandExecution/requestApproval": "command",
    "item/fileChange/requestApproval": "file_change",
}

_DENIED = {"decision": {"denied": {"rejection": "The client approves nothing."}}}
DECLINED: dict[str, object] = {
    QUESTION: {"answers": {}},
    **{method: {"decision": "decline"} for method in APPROVALS},
    "item/permissions/requestApproval": {"permissions": {}},
    "item/tool/call": {"success": False, "contentItems": []},
    "mcpServer/elicitation/request": {"action": "decline"},
    "applyPatchApproval": _DENIED,
    "execCommandApproval": _DENIED,
}


async def consult(
    method: str,
    ask: Ask,
    patches: Mapping[str, tuple[str, ...]],
    on_question: QuestionHandler | None,
    on_approval: ApprovalHandler | None,
) -> object:
    """The result that answers a request. `patches` has the paths of each proposed change, by its item's id."""
    if method == QUESTION and on_question:
        answers = {question.id: await on_question(question) for question in ask.questions}
        return {"answers": {id: {"answers": [text]} for id, text in answers.items() if text is not None}}
    if method in APPROVALS and on_approval:
        approval = Approval(APPROVALS[method], ask.command, patches.get(ask.item_id, ()), ask.reason)
        if await on_approval(approval) is True:
            return {"decision": "accept"}
    return DECLINED[method]
