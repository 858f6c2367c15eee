import threading
from concurrent.futures import ThreadPoolExecutor

from foureyes.workspace import limits, prune_snapshots


def test_only_the_kept_trees_survive(repo, ws, state, monkeypatch):
    monkeypatch.setattr(limits, "PRUNE_GRACE_SECONDS", -60)
    repo.write(".env", "TOKEN=a1b2c3d4e5\n")
    repo.write("src/a.py", "kept\n")
    kept = ws.snapshot()
    repo.write("src/a.py", "dropped\n")
    dropped = ws.snapshot()
    would_free = prune_snapshots(state, {ws.root: {kept}}, True)
    assert ws.has(dropped)
    assert prune_snapshots(state, {ws.root: {kept}}, False) == would_free > 0
    assert prune_snapshots(state, {ws.root: {kept}}, False) == 0
    assert [change.reason for change in ws.diff(ws.base().tree, kept)] == ["withheld", None]
    assert not ws.has(dropped)
    assert ws.snapshot() == dropped
    assert ws.has(dropped)


def test_a_workspace_that_is_gone_is_pruned(repo, ws, state, monkeypatch):
    monkeypatch.setattr(limits, "PRUNE_GRACE_SECONDS", -60)
    repo.write("a.py", "1\n")
    ws.snapshot()
    repo.path.rename(repo.path.with_name("moved"))
    assert prune_snapshots(state, {}, False) > 0
    assert not list(state.glob("snapshots/*/objects/*/*"))


def test_an_empty_state_has_nothing_to_prune(state):
    assert prune_snapshots(state, {}, False) == 0


def test_pruning_spares_the_snapshot_that_is_being_taken(repo, ws, state):
    done = threading.Event()

    def prune():
        while not done.wait(0.001):
            prune_snapshots(state, {}, False)

    with ThreadPoolExecutor(1) as pool:
        pruning = pool.submit(prune)
        try:
            for number in range(8):
                repo.write("src/a.py", f"{number % 3}\n")
                assert ws.read(ws.snapshot(), ["src/a.py"]) == {"src/a.py": b"%d\n" % (number % 3)}
        finally:
            done.set()
        pruning.result()
