"""Claude Code, through the stream-json protocol that its own SDK speaks.

Each prompt gets a process of its own, so that nothing it left in the background goes on editing during the review.
"""

from typing import Any

from foureyes.executors.executor import Executor
from foureyes.executors.pipe import JsonPipe
from foureyes.executors.step import Step, describe

HEADLESS = (
    *("--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--permission-mode", "acceptEdits", "--permission-prompt-tool", "stdio"),
    # Otherwise it gives its result while a subagent is still at work.
    *("--settings", '{"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}}'),
    # We can carry a yes or a no to these, but not an answer.
    *("--disallowedTools", "AskUserQuestion,EnterPlanMode"),
)
REFUSAL = "The user did not allow this. Carry on without it, and say so in your final message."


class ClaudeExecutor(Executor):
    async def _begin(self, session: str | None) -> None:
        if session is None:
            return
        pipe = await self._connect(session)
        # It answers the greeting if it has found the session, and exits if not.
        while message := await pipe.receive():
            if message.get("type") == "control_response":
                self.session = session
                break
        await self._rest()

    async def _converse(self, prompt: str, step: Step) -> str:
        pipe = await self._connect(self.session)
        await pipe.send({"type": "user", "message": {"role": "user", "content": prompt}})
        while (message := await pipe.receive()) is not None:
            match message:
                case {"type": "system", "subtype": "init", "session_id": str(session)}:
                    self.session = session
                case {"type": "assistant", "message": {"content": list(blocks)}}:
                    for block in blocks:
                        self._report(block.get("text") or describe(block.get("name", ""), block.get("input")))
                case {"type": "control_request", "request_id": id, "request": request}:
                    response = {"request_id": id, **await _answer(request, step)}
                    await pipe.send({"type": "control_response", "response": response})
                case {"type": "result"}:
                    return self._conclude(message, step)
        raise self._launch.failure(await pipe.why_ended())

    async def _rest(self) -> None:
        await self._resources.aclose()

    async def _connect(self, session: str | None) -> JsonPipe:
        pipe = JsonPipe(await self._start(*HEADLESS, *([f"--resume={session}"] if session else [])))
        await pipe.send({"type": "control_request", "request_id": "hello", "request": {"subtype": "initialize"}})
        return pipe

    def _conclude(self, result: dict[str, Any], step: Step) -> str:
        text: str = result.get("result") or ""
        if result.get("is_error"):
            raise self._launch.failure(f"failed: {text or ' '.join(result.get('errors', ())) or result['subtype']}")
        # The user's rules and hooks refuse without asking us, and the run still counts as a success.
        for denial in result.get("permission_denials", ()):
            step.note_denial(describe(denial["tool_name"], denial["tool_input"]))
        return text


async def _answer(request: dict[str, Any], step: Step) -> dict[str, Any]:
    if request["subtype"] != "can_use_tool":
        return {"subtype": "error", "error": f"{request['subtype']} is not supported."}
    if await step.permit(describe(request["tool_name"], request["input"])):
        return {"subtype": "success", "response": {"behavior": "allow", "updatedInput": request["input"]}}
    return {"subtype": "success", "response": {"behavior": "deny", "message": REFUSAL}}
