import asyncio
import errno
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from support.processes import eventually, wait_until
from support.programs import linux_only, posix_only, program

from foureyes.process import CleanupUnconfirmed, launch, spawn, start
from foureyes.process.launching import Command
from foureyes.process.spawning import create

ECHO = program("say(await_line().decode().strip())")


def descriptors():
    """How many we have open. Windows is left out: its count of handles also moves with locks and threads."""
    return psutil.Process().num_fds() if sys.platform != "win32" else 0


async def test_arguments_folder_and_environment_reach_the_child_unchanged(tmp_path, grade):
    arguments = ["", "two words", 'a"b\\', "汉字 🙂", "$HOME %PATH%", "line\nbreak"]
    env = dict(os.environ, GREETING="grüß = dich", **{f"LONG{n}": "x" * 30_000 for n in range(4)})
    code = "import json; say(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"
    async with spawn([*program(code), *arguments], cwd=tmp_path, env=env) as child:
        argv, cwd, environment = json.loads(await child.stdout.read())
    assert argv == arguments
    assert tmp_path.samefile(cwd)
    assert environment.items() >= env.items()


@posix_only
async def test_the_environment_gains_only_the_trees_marker():
    async with spawn(["/usr/bin/env"], env={"ONLY": "this"}) as child:
        only, marker = (await child.stdout.read()).splitlines()
    assert only == b"ONLY=this"
    assert marker.startswith(b"FOUREYES_TREE_")


@posix_only
async def test_the_program_is_looked_up_on_the_childs_path(tmp_path):
    (tmp_path / "greet").write_text("#!/bin/sh\necho hello")
    (tmp_path / "greet").chmod(0o755)
    async with spawn(["greet"], env={"PATH": str(tmp_path)}) as child:
        assert await child.stdout.read() == b"hello\n"


@linux_only
async def test_the_child_inherits_only_its_streams_and_default_signals(grade):
    async with spawn(["sh", "-c", "ls /proc/$$/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"]) as child:
        *fds, _, blocked, _, ignored = (await child.stdout.read()).split()
    assert fds == [b"0", b"1", b"2"]
    assert int(blocked, 16) == 0
    assert not int(ignored, 16) & 1 << signal.SIGPIPE - 1


async def test_a_protocol_gets_the_output_and_can_pause_it():
    class Paused(asyncio.Protocol):
        received, ended = 0, asyncio.Event()

        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, data):
            if not self.received:
                self.transport.pause_reading()
            self.received += len(data)

        def connection_lost(self, exc):
            self.ended.set()

    protocol = Paused()
    async with spawn(program("sys.stdout.buffer.write(bytes(5_000_000))"), stdout=protocol) as child:
        await eventually(lambda: protocol.received)
        assert protocol.received < 1_000_000
        protocol.transport.resume_reading()
        await protocol.ended.wait()
        assert await child.stdout.read() == b""
    assert protocol.received == 5_000_000


@pytest.mark.parametrize(
    ("name", "cwd", "expected"),
    [
        ("missing", ".", FileNotFoundError),
        pytest.param("data", ".", PermissionError, marks=posix_only),
        (sys.executable, "missing", (FileNotFoundError, NotADirectoryError)),
    ],
    ids=["no program", "not executable", "no folder"],
)
async def test_a_failed_spawn_raises_the_original_error_and_leaves_nothing(
    tmp_path, records, grade, name, cwd, expected
):
    (tmp_path / "data").write_text("")
    before = descriptors()
    with pytest.raises(expected):
        await start([tmp_path / name], cwd=tmp_path / cwd, records=records)
    assert descriptors() == before
    assert list(records.glob("*")) == []


async def test_a_record_that_cannot_be_written_fails_the_spawn(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(OSError, match="file"):
        await start(program("linger()"), grace=0, records=tmp_path / "file" / "records")


@posix_only
async def test_a_keeper_that_cannot_start_fails_the_spawn(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/usr/bin/false")
    with pytest.raises(OSError, match="keeper process ended"):
        await start(["true"])


@posix_only
async def test_running_out_of_descriptors_at_any_step_raises_emfile_and_leaks_nothing(records, witness):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    await (await start(ECHO, records=records)).stop()
    before, outcomes = descriptors(), []
    for spare in range(20):
        hogs = []
        resource.setrlimit(resource.RLIMIT_NOFILE, (before + 64, limits[1]))
        try:
            with suppress(OSError):
                while True:
                    hogs.append(os.open(os.devnull, os.O_RDONLY))
            for _ in range(spare):
                os.close(hogs.pop())
            async with spawn(ECHO, records=records) as child:
                child.stdin.write(b"works\n")
                outcomes.append(await child.stdout.readline())
        except OSError as error:
            outcomes.append(error.errno)
        finally:
            for fd in hogs:
                os.close(fd)
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert descriptors() == before
        assert list(records.iterdir()) == []
        witness.assert_none_survived()
    assert set(outcomes) == {errno.EMFILE, b"works\n"}


@pytest.mark.parametrize("method", ["connect_write_pipe", "connect_read_pipe"])
async def test_a_child_with_an_unusable_pipe_is_retired_and_the_first_error_raised(records, monkeypatch, method):
    async def refuse(*_):
        raise OSError(errno.ENOSPC, "no more watches")

    monkeypatch.setattr(asyncio.get_running_loop(), method, refuse)
    before = descriptors()
    with pytest.raises(OSError, match="no more watches"):
        await start(program("descendant(); linger()"), grace=0, records=records)
    assert descriptors() == before
    assert list(records.iterdir()) == []


async def test_cancelling_a_spawn_at_any_step_leaves_nothing(records, witness):
    before = descriptors()
    for turns in itertools.chain(range(8), (2**n for n in itertools.count(3))):
        task = asyncio.create_task(start(program("linger()"), grace=0, records=records if turns % 2 else None))
        for _ in range(turns):
            await asyncio.sleep(0)
        if not task.cancel():
            await task.result().stop()
            break
        with pytest.raises(asyncio.CancelledError):
            await task
        assert descriptors() == before
        assert list(records.glob("*")) == []
        witness.assert_none_survived()


async def test_cycles_leave_no_descriptor_task_or_thread(grade):
    threads, before, tasks = threading.active_count(), descriptors(), asyncio.all_tasks()
    for _ in range(3):
        async with spawn(ECHO):
            pass
    assert (descriptors(), asyncio.all_tasks()) == (before, tasks)
    wait_until(lambda: threading.active_count() <= threads)


@pytest.mark.parametrize(
    ("argv", "options", "message"),
    [
        ("echo hello", {}, "list of arguments"),
        ([], {}, "begin with the program"),
        (["a\0b"], {}, "NUL"),
        (["true"], {"env": {"A=B": "c"}}, "name of an environment variable"),
        (["true"], {"grace": -1}, "grace must be"),
        (["true"], {"grace": float("nan")}, "grace must be"),
    ],
)
async def test_bad_arguments_are_refused_before_anything_starts(argv, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        await start(argv, **options)


async def test_spawn_takes_over_an_early_launch(tmp_path, records):
    argv = program(f"open({str(tmp_path / 'runs')!r}, 'a').write('x'); say(await_line().decode().strip())")
    launched = launch(argv)
    await eventually((tmp_path / "runs").exists)
    async with spawn(argv, launched=launched, records=records) as child:
        assert launched.discard() is None
        assert len(list(records.iterdir())) == 1
        child.stdin.write(b"hello\n")
        assert await child.stdout.readline() == b"hello\n"
    assert (tmp_path / "runs").read_text() == "x"


async def test_the_first_input_comes_ahead_of_what_is_written_later():
    command = Command(program("say(await_line().strip() + await_line().strip())"), None, None, 1, False, b"a\n")
    async with await create(lambda: command, None, None) as child:
        await child.open(None)
        child.stdin.write(b"b\n")
        assert await child.stdout.readline() == b"b'ab'\n"


async def test_an_early_launch_of_something_else_is_discarded():
    async with spawn(program("say('wanted')"), launched=launch(program("linger()"))) as child:
        assert await child.stdout.readline() == b"wanted\n"


async def test_an_early_launch_is_discarded_when_an_earlier_cleanup_is_unconfirmed(tmp_path):
    (tmp_path / "damaged.tree").write_text("")
    with pytest.raises(CleanupUnconfirmed):
        await start(ECHO, launched=launch(ECHO), records=tmp_path)


async def test_an_early_launch_that_failed_raises_when_taken_over(tmp_path):
    with pytest.raises(FileNotFoundError):
        await start([tmp_path / "missing"], launched=launch([tmp_path / "missing"]))


def test_an_unwanted_launch_is_discarded_with_a_receipt(grade):
    before = descriptors()
    launched = launch(program("ignore_term(); descendant(); linger()"), grace=30)
    assert launched.discard().grade == grade
    assert launched.discard() is None
    assert descriptors() == before


@linux_only
def test_launching_imports_nothing_heavy():
    code = "import sys; from foureyes.process import launch; launch(['cat']).discard(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"asyncio", "psutil", "msgspec"}.isdisjoint(modules)
