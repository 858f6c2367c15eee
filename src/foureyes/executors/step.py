"""One prompt's worth of work: its deadline, and the permissions that it asked for."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from foureyes.domain.text import one_line, printable

AskPermission = Callable[[str], Awaitable[bool]]

MAX_DENIALS = 50
MAX_LINE = 300


class Step:
    def __init__(self, deadline: asyncio.Timeout, ask_permission: AskPermission | None) -> None:
        self.denied: list[str] = []
        self._deadline = deadline
        self._ask_permission = ask_permission
        self._one_question = asyncio.Lock()

    async def permit(self, action: str) -> bool:
        """Put the whole action to the user. The time that they take is not the agent's."""
        async with self._one_question:
            granted = await self._ask(printable(action).replace("\n", r"\n"))
        if not granted:
            self.note_denial(action)
        return granted

    def note_denial(self, action: str) -> None:
        if len(self.denied) < MAX_DENIALS and (line := one_line(action, MAX_LINE)) not in self.denied:
            self.denied.append(line)

    async def _ask(self, question: str) -> bool:
        due = self._deadline.when()
        if self._ask_permission is None or due is None or self._deadline.expired():
            return False
        clock = asyncio.get_running_loop().time
        left = due - clock()
        self._deadline.reschedule(None)
        try:
            return await self._ask_permission(question)
        finally:
            with suppress(RuntimeError):  # The step ended while the question was open.
                self._deadline.reschedule(clock() + left)


def describe(tool: str, arguments: object) -> str:
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}" if arguments else tool
