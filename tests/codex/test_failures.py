"""Each way that a model provider fails, as the real Codex reports it to `Thread.run`."""

import socket

import pytest
from msgspec import Struct

from foureyes.codex import InvalidAnswer, Retrying, TurnFailed, TurnTimeout
from foureyes.testing import Cut, Hold, HttpError, StreamFailure


class Verdict(Struct):
    passed: bool


def refusal(status, headers=(), **error):
    return HttpError(status, {"error": {"message": "No.", **error}}, dict(headers))


@pytest.fixture
def start(codex, model, codex_home, tmp_path):
    """Starts a thread whose provider has these settings. Unless told to, Codex doesn't retry."""

    async def start(**provider):
        model.configure(codex_home, **{"request_max_retries": 0, "stream_max_retries": 0, **provider})
        return await codex.start_thread(tmp_path)

    return start


async def failure_of(thread):
    with pytest.raises(TurnFailed) as raised:
        await thread.run("Hello.")
    return raised.value


FAILURES = {
    "401": (refusal(401), "login", False),
    "usage limit": (refusal(429, type="usage_limit_reached"), "quota", False),
    "no quota": (refusal(429, type="insufficient_quota", code="insufficient_quota"), "quota", False),
    "no quota in the stream": (StreamFailure("insufficient_quota"), "quota", False),
    "429": (refusal(429), "rate_limit", True),
    "429 with a pause": (refusal(429, {"Retry-After": "2"}, code="rate_limit_exceeded"), "rate_limit", True),
    "rate limit in the stream": (StreamFailure("rate_limit_exceeded", "Try again in 1s."), "rate_limit", True),
    "500": (refusal(500), "server", True),
    "503": (refusal(503, code="server_is_overloaded"), "overloaded", True),
    "cut stream": (Cut(), "network", True),
    "invalid schema": (refusal(400, code="invalid_json_schema"), "bad_request", False),
    "unknown model": (refusal(404, code="model_not_found"), "bad_request", False),
    "context": (refusal(400, code="context_length_exceeded"), "context", False),
    "context in the stream": (StreamFailure("context_length_exceeded"), "context", False),
}


@pytest.mark.parametrize(("step", "kind", "transient"), FAILURES.values(), ids=FAILURES)
async def test_a_failure_is_classified_after_one_request_and_the_thread_goes_on(start, model, step, kind, transient):
    thread = await start()
    model.script(step)
    error = await failure_of(thread)
    assert (error.kind, error.transient, len(model.requests)) == (kind, transient, 1)
    assert await thread.run("Again.") == "ok"


async def test_a_bad_login_does_not_wait_for_codexs_retries(start, model):
    # A retry would never be answered, so only giving up at once ends this turn.
    model.script(refusal(401))
    model.default = Hold()
    error = await failure_of(await start(stream_max_retries=5))
    assert error.kind == "login"
    assert "codex login" in str(error)


async def test_a_usage_limit_says_when_it_resets(start, model):
    window = {"used-percent": "100", "window-minutes": "300", "reset-at": "4102444800"}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    model.script(refusal(429, headers, type="usage_limit_reached"))
    assert (await failure_of(await start())).resets_at == 4102444800


async def test_codexs_own_retries_are_counted(start, model):
    model.default = Cut()
    error = await failure_of(await start(stream_max_retries=2))
    assert (error.kind, error.retries, len(model.requests)) == ("network", 2, 3)


async def test_a_retry_that_succeeds_is_reported_and_gives_only_the_whole_answer(start, model):
    model.script(Cut("Half"), "Whole.")
    events = []
    assert await (await start(stream_max_retries=1)).run("Hello.", on_event=events.append) == "Whole."
    assert sum(isinstance(event, Retrying) for event in events) == 1


async def test_a_provider_that_refuses_connections_is_not_retried_for_ever(start):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        thread = await start(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        assert (await failure_of(thread)).kind == "network"


async def test_a_provider_that_stays_silent_times_the_turn_out(start, model):
    model.default = Hold()
    with pytest.raises(TurnTimeout) as raised:
        await (await start()).run("Hello.", silence=0.3)
    assert raised.value.limit == "silence"


async def test_a_stream_that_stalls_past_the_providers_limit_is_a_network_failure(start, model):
    model.default = Cut(stall=True)
    assert (await failure_of(await start(stream_idle_timeout_ms=100))).kind == "network"


async def test_an_answer_that_breaks_the_schema_is_invalid_though_codex_accepts_it(start, model):
    model.script({"passed": "maybe"})
    with pytest.raises(InvalidAnswer, match="passed"):
        await (await start()).run("Hello.", output=Verdict)
