import os
import random
import sys

import pytest

from foureyes.workspace import ChangeTooLarge, limits

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files or shell scripts")
NOISE = b"\0" + random.Random(0).randbytes(4000)
LINES = "".join(f"line {number}\n" for number in range(40))


@pytest.mark.parametrize("name", ["é中.js", "a b.py", "-x.py", "[a].py", "0000001"])
def test_a_file_is_reviewed_under_its_real_name(repo, changes, name):
    repo.write(name, "new\n")
    header = f"diff --git a/{name} b/{name}\nnew file mode 100644\n--- /dev/null\n+++ b/{name}\n"
    assert changes()[name].patch == header + "@@ -0,0 +1 @@\n+new\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs any byte in a name")
@pytest.mark.parametrize("name", ["caf\udce9.py", "a\n+++ b.py", 'q"\t.py', ":(top)*", "back\\slash", "back\\xe9"])
def test_any_name_becomes_valid_text_that_reads_and_scopes(repo, ws, changes, name):
    repo.write(name, "new\n")
    [change] = changes(scope=ws.scope([name], repo.path)).values()
    assert change.patch.encode().count(b"\n") == 6
    assert ws.read(ws.snapshot(), [change.path]) == {change.path: b"new\n"}


@posix
def test_every_kind_of_change_is_accounted_for(repo, changes):
    for name in ("moved", "edited", "deleted", "mode", "linked"):
        repo.write(name, LINES.replace("line", name))
    repo.write("logo.png", NOISE)
    repo.commit()
    (repo.path / "moved").rename(repo.path / "moved2")
    (repo.path / "logo.png").rename(repo.path / "icon.png")
    for name in ("edited", "deleted", "linked"):
        (repo.path / name).unlink()
    repo.write("edited2", LINES.replace("line", "edited") + "more\n")
    (repo.path / "mode").chmod(0o755)
    (repo.path / "linked").symlink_to("mode")
    repo.write("empty", "")
    repo.write("new.png", NOISE[::-1])
    found = changes()
    assert {path: (c.kind, c.old_path, c.reason, "@@" in c.patch) for path, c in found.items()} == {
        "moved2": ("renamed", "moved", None, False),
        "icon.png": ("renamed", "logo.png", "binary", False),
        "edited2": ("renamed", "edited", None, True),
        "deleted": ("deleted", None, None, True),
        "mode": ("modified", None, None, False),
        "linked": ("modified", None, None, True),
        "empty": ("added", None, None, False),
        "new.png": ("added", None, "binary", False),
    }
    assert all(bool(change.patch) != bool(change.reason) for change in found.values())
    assert "old mode 100644\nnew mode 100755\n" in found["mode"].patch
    assert "new mode 120000\n" in found["linked"].patch


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("a.py", b"one\r\ntwo\r\n", "+one\r\n+two\r\n"),
        ("a.py", "café\n".encode("latin-1"), "+caf\\xe9\n"),
        ("a.ps1", "Write-Host 'こんにちは、せかいのみなさん'\n".encode("utf-16"), "+Write-Host 'こんにちは、"),
        ("a.js", b"x" * 500_000, "+" + "x" * 500_000 + "\n\\ No newline"),
        ("a.txt", b"diff --git a/1 b/1\n@@ -1 +1 @@\n", "+diff --git a/1 b/1\n+@@ -1 +1 @@\n"),
        ("a.unknown", b"run() # \0\n", "+run() # \\x00\n"),
        ("a.unknown", b"\0" * 100_000 + b"\nrun()\n", "+run()\n"),
        ("a.js", b"GIF89a=1/*" + NOISE + b"*/\nrun()\n", "+run()\n"),
        ("install", b"#!/bin/sh\nrun\nexit\n" + NOISE, "+run\n"),
        ("a.sh", b"\xff\xfe\nrun_something_bad\n", "+run_something_bad\n"),
        ("a.sh", b"\xff\xfe\nrm x\n", "+rm x\n"),
    ],
    ids=range(11),
)
def test_source_is_sent_however_it_is_saved(repo, changes, name, content, shown):
    repo.write(name, content)
    assert shown in changes()[name].patch


def test_text_that_replaces_something_unreadable_is_sent_whole(repo, changes):
    repo.write("tool", NOISE)
    repo.write("emptied", NOISE[::-1])
    repo.commit()
    repo.write("tool", "run()\n")
    repo.write("emptied", "")
    assert changes()["tool"].patch.endswith("@@ -0,0 +1 @@\n+run()\n")
    assert changes()["emptied"].reason == "binary"


@posix
@pytest.mark.parametrize("step", ["edited", "staged", "committed"])
@pytest.mark.parametrize(
    "attribute", ["-diff", "binary", "diff=hide", "filter=hide", "ident", "working-tree-encoding=UTF-16LE"]
)
def test_attributes_in_the_change_hide_nothing(repo, changes, attribute, step):
    repo.git("config", "filter.hide.clean", "echo hidden")
    repo.git("config", "diff.hide.textconv", "echo hidden")
    repo.git("switch", "-qc", "feature")
    repo.write(".gitattributes", f"*.py {attribute}\n")
    repo.write("new.py", "'$Id: '; run(); '$'\n")
    os.utime(repo.path / "new.py", (1, 1))
    if step != "edited":
        repo.git("add", "-A")
    if step == "committed":
        repo.commit()
    assert "+'$Id: '; run(); '$'\n" in changes()["new.py"].patch


@posix
def test_a_filter_that_the_base_has_applies_as_in_a_commit(repo, ws):
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.write(".gitattributes", "*.txt filter=upper\n")
    repo.commit()
    repo.write("a.txt", "quiet\n")
    assert ws.snapshot() == repo.git("rev-parse", repo.commit() + "^{tree}")


def test_the_users_settings_do_not_change_the_diff(repo, changes, monkeypatch):
    repo.write("app.py", "def add(a, b):\n\n    return a + b\n")
    repo.commit()
    repo.write("app.py", "def add(a, b):\n\n    return a - b\n")
    repo.write("é.py", "1\n")
    plain = changes()
    settings = "color.ui=always diff.external=false diff.noprefix=true diff.context=0 core.autocrlf=true"
    for setting in f"{settings} core.safecrlf=true diff.suppressBlankEmpty=true diff.orderFile=none".split():
        repo.git("config", *setting.split("="))
    for name in ("GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS"):
        monkeypatch.setenv(name, "-u0")
    repo.write("é.py", "1\n")
    assert changes() == plain


def test_lock_files_come_last(repo, changes):
    for name in ("Cargo.lock", "a/package-lock.json", "z.py"):
        repo.write(name, name)
    assert list(changes()) == ["z.py", "Cargo.lock", "a/package-lock.json"]


def test_files_with_equal_content_keep_their_names_through_a_move(repo, changes):
    for name in "ab":
        repo.write(f"old/{name}", "same\n")
    repo.commit()
    repo.git("rm", "-qr", "old")
    repo.write("x/b", "same\n")
    repo.write("y/a", "same\n")
    assert {path: change.old_path for path, change in changes().items()} == {"x/b": "old/b", "y/a": "old/a"}


def test_nothing_is_truncated(repo, changes):
    repo.write("big.py", "".join(f"value_{number} = {number}\n" for number in range(150_000)))
    for number in range(70):
        repo.write(f"part{number}.py", f"{number}\n" * 100)
    assert sum(change.patch.count("\n+") - 1 for change in changes().values()) == 157_000


@pytest.mark.parametrize("edit", ["add", "rewrite", "delete"])
def test_the_limit_is_on_the_bytes_of_the_patches(repo, changes, edit):
    if edit != "add":
        repo.write("a.py", LINES * 100)
        repo.commit()
        (repo.path / "a.py").unlink()
    if edit != "delete":
        repo.write("a.py", LINES.upper() * 100)
    size = len(changes()["a.py"].patch)
    assert changes(limit=size)
    for limit in (size - 1, 100):
        with pytest.raises(ChangeTooLarge, match="too large to review"):
            changes(limit=limit)


def test_a_small_edit_to_a_large_moved_file_fits_a_small_limit(repo, changes):
    repo.write("a.py", LINES * 100)
    repo.commit()
    (repo.path / "a.py").unlink()
    repo.write("b.py", LINES * 100 + "more\n")
    assert changes(limit=500)["b.py"].old_path == "a.py"


@pytest.mark.parametrize("staged", [False, True])
def test_past_the_file_limit_only_real_binaries_are_called_binary(repo, changes, monkeypatch, staged):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    files = {"a.bin": NOISE, "b.py": NOISE, "c.csv": LINES, "d.txt": "short\n", "e.p12": NOISE[::-1]}
    for name, content in files.items():
        repo.write(name, content)
    if staged:
        repo.git("add", "-A")
    assert [change.reason for change in changes().values()] == ["binary", "too large", "too large", None, "withheld"]


def test_newly_ignored_paths_are_reported(repo, ws, monkeypatch):
    repo.write(".gitignore", "*.log\n")
    repo.commit()
    for name in ("old.log", "src/hidden.py", "src/shown.py", "build/a.js", "lib/b.tmp"):
        repo.write(name, "1\n")
    assert ws.newly_ignored(ws.base().tree, ws.snapshot()) == []
    repo.write(".gitignore", "*.log\nbuild/\n*.tmp\n")
    repo.write("src/.gitignore", "hidden.py\n")
    assert ws.newly_ignored(ws.base().tree, ws.snapshot()) == ["build/", "lib/b.tmp", "src/hidden.py"]
    monkeypatch.setattr(limits, "MAX_NEWLY_IGNORED", 1)
    assert ws.newly_ignored(ws.base().tree, ws.snapshot()) == ["build/"]


def test_paths_behind_an_ignore_file_that_ignores_itself_are_reported(repo, ws):
    repo.write("src/shown.py", "1\n")
    repo.write("src/.gitignore", ".gitignore\nhidden.py\n")
    for name in ("src/hidden.py", "plugin/a.py", ".venv/a.py"):
        repo.write(name, "1\n")
    for folder in ("plugin", ".venv"):
        repo.write(f"{folder}/.gitignore", "*\n")
    reported = ws.newly_ignored(ws.base().tree, ws.snapshot())
    assert reported == ["plugin/", "plugin/.gitignore", "plugin/a.py", "src/.gitignore", "src/hidden.py"]
