"""Everything that can happen to a workflow. The store keeps them in order, as JSON."""

from msgspec import Struct

from foureyes.domain.answers import Coverage, Ruling
from foureyes.domain.change import Base
from foureyes.domain.findings import Anchor, Entry, Excerpt
from foureyes.domain.plan import Plan
from foureyes.domain.requests import AnyRequest
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Answer, Outcome, Round, RunState


class Event(Struct, frozen=True, tag=True, tag_field="event"):
    pass


class Began(Event, frozen=True):
    job: AnyRequest


class Ended(Event, frozen=True):
    pass


class Cancelled(Event, frozen=True):
    pass


class Rebased(Event, frozen=True):
    base: Base
    named: bool


class Revisited(Event, frozen=True):
    """The ledger met a tree: other workflows' findings are in it, or closed ones no longer hold."""

    inherited: tuple[Entry, ...]
    reopened: dict[str, str]  # why, by id
    changed: tuple[str, ...] = ()  # waived files that are no longer as they were


class ThreadStarted(Event, frozen=True):
    thread: str


class ThreadDropped(Event, frozen=True):
    """The thread is not ours any more: it was lost, deleted, or handed to a person."""

    thread: str
    lost: bool = False


class Spent(Event, frozen=True):
    usage: Usage
    model: str | None = None


class Answered(Event, frozen=True):
    prompt: str  # a digest
    answer: Answer


class Planned(Event, frozen=True):
    task: str
    plan: Plan
    model: str | None = None
    effort: str | None = None
    notices: tuple[str, ...] = ()


class Place(Struct, frozen=True):
    file: str
    line: int | None
    excerpt: Excerpt | None
    anchors: tuple[Anchor, ...]


class Reviewed(Event, frozen=True, kw_only=True):
    round: Round
    complete: bool = True
    moved: bool = False  # the files changed while the Reviewer read them
    raised: tuple[Entry, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    places: dict[str, Place] = {}  # where the earlier findings are now
    heard: dict[str, str] = {}  # the disputes that were in the prompt


class Adopted(Event, frozen=True):
    """Another workflow's round answers the present request. Its findings come with it."""

    round: Round
    entries: tuple[Entry, ...]


class Recalled(Event, frozen=True):
    """An earlier round answers the present request."""

    key: str


class Stopped(Event, frozen=True):
    """A step ended with no verdict from the Reviewer. It can't be a pass."""

    outcome: Outcome


class Disputed(Event, frozen=True):
    id: str
    text: str


class Waived(Event, frozen=True):
    id: str
    reason: str


class FileWaived(Event, frozen=True):
    """A person accepts a file that can't be read, as it is in this tree."""

    path: str
    tree: str
    reason: str


class Extended(Event, frozen=True):
    """A person granted the round and token limits afresh."""


class Advanced(Event, frozen=True):
    run: RunState
