"""Tying a finding to code, so that it can be recognised after edits and in other workflows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice

from foureyes.domain.findings import Anchor, Entry, Excerpt
from foureyes.domain.hunks import Hunks

EXCERPT_MARGIN = 2
EXCERPT_WIDTH = 400
ANCHOR_LENGTHS = range(8, 400)  # long enough not to be found by chance
MAX_ANCHORS = 20
TRAILING_COMMENT = re.compile(r"(?<=\S)[ \t]+(?:#|//).*")


class Source:
    """A file's text, in the forms that all of its findings share."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return [text.rstrip("\r")[:EXCERPT_WIDTH] for text in self.text.removesuffix("\n").split("\n")]

    @cached_property
    def squeezed(self) -> str:
        return _squeeze(self.text)


NO_SOURCE = Source("")


def excerpt_of(source: Source | None, line: int | None) -> Excerpt | None:
    if source is None or line is None:
        return None
    lines = source.lines
    if not 1 <= line <= len(lines):
        return None
    start = max(1, line - EXCERPT_MARGIN)
    return Excerpt(start, tuple(lines[start - 1 : line + EXCERPT_MARGIN]))


def line_now(entry: Entry, source: Source | None) -> int | None:
    """Where the finding's line is after edits: the nearest line with its text, or else where it was."""
    if source is None or entry.line is None or entry.excerpt is None:
        return entry.line
    was, text = entry.line, entry.excerpt.lines[entry.line - entry.excerpt.start]
    lines = source.lines
    same = (number for number, each in enumerate(lines, 1) if each == text)
    return min(same, key=lambda number: abs(number - was), default=min(was, len(lines)))


def anchors_for(file: str, line: int | None, base: str, changes: Sequence[Hunks]) -> tuple[Anchor, ...]:
    """The changed code nearest to the finding. One outside the change could be due to any file's edit."""
    causes = [each for each in changes if each.change.path == file and each.change.patch] or changes
    anchors = (_anchor(each, line or 1, base) for each in causes)
    return tuple(islice(filter(None, anchors), MAX_ANCHORS))


def is_there(entry: Entry, tree: str, sources: Mapping[str, Source]) -> bool:
    """Whether the finding's code is in the tree. `sources` has the text of its anchors' files, where they exist."""
    return any(
        anchor.text in sources.get(anchor.path, NO_SOURCE).squeezed if anchor.text else anchor.path not in sources
        for anchor in entry.anchors
        if tree != anchor.base
    )


def moved_into(added: str, entries: Iterable[Entry]) -> list[Entry]:
    """Those whose code is among these added lines, whatever its file is called now."""
    code = _squeeze(added)
    return [entry for entry in entries if any(anchor.text and anchor.text in code for anchor in entry.anchors)]


def waiver_holds(entry: Entry, tree: str, sources: Mapping[str, Source]) -> bool:
    """A waiver covers the lines that the person saw."""
    if entry.excerpt is None:
        return is_there(entry, tree, sources)
    lines = sources.get(entry.file, NO_SOURCE).lines
    return "\n".join(("", *entry.excerpt.lines, "")) in "\n".join(("", *lines, ""))


def _anchor(hunks: Hunks, line: int, base: str) -> Anchor | None:
    change = hunks.change
    if change.kind == "deleted":
        return Anchor(base, change.path, "")
    kept, centre = hunks.kept, hunks.nearest_edit(line) or 0
    # Where lines were only removed, what is new is that their neighbours now meet.
    added = centre in kept and kept[centre].mark == "+"
    for margin in range(0 if added else 1, EXCERPT_MARGIN + 2):
        text = _squeeze("\n".join(kept[n].text for n in range(centre - margin, centre + margin + 1) if n in kept))
        if len(text) >= ANCHOR_LENGTHS.start:
            break
    if text:
        return Anchor(base, change.path, text[: ANCHOR_LENGTHS.stop])
    return Anchor(base, change.old_path, "") if change.old_path else None


def _squeeze(code: str) -> str:
    """Without white space or the comments that end lines, so that editing those sheds no finding."""
    return "".join(TRAILING_COMMENT.sub("", code).split())
