"""A result on a terminal, in colour."""

from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from foureyes.domain.result import Result
from foureyes.report.outline import Item, Listing, Outline, Section, outline_of
from foureyes.report.prose import pieces
from foureyes.report.syntax import lexer_for
from foureyes.report.wording import Tone

# The terminal's own colours, which suit its background.
COLOURS: dict[Tone, str] = {"good": "green", "bad": "red", "warn": "yellow", "info": "blue", "quiet": "dim"}
WIDEST = 110


def show(result: Result) -> None:
    """Print the whole report to stdout."""
    console = Console()
    for block in _blocks(outline_of(result)):
        console.line()
        console.print(block, width=min(console.width, WIDEST))


def _blocks(outline: Outline) -> Iterator[RenderableType]:
    yield Text.assemble((f" {outline.headline} ", f"bold reverse {COLOURS[outline.tone]}"))
    if outline.explanation:
        yield _prose(outline.explanation)
    facts = _columns(2)
    for name, value in outline.facts.items():
        facts.add_row(Text(name, "dim"), Text(value))
    yield facts
    if outline.summary:
        yield _prose(outline.summary)
    for section in outline.sections:
        yield Group(Text(section.title, "bold"), _items(section))
    if outline.provenance:
        yield Text(outline.provenance, "dim")
    if outline.next_step:
        yield _prose(outline.next_step, "bold")


def _items(section: Section) -> Table:
    table = _columns(2)
    badge_width = 0 if section.roomy else max(len(item.badge) for item in section.items)
    for item in section.items:
        if section.roomy:
            table.add_row()
        mark = Text(item.mark.replace("-", "•"), f"bold {COLOURS[item.tone]}")
        table.add_row(mark, Group(*_item(item, section.roomy, badge_width)))
    return table


def _item(item: Item, roomy: bool, badge_width: int) -> Iterator[RenderableType]:
    badge = Text(f"{item.badge:{badge_width}}  " if item.badge or badge_width else "", COLOURS[item.tone])
    yield Text.assemble(badge, _prose(item.text, "bold" if roomy else ""))
    if item.aside:
        yield Text(item.aside, "dim")
    if item.body:
        yield _prose(item.body)
    if item.listing:
        yield Padding(_listing(item.listing, item.tone), (1, 0, 0, 0), expand=False)


def _listing(listing: Listing, tone: Tone) -> Table:
    code = "\n".join(listing.lines).expandtabs(4)
    lines = Syntax(code, lexer_for(listing.path), theme="ansi_dark").highlight(code).split(allow_blank=True)
    table = _columns(0)
    for gutter, line in zip(listing.gutters(), lines, strict=False):
        style = f"bold {COLOURS[tone]}" if gutter.startswith(">") else "dim"
        table.add_row(Text(gutter.replace(">", "▶").replace("|", "│"), style), line)
    return table


def _columns(gap: int) -> Table:
    """A narrow column, and one that wraps beside it."""
    table = Table.grid(padding=(0, gap, 0, 0))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    return table


def _prose(text: str, style: str = "") -> Text:
    return Text.assemble(*((piece, "" if kind == "words" else "cyan") for kind, piece in pieces(text)), style=style)
