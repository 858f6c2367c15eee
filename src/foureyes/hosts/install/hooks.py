"""Our entries in the `hooks` table that Claude Code defined and Codex adopted."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from foureyes.hosts.install.json_text import Object, child, put

# Each of our events, with the host's name for it and the seconds that the host allows.
EVENTS = {
    "session-start": ("SessionStart", 60),
    "stop": ("Stop", 900),
    "session-end": ("SessionEnd", 3),  # The most that Codex allows.
}

_OURS = re.compile(r"(?:.*; exec )?(?P<command>.* -m foureyes hook (?P<event>[a-z-]+) --host \w+)")

Handlers = dict[str, list[Object]]


def handlers(commands: Mapping[str, list[str]]) -> Handlers:
    return {
        name: [{"type": "command", "command": shlex.join(commands[event]), "timeout": timeout}]
        for event, (name, timeout) in EVENTS.items()
        if event in commands
    }


def register(settings: Object, wanted: Handlers) -> None:
    """Make `wanted` the only handlers of ours in `settings`."""
    table, present = child(settings, "hooks", dict), registered(settings)
    for name in wanted | present:
        if wanted.get(name) != present.get(name):
            groups = [rest for group in child(table, name, list) for rest in _without_ours(group)]
            put(table, name, groups + ([{"hooks": wanted[name]}] if name in wanted else []))
    put(settings, "hooks", table)


def registered(settings: Object) -> Handlers:
    table = child(settings, "hooks", dict)
    found = {name: [each for group in child(table, name, list) for each in _ours(group)] for name, _ in EVENTS.values()}
    return {name: ours for name, ours in found.items() if ours}


def commands(settings: Object) -> dict[str, list[str]]:
    matches = (_OURS.fullmatch(handler["command"]) for ours in registered(settings).values() for handler in ours)
    return {match["event"]: shlex.split(match["command"]) for match in matches if match}


def _ours(group: Any) -> list[Object]:
    match group:
        case {"hooks": list(entries)}:
            return [
                entry for entry in entries if isinstance(entry, dict) and _OURS.fullmatch(str(entry.get("command")))
            ]
    return []


def _without_ours(group: Any) -> list[Any]:
    if not (ours := _ours(group)):
        return [group]
    others = [handler for handler in group["hooks"] if handler not in ours]
    return [group | {"hooks": others}] if others else []
