import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_read_leaves_out_what_is_not_a_file_of_the_tree(repo, ws):
    repo.write("src/a.py", "1\n")
    tree = ws.snapshot()
    odd = ["src", "nope.js", "../x", "/etc/hostname", "", ".", "src/a.py/b", "*.py", "a\0b", "\ud800"]
    assert ws.read(tree, ["src/a.py", *odd]) == {"src/a.py": b"1\n"}
    assert ws.read(tree, ["src/a.py", *(f"missing/{number}" for number in range(20_000))]) == {"src/a.py": b"1\n"}
    assert ws.read(tree, []) == {}
    assert list(ws.read(ws.head, ["app.py"])) == ["app.py"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_checkout_holds_the_tree_for_the_length_of_the_block(repo, ws, state):
    repo.write(".gitattributes", "* export-ignore filter=upper\n")
    repo.write("bin/run", "quiet\n").chmod(0o755)
    (repo.path / "inside").symlink_to("bin/run")
    (repo.path / "outside").symlink_to("../elsewhere")
    repo.commit()
    repo.git("config", "filter.upper.smudge", "tr a-z A-Z")
    repo.write("bin/run", "edited since\n")
    with ws.checkout(ws.head_base().tree) as folder:
        assert not folder.is_relative_to(state)
        assert (folder / "inside").read_text() == "quiet\n"
        assert os.access(folder / "bin/run", os.X_OK)
        assert (folder / "outside").read_text() == "../elsewhere"
    assert not folder.exists()


def test_a_crafted_tree_cannot_write_outside_the_checkout(repo, ws):
    def tree(listing):
        return subprocess.check_output(["git", "mktree"], cwd=repo.path, input=listing.encode()).decode().strip()

    inner = tree(f"100644 blob {repo.git('rev-parse', 'HEAD:app.py')}\tescaped-from-checkout\n")
    with ws.checkout(tree(f"040000 tree {inner}\t..\n040000 tree {inner}\t.git\n")) as folder:
        assert not list(folder.iterdir())
        assert not (folder.parent / "escaped-from-checkout").exists()


def test_an_error_in_the_block_is_the_callers_own(ws):
    with pytest.raises(FileNotFoundError), ws.checkout(ws.snapshot()) as folder:
        (folder / "nope").read_text()
    assert not folder.exists()


def test_the_checkout_of_a_killed_process_is_removed_by_the_next_and_a_live_one_is_not(repo, ws, state):
    script = (
        "import sys, pathlib, foureyes.workspace as w; ws = w.Workspace.open('.', pathlib.Path(sys.argv[1]))\n"
        "with ws.checkout(ws.snapshot()) as folder: print(folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, state], cwd=repo.path, **pipes) as other:
        theirs = Path(other.stdout.readline().strip())
        with ws.checkout(ws.snapshot()):
            assert (theirs / "app.py").exists()
        other.kill()
    with ws.checkout(ws.snapshot()):
        assert not theirs.exists()
