"""A running job's progress, in a file that other processes can follow."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from foureyes.domain.progress import Progress, Watcher
from foureyes.domain.text import one_line

LONGEST_TEXT = 500


@contextmanager
def journal(path: Path, watch: Watcher) -> Iterator[Watcher]:
    """Progress is a courtesy, so failing to write it fails nothing."""

    def tell(progress: Progress) -> None:
        progress = msgspec.structs.replace(progress, text=one_line(progress.text, LONGEST_TEXT))
        with suppress(OSError), path.open("ab") as file:
            file.write(msgspec.json.encode(progress) + b"\n")
        watch(progress)

    with suppress(OSError):
        path.unlink()
    try:
        yield tell
    finally:
        with suppress(OSError):
            path.unlink()


class Follower:
    def __init__(self, path: Path, watch: Watcher) -> None:
        self._path = path
        self._watch = watch
        self._offset: int | None = None

    def catch_up(self) -> None:
        """Pass on what is new. The first time, that is only the latest line."""
        with suppress(OSError, msgspec.DecodeError), self._path.open("rb") as file:
            start = self._offset if self._offset and self._offset <= file.seek(0, 2) else 0
            file.seek(start)
            *lines, _ = file.read().split(b"\n")
            is_first, self._offset = self._offset is None, start + sum(len(line) + 1 for line in lines)
            for line in lines[-1:] if is_first else lines:
                self._watch(msgspec.json.decode(line, type=Progress))
