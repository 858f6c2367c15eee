import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.repos import Repo

from foureyes.domain.errors import UsageError
from foureyes.workspace import ChangeTooLarge, Workspace, limits

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files or shell scripts")


def committed_tree(repo):
    return repo.git("rev-parse", repo.commit() + "^{tree}")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def trusting(monkeypatch):
    """Trusts the stamps of files just written, as if they had been there for a while."""
    monkeypatch.setattr(limits, "FINE_CLOCK_TICK_NS", -(10**9))


@pytest.mark.parametrize(
    "setting", ["core.autocrlf=true", "core.splitIndex=true", "core.fileMode=false", "index.version=4"]
)
def test_the_working_tree_the_index_and_the_commit_share_one_id(repo, ws, monkeypatch, setting):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    repo.write("windows.txt", "committed\r\n")
    repo.commit()
    repo.git("config", *setting.split("="))
    repo.write("planned.py", "1\n")
    repo.git("add", "-N", "planned.py")
    repo.write("windows.txt", "committed\r\nand edited\r\n")
    repo.write("new.sh", "echo\r\n").chmod(0o755)
    repo.write(".env", "TOKEN=a1b2c3d4e5\r\n")
    repo.write("huge.log", "line\r\n" * 1000)
    before = contents(repo.path)
    tree = ws.snapshot()
    assert ws.diff(ws.staged(), tree)
    assert contents(repo.path) == before
    repo.git("add", "-A")
    assert tree == ws.staged() == ws.snapshot() == committed_tree(repo) == ws.snapshot()


def test_an_edit_that_keeps_size_and_time_is_seen(repo, ws):
    file = repo.write("new.py", "x = 0\n")
    written = file.stat()
    for number in range(1, 5):
        ws.snapshot()
        file.write_text(f"x = {number}\n", newline="")
        os.utime(file, ns=(written.st_atime_ns, written.st_mtime_ns))
        assert ws.read(ws.snapshot(), ["new.py"]) == {"new.py": b"x = %d\n" % number}


def test_an_unchanged_tree_is_neither_read_nor_written(repo, ws, trusting, tmp_path, monkeypatch):
    repo.write("new.py", "1\n")
    tree = ws.snapshot()
    monkeypatch.setenv("GIT_TRACE2", str(tmp_path / "trace"))
    assert ws.snapshot() == tree
    commands = [line.split()[-2] for line in (tmp_path / "trace").read_text().splitlines() if " cmd_name " in line]
    assert sorted(commands) == ["diff-files", "ls-files"]


def test_the_current_ignore_rules_apply_and_a_forced_add_overrides_them(repo, changes, trusting):
    repo.write("out.log", "1\n")
    assert set(changes()) == {"out.log"}
    repo.write(".git/info/exclude", "*.log\n")
    assert changes() == {}
    repo.git("add", "-f", "out.log")
    assert set(changes()) == {"out.log"}
    repo.git("rm", "-q", "--cached", "out.log")
    assert changes() == {}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_reviewed(repo, changes, flag):
    repo.git("update-index", flag, "app.py")
    assert changes() == {}
    repo.write("app.py", "edited\n")
    assert "+edited" in changes()["app.py"].patch


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deleted(repo, changes, index):
    for name in ("in/a.py", "out/b.py", "out/c.py"):
        repo.write(name, f"{name}\n")
    repo.commit()
    repo.git("sparse-checkout", "set", "--cone", index, "in")
    assert changes() == {}
    repo.write("in/a.py", "edited\n")
    repo.write("out/b.py", "brought back\n")
    assert {path: change.kind for path, change in changes().items()} == {"in/a.py": "modified", "out/b.py": "modified"}


@posix
def test_a_fifo_is_never_opened(repo, changes):
    (repo.path / "app.py").unlink()
    for name in ("app.py", "pipe", ".env"):
        os.mkfifo(repo.path / name)
    assert {path: change.kind for path, change in changes().items()} == {"app.py": "deleted"}


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="root reads everything")
def test_an_unreadable_file_is_named(repo, ws):
    repo.write("locked.py", "1\n").chmod(0)
    with pytest.raises(UsageError, match=r"locked\.py can't be read"):
        ws.snapshot()


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="root reads everything")
def test_a_tracked_file_in_an_unreadable_folder_is_not_taken_for_unchanged(repo, ws, request):
    folder = repo.write("locked/a.py", "1\n").parent
    repo.commit()
    folder.chmod(0)
    request.addfinalizer(lambda: folder.chmod(0o700))
    with pytest.raises(UsageError, match=r"locked/a\.py can't be read"):
        ws.snapshot()


@posix
def test_a_folder_replaced_by_a_link_is_not_followed(repo, changes, tmp_path):
    repo.write("lib/a.py", "1\n")
    repo.write("lib/b.py", "2\n")
    repo.commit()
    repo.git("update-index", "--assume-unchanged", "lib/b.py")
    (repo.path / "lib").rename(tmp_path / "outside")
    (repo.path / "lib").symlink_to(tmp_path / "outside")
    assert {path: c.kind for path, c in changes().items()} == {
        "lib": "added",
        "lib/a.py": "deleted",
        "lib/b.py": "deleted",
    }


def test_unresolved_conflicts_are_named(repo, ws):
    repo.git("switch", "-qc", "side")
    repo.write("app.py", "side\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write("app.py", "main\n")
    repo.commit()
    ws.snapshot()
    subprocess.run(["git", "merge", "side"], cwd=repo.path, capture_output=True)
    for take in (ws.snapshot, ws.staged):
        with pytest.raises(UsageError, match=r"unresolved merge conflicts in app\.py"):
            take()


def test_a_huge_file_is_a_digest_and_not_a_copy(repo, ws, state, changes):
    repo.write("weights", os.urandom(limits.MAX_FILE_BYTES + 1))
    assert changes()["weights"].reason == "binary"
    assert ws.has(ws.snapshot())
    assert sum(map(len, contents(state).values())) < 10_000


@posix
def test_a_disk_that_takes_no_more_is_an_error_and_the_next_run_works(repo, ws, state):
    repo.write("a.py", os.urandom(5000).hex())
    script = (
        "import sys, pathlib, resource, foureyes.workspace as w; ws = w.Workspace.open('.', pathlib.Path(sys.argv[1]));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); ws.snapshot()"
    )
    failed = subprocess.run([sys.executable, "-Bc", script, state], cwd=repo.path, capture_output=True, text=True)
    assert "GitError: git failed" in failed.stderr
    assert ws.read(ws.snapshot(), ["a.py"]) == {"a.py": (repo.path / "a.py").read_bytes()}


@pytest.mark.parametrize("limit", ["MAX_UNTRACKED_FILES", "MAX_UNTRACKED_BYTES"])
def test_too_much_untracked_is_refused(repo, ws, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    repo.write("a", "1\n")
    repo.write("b", "2\n")
    with pytest.raises(ChangeTooLarge, match="gitignore"):
        ws.snapshot()


@posix
def test_no_hook_runs(repo, ws, tmp_path):
    for name in ("post-index-change", "post-checkout", "reference-transaction", "monitor"):
        repo.write(f".git/hooks/{name}", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n").chmod(0o755)
    repo.git("config", "core.fsmonitor", ".git/hooks/monitor")
    repo.write("a.py", "1\n")
    with ws.checkout(ws.snapshot()):
        ws.add_worktree(tmp_path / "linked", "task")
    assert not (tmp_path / "ran").exists()


def test_the_users_index_lock_blocks_nothing(repo, changes):
    repo.write(".git/index.lock", "")
    repo.write("a.py", "1\n")
    assert set(changes()) == {"a.py"}


@pytest.mark.parametrize("is_repository", [True, False])
def test_first_runs_that_race_agree(repo, state, is_repository):
    repo.write("a.py", "1\n")
    expected = committed_tree(repo)
    repo.git("rm", "-q", "--cached", "a.py")
    if not is_repository:
        (repo.path / ".git").rename(state.with_name("elsewhere"))
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: Workspace.open(repo.path, state).snapshot(), range(8))) == {expected}


@posix
def test_a_snapshot_killed_while_git_writes_leaves_nothing_in_the_way(repo, ws, state, tmp_path):
    repo.write(".gitattributes", "*.txt filter=pause\n")
    repo.commit()
    repo.write("a.txt", "1\n")
    os.mkfifo(signal := tmp_path / "signal")
    repo.git("config", "filter.pause.clean", f"cat '{signal}'")
    script = "import sys, pathlib, foureyes.workspace as w; w.Workspace.open('.', pathlib.Path(sys.argv[1])).snapshot()"
    with subprocess.Popen([sys.executable, "-c", script, state], cwd=repo.path) as victim, signal.open("w"):
        victim.kill()
        victim.wait()
        assert list(state.rglob("added.lock"))
        repo.git("config", "--unset", "filter.pause.clean")
        assert ws.snapshot() == committed_tree(repo)
    assert not list(state.glob("snapshots/*/tmp/*"))


def test_a_damaged_or_deleted_memory_is_rebuilt(repo, ws, state, trusting):
    repo.write("a.py", "1\n")
    tree = ws.snapshot()
    for memo in state.glob("snapshots/*/memos/*"):
        memo.write_bytes(memo.read_bytes()[:20])
    assert ws.snapshot() == tree
    state.rename(state.with_name("old"))
    ws = Workspace.open(repo.path, state)
    assert ws.snapshot() == tree
    assert ws.has(tree)


@pytest.mark.parametrize("collect", [("gc", "-q", "--prune=now"), ("prune",)])
def test_a_tree_that_git_collected_is_gone_and_can_be_taken_again(repo, ws, trusting, collect):
    repo.write("a.py", "1\n")
    repo.git("add", "a.py")
    repo.git("rm", "-q", "--cached", "a.py")
    tree = ws.snapshot()
    assert ws.has(tree)
    repo.git(*collect)
    assert not ws.has(tree)
    assert ws.read(ws.snapshot(), ["a.py"]) == {"a.py": b"1\n"}


def test_a_partial_clone_is_never_asked_for_a_withheld_file(repo, tmp_path, changes):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), "../partial")
    partial = Repo(tmp_path / "partial")
    partial.git("config", "remote.origin.uploadpack", f"touch '{tmp_path.as_posix()}/asked'; false")
    partial.write(".env", "TOKEN=a1b2c3d4e5\n")
    shutil.copy(partial.path / ".env", partial.path / "copy")
    assert [change.reason for change in changes(partial.path).values()] == ["withheld"] * 2
    assert not (tmp_path / "asked").exists()


def test_a_partial_clone_fetches_what_the_base_needs(repo, tmp_path, changes):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("switch", "-qc", "feature")
    repo.write("app.py", "edited\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("clone", "-q", "--filter=blob:none", "--branch=feature", repo.path.as_uri(), "../partial")
    assert "-    return a + b\n+edited\n" in changes(tmp_path / "partial")["app.py"].patch


def test_each_snapshot_in_a_run_of_edits_is_the_tree_that_git_would_commit(repo, ws):
    for name in ("a/b/c.py", "a/b.py", "a-b/x.py", "a.py", "é/[x]/y.py"):
        repo.write(name, "0\n")
    repo.commit()
    ws.snapshot()
    trees = []
    names = ["a/b/c.py", "a/b/c.py", "a/new/deep/d.py", "a0", "é/[x]/y.py", "a/b-", "-x/z.py", "app.py"]
    for number, name in enumerate(names, 1):
        repo.write(name, f"{number}\n")
        trees.append(ws.snapshot())
    assert len(set(trees)) == len(names)
    assert all(map(ws.has, trees))
    repo.git("add", "-A")
    assert trees[-1] == repo.git("write-tree")
