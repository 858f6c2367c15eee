import os
import subprocess
import sys

import pytest
from support.repos import Repo

from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.workspace import Workspace

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX names or shell scripts")


def test_a_subdirectory_opens_the_whole_repository(repo, changes):
    repo.write("deep/down/a.py", "1\n")
    repo.write("top.py", "2\n")
    assert set(changes(repo.path / "deep/down")) == {"deep/down/a.py", "top.py"}


def test_a_repository_with_no_commit_starts_from_the_empty_tree(tmp_path, state, changes):
    new = Repo.create(tmp_path / "new")
    new.write("a.py", "1\n")
    ws = Workspace.open(new.path, state)
    assert (ws.head, ws.branch, ws.base().commit) == (None, "main", None)
    assert ws.staged() == ws.head_base().tree
    assert set(changes(new.path)) == {"a.py"}
    with pytest.raises(UsageError, match="Commit first"):
        ws.add_worktree(tmp_path / "other", "other")


def test_a_plain_folder_is_reviewed_and_left_as_it_was(tmp_path, state, changes):
    plain = Repo(tmp_path / "plain")
    for name, content in {"a.py": "1\n", ".gitignore": "*.log\n", "x.log": "2\n"}.items():
        plain.write(name, content)
    ws = Workspace.open(plain.path, state)
    assert set(changes(plain.path)) == {"a.py", ".gitignore"}
    assert (ws.head, ws.branch, ws.repository) == (None, None, ws.root)
    assert sorted(os.listdir(plain.path)) == [".gitignore", "a.py", "x.log"]
    assert ws.scope(["a.py"], plain.path) == ("a.py",)
    with pytest.raises(UsageError, match="not a git repository"):
        ws.base("main")


def test_a_state_folder_inside_the_workspace_is_not_part_of_it(repo):
    repo.write("a.py", "1\n")
    ws = Workspace.open(repo.path, repo.path / "state")
    assert [change.path for change in ws.diff(ws.base().tree, ws.snapshot())] == ["a.py"]


def test_a_new_worktree_shares_the_repository_and_has_its_own_change(repo, ws, state, changes):
    linked = repo.path / "worktrees/one"
    ws.add_worktree(linked, "task")
    (linked / "a.py").write_text("1\n")
    other = Workspace.open(linked, state)
    assert (other.branch, other.head, other.repository) == ("task", ws.head, ws.repository)
    assert set(changes(linked)) == {"a.py"}
    assert changes() == {}
    with pytest.raises(UsageError, match="already exists"):
        ws.add_worktree(repo.path.parent / "two", "task")


@posix
@pytest.mark.parametrize("name", ["a:b", 'é "中" \\', "new\nline"])
def test_the_repository_and_the_state_may_be_at_any_path(tmp_path, name):
    odd = Repo.create(tmp_path / name / "repo")
    odd.commit()
    odd.write("a.py", "1\n")
    ws = Workspace.open(odd.path, tmp_path / name / "state")
    assert [change.path for change in ws.diff(ws.base().tree, ws.snapshot())] == ["a.py"]


def test_a_sha256_repository_works(tmp_path, state, changes):
    modern = Repo(tmp_path / "modern")
    modern.write("gone.py", "1\n")
    modern.git("init", "-q", "--object-format=sha256")
    assert set(changes(modern.path)) == {"gone.py"}
    modern.commit()
    (modern.path / "gone.py").unlink()
    modern.write(".env", "TOKEN=a1b2c3d4e5\n")
    assert set(changes(modern.path)) == {"gone.py", ".env"}
    tree = Workspace.open(modern.path, state).snapshot()
    assert tree == modern.git("rev-parse", modern.commit() + "^{tree}")


@posix
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("how", [(), ("-a",), ("app.py",)])
def test_a_commit_hook_sees_the_tree_being_committed(repo, state, tmp_path, linked, how):
    script = (
        "import sys, pathlib; from foureyes.workspace import Workspace; "
        "ws = Workspace.open('.', pathlib.Path(sys.argv[1])); print(ws.staged(), ws.snapshot())"
    )
    hook = f"#!/bin/sh\ncd sub && '{sys.executable}' -c \"{script}\" '{state}' > '{tmp_path}/seen'\n"
    repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    if linked:
        repo.git("worktree", "add", "-q", "../linked")
        repo = Repo(tmp_path / "linked")
    repo.write("sub/staged.py", "1\n")
    repo.git("add", "sub")
    repo.write("app.py", "edited\n")
    repo.write("untracked.py", "2\n")
    repo.git("commit", "-qm", "with a hook", *how)
    repo.git("add", "-A")
    assert (tmp_path / "seen").read_text().split() == [repo.git("rev-parse", "HEAD^{tree}"), repo.git("write-tree")]


def test_the_variables_of_another_repositorys_hook_are_ignored(repo, state, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other")
    other.write("other.py", "1\n")
    other.commit()
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.path / ".git/index"))
    ws = Workspace.open(repo.path, state)
    assert list(ws.read(ws.staged(), ["app.py", "other.py"])) == ["app.py"]


def test_a_git_directory_kept_apart_from_its_work_tree_is_honoured(repo, tmp_path, changes, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str((repo.path / ".git").rename(tmp_path / "apart.git")))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.path))
    repo.write("a.py", "1\n")
    assert set(changes()) == {"a.py"}


def test_what_cannot_be_opened_is_a_usage_error_that_names_the_cause(repo, tmp_path, state, monkeypatch):
    def refusal(path):
        with pytest.raises(UsageError) as error:
            Workspace.open(path, state)
        return str(error.value)

    repo.git("clone", "-q", "--bare", ".", "../bare.git")
    assert "bare repository" in refusal(tmp_path / "bare.git")
    assert ".git folder" in refusal(repo.path / ".git")
    assert "not a folder" in refusal(tmp_path / "nowhere")
    Repo(tmp_path).write("stale/.git", "gitdir: /nowhere\n")
    assert "can't be opened" in refusal(tmp_path / "stale")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in refusal(repo.path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install git" in refusal(repo.path)


def test_a_state_folder_that_cannot_be_made_says_what_to_do(repo):
    with pytest.raises(FoureyesError, match="FOUREYES_HOME") as error:
        Workspace.open(repo.path, repo.path / "app.py" / "state")
    assert not isinstance(error.value, UsageError)


def test_an_unchanged_tree_needs_no_heavy_import(repo, ws, state):
    ws.snapshot()
    script = (
        "import sys, pathlib; from foureyes.workspace import Workspace; "
        "ws = Workspace.open(sys.argv[1], pathlib.Path(sys.argv[2])); ws.base(); ws.snapshot(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, repo.path, state], text=True).split()
    assert not {"asyncio", "tempfile", "logging", "foureyes.workspace.hashing"} & set(loaded)
