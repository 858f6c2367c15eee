"""A report that fits in a pull-request comment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from foureyes.domain.dossier import Dossier
from foureyes.report.logs import defuse
from foureyes.report.outline import Item, Listing, Outline, outline_of
from foureyes.report.prose import pieces, unlinked
from foureyes.report.wording import Tone

LIMIT = 65_536  # GitHub's limit on a comment, in characters; counting bytes stays below it
SIGNS: dict[Tone, str] = {"good": "✅", "bad": "❌", "warn": "⚠️", "info": "🔹", "quiet": ""}
CUT = "*Shortened to fit in a comment. `foureyes report --format html` has everything.*"

INLINE_MARKUP = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])")
# What opens a block at the start of a line. GitLab runs a comment's line that starts with `/` as a command.
BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=#/:]))", re.MULTILINE)


def render(dossiers: Sequence[Dossier]) -> str:
    """Where the whole is too long, findings lose their details, and then the last of them go. Verdicts stay."""
    outlines = [outline_of(dossier.result) for dossier in dossiers]
    overview = _overview(outlines) if len(outlines) > 1 else []
    for detailed in (None, 20, 0):
        blocks = (*overview, *(block for each in outlines for block in _blocks(each, detailed)))
        document = defuse("\n\n".join(blocks if detailed is None else (*blocks, CUT))) + "\n"
        if len(document.encode()) <= LIMIT:
            return document
    return "\n\n".join((*_as_much_as_fits(map(defuse, blocks)), CUT)) + "\n"


def as_markdown(text: str) -> str:
    """Printable prose that shows as it was written."""
    return "\n\n".join(filter(None, _paragraphs(text)))


def _paragraphs(text: str) -> Iterator[str]:
    words = ""
    for kind, piece in (*pieces(text), ("block", "")):
        if kind != "block":
            words += f"`{piece}`" if kind == "code" else INLINE_MARKUP.sub(r"\\\g<0>", unlinked(piece))
            continue
        # Indentation would open a code block, in which the escapes would show.
        yield BLOCK_MARKUP.sub(r"\1\\", "\n".join(line.strip() for line in words.strip().split("\n")))
        yield piece and _fenced(piece)
        words = ""


def _overview(outlines: Sequence[Outline]) -> list[str]:
    rows = (f"- {SIGNS[each.tone]} {as_markdown(f'{each.name}: {each.headline}')}" for each in outlines)
    return [f"# {len(outlines)} reviews", "\n".join(rows)]


def _blocks(outline: Outline, detailed: int | None) -> Iterator[str]:
    """`detailed` is how many items of a section keep their body and listing."""
    yield f"## {SIGNS[outline.tone]} {as_markdown(outline.headline)}"
    yield from filter(None, (as_markdown(outline.explanation), as_markdown(outline.summary)))
    yield "\n".join(f"- **{name}:** {as_markdown(value)}" for name, value in outline.facts.items())
    for section in outline.sections:
        yield f"### {section.title}"
        in_full = section.items[:detailed] if section.roomy else []
        yield from map(_in_full, in_full)
        if in_brief := section.items[len(in_full) :]:
            yield "\n".join(map(_in_brief, in_brief))
    if outline.next_step:
        yield as_markdown(outline.next_step)
    if outline.provenance:
        yield f"<sub>{as_markdown(outline.provenance)}</sub>"


def _in_full(item: Item) -> str:
    parts = (f"#### {_title(item)}", as_markdown(item.aside), as_markdown(item.body), _listing(item.listing))
    return "\n\n".join(filter(None, parts))


def _in_brief(item: Item) -> str:
    bullet = item.mark if item.mark.endswith(".") else "-"
    return f"{bullet} {_title(item, item.aside)}"


def _title(item: Item, aside: str = "") -> str:
    label = " ".join(filter(None, (item.mark if item.mark.isalnum() else "", item.badge)))
    text = as_markdown(f"{item.text} ({aside})" if aside else item.text)
    return f"**{label}** · {text}" if label else text


def _listing(listing: Listing | None) -> str:
    if listing is None:
        return ""
    return _fenced("\n".join(listing.lines if listing.start is None else listing.drawn()))


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _as_much_as_fits(blocks: Iterable[str]) -> Iterator[str]:
    """Only a list is cut short, between its items: half a code block or span would let its text out as markup."""
    room = LIMIT - len(CUT) - len("\n\n\n")
    for block in blocks:
        encoded = block.encode()
        if len(encoded) > room:
            if block.startswith("- "):
                yield encoded[:room].rpartition(b"\n")[0].decode()
            return
        room = max(0, room - len(encoded) - len("\n\n"))
        yield block
