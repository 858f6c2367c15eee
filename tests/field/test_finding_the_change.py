"""Working trees and histories as people have them, through a whole review."""

import os
import subprocess

import pytest
from support.answers import BUGGY, verdict
from support.repos import Repo

BUG = "+    return a - b"


def clone(repo, folder, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), str(folder))
    return Repo(folder)


async def test_a_branchs_commits_and_edits_are_one_change_under_their_real_names(repo, review):
    repo.git("switch", "-qc", "feature")
    repo.write("committed.py", "committed()\n")
    repo.commit()
    repo.write("staged.py", "staged()\n")
    repo.git("add", "staged.py")
    repo.write("app.py", BUGGY)
    names = ["é中.js", "a b.py", "-x.py"]
    for name in names:
        repo.write(name, f"# in {name}\n")
    seen = await review()
    assert seen.files == dict.fromkeys([*names, "app.py", "committed.py", "staged.py"], "sent")
    for text in (BUG, "+committed()", "+staged()", *(f"+++ b/{name}\n@@ -0,0 +1 @@\n+# in {name}" for name in names)):
        assert text in seen.prompt


async def test_unpushed_work_on_the_default_branch_is_reviewed_whole_from_a_subfolder(repo, review, tmp_path):
    local = clone(repo, tmp_path / "local")
    local.write("app.py", BUGGY)
    local.write("sub/new.py", "new()\n")
    local.commit()
    seen = await review(local.path / "sub")
    assert seen.result.base == repo.git("rev-parse", "HEAD")
    assert seen.files == {"app.py": "sent", "sub/new.py": "sent"}
    assert BUG in seen.prompt


def test_a_shallow_clone_of_a_branch_has_no_base(repo, cli, model, tmp_path):
    repo.git("switch", "-qc", "feature")
    repo.write("app.py", BUGGY)
    repo.commit()
    done = cli("review", cwd=clone(repo, tmp_path / "shallow", "--depth", "1", "--branch", "feature").path)
    assert done.code == 2
    assert "--base" in done.err
    assert "--unshallow" in done.err
    assert not model.requests


@pytest.mark.parametrize("kind", ["no commit", "no repository", "linked worktree"])
async def test_any_folder_can_be_reviewed(repo, review, tmp_path, kind):
    folder = Repo(tmp_path / "work")
    if kind == "no commit":
        Repo.create(folder.path)
    elif kind == "linked worktree":
        repo.git("worktree", "add", "-q", str(folder.path))
    folder.write("app.py", BUGGY)
    seen = await review(folder.path)
    assert seen.files == {"app.py": "sent"}
    assert BUG in seen.prompt
    assert (folder.path / ".git").exists() == (kind != "no repository")


async def test_what_git_status_overlooks_is_reviewed(repo, review, tmp_path):
    origin = Repo.create(tmp_path / "origin")
    origin.write("lib.py", "old()\n")
    origin.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(origin.path), "lib")
    repo.write(".gitignore", "forced.py\n")
    repo.commit()
    repo.write("forced.py", "forced()\n")
    repo.git("add", "-f", "forced.py")
    repo.git("update-index", "--assume-unchanged", "app.py")
    repo.write("app.py", BUGGY)
    repo.write("lib/lib.py", "inner()\n")
    repo.write("plugin/.gitignore", "*\n")
    repo.write("plugin/hidden.py", "hidden()\n")
    seen = await review()
    assert seen.files == {"app.py": "sent", "forced.py": "sent", "lib/lib.py": "sent"}
    for text in (BUG, "+forced()", "+inner()", "plugin/hidden.py"):
        assert text in seen.prompt


async def test_source_is_not_hidden_by_an_attribute_or_a_nul(repo, review):
    repo.write(".gitattributes", "*.py -diff\n")
    repo.write("app.py", BUGGY)
    repo.write("nul.js", "// \0\nrun()\n")
    seen = await review()
    assert seen.files == {".gitattributes": "sent", "app.py": "sent", "nul.js": "sent"}
    assert BUG in seen.prompt
    assert "+// \\x00\n+run()\n" in seen.prompt


async def test_the_users_git_settings_dont_alter_the_diff(repo, review):
    repo.write("app.py", BUGGY)
    patch = repo.git("diff").partition("--- a/")[2]
    for setting in ("color.ui=always", "diff.external=false", "diff.noprefix=true", "core.autocrlf=true"):
        repo.git("config", "--global", *setting.split("="))
    repo.write("app.py", BUGGY.replace("\n", "\r\n"))
    seen = await review()
    assert seen.files == {"app.py": "sent"}
    assert f"diff --git a/app.py b/app.py\n--- a/{patch}\n" in seen.prompt


@pytest.mark.parametrize(("options", "files"), [((), ["app.py", "later.py"]), (("--staged",), ["app.py"])])
def test_a_git_hook_gets_the_right_tree_and_keeps_its_index(repo, cli, model, options, files):
    repo.write("app.py", BUGGY)
    repo.write("later.py", "later()\n")
    # What `git commit -a` gives its hooks: the edit is in a temporary index alone.
    indexes = [repo.path / ".git/index", repo.write(".git/index.lock", (repo.path / ".git/index").read_bytes())]
    hook = {"GIT_DIR": ".git", "GIT_INDEX_FILE": str(indexes[1])}
    subprocess.run(["git", "add", "-u"], cwd=repo.path, env=os.environ | hook, check=True)
    before = [index.read_bytes() for index in indexes]
    model.script(verdict())
    done = cli("review", "--json", *options, env=hook)
    assert done.code == 0, done
    assert [file["path"] for file in done.json["files"]] == files
    assert BUG in model.requests[0].prompt
    assert [index.read_bytes() for index in indexes] == before


async def test_every_kind_of_edit_is_accounted_for(repo, review):
    repo.write("gone.py", "gone()\n")
    repo.write("run.sh", "run\n")
    repo.commit()
    repo.git("mv", "app.py", "moved.py")
    repo.git("rm", "-q", "gone.py")
    (repo.path / "run.sh").chmod(0o755)
    repo.git("update-index", "--chmod=+x", "run.sh")
    repo.write("empty.py", "")
    repo.write("crlf.py", "one()\r\ntwo()\r\n")
    repo.write("latin.py", "café()\n".encode("latin-1"))
    repo.write("logo.png", bytes(range(256)))
    seen = await review()
    sent = dict.fromkeys(["moved.py", "gone.py", "run.sh", "empty.py", "crlf.py", "latin.py"], "sent")
    assert seen.files == sent | {"logo.png": "binary"}
    assert [file.renamed_from for file in seen.result.files if file.renamed_from] == ["app.py"]
    for text in ("rename to moved.py", "-gone()", "new mode 100755", "b/empty.py", "+two()", "+caf\\xe9()", "logo.png"):
        assert text in seen.prompt


def test_all_of_a_500_kb_line_reaches_the_model(repo, cli, model):
    repo.write("bundle.js", "§" * 250_000 + "\n")
    model.script(*[verdict()] * 20)
    done = cli("review", "--json")
    assert done.code == 0, done
    assert [(file["path"], file["reviewed"]) for file in done.json["files"]] == [("bundle.js", True)]
    assert sum(request.prompt.count("§") for request in model.requests) == 250_000


def test_unresolved_conflicts_are_named(repo, cli, model):
    repo.git("switch", "-qc", "feature")
    repo.write("app.py", "ours\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write("app.py", "theirs\n")
    repo.commit()
    subprocess.run(["git", "merge", "feature"], cwd=repo.path, capture_output=True)
    done = cli("review")
    assert done.code == 2
    assert "unresolved merge conflicts in app.py" in done.err
    assert not model.requests
