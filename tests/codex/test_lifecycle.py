"""Starting, sharing and retiring the process."""

import asyncio
import errno
import os
import sys
from asyncio import create_task
from contextlib import asynccontextmanager

import psutil
import pytest
from support.app_server import Turn
from support.processes import eventually, no_survivors, running, unkillable

from foureyes.codex import Codex, CodexTooOld, ProcessExited, RequestTimeout, RpcError, Stopped, launch_codex
from foureyes.codex.asking import QUESTION
from foureyes.process import CleanupUnconfirmed
from foureyes.testing import Hold

# Read now, since every test runs in a clean environment.
NPM_CODEX = os.environ.get("FOUREYES_TEST_NPM_CODEX")

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="The fault needs Linux.")


@pytest.fixture(autouse=True)
def nothing_survives():
    with no_survivors() as witness:
        yield witness


@asynccontextmanager
async def stuck_descendant(server, monkeypatch):
    """Within the block, the server has a child that can't be killed."""
    monkeypatch.setattr("foureyes.process.unix.VERDICT_SECONDS", 0.1)
    monkeypatch.setattr("foureyes.process.sweep.KILL_SECONDS", 0.1)
    await server.done("import subprocess; subprocess.Popen(['sleep', '50'])")
    [child] = psutil.Process(server.pid).children()
    with unkillable(child.pid):
        yield child.pid
        monkeypatch.undo()


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr("foureyes.codex.program.GRACE", 0.05)


async def test_a_client_starts_nothing_until_it_is_used(fake):
    async with fake.client() as codex:
        assert (await codex.release()).grade == "proven"

    assert fake.servers == []


async def test_concurrent_callers_share_one_start_up_which_survives_the_cancelling_of_one(fake):
    codex = fake.client()
    first, second, third = (create_task(codex.start()) for _ in range(3))
    first.cancel()
    server = await fake.spawned()
    request = await server.expect("initialize")
    second.cancel()
    await asyncio.wait([first, second])

    server.reply(request, {})

    await third
    await server.ping(codex)
    assert fake.servers == [server]


async def test_the_last_waiter_to_leave_retires_the_start_up_whose_late_failure_harms_no_successor(fake):
    codex = fake.client()
    abandoned = create_task(codex.start())
    old = await fake.spawned()
    request = await old.expect("initialize")
    await old.done("linger = True")
    abandoned.cancel()
    await old.expect("EOF")
    starting = create_task(codex.start())

    old.refuse(request, -1, "A late failure")
    old.do("os._exit(1)")

    new = await fake.spawned()
    assert not running(old.pid)
    await new.greet()
    await starting
    await new.ping(codex)


async def test_cancelling_one_waiter_leaves_the_cleanup_running(fake):
    codex, server = await fake.connect()
    await server.done("linger = True")
    first, second = create_task(codex.release()), create_task(codex.stop())
    await server.expect("EOF")

    first.cancel()
    await asyncio.wait([first])
    assert not second.done()
    server.do("os._exit(0)")

    assert (await second).killed == ()
    assert not running(server.pid)


async def test_a_cancelled_block_is_left_only_once_the_process_is_gone(fake):
    codex, server = await fake.connect()
    await server.done("linger = True")

    async def block():
        async with codex:
            pass

    leaving = create_task(block())
    await server.expect("EOF")
    leaving.cancel()
    await server.done("pass")
    assert not leaving.done()
    server.do("os._exit(0)")

    await asyncio.wait([leaving])
    assert leaving.cancelled()
    assert not running(server.pid)


async def test_stop_fails_what_is_pending_and_is_permanent_and_idempotent(fake):
    codex, server = await fake.connect()
    pending = create_task(codex.request("pending"))
    await server.next()

    receipt = await codex.stop()

    assert receipt is await codex.stop() is await codex.release()
    for call in (pending, codex.request("later"), codex.start()):
        with pytest.raises(Stopped):
            await call
    assert fake.servers == [server]


async def test_a_stop_during_the_spawn_settles_it(fake, nothing_survives):
    codex = fake.client()
    starting = create_task(codex.start())
    await asyncio.sleep(0)

    await codex.stop()

    nothing_survives.assert_none_survived()
    with pytest.raises(Stopped):
        await starting
    assert {message["method"] for server in fake.servers for message in server.received} <= {"initialize", "EOF"}


@pytest.mark.parametrize("code", [errno.ENOENT, errno.EACCES])
async def test_a_failed_spawn_gives_every_waiter_the_original_error_and_leaves_no_record(tmp_path, code):
    if code == errno.EACCES:
        (tmp_path / "codex").touch()

    async with Codex([tmp_path / "codex"], records=tmp_path / "records") as codex:
        first, second = await asyncio.gather(codex.start(), codex.models(), return_exceptions=True)

    assert first is second
    assert first.errno == code
    assert list(tmp_path.glob("records/*")) == []


@on_linux
async def test_running_out_of_descriptors_fails_a_start_cleanly_and_the_next_one_works(fake):
    import resource

    codex = fake.client()
    limits, before = resource.getrlimit(resource.RLIMIT_NOFILE), psutil.Process().num_fds()
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="Too many open files"):
            await codex.start()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    assert psutil.Process().num_fds() <= before
    await (await fake.started(codex)).ping(codex)


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda server, hello: server.refuse(hello, -1, "No thanks"), RpcError, "No thanks"),
        (lambda server, _: server.do("write(2, b'bad config'); os._exit(2)"), ProcessExited, "bad config"),
        (
            lambda server, hello: server.reply(hello, {"userAgent": "foureyes/0.99.12 (Linux 6.1.0)"}),
            CodexTooOld,
            r"0\.99\.12 is too old\. Install 0\.173\.0 or later",
        ),
    ],
    ids=["refused", "exited", "too old"],
)
async def test_a_failed_handshake_retires_the_process_and_stays_the_error(fake, fault, error, words):
    codex = fake.client()
    starting = create_task(codex.start())
    server = await fake.spawned()

    fault(server, await server.expect("initialize"))

    with pytest.raises(error, match=words):
        await starting
    await eventually(lambda: not running(server.pid))


async def test_a_handshake_that_is_never_answered_times_out_and_retires_the_process(fake, nothing_survives):
    with pytest.raises(RequestTimeout, match="initialize"):
        await fake.client(timeout=0.1).start()

    await eventually(lambda: not nothing_survives.survivors())


@on_linux
async def test_an_unconfirmed_cleanup_blocks_a_successor_until_a_retry_succeeds(fake, no_grace, monkeypatch):
    codex, server = await fake.connect()

    async with stuck_descendant(server, monkeypatch) as pid:
        with pytest.raises(CleanupUnconfirmed) as unconfirmed:
            await codex.release()
        assert [member.pid for member in unconfirmed.value.receipt.survivors] == [pid]
        with pytest.raises(CleanupUnconfirmed, match=f"pid {pid}"):
            await codex.start()
        assert fake.servers == [server]
        await fake.connect()

    await (await fake.started(codex)).ping(codex)


@on_linux
async def test_a_failed_start_whose_cleanup_is_unconfirmed_stays_owned(fake, no_grace, monkeypatch):
    stuck = asyncio.Event()

    async def refuse(*_):
        await stuck.wait()
        raise OSError(errno.ENOSPC, "no more watches")

    monkeypatch.setattr(asyncio.get_running_loop(), "connect_read_pipe", refuse)
    codex = fake.client()
    starting = create_task(codex.start())
    server = await fake.spawned()
    await server.expect("initialize")

    async with stuck_descendant(server, monkeypatch) as pid:
        stuck.set()
        with pytest.raises(OSError, match="no more watches"):
            await starting
        for attempt in (codex.start, codex.release):
            with pytest.raises(CleanupUnconfirmed, match=f"pid {pid}"):
                await attempt()
        assert fake.servers == [server]

    await (await fake.started(codex)).ping(codex)


@on_linux
async def test_a_launch_that_could_not_be_discarded_stays_owned(fake, monkeypatch):
    launched = launch_codex(fake.command, config={"model": "another"})
    server = await fake.spawned()
    await server.expect("initialize")
    codex = fake.client(launched=launched)

    async with stuck_descendant(server, monkeypatch) as pid:
        for attempt in (codex.start, codex.start, codex.stop):
            with pytest.raises(CleanupUnconfirmed, match=f"pid {pid}"):
                await attempt()

    assert (await codex.stop()).survivors == ()
    assert fake.servers == [server]


@on_linux
async def test_a_failed_stop_can_be_retried_and_the_client_stays_stopped(fake, no_grace, monkeypatch):
    codex, server = await fake.connect()

    async with stuck_descendant(server, monkeypatch):
        with pytest.raises(CleanupUnconfirmed):
            await codex.stop()
        with pytest.raises(Stopped):
            await codex.start()

    assert (await codex.stop()).survivors == ()
    assert fake.servers == [server]


@on_linux
async def test_a_failed_idle_retirement_raises_nothing_and_can_be_queried(fake, no_grace, monkeypatch, caplog):
    codex = fake.client(idle=0)
    call = create_task(codex.request("last"))
    server = await fake.spawned()
    await server.greet()
    request = await server.next()

    async with stuck_descendant(server, monkeypatch):
        server.reply(request, None)
        await call
        await eventually(lambda: codex.cleanup_error)
        assert isinstance(codex.cleanup_error, CleanupUnconfirmed)

    await codex.release()
    assert codex.cleanup_error is None
    assert caplog.records == []


async def test_a_client_is_idle_only_without_calls_turns_questions_and_ephemeral_threads(fake):
    answered = asyncio.Event()

    async def on_question(_):
        await answered.wait()

    codex = fake.client(idle=0)
    call = create_task(codex.request("slow"))
    server = await fake.spawned()
    await server.greet()
    request = await server.expect("slow")
    await server.ping(codex)
    ephemeral = await server.open_thread(codex)
    server.reply(request, None)
    await call
    await server.ping(codex)

    persistent = await server.open_thread(codex, ephemeral=False, on_question=on_question)
    answer = create_task(persistent.run("Go"))
    turn = await server.begin_turn()
    server.notify("thread/closed", threadId=ephemeral.id)
    turn.ask(QUESTION, questions=[{"id": "q", "question": "Which?"}])
    await server.ping(codex)
    answered.set()
    await server.expect(None)

    foreign = Turn(server, persistent.id, "foreign")
    foreign.start()
    turn.complete("done")
    await answer
    await server.ping(codex)

    foreign.complete()
    await server.expect("EOF")
    assert fake.servers == [server]


async def test_a_persistent_thread_goes_on_after_an_idle_retirement(real_codex, model, tmp_path):
    async with Codex(real_codex, idle=0) as codex:
        thread = await codex.start_thread(tmp_path, ephemeral=False, effort="high")
        pid = codex.pid
        await thread.run("Remember the walrus")
        await eventually(lambda: not running(pid))

        await thread.run("What was it?")

    assert "walrus" in model.requests[1].text
    assert model.requests[1].body["reasoning"]["effort"] == "high"


@on_linux
@pytest.mark.parametrize("launcher", ["none", "shell", "npm"])
async def test_when_the_root_is_killed_in_mid_turn_its_tree_is_retired_and_the_thread_resumes(
    real_codex, model, tmp_path, launcher
):
    if launcher == "npm" and not NPM_CODEX:
        pytest.skip("FOUREYES_TEST_NPM_CODEX does not name the launcher of @openai/codex.")
    command = {"none": real_codex, "shell": ["sh", "-c", '"$@"; exit', "sh", *real_codex], "npm": [NPM_CODEX]}[launcher]
    model.script(hold := Hold(), "resumed")
    async with Codex(command) as codex:
        thread = await codex.start_thread(tmp_path, ephemeral=False)
        answer = create_task(thread.run("Work"))
        await hold.wait()
        root = psutil.Process(codex.pid)
        tree = root.children(recursive=True)

        root.kill()

        with pytest.raises(ProcessExited, match="killed by SIGKILL"):
            await answer
        assert await thread.run("Go on") == "resumed"
        assert not any(running(process.pid) for process in tree)


async def test_a_process_launched_before_the_client_is_greeted_at_once_and_taken_over(fake):
    launched = launch_codex(fake.command)
    server = await fake.spawned()
    await server.greet()
    codex = fake.client(launched=launched)

    await server.ping(codex)

    assert codex.pid == server.pid
    await codex.release()
    assert (await fake.started(codex)).pid != server.pid


async def test_a_launched_process_that_is_never_used_is_stopped_with_the_client(fake):
    launched = launch_codex(fake.command)
    server = await fake.spawned()

    await fake.client(launched=launched).stop()

    assert not running(server.pid)


async def test_relative_paths_mean_our_folder_though_codex_runs_elsewhere(real_codex, codex_home, monkeypatch):
    monkeypatch.chdir(codex_home.parent)
    monkeypatch.setenv("CODEX_HOME", codex_home.name)

    async with Codex([os.path.relpath(real_codex[0])], records="records") as codex:
        assert await (await codex.start_thread(codex_home.parent)).run("Go") == "ok"
        assert len(os.listdir("records")) == 1


def test_an_empty_command_is_refused():
    with pytest.raises(ValueError, match="the program to run"):
        Codex([])
