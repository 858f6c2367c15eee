"""An ACP agent on the official SDK that does what dsh never does: it loads sessions, and asks before it edits.

The prompt is a command: `edit PATH`, `give up` or `die`.
"""

import asyncio
import os
import sys

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "reject_always", "reject_once", "allow_once")
]


class Agent:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        capabilities = schema.AgentCapabilities(load_session=True)
        return acp.InitializeResponse(protocol_version=protocol_version, agent_capabilities=capabilities)

    async def new_session(self, **_):
        return acp.NewSessionResponse(session_id="new")

    async def load_session(self, session_id, **_):
        await self.say(session_id, "Said long ago.")
        return acp.LoadSessionResponse()

    async def prompt(self, session_id, prompt, **_):
        verb, _, path = prompt[0].text.partition(" ")
        if verb == "die":
            print("Out of memory", file=sys.stderr, flush=True)
            os._exit(7)
        if verb == "give":
            return acp.PromptResponse(stop_reason="max_tokens")
        await self.say(session_id, "I will edit.")
        edit = {"title": "Edit", "kind": "edit", "locations": [schema.ToolCallLocation(path=path)]}
        call = schema.ToolCallStart(session_update="tool_call", tool_call_id="1", **edit)
        await self.client.session_update(session_id=session_id, update=call)
        about = schema.ToolCallUpdate(tool_call_id="1")
        answer = await self.client.request_permission(session_id=session_id, tool_call=about, options=OPTIONS)
        await self.say(session_id, "You chose ")
        await self.say(session_id, answer.outcome.option_id)
        return acp.PromptResponse(stop_reason="end_turn")

    async def say(self, session_id, text):
        content = schema.TextContentBlock(type="text", text=text)
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.client.session_update(session_id=session_id, update=chunk)


if __name__ == "__main__":
    print("A banner, which is not JSON", flush=True)
    asyncio.run(acp.run_agent(Agent()))
