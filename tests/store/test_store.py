import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from foureyes.domain import events
from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Seat, Workflow
from foureyes.store import Store, StoreError

WORKFLOW = Workflow(id="w1", repository="r", seat=Seat("r"), base=Base("c", "t", "HEAD"))
SPENT = events.Spent(Usage(1, 10, 2, 3), "m")

WRITER = """
import sys
from pathlib import Path
from foureyes.domain import change, events, usage, workflow
from foureyes.store import Store

sys.stdin.read()
store = Store(Path(sys.argv[1]))
new = workflow.Workflow(id=sys.argv[2], repository="r", seat=workflow.Seat("r"), base=change.Base("c", "t", ""))
id = store.start(new, None).id
for _ in range(5):
    store.record(id, events.Spent(usage.Usage(turns=1)))
"""


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "state")) as store:
        store.start(WORKFLOW, None)
        yield store


def test_twenty_processes_that_race_on_a_new_store_lose_nothing(tmp_path):
    command = [sys.executable, "-c", WRITER, str(tmp_path / "state")]
    writers = [subprocess.Popen([*command, f"w{n}"], stdin=subprocess.PIPE) for n in range(20)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 20
    with closing(Store(tmp_path / "state")) as store:
        assert len(store.ages()) == 1
        assert store.at(Seat("r")).unclaimed.turns == store.spending.since(0)[0].usage.turns == 100


def test_events_are_recorded_all_or_none(store):
    with pytest.raises(UsageError, match="F9 is not open"):
        store.record("w1", SPENT, events.Disputed("F9", "no"))
    assert (store.get("w1"), store.spending.since(0)) == (WORKFLOW, [])
    assert store.database.query("SELECT count(*) FROM events") == [(1,)]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_only_the_user_can_read_it(store):
    assert (store.database.path.stat().st_mode & 0o777, store.home.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_full_disk_is_explained_and_loses_nothing(store):
    [(pages,)] = store.database.query("PRAGMA page_count")
    store.database.query(f"PRAGMA max_page_count = {pages}")
    with pytest.raises(StoreError, match="Free some disk space"):
        store.record("w1", events.ThreadStarted("x" * 100_000))
    assert store.get("w1") == WORKFLOW
    store.database.check()


def newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")


def garbled(path):
    path.write_bytes(b"not a database" * 500)


def damaged(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(newer, "newer foureyes"), (foreign, "not a foureyes store"), (garbled, "corrupt"), (damaged, "corrupt")],
)
def test_a_store_that_we_can_not_use_is_explained_and_left_alone(cli, repo, home, spoil, message):
    cli("review")
    path = home / "foureyes/store.db"
    spoil(path)
    before = path.read_bytes()
    repo.write("app.py", "x = 1\n")
    done = cli("review")
    assert (done.code, path.read_bytes()) == (3, before)
    assert message in done.err


def test_a_job_lock_shows_while_held_and_looking_at_it_does_not_take_it(store):
    with store.lock("w1") as watcher:
        with store.lock("w1") as owner:
            assert not watcher.is_held()
            assert owner.acquire()
            assert watcher.is_held()
            assert not watcher.acquire()
        assert watcher.acquire()
