"""A result as plain text, for a pipe, a log or another agent."""

from collections.abc import Iterator, Sequence

from foureyes.domain.dossier import Dossier
from foureyes.domain.result import Result
from foureyes.report.logs import defuse
from foureyes.report.outline import Item, Section, outline_of


def render(dossiers: Sequence[Dossier]) -> str:
    return f"\n\n{'=' * 72}\n\n".join(as_text(dossier.result) for dossier in dossiers) + "\n"


def as_text(result: Result) -> str:
    """The whole report, with no final line feed. Lines are not wrapped."""
    outline = outline_of(result)
    blocks = (
        f"{outline.headline}\n{outline.explanation}".rstrip(),
        "\n".join(f"{name}: {value}" for name, value in outline.facts.items()),
        outline.summary,
        *map(_section, outline.sections),
        outline.provenance,
        outline.next_step,
    )
    return defuse("\n\n".join(filter(None, blocks)))


def _section(section: Section) -> str:
    gap = "\n\n" if section.roomy else "\n"
    return gap.join((f"{section.title}:", *("\n".join(_item(item)) for item in section.items)))


def _item(item: Item) -> Iterator[str]:
    yield " ".join(filter(None, (item.mark, item.badge and f"[{item.badge}]", item.text)))
    details = [line for text in (item.aside, item.body) if text for line in text.split("\n")]
    if item.listing:
        details += item.listing.drawn()
    for line in details:
        yield f"{'':{len(item.mark)}} {line}".rstrip()
