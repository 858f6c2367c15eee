import os
import random
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foureyes.workspace.entries import parse_deltas, parse_listing
from foureyes.workspace.git import GitError
from foureyes.workspace.patches import parse_patches

PATHS = ["app.py", "a", "a/b", "a/b/c.py", "é 中.txt", "-x", "x.log", "d/.env", "d/x.log", "d/e"]
TEXT = "".join(f"line {number}\n" for number in range(20)).encode()
CONTENTS = [b"", b"one\n", b"two\r\n", TEXT, TEXT + b"end", b"\0\1\2\3" * 9, b"caf\xe9\n", b"KEY=a1b2c3d4e5\n"]


def git(repo, *args, **variables):
    return subprocess.run(["git", *args], cwd=repo.path, capture_output=True, env=os.environ | variables).stdout


def clear(repo, path):
    for folder in path.parents:
        if folder.is_relative_to(repo.path) and (folder.is_symlink() or folder.is_file()):
            folder.unlink()
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)


def edit(repo, dice):
    path, other = (repo.path / name for name in dice.sample(PATHS, 2))
    match dice.choice(["write", "write", "write", "delete", "move", "link", "chmod", "ignore", "git", "git"]):
        case "write":
            clear(repo, path)
            path.write_bytes(dice.choice(CONTENTS))
        case "delete":
            clear(repo, path)
        case "move":
            clear(repo, path)
            with suppress(OSError):
                other.rename(path)
        case "link":
            clear(repo, path)
            path.symlink_to(dice.choice(["nowhere", "../elsewhere"]))
        case "chmod" if path.is_file():
            path.chmod(dice.choice([0o644, 0o755]))
        case "ignore":
            repo.write(".gitignore", dice.choice(["", "*.log\n", "a/\n", "d\n"]))
        case "git":
            commands = [
                ("add", "-f", path),
                ("add", "-N", path),
                ("rm", "-r", "--cached", path),
                ("commit", "-am", "."),
            ]
            git(repo, *dice.choice(commands))


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
@pytest.mark.parametrize("seed", range(int(os.environ.get("FOUREYES_TEST_SEEDS", 4))))
def test_after_any_edits_the_snapshot_is_what_a_commit_would_hold_and_the_diff_covers_it(repo, ws, tmp_path, seed):
    dice, last = random.Random(seed), ws.snapshot()
    for _ in range(10):
        for _ in range(4):
            edit(repo, dice)
        tree = ws.snapshot()
        found = ws.diff(last, tree)

        index = str(shutil.copy2(repo.path / ".git/index", tmp_path / "index"))
        git(repo, "add", "-A", GIT_INDEX_FILE=index)
        assert tree == git(repo, "write-tree", GIT_INDEX_FILE=index).decode().strip()
        differing = git(repo, "diff-tree", "-r", "-z", "--name-only", last, tree).decode().split("\0")[:-1]
        assert sorted(path for c in found for path in (c.path, c.old_path) if path) == sorted(differing)
        assert all(bool(change.patch) != bool(change.reason) for change in found)
        last = tree


names = st.binary(min_size=1, max_size=12).filter(lambda name: b"\0" not in name)
OID = b"a" * 40


@settings(max_examples=60)
@given(st.lists(names, unique=True, max_size=4))
def test_any_names_are_parsed_whole(paths):
    assert list(parse_listing(b"".join(b"100644 blob %s\t%s\0" % (OID, path) for path in paths))) == paths
    deltas = parse_deltas(b"".join(b":100644 000000 %s %s D\0%s\0" % (OID, OID, path) for path in paths))
    assert [(delta.path, delta.new) for delta in deltas] == [(path, None) for path in paths]


fragments = [
    b":100644 100644 ",
    b"100644 blob ",
    OID,
    b" ",
    b"M\0",
    b"\t",
    b"\0",
    b"\n",
    b"diff --git a/1 b/2\n",
    b"@@ ",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(fragments) | st.binary(min_size=1, max_size=4), min_size=1, max_size=12).map(b"".join))
def test_garbled_output_is_an_error_and_never_an_empty_change(output):
    for parse in (parse_listing, parse_deltas, parse_patches):
        with suppress(GitError):
            assert parse(output)
