"""The end of what a process wrote to stderr."""

import codecs
import threading
from io import RawIOBase

MAX_CHARACTERS = 16_384
READ_BYTES = 65_536
RETRY_SECONDS = 0.02


class StderrTail:
    """The last characters that one process wrote to stderr.

    `text` holds them. `lost` is true after a read error, when some may be missing.
    """

    def __init__(self) -> None:
        self.text = ""
        self.lost = False
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._writers_gone = threading.Event()

    def drain(self, pipe: RawIOBase) -> None:
        """Read the pipe to its end, and close it. Blocks."""
        with pipe:
            while True:
                try:
                    chunk = pipe.read(READ_BYTES)
                except OSError:
                    # Keep trying: a closed pipe would kill the writer, and an unread one would block it.
                    self.lost = True
                    if not self._writers_gone.wait(RETRY_SECONDS):
                        continue
                    chunk = b""
                self.text = (self.text + self._decoder.decode(chunk or b"", final=not chunk))[-MAX_CHARACTERS:]
                if not chunk:
                    return

    def stop_retrying(self) -> None:
        """From now on a read error ends the draining, as nobody is left to write."""
        self._writers_gone.set()
