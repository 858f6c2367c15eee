"""Tying a finding to code, so that it can be recognised after edits and in other workflows."""

from collections.abc import Iterable, Mapping, Sequence

from foureyes.domain.change import FileChange
from foureyes.domain.findings import Anchor, Entry, Excerpt
from foureyes.domain.hunks import lines_of

EXCERPT_MARGIN = 2
EXCERPT_WIDTH = 400
ANCHOR_LENGTHS = range(16, 400)  # long enough not to be found by chance


def excerpt_of(source: str | None, line: int | None) -> Excerpt | None:
    if source is None or line is None:
        return None
    lines = _shown(source)
    if not 1 <= line <= len(lines):
        return None
    start = max(1, line - EXCERPT_MARGIN)
    return Excerpt(start, tuple(lines[start - 1 : line + EXCERPT_MARGIN]))


def line_now(entry: Entry, source: str | None) -> int | None:
    """Where the finding's line is after edits: the nearest line with its text, or else where it was."""
    if source is None or entry.line is None or entry.excerpt is None:
        return entry.line
    was, text = entry.line, entry.excerpt.lines[entry.line - entry.excerpt.start]
    lines = _shown(source)
    same = (number for number, each in enumerate(lines, 1) if each == text)
    return min(same, key=lambda number: abs(number - was), default=min(was, len(lines)))


def anchor_for(file: str, line: int | None, base: str, changes: Sequence[FileChange]) -> Anchor:
    """The changed code nearest to the finding. One outside the change is tied to the change's first edit."""
    for change in sorted(changes, key=lambda change: change.path != file):
        lines = list(lines_of(change.patch))
        kept = [each for each in lines if each.mark != "-"]
        edited = [each.number for each in lines if each.mark != " "]
        if not (kept and edited):
            continue
        centre = min(edited, key=lambda number: abs(number - (line or 1)))
        # Where lines were only removed, what is new is that their neighbours now meet.
        added = any(each.mark == "+" and each.number == centre for each in kept)
        for margin in range(0 if added else 1, EXCERPT_MARGIN + 2):
            text = _squeeze(each.text for each in kept if abs(each.number - centre) <= margin)
            if len(text) >= ANCHOR_LENGTHS.start:
                break
        return Anchor(base, change.path, text[: ANCHOR_LENGTHS.stop])
    return Anchor(base, file, "")


def is_there(anchor: Anchor, tree: str, sources: Mapping[str, str]) -> bool:
    """Whether the anchored code is in `sources`: the text of its file, and of those that it may have moved to."""
    if tree == anchor.base:
        return False
    if not anchor.text:
        return anchor.path not in sources  # the change only deleted files
    return any(anchor.text in _squeeze([source]) for source in sources.values())


def waiver_holds(entry: Entry, tree: str, sources: Mapping[str, str]) -> bool:
    """A waiver covers the lines that the person saw."""
    if entry.excerpt is None:
        return is_there(entry.anchor, tree, sources)
    lines = _shown(sources.get(entry.file, ""))
    return "\n".join(("", *entry.excerpt.lines, "")) in "\n".join(("", *lines, ""))


def _shown(source: str) -> list[str]:
    return [text.rstrip("\r")[:EXCERPT_WIDTH] for text in source.removesuffix("\n").split("\n")]


def _squeeze(lines: Iterable[str]) -> str:
    """Without white space, so that reformatting sheds no finding."""
    return "".join("".join(lines).split())
