"""OpenAI Codex as a read-only Planner and Reviewer.

    result = await foureyes.review(path, base="main")

Names load on first use, so that importing a lower layer loads nothing above it.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from foureyes.domain.errors import FoureyesError as FoureyesError
    from foureyes.domain.errors import UsageError as UsageError
    from foureyes.domain.findings import Finding as Finding
    from foureyes.domain.progress import Progress as Progress
    from foureyes.domain.result import Result as Result
    from foureyes.workflow.api import answer as answer
    from foureyes.workflow.api import plan as plan
    from foureyes.workflow.api import review as review

__version__ = "0.1.0"

_MODULES = {
    "Finding": "domain.findings",
    "FoureyesError": "domain.errors",
    "Progress": "domain.progress",
    "Result": "domain.result",
    "UsageError": "domain.errors",
    "answer": "workflow.api",
    "plan": "workflow.api",
    "review": "workflow.api",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
