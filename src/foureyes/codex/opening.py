"""Start, resume or fork a thread, and check it before anyone uses it."""

import asyncio
import math
from functools import partial
from pathlib import Path

import msgspec

from foureyes.codex.channel import Channel
from foureyes.codex.errors import CodexError, ThreadBusy
from foureyes.codex.failures import failure
from foureyes.codex.generation import Generation, no_answer, unreadable
from foureyes.codex.lifecycle import Lifecycle
from foureyes.codex.readonly import Json, check_readonly, readonly_params
from foureyes.codex.settings import Settings
from foureyes.codex.wire import Account, ThreadOpened


async def open_channel(lifecycle: Lifecycle, method: str, settings: Settings, params: Json) -> Channel:
    """Open a thread. If the reply comes after the caller has left, the thread is closed again."""
    holder = object()
    generation = await lifecycle.acquire(holder)
    try:
        params = {**await _prepare(generation, settings), **params}
        opening = generation.run(_open(generation, method, settings, params))
        try:
            await asyncio.wait([opening], timeout=generation.timeout)
            if not opening.done():
                raise no_answer(method, generation.timeout)
            return opening.result()
        except BaseException:
            opening.add_done_callback(_close_if_opened)
            raise
    finally:
        generation.drop(holder)


async def _prepare(generation: Generation, settings: Settings) -> Json:
    login = generation.run(_require_login(generation, settings))
    if settings.writable:
        sandbox = settings.writable_sandbox()
    else:
        request = partial(generation.look_up, reply=dict)
        sandbox = await readonly_params(
            request, settings.cwd, list(map(Path, settings.deny)), bool(settings.on_question)
        )
    await login
    return settings.params(sandbox)


async def _require_login(generation: Generation, settings: Settings) -> None:
    """Codex itself would find out only after connecting to the provider and retrying."""
    account = await generation.look_up("account/read", {}, Account)
    if account.login or not account.requires_openai_auth or "model_provider" in (settings.config or ()):
        return
    config = (await generation.call("config/read", {}, dict))["config"]
    provider = (config.get("model_providers") or {}).get(config.get("model_provider"), {})
    if not any(provider.get(key) for key in ("env_key", "experimental_bearer_token")):
        raise failure("login", "its model provider needs an OpenAI account")


async def _open(generation: Generation, method: str, settings: Settings, params: Json) -> Channel:
    # A resumed thread's events can follow the reply at once, so its channel must be there first.
    channel = await _take_over(generation, params["threadId"], settings) if method == "thread/resume" else None
    try:
        # The caller has the deadline. Without the reply, nobody could close the thread.
        reply = await generation.call(method, params, dict, timeout=math.inf)
        opened = _parse(method, reply)
    except CodexError as error:
        if channel:
            channel.lose(error)
        raise
    saved = method == "thread/fork" and not settings.ephemeral
    channel = channel or Channel(generation, opened.thread.id, settings, saved=saved)
    if generation.ended.done():
        channel.lose(generation.ended.result())
    if not settings.writable:
        try:
            check_readonly(reply)
        except CodexError:
            channel.close()
            raise
    settings.model, settings.effort = opened.model, opened.reasoning_effort
    return channel


def _parse(method: str, reply: Json) -> ThreadOpened:
    try:
        return msgspec.convert(reply, ThreadOpened)
    except msgspec.ValidationError as error:
        raise unreadable(method, error) from None


async def _take_over(generation: Generation, id: str, settings: Settings) -> Channel:
    """Codex ignores the settings in the resume of a thread that it has loaded, so unload it first."""
    while earlier := generation.router.channels.get(id):
        if not earlier.lost and (earlier.turn or earlier.running or not earlier.saved):
            raise ThreadBusy(f"Thread {id} is in use in this client. Use the Thread that you already have.")
        await earlier.close()
    return Channel(generation, id, settings, saved=True)


def _close_if_opened(opening: asyncio.Task[Channel]) -> None:
    if not opening.cancelled() and not opening.exception():
        opening.result().close()
