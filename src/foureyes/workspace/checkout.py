"""Writes a tree out as files. git doesn't do it, so no filter or hook runs, and withheld files stay out."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foureyes.workspace.credentials import learn_credentials
from foureyes.workspace.entries import EXECUTABLE, SYMLINK
from foureyes.workspace.locks import temporary_folder
from foureyes.workspace.repository import Repository
from foureyes.workspace.trees import files_of, is_tree_path


@contextmanager
def empty_folder() -> Iterator[Path]:
    with temporary_folder(Path(tempfile.gettempdir()).resolve()) as folder:
        yield folder


def write_out(repository: Repository, tree: str, folder: Path) -> None:
    learn_credentials(repository, tree)
    links: dict[Path, bytes] = {}
    made = {folder}
    for blob in files_of(repository, tree):
        if isinstance(blob.shown, str) or not is_tree_path(blob.path):
            continue
        file = folder / os.fsdecode(blob.path)
        if file.parent not in made:
            file.parent.mkdir(parents=True, exist_ok=True)
            made.add(file.parent)
        if blob.entry.mode == SYMLINK:
            links[file] = blob.shown
        else:
            file.write_bytes(blob.shown)
            if blob.entry.mode == EXECUTABLE:
                file.chmod(0o755)
    _link(links, folder)


def _link(links: dict[Path, bytes], folder: Path) -> None:
    """Links come last, so nothing is written through one. One that leads out becomes a file that names its target."""
    for file, target in links.items():
        with suppress(OSError, ValueError):  # Windows lets few users make links.
            file.symlink_to(os.fsdecode(target))
    for file, target in links.items():
        if file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(folder):
            file.unlink()
        if not os.path.lexists(file):
            file.write_bytes(target)
