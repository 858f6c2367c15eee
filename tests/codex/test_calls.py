"""Calls and streams under faults that only a fake App Server can show."""

import asyncio
import sys
from asyncio import create_task

import pytest
from support.app_server import line
from support.processes import eventually, running, stderr_read_error

from foureyes.codex import CodexError, ConnectionLost, ProcessExited, RequestTimeout, RpcError, Stopped, ThreadLost
from foureyes.codex.generation import OVERLOAD_RETRIES, OVERLOADED, WINDOW

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="The fault needs /proc.")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("foureyes.codex.program.GRACE", 0.1)
    monkeypatch.setattr("foureyes.codex.generation.FIRST_PAUSE", 0.001)


async def child_of(codex):
    await eventually(lambda: codex.pid)
    return codex._lifecycle.current.child


async def test_replies_find_their_calls_in_any_order_among_noise(fake):
    codex, server = await fake.connect()
    calls = [create_task(codex.request("echo", {"n": n})) for n in range(3)]
    requests = [await server.next() for _ in calls]

    server.stdout(b"\x1b[31mwarning\x1b[0m\n" + "警告\n".encode("gbk") + line(id=999, result=1))
    server.notify("brand/new", threadId="x")
    server.notify("turn/completed", threadId=7)
    server.stdout(line(id=requests[0]["id"], method="brand/new/request"))
    for request in reversed(requests):
        server.reply(request, request["params"]["n"])
        server.reply(request, "a second reply")

    assert await asyncio.gather(*calls) == [0, 1, 2]
    assert (await server.expect(None))["error"]["code"] == -32601


async def test_a_call_times_out_once_and_its_late_reply_harms_nothing(fake):
    codex, server = await fake.connect()

    with pytest.raises(RequestTimeout, match=r"slow within 0\.01 seconds"):
        await codex.request("slow", timeout=0.01)

    server.reply(await server.expect("slow"), "late")
    await server.ping(codex)


async def test_a_reply_of_an_unknown_shape_is_a_clear_error(fake):
    codex, server = await fake.connect()
    server.routine["model/list"] = {"models": []}

    with pytest.raises(CodexError, match=r"reply to model/list can't be read.*`data`"):
        await codex.models()


async def test_an_overloaded_server_is_asked_again_but_not_for_ever(fake):
    codex, server = await fake.connect()
    call = create_task(codex.request("busy"))
    server.refuse(await server.expect("busy"), OVERLOADED, "Server overloaded; retry later.")
    await server.answer("busy", "done")
    assert await call == "done"

    call = create_task(codex.request("busy"))
    for _ in range(1 + OVERLOAD_RETRIES):
        server.refuse(await server.expect("busy"), OVERLOADED, "Server overloaded; retry later.")
    with pytest.raises(RpcError, match="overloaded"):
        await call


async def test_a_call_that_is_cancelled_while_it_queues_is_never_sent(fake):
    codex, server = await fake.connect()
    calls = [create_task(codex.request("first")) for _ in range(WINDOW)]
    queued = create_task(codex.request("withdrawn"))
    requests = [await server.expect("first") for _ in calls]

    queued.cancel()
    for request in requests:
        server.reply(request, None)

    assert await asyncio.gather(*calls) == [None] * WINDOW
    await server.ping(codex)


async def test_threads_that_open_together_share_their_look_ups_though_one_is_cancelled(fake):
    codex, server = await fake.connect()
    account = server.routine.pop("account/read")
    cancelled, kept = (create_task(codex.start_thread(writable=True)) for _ in range(2))
    request = await server.expect("account/read")

    cancelled.cancel()
    server.reply(request, account)
    await server.answer("thread/start", {"thread": {"id": "kept"}, "model": "fake"})

    assert (await kept).id == "kept"


async def test_a_20_mb_frame_is_read_and_an_endless_one_is_a_clear_error(fake):
    codex, server = await fake.connect()
    call = create_task(codex.request("large"))
    id = (await server.next())["id"]
    server.do(f"""write(1, b'{{"id": {id}, "result": "' + b'x' * 20_000_000 + b'"}}\\n')""")
    assert len(await call) == 20_000_000

    call = create_task(codex.request("endless"))
    await server.next()
    server.do("write(1, b'x' * 65 * 2**20)")
    with pytest.raises(ConnectionLost, match="longer than the limit of 67,108,864 bytes"):
        await call


async def test_a_server_that_does_not_read_blocks_neither_the_loop_nor_stop(fake):
    codex, server = await fake.connect()
    last = create_task(codex.request("stop reading"))
    await server.answer("stop reading", None)
    await last
    unread = create_task(codex.request("large", {"text": "x" * 4 * 2**20}))

    with pytest.raises(RequestTimeout):
        await codex.request("small", timeout=0.05)
    await codex.stop()

    with pytest.raises(Stopped):
        await unread
    assert not running(server.pid)


@pytest.mark.parametrize(("fd", "cause"), [(0, "closed its input"), (1, "closed its output")])
async def test_a_broken_pipe_fails_all_with_the_first_cause_though_the_process_lives(fake, monkeypatch, fd, cause):
    monkeypatch.setattr("foureyes.codex.ending.EXIT_SECONDS", 0.05)
    codex, server = await fake.connect()
    thread = await server.open_thread(codex)
    turn = create_task(thread.run("Go"))
    await server.begin_turn()
    pending = create_task(codex.request("stop reading"))
    await server.expect("stop reading")

    server.do(f"os.close({fd})")

    errors = await asyncio.gather(turn, pending, return_exceptions=True)
    assert isinstance(errors[0], ConnectionLost)
    assert errors[1] is errors[0]
    with pytest.raises(ThreadLost, match=cause):
        await thread.run("Later")
    await codex.stop()
    assert fake.servers == [server]
    assert not running(server.pid)


async def test_an_exit_error_has_the_code_and_last_words_even_when_a_grandchild_holds_the_pipes(fake):
    codex, server = await fake.connect()
    call = create_task(codex.request("fatal"))
    await server.next()

    server.do("import subprocess; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(50)'])")
    for byte in "最后 🙂".encode() + "文".encode()[:2]:
        server.stderr(bytes([byte]))
    server.do("os._exit(42)")

    with pytest.raises(ProcessExited, match="exited with code 42") as exited:
        await call
    assert (exited.value.returncode, exited.value.stderr) == (42, "最后 🙂\ufffd")
    assert str(exited.value).endswith("最后 🙂\ufffd")


async def test_a_reply_written_just_before_the_exit_is_delivered(fake):
    codex, server = await fake.connect()
    call = create_task(codex.request("last"))

    await server.answer("last", "words")
    server.do("os._exit(0)")

    assert await call == "words"


@on_linux
@pytest.mark.parametrize("state", ["starting", "ready", "mid-turn"])
async def test_a_read_error_on_stderr_costs_only_diagnostics(fake, state):
    codex = fake.client()

    async def use():
        starting = create_task(codex.start())
        server = await fake.spawned()
        yield "starting"
        await server.greet()
        await starting
        yield "ready"
        thread = await server.open_thread(codex)
        answer = create_task(thread.run("Finish"))
        turn = await server.begin_turn()
        yield "mid-turn"
        turn.complete("finished")
        assert await answer == "finished"
        cancelled = create_task(thread.run("Be cancelled"))
        turn = await server.begin_turn()
        cancelled.cancel()
        await turn.confirm_interruption()
        await server.ping(codex)

    steps = use()
    while await anext(steps) != state:
        pass
    async with stderr_read_error(await child_of(codex)):
        async for _ in steps:
            pass

    assert len(fake.servers) == 1


@on_linux
async def test_an_exit_after_a_read_error_on_stderr_says_that_diagnostics_are_unavailable(fake):
    codex, server = await fake.connect()
    call = create_task(codex.request("fatal"))
    await server.next()

    async with stderr_read_error(await child_of(codex)):
        server.do("os._exit(3)")
        with pytest.raises(ProcessExited) as exited:
            await call

    assert str(exited.value) == "Codex exited with code 3.\n(diagnostics unavailable)"


@on_linux
async def test_late_bytes_from_an_old_generation_never_appear_in_a_new_one(fake):
    codex, old = await fake.connect()
    # Held from outside the tree, the old pipes outlive their process.
    with open(f"/proc/{old.pid}/fd/1", "wb", 0) as stdout, open(f"/proc/{old.pid}/fd/2", "wb", 0) as stderr:
        stdout.write(b'{"id": 2, "result": ')
        await codex.release()
        new = await fake.started(codex)
        call = create_task(codex.request("fatal"))
        request = await new.next()

        await asyncio.to_thread(stderr.write, b"OLD " * 16_384 + "文".encode()[:2])
        with pytest.raises(BrokenPipeError):
            stdout.write(b'"old"}\n' + line(id=request["id"], result="old"))

    new.stderr(b"new")
    new.do("os._exit(1)")
    with pytest.raises(ProcessExited) as exited:
        await call
    assert exited.value.stderr == "new"
