import math
import os
import platform
import signal
import subprocess
import sys

import psutil
import pytest
from support.processes import keepers_of, kill_keepers, running, wait_until
from support.programs import linux_only, owner_of, posix_only, program, read_pids

from foureyes.process import spawn
from foureyes.process.sweep import Sweep, _carries

STUBBORN = program("ignore_term(); say(descendant(start_new_session=True)); linger()")
INNER, OUTER = 0, 1
MARKER = f"FOUREYES_TREE_{os.getpid()}"


def test_the_tree_dies_with_its_owner(grade, witness):
    with owner_of(STUBBORN) as (owner, _):
        owner.kill()
        witness.wait_until_none_survive()


@posix_only
def test_the_tree_dies_with_its_owners_group(grade, witness):
    with owner_of(STUBBORN) as (owner, _):
        os.killpg(owner.pid, signal.SIGKILL)
        witness.wait_until_none_survive()


@posix_only
def test_the_tree_dies_with_its_owner_although_a_fork_holds_the_owners_pipes(grade, witness):
    with owner_of(STUBBORN, fork=True) as (owner, pids):
        owner.kill()
        wait_until(lambda: not any(map(running, pids)))
    witness.wait_until_none_survive()


@linux_only
@pytest.mark.parametrize("twin", [INNER, OUTER])
def test_the_tree_dies_with_its_owner_and_either_keeper(twin, witness):
    with owner_of(STUBBORN) as (owner, pids):
        keepers = keepers_of(pids[0])
        for keeper in keepers:
            keeper.suspend()
        keepers[twin].kill()
        owner.kill()
        witness.wait_until_none_survive()


@linux_only
def test_stopped_keepers_wake_when_their_owner_dies(witness):
    with owner_of(STUBBORN) as (owner, pids):
        for keeper in reversed(keepers_of(pids[0])):
            keeper.suspend()
        owner.kill()
        witness.wait_until_none_survive()


@linux_only
@pytest.mark.parametrize("twin", [INNER, OUTER])
async def test_losing_either_keeper_still_ends_in_proof(twin):
    async with spawn(STUBBORN, grace=0.05) as child:
        [descendant] = await read_pids(child)
        keepers_of(child.pid)[twin].kill()
        assert await child.wait() == -signal.SIGKILL
        receipt = await child.stop()
    assert receipt.grade == "proven"
    assert {member.pid for member in receipt.killed} == {child.pid, descendant}


@posix_only
async def test_losing_every_keeper_ends_in_a_sweep(grade):
    async with spawn(program("ignore_term(); say(daemon(), descendant(env={})); linger()"), grace=30) as child:
        descendants = await read_pids(child)
        kill_keepers(child.pid)
        assert await child.wait() == -signal.SIGKILL
        receipt = await child.stop()
    assert receipt.grade == "swept"
    assert {member.pid for member in receipt.killed} == {child.pid, *descendants}
    assert not any(map(running, descendants))


@posix_only
def test_a_sweep_finds_the_child_of_a_member_that_forks_and_exits_during_the_scan(monkeypatch):
    argv = program("say(); await_line(); descendant(start_new_session=True)")
    list_pids = psutil.pids
    env = {**os.environ, MARKER: "1"}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as member:
        member.stdout.readline()

        def list_pids_then_let_it_fork():
            pids = list_pids()
            member.stdin.close()
            member.wait()
            return pids

        monkeypatch.setattr(psutil, "pids", list_pids_then_let_it_fork)
        receipt = Sweep(MARKER, keepers={}).run(grace=0)
    assert (receipt.grade, len(receipt.killed)) == ("swept", 1)


@linux_only
def test_the_marker_is_seen_even_in_the_middle_of_an_exec():
    again = '[ "$1" -gt 0 ] && exec sh -c "$0" "$0" $(($1 - 1))'
    with subprocess.Popen(["sh", "-c", again, again, "50000"], env={**os.environ, MARKER: "1"}) as member:
        process = psutil.Process(member.pid)
        sightings = [_carries(process, MARKER, deadline=math.inf) for _ in range(1000)]
        member.kill()
    assert all(sightings)


@posix_only
async def test_stopped_keepers_do_not_hold_up_a_stop(grade):
    async with spawn(STUBBORN, grace=0.05) as child:
        await child.stdout.readline()
        for keeper in reversed(keepers_of(child.pid)):
            keeper.suspend()
        assert (await child.stop()).grade == grade


@posix_only
async def test_terminating_a_keeper_retires_its_tree(grade):
    async with spawn(program("linger()"), grace=30) as child:
        keepers_of(child.pid)[-1].terminate()
        assert await child.wait() == -signal.SIGTERM
        assert (await child.stop()).grade == grade


@linux_only
async def test_no_one_group_or_name_covers_both_keepers_or_a_keeper_and_the_child():
    async with spawn(["cat", "-"]) as child:
        keepers = keepers_of(child.pid)
        assert [keeper.name() for keeper in keepers] == ["foureyes-keeper", "foureyes-guard"]
        assert len({os.getpgid(pid) for pid in (0, child.pid, *(keeper.pid for keeper in keepers))}) == 4
        assert all("cat" not in keeper.cmdline() for keeper in keepers)


@linux_only
async def test_orphans_are_reaped_while_the_child_runs():
    async with spawn(program("say(daemon()); sys.stdin.read()")) as child:
        [orphan] = await read_pids(child)
        os.kill(orphan, signal.SIGKILL)
        wait_until(lambda: not psutil.pid_exists(orphan))
        assert (await child.stop()).killed == ()


IN_A_SANDBOX = """
import asyncio, ctypes, errno, struct, sys
from foureyes.process import spawn
from foureyes.process.sweep import Sweep, _carries

LOAD_NUMBER, JUMP_IF_EQUAL, RETURN, ALLOW, FAIL = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50000 | errno.EPERM
PRCTL, PIDFD_OPEN, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = int(sys.argv[1]), 434, 22, 38
rules = [(LOAD_NUMBER, 0, 0, 0), (JUMP_IF_EQUAL, 2, 0, PRCTL), (JUMP_IF_EQUAL, 1, 0, PIDFD_OPEN),
         (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, FAIL)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert prctl(PR_SET_SECCOMP, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0

async def main():
    async with spawn(sys.argv[2:], grace=0.05) as child:
        await child.stdout.readline()
        receipt = await child.stop()
        print(receipt.grade, len(receipt.killed))

asyncio.run(main())
"""
PRCTL_NUMBERS = {"x86_64": 157, "aarch64": 167}


@linux_only
@pytest.mark.skipif(platform.machine() not in PRCTL_NUMBERS, reason="needs this machine's system call numbers")
def test_a_sandbox_that_refuses_subreaping_and_pidfds_gets_a_sweep():
    command = [sys.executable, "-c", IN_A_SANDBOX, str(PRCTL_NUMBERS[platform.machine()]), *STUBBORN]
    assert subprocess.check_output(command, text=True) == "swept 2\n"
