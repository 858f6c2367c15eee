"""The store, through the real command, when many write to it at once and when the disk is full."""

import sqlite3
from contextlib import closing
from functools import partial

import psutil
import pytest
from support.answers import BUGGY, FIXED, finding, verdict
from support.processes import no_survivors, wait_until
from support.programs import linux_only, posix_only

from foureyes.testing import Hold


@pytest.fixture
def store_file(home):
    return (home / "foureyes/store.db").resolve()


@pytest.fixture
def earlier(cli, repo, model):
    """The stored result of a review that found a defect."""
    repo.write("app.py", BUGGY)
    model.script(verdict(finding()))
    done = cli("review", "--json")
    assert done.code == 1, done
    return done.json


def has_opened(process, path):
    assert process.poll() is None, process.communicate()
    return any(file.path == str(path) for file in psutil.Process(process.pid).open_files())


def files_limited_to(size):
    import resource

    return partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))


def assert_the_next_review_goes_on_from(earlier, cli, model):
    model.script(verdict(F1="fixed"))
    result = cli("review", "--json").json
    assert (result["workflow"], result["round"], result["status"]) == (earlier["workflow"], 2, "passed"), result
    assert [(each["title"], each["state"]) for each in result["findings"]] == [("add subtracts", "fixed")]


@posix_only
def test_twenty_disputes_made_at_once_all_reach_the_reviewer(cli, repo, model, store_file):
    disputes = {f"F{n}": f"Line {n} is meant." for n in range(1, 21)}
    repo.write("app.py", "".join(f"value_{n} = {n}\n" for n in range(1, 21)))
    model.script(verdict(*(finding(f"Wrong value_{n}", line=n) for n in range(1, 21))))
    assert cli("review").code == 1

    # Our lock holds them all back, so that they race however far apart they start.
    with closing(sqlite3.connect(store_file, isolation_level=None)) as gate:
        gate.execute("BEGIN IMMEDIATE")
        writers = [cli.start("dispute", id, text) for id, text in disputes.items()]
        for writer in writers:
            wait_until(partial(has_opened, writer, store_file))
    assert [done for done in map(cli.finish, writers) if done.code] == []

    model.script(verdict(**dict.fromkeys(disputes, "withdrawn")))
    result = cli("review", "--json").json
    assert result["status"] == "passed"
    assert {f"{id}: {text}" for id, text in disputes.items()} <= set(model.requests[1].prompt.splitlines())
    assert {f["id"]: [m["text"] for m in f["history"] if m["step"] == "disputed"] for f in result["findings"]} == {
        id: [text] for id, text in disputes.items()
    }


@posix_only
def test_a_full_disk_is_explained_and_the_earlier_result_stays_whole(earlier, cli, repo, model, store_file):
    # There is room for the journal, so this fails part of the way through writing the store itself.
    dispute = cli("dispute", "F1", "No. " * 20_000, preexec_fn=files_limited_to(store_file.stat().st_size))
    assert (dispute.code, "Free some disk space" in dispute.err) == (3, True), dispute

    repo.write("app.py", FIXED)
    # Room for the small files of a snapshot: past the limit git gets a signal, which no full disk sends.
    review = cli("review", preexec_fn=files_limited_to(4096))
    assert (review.code, "Free some" in review.err, len(model.requests)) == (3, True, 1), review

    assert cli("status", "--json").json == earlier
    assert_the_next_review_goes_on_from(earlier, cli, model)


@linux_only
def test_a_disk_that_fills_while_the_model_answers_gives_no_pass_and_loses_no_finding(earlier, cli, repo, model):
    repo.write("app.py", FIXED)
    model.script(hold := Hold(verdict(F1="fixed")))
    with no_survivors():
        process = cli.start("review")
        assert hold.reached.wait(60)
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        hold.release()
        done = cli.finish(process)
    assert (done.code, "Free some" in done.out + done.err) == (3, True), done

    assert (cli("status", "--json").json["findings"], cli("verify").code) == (earlier["findings"], 1)
    assert_the_next_review_goes_on_from(earlier, cli, model)
