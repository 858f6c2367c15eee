"""Choosing how to highlight a file."""

from functools import cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer


def lexer_for(path: str) -> Lexer:
    name = PurePosixPath(path)
    return _lexer(f"file{name.suffix}" if name.suffix else name.name)


@cache  # Pygments tries every one of its patterns for each name.
def _lexer(name: str) -> Lexer:
    return (find_lexer_class_for_filename(name) or TextLexer)(stripnl=False)
