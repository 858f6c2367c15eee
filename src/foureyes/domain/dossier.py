"""All that a full report shows."""

from msgspec import Struct

from foureyes.domain.change import FileChange
from foureyes.domain.result import Result
from foureyes.domain.workflow import Round


class Dossier(Struct, frozen=True):
    """`changes` is the diff from the base to the result's tree, and None if git no longer has those trees."""

    result: Result
    rounds: tuple[Round, ...] = ()
    changes: tuple[FileChange, ...] | None = None
