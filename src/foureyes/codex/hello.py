"""The first request. Codex is slow to answer it, so it waits in Codex's stdin from before the process starts."""

import json

# The frequent or large ones among those that we don't read. Codex is asked not to send them.
UNWANTED = (
    "configWarning",
    "deprecationNotice",
    "item/fileChange/outputDelta",
    "item/fileChange/patchUpdated",
    "item/reasoning/summaryPartAdded",
    "mcpServer/startupStatus/updated",
    "remoteControl/status/changed",
    "serverRequest/resolved",
    "thread/goal/cleared",
    "thread/readState/changed",
    "thread/settings/updated",
    "thread/started",
    "thread/status/changed",
    "turn/diff/updated",
    "turn/plan/updated",
    "warning",
)

HELLO = {
    "clientInfo": {"name": "foureyes", "version": "1"},
    "capabilities": {"experimentalApi": True, "optOutNotificationMethods": UNWANTED},
}
# As a connection would send its first call.
HELLO_LINE = json.dumps({"id": 1, "method": "initialize", "params": HELLO}, separators=(",", ":")).encode() + b"\n"
