"""Claude Code: the server in one JSON file, the hooks and the permission to call it in another."""

import os
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from foureyes.hosts.install import hooks
from foureyes.hosts.install.files import File, read
from foureyes.hosts.install.host import SERVER, Route, When, hook_commands, launch_command, launch_settings
from foureyes.hosts.install.json_text import Object, child, json_file, load, put
from foureyes.hosts.install.skill import skill_file

PERMISSION = f"mcp__{SERVER}"
INBOX_SECONDS = 7 * 24 * 3600
# `claude -p` doesn't exit while a background hook runs, so only a session with a person in it waits for plans.
IF_ATTENDED = '[ "$CLAUDE_CODE_SESSION_ATTENDED" = 1 ] || exit 0; exec '


def files(project: Path | None, when: When | None) -> list[File]:
    return [
        json_file(_servers_path(project), partial(_set_server, when), _our_server),
        json_file(_settings_path(project), partial(_set_settings, project, when), _our_settings),
        skill_file(_folder(project), when),
    ]


def route(project: Path | None) -> Route:
    return Route(
        read(_servers_path(project), lambda text: launch_command(_server(load(text)))),
        read(_settings_path(project), lambda text: hooks.commands(load(text))),
    )


def hooks_are_disabled(project: Path | None) -> bool:
    """The most specific settings that say anything decide."""
    shared = [_settings_path(project), _folder(project) / "settings.json"] if project else []
    words = (read(path, load).get("disableAllHooks") for path in (*shared, _settings_path(None)))
    return bool(next((word for word in words if word is not None), False))


def next_steps(project: Path | None) -> list[str]:
    private = ["Don't commit .mcp.json or .claude/settings.local.json as they are: they name this machine's Python."]
    return ["Start a new Claude Code session.", *(private if project else [])]


def handlers(commands: Mapping[str, list[str]]) -> hooks.Handlers:
    table = hooks.handlers(commands)
    if "inbox" in commands:
        command = IF_ATTENDED + shlex.join(commands["inbox"])
        inbox = {"type": "command", "command": command, "timeout": INBOX_SECONDS, "asyncRewake": True}
        # A waiter ends when it delivers a plan, so every stop offers a new one.
        for name in ("SessionStart", "Stop"):
            table.setdefault(name, []).append(inbox)
    return table


def _folder(project: Path | None) -> Path:
    return project / ".claude" if project else Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _servers_path(project: Path | None) -> Path:
    return (
        project / ".mcp.json" if project else Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    )


def _settings_path(project: Path | None) -> Path:
    return _folder(project) / ("settings.local.json" if project else "settings.json")


def _server_settings() -> Object:
    # Without `alwaysLoad` the model must search for a tool before it can call it.
    return launch_settings() | {"alwaysLoad": True}


def _server(config: Object) -> Object:
    return child(child(config, "mcpServers", dict), SERVER, dict)


def _set_server(when: When | None, config: Object) -> None:
    servers = child(config, "mcpServers", dict)
    put(servers, SERVER, _server(config) | _server_settings() if when else {})
    put(config, "mcpServers", servers)


def _our_server(config: Object) -> Object:
    ours = {key: value for key, value in _server(config).items() if key in _server_settings()}
    return {"mcpServers": ours and {SERVER: ours}}


def _set_settings(project: Path | None, when: When | None, settings: Object) -> None:
    hooks.register(settings, handlers(hook_commands("claude", when)))
    permissions = child(settings, "permissions", dict)
    _set_listed(permissions, "allow", PERMISSION, bool(when))
    put(settings, "permissions", permissions)
    if project:
        _set_listed(settings, "enabledMcpjsonServers", SERVER, bool(when))


def _our_settings(settings: Object) -> Object:
    allowed = PERMISSION in child(child(settings, "permissions", dict), "allow", list)
    return {
        "hooks": hooks.registered(settings),
        "permissions": allowed and {"allow": [PERMISSION]},
        "enabledMcpjsonServers": SERVER in child(settings, "enabledMcpjsonServers", list) and [SERVER],
    }


def _set_listed(parent: Object, key: str, item: str, listed: bool) -> None:
    items = child(parent, key, list)
    if (item in items) != listed:
        put(parent, key, [*items, item] if listed else [other for other in items if other != item])
