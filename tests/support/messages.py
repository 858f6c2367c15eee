"""A scripted Anthropic Messages API on loopback, which is what both Claude Code and dsh call."""

import itertools
import json
import queue
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Use:
    """A step that calls one of the agent's tools."""

    tool: str
    input: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Refuse:
    """A step that fails the request."""

    status: int = 400
    message: str = "Scripted failure."


@dataclass(frozen=True)
class Exchange:
    """One request to the model."""

    body: dict = field(repr=False)

    @property
    def text(self):
        """The whole conversation, with tool results."""
        return _text(self.body["messages"])

    @property
    def news(self):
        """What the agent added since the model last spoke: a prompt, a tool's result, a hook's feedback."""
        newest = itertools.takewhile(lambda message: message["role"] != "assistant", reversed(self.body["messages"]))
        return _text(list(newest)[::-1])

    @property
    def tools(self):
        return {tool["name"] for tool in self.body.get("tools", ())}


class MessagesModel:
    """Plays one step for each request, and "done" when none is left.

    A step is text, a `Use`, a `Refuse`, or a function from the `Exchange` to one of those.
    """

    def __init__(self):
        self.requests = []
        self._steps = deque()
        self._arrivals = queue.SimpleQueue()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._steps.extend(steps)

    def wait_for(self, text, timeout=60):
        """Block until a request brings `text` as news, and return it."""
        while text not in (exchange := self._arrivals.get(timeout=timeout)).news:
            pass
        return exchange

    def _answer(self, exchange):
        if not exchange.tools:  # A side query, such as the session's title.
            return "Untitled"
        self.requests.append(exchange)
        self._arrivals.put(exchange)
        step = self._steps.popleft() if self._steps else "done"
        return step(exchange) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path.partition("?")[0].endswith("/messages"):
            step = self.server.answer(Exchange(json.loads(body)))
        else:
            step = Refuse(404)
        if isinstance(step, Refuse):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": step.message}}
            self._send(step.status, "application/json", json.dumps(error))
        else:
            frames = (f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in _events(step))
            self._send(200, "text/event-stream", "".join(frames))

    def _send(self, status, content_type, body):
        with suppress(ConnectionError):  # The agent was stopped while it waited.
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


_serial = itertools.count()


def _events(step):
    serial = next(_serial)
    if isinstance(step, Use):
        opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.tool, "input": {}}
        filling = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    else:
        opening = {"type": "text", "text": ""}
        filling = {"type": "text_delta", "text": step}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    ending = {"stop_reason": "tool_use" if isinstance(step, Use) else "end_turn"}
    return [
        ("message_start", {"message": message | {"usage": {"input_tokens": 1, "output_tokens": 0}}}),
        ("content_block_start", {"index": 0, "content_block": opening}),
        ("content_block_delta", {"index": 0, "delta": filling}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": ending, "usage": {"output_tokens": 1}}),
        ("message_stop", {}),
    ]


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(_text(part.get("text") or part.get("content") or "") for part in content)
