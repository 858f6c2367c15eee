"""The parts that differ on Windows and need no git, so that they run under Wine too."""

import os
import shutil
import subprocess
import sys

import pytest
from support.cli import Cli

from foureyes.workspace import prune_snapshots
from foureyes.workspace.content import read_start
from foureyes.workspace.locks import locked, temporary_folder
from foureyes.workspace.storage import Memo, Storage


def test_a_lock_excludes_others_until_it_is_released(tmp_path):
    with locked(tmp_path / "lock"), pytest.raises(OSError, match="Errno"):
        locked(tmp_path / "lock", wait=False).__enter__()
    with locked(tmp_path / "lock", wait=False):
        pass


def test_the_next_temporary_folder_removes_an_abandoned_one_and_spares_a_live_one(tmp_path):
    script = (
        "import os, pathlib, sys; from foureyes.workspace.locks import temporary_folder\n"
        "with temporary_folder(pathlib.Path(sys.argv[1])) as folder:\n"
        "    (folder / 'object').touch(0o400); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], input=b"", capture_output=True, check=True)
    assert list(tmp_path.glob("*/object"))
    with temporary_folder(tmp_path) as first, temporary_folder(tmp_path) as second:
        assert set(filter(os.path.isdir, tmp_path.iterdir())) == {first, second}
    assert not list(tmp_path.iterdir())


def test_storage_is_replaced_and_pruned(tmp_path, state):
    storage = Storage.open(state, tmp_path)
    for tree in ("1" * 40, "2" * 40):
        storage.remember("memo", Memo(tree))
    assert storage.recall("memo", Memo) == Memo("2" * 40)
    storage.keep_object("3" * 40, b"12345")
    [file] = storage.objects.glob("*/*")
    file.chmod(0o400)
    assert prune_snapshots(state, {}) == 5
    assert not file.exists()


def test_a_file_is_read_byte_for_byte(tmp_path):
    (tmp_path / "é中").write_bytes(b"a\r\n\x1ab")
    assert read_start(os.fsencode(tmp_path / "é中"), 100) == b"a\r\n\x1ab"


@pytest.mark.parametrize("path", ["elsewhere", os.curdir])
def test_a_git_program_in_the_change_is_never_run(tmp_path, path):
    shutil.copy(sys.executable, tmp_path / ("git.exe" if os.name == "nt" else "git"))
    without_git = [folder for folder in os.get_exec_path() if not shutil.which("git", path=folder)]
    done = Cli(tmp_path)("review", env={"PATH": os.pathsep.join([path, *without_git])})
    assert done.code == 2
    assert "git was not found on PATH" in done.err
