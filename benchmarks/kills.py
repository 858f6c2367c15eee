"""SIGKILL at 200 random points of a plan, a round and a prune: `python benchmarks/kills.py [COUNT]`.

After each kill the database must be whole, no process may be left, the job must finish when it is resumed, and an
answer that was stored must not be asked for again.
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
from harness import FOUREYES, call, edit, repository, scratch, source, timed

from foureyes import config
from foureyes.store import Store


def survivors(home):
    def is_ours(process):
        with suppress(psutil.Error):
            return process.pid != os.getpid() and process.environ().get("HOME") == home
        return False

    return [process for process in psutil.process_iter() if is_ours(process)]


def counts():
    """How many jobs have begun, and how many answers have been stored."""
    with closing(Store(config.state_folder())) as store:
        store.database.check()
        statement = "SELECT count(*) FROM events WHERE event ->> 'event' = ?"
        return [store.database.query(statement, name)[0][0] for name in ("Began", "Answered")]


def soak(count):
    chance, seen = random.Random(0), Counter()
    with scratch() as (folder, model):
        repo = repository(folder / "repo")

        def prepared(kind):
            edit(repo)
            if kind == "prune":
                call(FOUREYES, "review", cwd=repo)
            return (FOUREYES, *{"plan": ("plan", source(1)), "round": ("review",), "prune": ("prune", "--yes")}[kind])

        kinds = ("plan", "round", "prune")
        lengths = {kind: timed(call, *prepared(kind), cwd=repo) for kind in kinds * 2}
        while seen.total() < count:
            command = prepared(kind := chance.choice(kinds))
            begun, answered = counts()
            process = subprocess.Popen(command, cwd=repo, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            # Not `wait(timeout)`, which polls. A little longer than the job, so that its last steps are hit too.
            time.sleep(chance.uniform(0, 1.2 * lengths[kind]))
            if process.poll() is not None:
                assert process.returncode == 0
                continue
            process.kill()
            process.wait()
            deadline = time.monotonic() + 15
            while left := survivors(os.environ["HOME"]):
                assert time.monotonic() < deadline, left
                time.sleep(0.01)

            now_begun, now_answered = counts()
            stage = "answer stored" if now_answered > answered else "job begun" if now_begun > begun else "other"
            asked = len(model.requests)
            call(*((FOUREYES, "resume") if now_begun > begun else command), cwd=repo)
            assert len(model.requests) - asked == (kind != "prune" and stage != "answer stored"), (kind, stage)
            if kind == "round":
                call(FOUREYES, "verify", cwd=repo)
            seen[kind, stage] += 1
    print(
        f"{count} kills, all recovered:",
        ", ".join(f"{kind} ({stage}) {n}" for (kind, stage), n in sorted(seen.items())),
    )


if __name__ == "__main__":
    soak(int(sys.argv[1]) if sys.argv[1:] else 200)
