"""Text from users, diffs and models, made fit to store, compare and print."""

import hashlib
import re

import msgspec

# Control characters but tab and line feed, the marks that reorder text on screen, and lone surrogates.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With whatever a terminal would obey written out as an escape."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    text = " ".join(printable(text).split())
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def well_formed(text: str) -> str:
    """Without the lone surrogates that undecodable arguments bring."""
    return text.encode(errors="replace").decode()


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:32]
