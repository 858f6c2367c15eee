"""A scripted model, so that the real Codex can run in a test with no login and no network."""

from foureyes.testing.model import ScriptedModel
from foureyes.testing.request import Request
from foureyes.testing.steps import Cut, Hold, HttpError, Message, Shell, Step, StreamFailure, ToolCall, Usage
from foureyes.testing.strict import schema_violation

__all__ = [
    "Cut",
    "Hold",
    "HttpError",
    "Message",
    "Request",
    "ScriptedModel",
    "Shell",
    "Step",
    "StreamFailure",
    "ToolCall",
    "Usage",
    "schema_violation",
]
