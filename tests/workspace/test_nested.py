import pytest
from support.repos import Repo

from foureyes.workspace import limits, prune_snapshots


@pytest.fixture
def library(repo, tmp_path):
    """A submodule at `vendor/lib`."""
    origin = Repo.create(tmp_path / "origin")
    origin.write("lib.py", "old\n")
    origin.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(origin.path), "vendor/lib")
    repo.git("config", "-f", ".gitmodules", "submodule.vendor/lib.ignore", "all")
    repo.commit()
    return Repo(repo.path / "vendor/lib")


def test_a_clean_or_absent_submodule_is_no_change(repo, ws, library):
    assert ws.snapshot() == ws.head_base().tree
    repo.git("submodule", "-q", "deinit", "--all")
    assert ws.snapshot() == ws.head_base().tree


def test_an_edit_in_a_submodule_is_a_file_diff(repo, ws, library, changes):
    library.write("lib.py", "new\n")
    library.write(".env", "TOKEN=a1b2c3d4e5\n")
    found, tree = changes(), ws.snapshot()
    assert {path: change.reason for path, change in found.items()} == {
        "vendor/lib/lib.py": None,
        "vendor/lib/.env": "withheld",
    }
    assert "+++ b/vendor/lib/lib.py\n@@ -1 +1 @@\n-old\n+new\n" in found["vendor/lib/lib.py"].patch
    assert list(changes(scope=ws.scope(["lib.py"], library.path))) == ["vendor/lib/lib.py"]
    assert changes(scope=["app.py"]) == {}
    assert ws.read(tree, ["vendor/lib/lib.py", "vendor/lib/.env"]) == {"vendor/lib/lib.py": b"new\n"}
    assert ws.credentials() == [library.path / ".env"]
    with ws.checkout(tree) as folder:
        assert [file.name for file in (folder / "vendor/lib").iterdir()] == ["lib.py"]


def test_a_commit_in_a_submodule_shows_its_files_and_the_new_pointer(repo, ws, library, changes):
    library.write("lib.py", "new\n")
    commit = library.commit()
    found = changes()
    assert set(found) == {"vendor/lib", "vendor/lib/lib.py"}
    assert f"+Subproject commit {commit}\n" in found["vendor/lib"].patch
    tree = ws.snapshot()
    repo.git("add", "vendor/lib")
    assert tree == ws.staged()


def test_a_removed_submodule_is_accounted_for(repo, library, changes):
    repo.git("rm", "-q", "vendor/lib")
    assert changes()["vendor/lib"].kind == "deleted"


def test_files_put_in_an_absent_submodule_are_reviewed(repo, library, changes):
    repo.git("submodule", "-q", "deinit", "--all")
    library.write("planted.py", "run()\n")
    assert "+run()" in changes()["vendor/lib/planted.py"].patch


@pytest.mark.parametrize("where", ["tool", "app.py"])
@pytest.mark.parametrize("committed", [False, True])
def test_the_files_of_a_nested_repository_are_reviewed(repo, changes, where, committed):
    (repo.path / where).unlink(missing_ok=True)
    nested = Repo.create(repo.path / where)
    nested.write("a.py", "run()\n")
    if committed:
        nested.commit()
    assert "+run()" in changes()[f"{where}/a.py"].patch


def test_pruning_keeps_what_a_kept_tree_holds_in_a_submodule(ws, state, library, monkeypatch):
    monkeypatch.setattr(limits, "PRUNE_GRACE_SECONDS", -60)
    library.write("lib.py", "kept\n")
    kept = ws.snapshot()
    library.write("lib.py", "dropped\n")
    dropped = ws.snapshot()
    prune_snapshots(state, {ws.root: {kept}}, False)
    assert (ws.has(kept), ws.has(dropped)) == (True, False)
    assert ws.read(kept, ["vendor/lib/lib.py"]) == {"vendor/lib/lib.py": b"kept\n"}
    assert ws.has(ws.snapshot())


def test_a_folder_is_not_hidden_by_posing_as_a_worktree(repo, changes):
    repo.git("worktree", "add", "-q", "real")
    repo.write("real/a.py", "run()\n")
    for name, target in (("main", "../.git"), ("linked", "../.git/worktrees/real")):
        repo.write(f"{name}/.git", f"gitdir: {target}\n")
        repo.write(f"{name}/a.py", "run()\n")
    assert [path for path in changes() if path.endswith("a.py")] == ["linked/a.py", "main/a.py"]


def test_what_a_submodule_newly_ignores_is_reported(ws, library):
    library.write(".gitignore", "hidden.py\n")
    library.write("hidden.py", "run()\n")
    assert ws.newly_ignored(ws.base().tree, ws.snapshot()) == ["vendor/lib/hidden.py"]
