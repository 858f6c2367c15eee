"""Threads and the client's other calls, on the real Codex."""

import asyncio
import gc
import uuid

import pytest

from foureyes.codex import (
    Codex,
    CodexError,
    FilesChanged,
    NotReadOnly,
    RpcError,
    ThreadBusy,
    ThreadLost,
    TurnFailed,
    Usage,
)
from foureyes.testing import Hold, HttpError, Shell, StreamFailure, ToolCall

ONE_REQUEST = Usage(100, 40, 10)
PATCH = "*** Begin Patch\n*** Add File: {}\n+text\n*** End Patch\n"
OPTIONS = [{"label": "SQLite", "description": "Small"}, {"label": "Postgres", "description": "Large"}]
QUESTION = ToolCall(
    "request_user_input", {"questions": [{"id": "db", "header": "DB", "question": "Which?", "options": OPTIONS}]}
)


@pytest.fixture
async def saved(codex, tmp_path):
    thread = await codex.start_thread(tmp_path, ephemeral=False)
    await thread.run("Remember the walrus")
    return thread


async def cost(thread):
    before = thread.usage
    await thread.run("Again")
    return thread.usage - before


async def loaded(codex):
    return (await codex.request("thread/loaded/list"))["data"]


async def test_a_thread_stays_read_only_through_start_resume_and_fork(codex, saved, model, tmp_path):
    async def try_to_write(thread):
        model.script(Shell("touch made"), lambda request: request.tool_output)
        assert "Read-only file system" in await thread.run("Write")

    await try_to_write(saved)
    await try_to_write(await saved.fork())
    await codex.release()
    await try_to_write(saved)
    await try_to_write(await codex.resume_thread(saved.id))
    assert not (tmp_path / "made").exists()


async def test_denied_paths_cannot_be_read_even_after_the_process_was_replaced(codex, model, tmp_path, home):
    for folder in (tmp_path, home):
        (folder / "secret").write_text("swordfish")
    thread = await codex.start_thread(tmp_path, ephemeral=False, deny=iter(["secret", "~/secret"]))

    for _ in range(2):
        model.script(Shell(f"cat secret {home}/secret"), lambda request: request.tool_output)
        assert (await thread.run("Read")).count("Permission denied") == 2
        await codex.release()


async def test_a_thread_that_codex_did_not_make_read_only_is_closed_unused(codex, tmp_path, monkeypatch):
    async def outdated_params(*_):
        return {"sandboxMode": "read-only"}

    monkeypatch.setattr("foureyes.codex.opening.readonly_params", outdated_params)

    with pytest.raises(NotReadOnly):
        await codex.start_thread(tmp_path)
    while await loaded(codex):
        pass


async def test_a_writable_thread_writes_and_stays_read_only_when_resumed_without_asking(codex, model, tmp_path):
    model.script(ToolCall("apply_patch", PATCH.format("a.txt")), "done", Shell("touch b.txt"))
    thread = await codex.start_thread(tmp_path, writable=True, ephemeral=False)
    events = []

    await thread.run("Write", on_event=events.append)
    await (await codex.resume_thread(thread.id)).run("Write again")

    assert FilesChanged((str(tmp_path / "a.txt"),)) in events
    assert [path.name for path in tmp_path.glob("*.txt")] == ["a.txt"]


async def test_the_approval_handler_decides_what_may_leave_the_sandbox(codex, model, tmp_path):
    asked = []

    async def on_approval(approval):
        asked.append(approval)
        return "yes" in (approval.command or "")

    escalated = {"sandbox_permissions": "require_escalated", "justification": "Please"}
    model.script(Shell("touch yes", **escalated), Shell("touch no", **escalated))
    model.script(ToolCall("apply_patch", PATCH.format(".git/patched")))
    (tmp_path / ".git").mkdir()
    thread = await codex.start_thread(tmp_path, writable=True, on_approval=on_approval)

    await thread.run("Go")

    assert [approval.kind for approval in asked] == ["command", "command", "file_change"]
    assert (asked[0].reason, asked[2].paths) == ("Please", (str(tmp_path / ".git/patched"),))
    assert [(tmp_path / name).exists() for name in ("yes", "no", ".git/patched")] == [True, False, False]


async def test_the_question_handler_answers_the_model(codex, model, tmp_path):
    async def on_question(question):
        return f"{question.text} {question.options[1].label}"

    model.script(QUESTION, lambda request: request.tool_output)
    thread = await codex.start_thread(tmp_path, on_question=on_question)

    assert "Which? Postgres" in await thread.run("Plan")


async def test_the_model_is_told_that_nobody_can_answer_only_when_that_is_so(codex, model, tmp_path):
    for handler in (None, asyncio.sleep):
        await (await codex.start_thread(tmp_path, on_question=handler)).run("Plan")

    assert ["Nobody can answer" in str(request.body) for request in model.requests] == [True, False]


async def test_options_that_cannot_hold_are_refused_before_codex_starts(codex, tmp_path):
    with pytest.raises(NotADirectoryError, match="missing"):
        await codex.start_thread(tmp_path / "missing")
    with pytest.raises(ValueError, match="only in a read-only thread"):
        await codex.start_thread(tmp_path, writable=True, deny=[".env"])
    with pytest.raises(ValueError, match="approves nothing"):
        await codex.start_thread(tmp_path, on_approval=print)
    with pytest.raises(TypeError, match="list of paths"):
        await codex.start_thread(tmp_path, deny=".env")
    assert codex.pid is None


async def test_a_setting_that_could_overwrite_a_read_only_one_is_refused(codex, tmp_path):
    for config in ({"features": {"goals": True}}, {"mcp_servers.mine.enabled": True}):
        with pytest.raises(ValueError, match="keeps the thread read-only"):
            await codex.start_thread(tmp_path, config=config)

    assert await loaded(codex) == []


async def test_a_difference_of_usage_is_one_turn_after_a_resume_and_a_fork(codex, saved, model):
    assert saved.usage == ONE_REQUEST
    assert await cost(await saved.fork()) == ONE_REQUEST
    assert await cost(await saved.fork(ephemeral=False)) == ONE_REQUEST
    await codex.release()
    assert await cost(saved) == ONE_REQUEST
    assert saved.usage == ONE_REQUEST + ONE_REQUEST
    await codex.release()
    assert await cost(await codex.resume_thread(saved.id)) == ONE_REQUEST
    assert all("walrus" in request.text for request in model.requests)


async def test_usage_counts_what_a_failed_turn_spent_and_survives_a_context_overflow(thread, model):
    model.script(Shell("true"), HttpError(400), StreamFailure("context_length_exceeded"))
    for _ in range(2):
        with pytest.raises(TurnFailed):
            await thread.run("Fail")
        assert thread.usage == ONE_REQUEST

    await thread.run("Compact, then answer")

    assert thread.usage == Usage(300, 120, 30)


async def test_an_archived_thread_is_hidden_and_resumes_once_unarchived(codex, saved, model):
    await saved.archive()
    await saved.archive()

    assert [info async for info in codex.list_threads()] == []
    assert [info.id async for info in codex.list_threads(archived=True)] == [saved.id]
    with pytest.raises(ThreadLost, match="is archived"):
        await saved.run("Hello?")
    await codex.unarchive_thread(saved.id)
    await codex.unarchive_thread(saved.id)
    await (await codex.resume_thread(saved.id)).run("Back")
    assert "walrus" in model.requests[-1].text
    assert model.requests[-1].cache_key == model.requests[0].cache_key


async def test_a_thread_that_does_not_exist_is_lost(codex, saved, tmp_path):
    await codex.delete_thread(saved.id)
    await codex.delete_thread(saved.id)

    with pytest.raises(ThreadLost, match="does not exist"):
        await saved.run("Hello?")
    for id in (saved.id, str(uuid.uuid4()), "nonsense"):
        for call in (codex.read_thread, codex.archive_thread, codex.unarchive_thread, codex.resume_thread):
            with pytest.raises(ThreadLost, match="does not exist"):
                await call(id)
        with pytest.raises(ThreadLost, match="does not exist"):
            await codex.resume_thread(id, tmp_path)


async def test_threads_are_listed_across_pages_and_can_be_read(codex, saved, tmp_path):
    others = [await codex.start_thread(tmp_path, ephemeral=False) for _ in range(2)]
    await asyncio.gather(*(thread.run("Other") for thread in others))

    listed = [info.id async for info in codex.list_threads(cwd=tmp_path, page_size=1)]

    assert sorted(listed) == sorted(thread.id for thread in (saved, *others))
    assert [info async for info in codex.list_threads(cwd=tmp_path.parent)] == []
    info = await codex.read_thread(saved.id)
    assert (info.preview, info.cwd) == ("Remember the walrus", str(tmp_path))


async def test_after_a_release_another_process_resumes_the_thread_at_once(real_codex, codex, saved, model):
    async with Codex(real_codex) as other:
        with pytest.raises(ThreadBusy, match="another Codex process"):
            await other.resume_thread(saved.id)

        assert (await codex.release()).grade == "proven"

        await (await other.resume_thread(saved.id)).run("Your turn")
    assert "walrus" in model.requests[-1].text


async def test_closing_a_thread_frees_it_for_another_process(real_codex, codex, saved):
    async with Codex(real_codex) as other:
        await other.start()
        await saved.close()

        assert (await other.resume_thread(saved.id)).id == saved.id


async def test_a_thread_cannot_be_resumed_under_its_own_running_turn(codex, saved, model):
    model.script(hold := Hold("finished"))
    turn = asyncio.create_task(saved.run("Work"))
    await hold.wait()

    with pytest.raises(ThreadBusy, match="in this client"):
        await codex.resume_thread(saved.id)
    hold.release()

    assert await turn == "finished"


async def test_closing_a_thread_ends_its_turn_and_unloads_it(codex, thread, model):
    model.script(hold := Hold())
    turn = asyncio.create_task(thread.run("Work"))
    await hold.wait()

    await thread.close()

    assert await loaded(codex) == []
    with pytest.raises(ThreadLost, match="was closed"):
        await turn


async def test_archiving_an_ephemeral_thread_closes_it(codex, thread):
    await thread.archive()

    assert await loaded(codex) == []


async def test_a_thread_that_nobody_refers_to_is_unloaded(codex, tmp_path):
    await (await codex.start_thread(tmp_path)).run("Once")
    gc.collect()

    while await loaded(codex):
        pass


async def test_an_ephemeral_thread_dies_with_its_process_and_no_other_stands_in(codex, thread):
    with pytest.raises(CodexError, match="ephemeral=False"):
        await thread.fork()
    await codex.release()

    with pytest.raises(ThreadLost, match="never saved"):
        await thread.run("Hello?")
    assert codex.pid is None
    await codex.start()
    with pytest.raises(ThreadLost):
        await thread.run("Hello?")


async def test_models_account_and_any_other_method_can_be_asked_for(codex):
    models = await codex.models()
    account = await codex.account()

    assert sum(model.is_default for model in models) == 1
    assert all(model.default_reasoning_effort in model.efforts for model in models)
    assert (account.login, account.requires_openai_auth) == (None, False)
    with pytest.raises(RpcError, match="authentication required"):
        await codex.rate_limits()
    with pytest.raises(RpcError, match="no/such/method") as refused:
        await codex.request("no/such/method")
    assert refused.value.code == -32600


async def test_a_burst_that_would_overload_codex_is_answered_in_full(codex):
    replies = await asyncio.gather(*(codex.request("thread/loaded/list") for _ in range(1500)))

    assert [reply["data"] for reply in replies] == [[]] * 1500


async def test_settings_of_any_type_reach_codex(real_codex):
    text = 'a "quoted" \\ line\nwith 文字 🙂 and \x7f, 100%'
    config = {"developer_instructions": text, "notify": ["a b", "c"], "shell_environment_policy.set": {"A.B": "1"}}

    async with Codex(real_codex, config=config) as codex:
        settings = (await codex.request("config/read"))["config"]

    assert (settings["developer_instructions"], settings["notify"]) == (text, ["a b", "c"])
    assert settings["shell_environment_policy"]["set"] == {"A.B": "1"}
    assert settings["features"]["plugins"] is False
