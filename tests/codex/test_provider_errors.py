"""How the model provider's failures surface, through the real Codex."""

import socket

import pytest

from foureyes.codex import Retrying, TurnFailed
from foureyes.testing import Cut, HttpError, StreamFailure

NO_RETRIES = {"request_max_retries": 0, "stream_max_retries": 0}


def refusal(status, **error):
    return HttpError(status, {"error": {"message": "No.", **error}})


async def failure_of(thread):
    with pytest.raises(TurnFailed) as failed:
        await thread.run("Go")
    return failed.value


async def test_each_failure_has_its_kind_and_leaves_the_thread_usable(codex, model, codex_home, tmp_path):
    model.configure(codex_home, **NO_RETRIES)
    thread = await codex.start_thread(tmp_path)
    cases = [
        (refusal(401), "login", False),
        (refusal(429, type="insufficient_quota", code="insufficient_quota"), "quota", False),
        (refusal(429), "rate_limit", True),
        (StreamFailure("rate_limit_exceeded"), "rate_limit", True),
        (refusal(503, code="server_is_overloaded"), "overloaded", True),
        (refusal(500), "server", True),
        (refusal(502), "server", True),
        (Cut(), "network", True),
        (refusal(400, type="invalid_request_error"), "bad_request", False),
        (refusal(404), "bad_request", False),
        (StreamFailure("context_length_exceeded"), "context", False),
    ]
    for step, kind, transient in cases:
        model.script(step)
        error = await failure_of(thread)
        assert (error.kind, error.transient) == (kind, transient), error

    assert await thread.run("Go") == "ok"


async def test_what_the_model_writes_is_never_taken_for_a_failure(thread, model):
    model.script("401 Unauthorized: usageLimitExceeded")

    assert await thread.run("Go") == "401 Unauthorized: usageLimitExceeded"


async def test_a_bad_login_fails_at_the_first_refusal_with_the_remedy(thread, model):
    model.default = refusal(401)

    error = await failure_of(thread)

    assert (error.kind, error.retries) == ("login", 0)
    assert "codex login" in str(error)


async def test_a_used_up_quota_says_when_it_resets(thread, model):
    fields = {"used-percent": "100", "window-minutes": "300", "reset-at": "1893499200"}
    headers = {f"x-codex-primary-{name}": value for name, value in fields.items()}
    model.script(HttpError(429, {"error": {"type": "usage_limit_reached"}}, headers))

    error = await failure_of(thread)

    assert (error.kind, error.resets_at) == ("quota", 1893499200)
    assert "It resets at 2030-01-0" in str(error)


async def test_an_unreachable_provider_fails_without_waiting_for_the_network(codex, model, codex_home, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        model.configure(codex_home, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", request_max_retries=0)

        error = await failure_of(await codex.start_thread(tmp_path))

    assert (error.kind, error.retries) == ("network", 0)
    assert "Check the network" in str(error)


async def test_codex_retries_a_cut_stream_and_its_retries_are_counted(codex, model, codex_home, tmp_path):
    model.configure(codex_home, stream_max_retries=1)
    model.script(Cut("Half an ans"), "Whole", Cut(), Cut())
    thread = await codex.start_thread(tmp_path)
    events = []

    assert await thread.run("Go", on_event=events.append) == "Whole"
    assert [event.attempt for event in events if isinstance(event, Retrying)] == [1]
    error = await failure_of(thread)
    assert (error.kind, error.retries) == ("network", 1)


async def test_with_no_login_for_a_provider_that_needs_one_nothing_is_sent(codex, model, codex_home, tmp_path):
    model.configure(codex_home, requires_openai_auth=True)

    with pytest.raises(TurnFailed, match="codex login") as failed:
        await codex.start_thread(tmp_path)

    assert failed.value.kind == "login"
    assert model.requests == []


@pytest.mark.parametrize("source", ["login", "variable"])
async def test_a_provider_that_needs_a_login_works_with_a_key(codex, model, codex_home, tmp_path, monkeypatch, source):
    if source == "login":
        model.configure(codex_home, requires_openai_auth=True)
        (codex_home / "auth.json").write_text('{"OPENAI_API_KEY": "dummy"}')
    else:
        model.configure(codex_home, requires_openai_auth=True, env_key="PROVIDER_KEY")
        monkeypatch.setenv("PROVIDER_KEY", "dummy")

    assert await (await codex.start_thread(tmp_path)).run("Go") == "ok"
