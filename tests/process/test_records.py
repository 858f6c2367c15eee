import json
import os
import signal
import subprocess
import sys

import pytest
from support.processes import kill_keepers, running, unkillable
from support.programs import linux_only, owner_of, posix_only, program, read_pids

from foureyes.process import CleanupUnconfirmed, discard_record, list_leftovers, recover_record, spawn

NOTHING = program("pass")


def abandon(argv, records):
    """Kill an owner together with its keepers, and return the pids that it leaves behind."""
    with owner_of(argv, records=records) as (owner, pids):
        owner.send_signal(signal.SIGSTOP)
        kill_keepers(pids[0])
    return pids


@pytest.fixture
async def stale_record(records):
    """Writes the record of a tree that is gone, and whose owner is too, with any changes."""
    async with spawn(program("sys.stdin.read()"), records=records):
        [path] = records.iterdir()
        fields = json.loads(path.read_text()) | {"owner": [os.getpid(), "1"]}

    def write(**changes):
        path.write_text(json.dumps({name: value for name, value in (fields | changes).items() if value is not None}))
        return path

    return write


async def test_a_tree_is_on_record_from_its_start_to_its_receipt(records, grade):
    async with spawn(program("sys.stdin.read()"), records=records) as child:
        [path] = records.iterdir()
        assert list(json.loads(path.read_text())["members"]) == [str(child.pid)]
    assert list(records.iterdir()) == []


@posix_only
async def test_the_next_start_sweeps_what_a_dead_owner_and_dead_keepers_left(records, grade):
    pids = abandon(program("ignore_term(); say(daemon(), descendant(env={})); linger()"), records)
    assert all(map(running, pids))
    async with spawn(NOTHING, records=records):
        assert not any(map(running, pids))
        assert len(list(records.iterdir())) == 1


@posix_only
def test_leftovers_can_be_listed_and_recovered(records):
    pids = abandon(program("say(descendant()); linger()"), records / "workflow")
    [leftover] = list_leftovers(records)
    assert (leftover.program, leftover.pids) == (os.path.basename(sys.executable), (pids[0],))
    assert all(map(running, pids))
    receipt = recover_record(leftover.path)
    assert (receipt.grade, {member.pid for member in receipt.killed}) == ("swept", set(pids))
    assert list_leftovers(records) == []


async def test_the_record_of_a_killed_owner_is_cleared_by_the_next_start(records):
    with owner_of(program("say(descendant()); linger()"), records=records) as (_, pids):
        pass
    async with spawn(NOTHING, records=records):
        assert not any(map(running, pids))
    assert list(records.iterdir()) == []


async def test_a_living_owners_tree_is_left_alone(records):
    with owner_of(program("say(); linger()"), records=records) as (_, [root]):
        [path] = records.iterdir()
        async with spawn(NOTHING, records=records), spawn(NOTHING, records=records):
            assert list_leftovers(records) == []
        assert "still running" in recover_record(path).reason
        assert running(root)
    async with spawn(NOTHING, records=records):
        assert not running(root)


@linux_only
async def test_an_unconfirmed_cleanup_blocks_successors_in_its_folder_only(records, tmp_path, impatient):
    successor = program(f"open({str(tmp_path / 'ran')!r}, 'w')")
    async with spawn(program("linger()"), grace=0, records=records) as child:
        with unkillable(child.pid):
            with pytest.raises(CleanupUnconfirmed):
                await child.stop()
            with pytest.raises(CleanupUnconfirmed, match=rf"pid {child.pid}\)"):
                async with spawn(successor, records=records):
                    pass
            assert not (tmp_path / "ran").exists()
            impatient.undo()
            async with spawn(NOTHING, records=tmp_path / "elsewhere") as unrelated:
                assert await unrelated.wait() == 0
        async with spawn(successor, records=records) as next_child:
            assert await next_child.wait() == 0
    assert list(records.iterdir()) == []


@linux_only
async def test_a_survivor_known_only_by_lineage_stays_on_record(records, impatient):
    _, hidden = abandon(program("say(descendant(env={}, start_new_session=True)); linger()"), records)
    [leftover] = list_leftovers(records)
    with unkillable(hidden):
        for _ in range(2):
            assert hidden in {member.pid for member in recover_record(leftover.path).survivors}
    impatient.undo()
    assert recover_record(leftover.path).grade == "swept"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"members": None}, "is damaged"),
        ({"members": {"4242": ""}}, "is damaged"),
        ({"members": {"-1": "5"}}, "is damaged"),
        ({"marker": "PATH"}, "is damaged"),
        pytest.param({"members": {}, "keepers": {}}, "names no process", marks=posix_only),
        ({"members": {str(os.getpid()): "1"}}, "names its owner"),
        ({"platform": "plan9"}, "another kind of system"),
        ({"namespace": "pid:[1]"}, "another container"),
    ],
    ids=["missing", "no birth", "no pid", "foreign marker", "empty", "conflicting", "platform", "container"],
)
async def test_a_flawed_identity_stays_unconfirmed_until_it_is_discarded(stale_record, records, changes, reason):
    path = stale_record(**changes)
    written = path.read_bytes()
    with pytest.raises(CleanupUnconfirmed, match=rf"{reason}.*foureyes doctor"):
        async with spawn(NOTHING, records=records):
            pass
    assert path.read_bytes() == written
    [leftover] = list_leftovers(records)
    discard_record(leftover.path)
    async with spawn(NOTHING, records=records) as child:
        assert await child.wait() == 0


@pytest.mark.parametrize("content", [b"", b'{"program": "cod', b'{"program": "\xff"}'])
def test_an_unreadable_record_is_listed_and_unconfirmed(tmp_path, content):
    (tmp_path / "a.tree").write_bytes(content)
    [leftover] = list_leftovers(tmp_path)
    assert leftover.program is None
    assert recover_record(leftover.path).grade == "unconfirmed"


def test_a_folder_that_does_not_exist_has_no_leftovers(records):
    assert list_leftovers(records) == []


@linux_only
async def test_a_record_from_before_a_reboot_is_proof_and_signals_nobody(stale_record, tmp_path):
    async with spawn(program("sys.stdin.read()"), records=tmp_path / "live") as namesake:
        [live] = (tmp_path / "live").iterdir()
        path = stale_record(boot="an earlier boot", members=json.loads(live.read_text())["members"])
        assert recover_record(path).grade == "proven"
        assert not path.exists()
        assert running(namesake.pid)


async def test_a_pid_with_another_birth_is_not_signalled_and_lends_no_descendants(stale_record):
    async with spawn(program("say(descendant()); sys.stdin.read()")) as bystander:
        pids = [bystander.pid, *await read_pids(bystander)]
        receipt = recover_record(stale_record(members={str(bystander.pid): "1"}))
        assert (receipt.grade, receipt.killed) == ("swept", ())
        assert all(map(running, pids))


FORCED_REUSE = """
import os, sys, time
from pathlib import Path
from foureyes.process import recover_record
from foureyes.process.identity import birth_of
from foureyes.process.records import Record

def sleeper():
    if not (pid := os.fork()):
        time.sleep(60)
        os._exit(0)
    return pid

def end(pid):
    os.kill(pid, 9)
    os.waitpid(pid, 0)

path, same_tick = Path(sys.argv[1]), 0
while same_tick < 10:
    pid = sleeper()
    birth = birth_of(pid)
    end(pid)
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(pid - 1))
    assert sleeper() == pid
    same_tick += birth_of(pid).split("/")[0] == birth.split("/")[0]
    record = Record.ours("sleeper", "FOUREYES_TREE_0", {}, {pid: birth})
    record.unconfirmed = True
    record.save(path)
    receipt = recover_record(path)
    assert (receipt.grade, receipt.killed, os.waitpid(pid, os.WNOHANG)) == ("swept", (), (0, 0)), receipt
    end(pid)
"""
NEW_PID_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child"]


@pytest.fixture
def pid_namespaces():
    if sys.platform != "linux" or subprocess.run([*NEW_PID_NAMESPACE, "--mount-proc", "true"]).returncode:
        pytest.skip("needs pid namespaces")


def test_a_pid_reused_within_the_same_clock_tick_is_not_signalled(pid_namespaces, tmp_path):
    if not hasattr(os, "pidfd_open") or tuple(map(int, os.uname().release.split(".")[:2])) < (6, 9):
        pytest.skip("needs pidfds with inodes of their own")
    command = [*NEW_PID_NAMESPACE, "--mount-proc", sys.executable, "-c", FORCED_REUSE, tmp_path / "a.tree"]
    assert subprocess.run(command).returncode == 0


def test_nothing_starts_where_proc_shows_another_namespaces_pids(pid_namespaces):
    command = [*NEW_PID_NAMESPACE, sys.executable, "-c", "from foureyes.process import launch; launch(['true'])"]
    assert "another pid namespace" in subprocess.run(command, capture_output=True, text=True).stderr
