"""Any agent that speaks the Agent Client Protocol, which is how we drive dsh."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema

from foureyes.executors.executor import MAX_TEXT, Executor
from foureyes.executors.pipe import JsonPipe
from foureyes.executors.step import Step, describe

# dsh's sandbox refuses without asking. These are its words for that, in the output of the failed call.
SANDBOX_REFUSAL = re.compile(r"\[sandbox: [^]]*denied[^]]*]|no sandbox backend is usable")
CALL_FIELDS = ("title", "kind", "locations", "raw_input")


class AcpExecutor(Executor):
    """One process for the whole conversation. The SDK calls `session_update` and `request_permission`."""

    async def _begin(self, session: str | None) -> None:
        self._text = ""
        self._message_id: str | None = None
        self._calls: dict[str, schema.ToolCallUpdate] = {}
        self._pipe = JsonPipe(await self._start())
        self._agent = await self._resources.enter_async_context(
            acp.connect_to_agent(cast(acp.Client, self), self._pipe)
        )
        async with self._explaining_failures():
            greeting = await self._agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
            if greeting.protocol_version != acp.PROTOCOL_VERSION:
                raise self._launch.failure(f"speaks ACP {greeting.protocol_version}, not {acp.PROTOCOL_VERSION}")
            if session and await self._resume(session, greeting.agent_capabilities or schema.AgentCapabilities()):
                self._id = self.session = session
            else:
                self._id = (await self._agent.new_session(cwd=str(self._launch.cwd), mcp_servers=[])).session_id

    async def _resume(self, session: str, can: schema.AgentCapabilities) -> bool:
        try:
            if can.session_capabilities and can.session_capabilities.resume is not None:
                await self._agent.resume_session(session_id=session, cwd=str(self._launch.cwd), mcp_servers=[])
            elif can.load_session:
                await self._agent.load_session(session_id=session, cwd=str(self._launch.cwd), mcp_servers=[])
            else:
                return False
        except acp.RequestError:
            return False
        return True

    async def _converse(self, prompt: str, step: Step) -> str:
        self._text, self._calls, self.session = "", {}, self._id
        content = schema.TextContentBlock(type="text", text=prompt)
        async with self._explaining_failures():
            response = await self._agent.prompt(session_id=self._id, prompt=[content])
        if response.stop_reason != "end_turn":
            raise self._launch.failure(f"stopped before it had finished, giving the reason {response.stop_reason!r}")
        return self._text

    @asynccontextmanager
    async def _explaining_failures(self) -> AsyncIterator[None]:
        try:
            yield
        except acp.RequestError as error:
            raise self._launch.failure(f"failed: {describe(str(error), error.data)}") from error
        except ConnectionError as error:
            raise self._launch.failure(await self._pipe.why_ended()) from error
        except ValueError as error:
            raise self._launch.failure("sent a reply that is not valid ACP") from error

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if self._step is None:  # Loading a session replays its history.
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text), message_id=message_id):
                if message_id != self._message_id:
                    self._text, self._message_id = "", message_id
                self._text = (self._text + text)[-MAX_TEXT:]
            case schema.ToolCallStart():
                # What it said on the way to a tool is progress, not its final message.
                self._report(self._text)
                self._text = ""
                self._report(_describe(self._track(update)))
            case schema.ToolCallProgress():
                call = self._track(update)
                if update.status == "failed" and (refusal := SANDBOX_REFUSAL.search(str(update.content))):
                    self._step.note_denial(f"{refusal[0]}: {_describe(call)}")
                if update.status in ("completed", "failed"):
                    del self._calls[update.tool_call_id]

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        call = self._track(tool_call)
        granted = self._step is not None and (
            _edits_within(call, self._launch.cwd) or await self._step.permit(_describe(call))
        )
        # Agents list the options in any order. "Always" would decide more than the user was asked.
        for option in options:
            if option.kind == ("allow_once" if granted else "reject_once"):
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        if self._step:
            self._step.note_denial(_describe(call))
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _track(self, update: schema.ToolCallStart | schema.ToolCallUpdate) -> schema.ToolCallUpdate:
        """All that is known of a call. An update, or a request for permission, carries only what has changed."""
        call = self._calls.setdefault(update.tool_call_id, schema.ToolCallUpdate(tool_call_id=update.tool_call_id))
        for field in CALL_FIELDS:
            if (value := getattr(update, field)) is not None:
                setattr(call, field, value)
        return call


def _describe(call: schema.ToolCallUpdate) -> str:
    paths = [location.path for location in call.locations or ()]
    return describe(call.title or "An unnamed tool", call.raw_input or paths)


def _edits_within(call: schema.ToolCallUpdate, workspace: Path) -> bool:
    """Hidden files don't count: git's hooks and the agents' own permissions are among them."""
    if call.kind not in ("edit", "delete", "move") or not call.locations:
        return False
    paths = [(workspace / location.path).resolve() for location in call.locations]
    return all(
        workspace in path.parents and not any(part.startswith(".") for part in path.relative_to(workspace).parts)
        for path in paths
    )
