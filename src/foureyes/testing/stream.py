"""A reply as the server-sent events of the Responses API."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from foureyes.testing.steps import Cut, Message, StreamFailure, ToolCall, Usage

_serials = itertools.count(1)


def events(reply: Message | ToolCall | StreamFailure | Cut) -> Iterator[bytes]:
    serial = next(_serials)
    response = {"id": f"resp_{serial}"}
    yield _event("response.created", response=response)
    match reply:
        case StreamFailure(code, message):
            yield _event("response.failed", response={**response, "error": {"code": code, "message": message}})
        case Cut(text):
            yield from _opening(_message_item(Message(text), serial), deltas=1)
        case ToolCall():
            yield from _ending(_call_item(reply, serial), response, Usage())
        case Message():
            item = _message_item(reply, serial)
            yield from _opening(item, reply.deltas)
            yield from _ending(item, response, reply.usage)


def _message_item(message: Message, serial: int) -> dict[str, Any]:
    content = [{"type": "output_text", "text": message.text}]
    return {"type": "message", "id": f"msg_{serial}", "role": "assistant", "phase": message.phase, "content": content}


def _call_item(call: ToolCall, serial: int) -> dict[str, Any]:
    item = {"call_id": f"call_{serial}", "name": call.name, "namespace": call.namespace}
    if isinstance(call.arguments, str):
        return {**item, "type": "custom_tool_call", "id": f"ctc_{serial}", "input": call.arguments}
    return {**item, "type": "function_call", "id": f"fc_{serial}", "arguments": json.dumps(call.arguments)}


def _opening(item: dict[str, Any], deltas: int) -> Iterator[bytes]:
    yield _event("response.output_item.added", item={**item, "content": []})
    text = item["content"][0]["text"]
    for n in range(deltas):
        piece = text[len(text) * n // deltas : len(text) * (n + 1) // deltas]
        yield _event("response.output_text.delta", item_id=item["id"], delta=piece)


def _ending(item: dict[str, Any], response: dict[str, str], usage: Usage) -> Iterator[bytes]:
    yield _event("response.output_item.done", item=item)
    tokens_in, cached, tokens_out = usage
    tokens = {
        "input_tokens": tokens_in,
        "input_tokens_details": {"cached_tokens": cached},
        "output_tokens": tokens_out,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens_in + tokens_out,
    }
    yield _event("response.completed", response={**response, "usage": tokens})


def _event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
