"""Child processes that never leak or hang.

    async with spawn(["any", "program"]) as child:
        receipt = await child.stop()

Names load on first use, so that `launch` and the keeper start without asyncio.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .child import Child as Child
    from .launching import Launch as Launch
    from .launching import launch as launch
    from .receipt import CleanupUnconfirmed as CleanupUnconfirmed
    from .receipt import Member as Member
    from .receipt import Receipt as Receipt
    from .records import Leftover as Leftover
    from .records import discard_record as discard_record
    from .records import list_leftovers as list_leftovers
    from .records import recover_record as recover_record
    from .spawning import spawn as spawn
    from .spawning import start as start
    from .stderr import StderrTail as StderrTail

_MODULES = {
    "Child": "child",
    "CleanupUnconfirmed": "receipt",
    "Launch": "launching",
    "Leftover": "records",
    "Member": "receipt",
    "Receipt": "receipt",
    "StderrTail": "stderr",
    "discard_record": "records",
    "launch": "launching",
    "list_leftovers": "records",
    "recover_record": "records",
    "spawn": "spawning",
    "start": "spawning",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
