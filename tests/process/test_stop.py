import asyncio
import os
import signal
import sys

import psutil
import pytest
from support.processes import eventually, running, unkillable
from support.programs import linux_only, posix_only, program, read_pids

from foureyes.process import CleanupUnconfirmed, Member, Receipt, spawn, start

PATIENT, HASTY = 30, 0.05


def pids_of(members):
    return {member.pid for member in members}


async def test_a_child_that_exits_on_eof_is_not_signalled(grade):
    async with spawn(program("sys.stdin.read(); say('bye')"), grace=PATIENT) as child:
        assert await child.stop() == Receipt(grade)
        assert await child.wait() == 0
        assert await child.stdout.read() == b"bye\n"


async def test_input_written_before_a_stop_still_arrives():
    async with spawn(program("say(len(sys.stdin.buffer.read()))"), grace=PATIENT) as child:
        child.stdin.write(b"x" * 1_000_000)
        await child.stop()
        assert await child.stdout.read() == b"1000000\n"


@posix_only
async def test_shutdown_goes_eof_then_term_then_kill(grade):
    code = """
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        say()
        sys.stdin.read()
        say("eof")
        signal.sigwait([signal.SIGTERM])
        say("term")
        linger()
    """
    async with spawn(program(code), grace=1) as child:
        await child.stdout.readline()
        receipt = await child.stop()
        assert await child.stdout.read() == b"eof\nterm\n"
        assert await child.wait() == -signal.SIGKILL
    assert (receipt.grade, pids_of(receipt.killed)) == (grade, {child.pid})


async def test_the_receipt_lists_what_had_to_be_killed(grade):
    async with spawn(program("ignore_term(); say(descendant(), descendant()); linger()"), grace=HASTY) as child:
        descendants = await read_pids(child)
        receipt = await child.stop()
    assert receipt.grade == grade
    assert pids_of(receipt.killed) == {child.pid, *descendants}
    assert all("python" in member.name.lower() for member in receipt.killed)


@pytest.mark.skipif(sys.platform == "win32", reason="Wine's console host keeps a copy of the child's stdout")
async def test_closed_pipes_do_not_count_as_an_exit(grade, witness):
    async with spawn(program("ignore_term(); os.closerange(0, 3); linger()"), grace=HASTY) as child:
        assert await child.stdout.read() == b""
        assert child.pid in pids_of(witness.survivors())
        assert pids_of((await child.stop()).killed) == {child.pid}


async def test_a_launchers_exit_retires_its_backend(grade):
    async with spawn(program("ignore_term(); say(descendant()); os._exit(7)"), grace=HASTY) as child:
        [backend] = await read_pids(child)
        assert await child.wait() == 7
        await eventually(lambda: not running(backend))
        receipt = await child.stop()
    assert (receipt.grade, pids_of(receipt.killed)) == (grade, {backend})


@posix_only
async def test_a_process_born_after_the_launchers_exit_is_retired(grade):
    code = """
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if os.fork():
            os._exit(0)
        signal.sigwait([signal.SIGTERM])
        say(descendant(start_new_session=True, preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, [])))
        os._exit(0)
    """
    async with spawn(program(code), grace=PATIENT) as child:
        [late] = await read_pids(child)
        assert late in pids_of((await child.stop()).killed)
    assert not running(late)


async def test_a_process_born_during_shutdown_is_retired(grade):
    async with spawn(program("sys.stdin.read(); say(descendant())"), grace=PATIENT) as child:
        receipt = await child.stop()
        assert pids_of(receipt.killed) == set(await read_pids(child))


@posix_only
async def test_a_daemon_in_its_own_session_is_retired(grade):
    async with spawn(program("ignore_term(); say(daemon()); sys.stdin.read()"), grace=HASTY) as child:
        [daemon] = await read_pids(child)
        assert (await child.stop()).grade == grade
    assert not running(daemon)


@posix_only
async def test_an_orphan_with_its_own_group_and_environment_is_retired(grade):
    async with spawn(program("say(descendant(process_group=0, env={}))"), grace=HASTY) as child:
        [orphan] = await read_pids(child)
        assert orphan in pids_of((await child.stop()).killed)
    assert not running(orphan)


@linux_only
async def test_the_proof_covers_an_orphan_that_shed_every_trace():
    async with spawn(program("say(descendant(start_new_session=True, env={}))"), grace=HASTY) as child:
        [orphan] = await read_pids(child)
        assert (await child.stop()).grade == "proven"
    assert not running(orphan)


@linux_only
@pytest.mark.parametrize("step", ["pass", "os.setsid()"])
async def test_a_process_that_keeps_forking_to_a_new_pid_is_caught(step):
    code = f"""
        ignore_term()
        say()
        end = time.monotonic() + 20
        while time.monotonic() < end:
            if os.fork():
                os._exit(0)
            {step}
        say("outran the keeper")
    """
    async with spawn(program(code), grace=HASTY) as child:
        await child.stdout.readline()
        assert (await child.stop()).grade == "proven"
        assert await child.stdout.read() == b""


@posix_only
async def test_a_stopped_child_still_gets_to_act_on_term(grade):
    async with spawn(program("os.kill(os.getpid(), signal.SIGSTOP); linger()"), grace=0.3) as child:
        await eventually(lambda: psutil.Process(child.pid).status() == psutil.STATUS_STOPPED)
        await child.stop()
        assert await child.wait() == -signal.SIGTERM


async def test_a_child_that_never_reads_blocks_no_stop(grade):
    async with spawn(program("linger()"), grace=HASTY) as child:
        child.stdin.write(b"x" * 4 * 2**20)
        assert (await child.stop()).grade == grade


async def test_output_that_nobody_reads_blocks_no_stop():
    async with spawn(program("say()\nwhile True: say('x' * 65536)"), grace=HASTY) as child:
        await child.stdout.readline()
        assert pids_of((await child.stop()).killed) == {child.pid}


async def test_callers_share_one_cleanup_and_its_receipt():
    async with spawn(program("linger()"), grace=HASTY) as child:
        first, second = await asyncio.gather(child.stop(), child.stop())
        assert first is second is await child.stop()


async def test_cancelling_the_only_waiter_leaves_the_cleanup_running():
    child = await start(program("ignore_term(); say(); linger()"), grace=HASTY)
    await child.stdout.readline()
    waiter = asyncio.create_task(child.stop())
    await asyncio.sleep(0)
    waiter.cancel()
    await eventually(lambda: not running(child.pid))
    assert waiter.cancelled()
    assert pids_of((await child.stop()).killed) == {child.pid}


async def test_a_block_cancelled_again_and_again_ends_only_when_the_tree_is_gone(witness):
    ready = asyncio.Event()

    async def use():
        async with spawn(program("ignore_term(); say(descendant()); linger()"), grace=HASTY) as child:
            await child.stdout.readline()
            ready.set()
            await child.wait()

    task = asyncio.create_task(use())
    await ready.wait()
    while not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=0.01)
    assert task.cancelled()
    witness.assert_none_survived()


async def test_stopping_one_tree_leaves_another_alone(grade):
    async with spawn(program("await_line(); say('still here')")) as other:
        async with spawn(program("say(descendant()); linger()"), grace=HASTY) as child:
            await child.stdout.readline()
        other.stdin.write(b"\n")
        assert await other.stdout.readline() == b"still here\n"


@linux_only
async def test_a_survivor_makes_the_stop_fail_until_a_retry_finds_it_gone(impatient):
    async with spawn(program("say(descendant()); linger()"), grace=0) as child:
        [stuck] = await read_pids(child)
        with unkillable(stuck):
            for _ in range(2):
                with pytest.raises(CleanupUnconfirmed, match=rf"\(pid {stuck}\).*foureyes doctor") as raised:
                    await child.stop()
                assert raised.value.receipt.grade == "unconfirmed"
                assert stuck in pids_of(raised.value.receipt.survivors)
        impatient.undo()
        assert (await child.stop()).grade == "proven"


@posix_only
async def test_a_child_that_signals_its_own_group_harms_neither_keeper_nor_owner(grade):
    async with spawn(program("os.kill(0, signal.SIGKILL)")) as child:
        assert await child.wait() == -signal.SIGKILL
        assert (await child.stop()).grade == grade


@posix_only
async def test_a_stop_leaves_no_zombie(grade):
    before = psutil.Process(os.getpid()).children()
    async with spawn(program("pass")):
        pass
    assert psutil.Process(os.getpid()).children() == before


def test_the_error_shows_a_survivors_name_as_plain_text_and_a_long_list_in_short():
    survivors = tuple(Member(pid, "evil\x1b[2J") for pid in range(1, 26))
    message = str(CleanupUnconfirmed(Receipt("unconfirmed", survivors=survivors)))
    assert "evil[2J (pid 10) and 15 more" in message
    assert "\x1b" not in message
