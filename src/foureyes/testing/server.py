"""The Responses API's one route, on loopback."""

import json
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from foureyes.testing.request import Request
from foureyes.testing.steps import Cut, HttpError, Message, Reply
from foureyes.testing.stream import events

LOOPBACK = "127.0.0.1"


class Server(ThreadingTCPServer):
    """Gives each request to `answer`, on a thread of its own, from construction until `close()`."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, answer: Callable[[Request], Reply]) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.answer = answer
        self.port: int = self.server_address[1]
        self.closing = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, name="scripted model", daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        self.closing.set()
        # `shutdown()` would wait for the next poll. A connection wakes the acceptor at once.
        socket.create_connection((LOOPBACK, self.port)).close()
        self._acceptor.join()
        self.server_close()

    def _accept(self) -> None:
        while not self.closing.is_set():
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Codex hangs up when a turn is interrupted, and when it exits.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        reply = self._reply(self.rfile.read(int(self.headers.get("content-length", 0))))
        if isinstance(reply, HttpError):
            self._send(reply.status, "application/json", reply.headers, [json.dumps(reply.body).encode()])
        elif not isinstance(reply, Message):
            self._send(200, "text/event-stream", {}, events(reply))
            if isinstance(reply, Cut) and reply.stall:
                self.server.closing.wait()
        elif not self.server.closing.wait(reply.delay):
            self._send(200, "text/event-stream", reply.headers, events(reply))

    # A Codex that has a login asks for `/v1/models`, and would retry for seconds after anything but a 404.
    do_GET = do_POST

    def _reply(self, body: bytes) -> Reply:
        if self.path != "/v1/responses":
            return HttpError(404, {"error": {"message": f"The scripted model has no route {self.path}."}})
        try:
            request = Request(json.loads(body), len(body))
        except ValueError:
            return HttpError(400, {"error": {"message": "The body is not JSON."}})
        return self.server.answer(request)

    def _send(self, status: int, content_type: str, headers: Mapping[str, str], chunks: Iterable[bytes]) -> None:
        self.send_response(status)
        for name, value in {"content-type": content_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.writelines(chunks)

    def log_message(self, format: str, *args: object) -> None:
        """Keep stderr clean: `ScriptedModel.requests` is the log."""
