"""The scripted model: a queue of steps, and a record of the requests that took them."""

import json
import os
import threading
from collections import deque
from pathlib import Path
from typing import Self

from foureyes.testing.request import Request
from foureyes.testing.server import LOOPBACK, Server
from foureyes.testing.steps import Hold, HttpError, Message, Reply, Step
from foureyes.testing.strict import schema_violation


class ScriptedModel:
    """A Responses API server on loopback that plays one step for each request, and `default` when none is left.

    If a step raises, Codex gets a 400 and the exception is raised again when the `with` block ends.
    """

    def __init__(self, *steps: Step) -> None:
        self.default: Step = "ok"
        self.requests: list[Request] = []
        self._steps = deque(steps)
        self._holds: set[Hold] = set()
        self._errors: list[BaseException] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._server = Server(self._answer)
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.close()
        with self._lock:
            for hold in self._holds:
                hold.release()
        if self._errors:
            raise self._errors[0]

    @property
    def url(self) -> str:
        """The provider's base URL."""
        return f"http://{LOOPBACK}:{self._server.port}/v1"

    def script(self, *steps: Step) -> None:
        """Add steps to the end of the queue."""
        self._steps.extend(steps)

    def configure(
        self, codex_home: str | os.PathLike[str], model: str = "gpt-5.5", extra: str = "", **provider: int | str
    ) -> Path:
        """Write `config.toml` in `codex_home`, replacing any, so that Codex talks to this model and nothing else.

        `extra` is more TOML: write features as `features.name = true`, ahead of any table. Keyword arguments
        are settings of the provider, such as `stream_max_retries=0`.
        """
        provider = {"name": "Scripted model", "base_url": self.url, "wire_api": "responses", **provider}
        settings = {
            "model": model,
            "model_provider": "scripted",
            **{f"model_providers.scripted.{key}": value for key, value in provider.items()},
            # With plugins on, Codex calls GitHub and ChatGPT when it starts.
            "features.plugins": False,
        }
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()]
        config = Path(codex_home, "config.toml")
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text("".join(lines) + extra, encoding="utf-8")
        return config

    def _answer(self, request: Request) -> Reply:
        refusal = _refusal(request)
        with self._lock:
            self.requests.append(request)
            step = refusal or (self._steps.popleft() if self._steps else self.default)
        try:
            return self._play(step, request)
        except BaseException as error:  # `pytest.fail` raises no Exception.
            self._errors.append(error)
            return HttpError(400, {"error": {"message": f"A step of the script raised {error!r}."}})

    def _play(self, step: Step, request: Request) -> Reply:
        while callable(step):
            if isinstance(step, Hold):
                self._release_on_exit(step)
            step = step(request)
        if isinstance(step, str | dict):
            return Message(step)
        if not isinstance(step, Reply):
            raise TypeError(f"{step!r} is not a step. Use text, a dict, a step from foureyes.testing or a function.")
        return step

    def _release_on_exit(self, hold: Hold) -> None:
        with self._lock:
            self._holds.add(hold)
            if self._server.closing.is_set():
                hold.release()


def _refusal(request: Request) -> HttpError | None:
    if request.schema is None or not (violation := schema_violation(request.schema)):
        return None
    error = {
        "message": f"Invalid schema for response_format 'codex_output_schema': {violation}",
        "type": "invalid_request_error",
        "param": "text.format.schema",
        "code": "invalid_json_schema",
    }
    return HttpError(400, {"error": error})
