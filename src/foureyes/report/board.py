"""The rows that show running jobs on a terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from foureyes.domain.progress import Progress, Watcher
from foureyes.domain.text import one_line

WIDEST_NAME = 32


class Row:
    """One job. The only job on a board has no name, and is running from the start."""

    def __init__(self, name: str, console: Console) -> None:
        self.name = one_line(name, WIDEST_NAME)
        self._console = console
        self._progress = Progress("Waiting" if name else "Starting")
        self._started = self._updated = None if name else time.monotonic()

    @property
    def running(self) -> bool:
        return self._started is not None and not (self.name and self._progress.lasting)

    def watch(self, progress: Progress) -> None:
        self._updated = time.monotonic()
        self._started = self._started or self._updated
        tokens = max(progress.tokens, self._progress.tokens)
        text = one_line(progress.text)
        if progress.lasting:
            self._console.print(Text.assemble((f"{self.name}: " if self.name else "", "bold"), (text, "dim")))
            text = text if self.name else "Working"
        self._progress = Progress(text or self._progress.text, tokens, progress.lasting)

    def cells(self) -> tuple[Text, Text]:
        """What the job is doing, and what it has cost."""
        doing = Text(self._progress.text, "" if self.running else "dim", no_wrap=True, overflow="ellipsis")
        if self._started is None or self._updated is None:
            return doing, Text()
        minutes, seconds = divmod(int((time.monotonic() if self.running else self._updated) - self._started), 60)
        tokens = f"{self._progress.tokens:,} tokens · " if self._progress.tokens else ""
        return doing, Text(f"{tokens}{minutes}:{seconds:02}", "dim", justify="right")


@contextmanager
def board(names: Sequence[str]) -> Iterator[dict[str, Watcher]]:
    console = Console(stderr=True)
    rows = {name: Row(name, console) for name in names}
    spinner = Spinner("dots", style="cyan")

    def draw() -> Table:
        table = Table.grid(padding=(0, 1), expand=True)
        table.add_column(width=1)
        if named := any(names):
            table.add_column(no_wrap=True, style="bold")
        table.add_column(ratio=1)
        table.add_column(no_wrap=True)
        crowded = len(rows) >= console.height  # then what is running goes first, where it can be seen
        for row in sorted(rows.values(), key=lambda row: crowded and not row.running):
            table.add_row(spinner if row.running else "·", *[Text(row.name)] * named, *row.cells())
        return table

    with Live(console=console, get_renderable=draw, refresh_per_second=10, transient=True, redirect_stdout=False):
        yield {name: row.watch for name, row in rows.items()}
