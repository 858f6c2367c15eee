"""git's bytes as valid text, and back."""

import re

# `\udce9` is how an undecodable byte from the command line is spelled.
_ESCAPED_BYTE = rb"\\(?:x|udc)(5c|[89a-f][0-9a-f])"


def as_text(data: bytes) -> str:
    r"""Valid text, in which a NUL or a byte outside UTF-8 is spelled like `\xe9`."""
    return data.decode(errors="backslashreplace").replace("\0", "\\x00")


def path_text(path: bytes) -> str:
    """Like `as_text`, but no two paths give the same text."""
    return as_text(re.sub(_ESCAPED_BYTE, lambda escape: rb"\x5c" + escape[0][1:], path))


def path_bytes(path: str) -> bytes:
    """Undoes `path_text`."""
    return re.sub(_ESCAPED_BYTE, lambda escape: bytes([int(escape[1], 16)]), path.encode(errors="backslashreplace"))
