"""What a job tells its watchers while it runs."""

from collections.abc import Callable

from msgspec import Struct


class Progress(Struct, frozen=True):
    """What is happening now, and the tokens spent so far. `text` can come from a model: print it as text."""

    text: str
    tokens: int = 0
    lasting: bool = False  # worth a line of its own, where the rest only replace each other


Watcher = Callable[[Progress], None]


def unwatched(_: Progress) -> None:
    pass
