"""Progress on stderr: redrawn in place on a terminal, and line by line anywhere else."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from foureyes.domain.progress import Progress, Watcher
from foureyes.domain.text import one_line
from foureyes.report.logs import defuse

LONGEST_LINE = 200


@contextmanager
def live_progress() -> Iterator[Watcher]:
    """Watch one job."""
    with progress_table([""]) as watchers:
        yield watchers[""]


@contextmanager
def progress_table(names: Sequence[str]) -> Iterator[dict[str, Watcher]]:
    """Watch several jobs at once. A row is at rest before its first progress, and after a lasting one."""
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from foureyes.report.board import board

        with board(names) as watchers:
            yield watchers
    else:
        yield {name: _line_by_line(name) for name in names}


def _line_by_line(name: str) -> Watcher:
    last = ""

    def watch(progress: Progress) -> None:
        nonlocal last
        text = one_line(progress.text, None if progress.lasting else LONGEST_LINE)
        if text and text != last:
            last = text
            # A reader that has gone away is no reason to lose the review.
            with suppress(BrokenPipeError):
                print(defuse(f"{one_line(name)}: {text}" if name else text), file=sys.stderr, flush=True)

    return watch
