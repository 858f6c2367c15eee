"""Codex as a host: the server in `config.toml`, the hooks in `hooks.json`. A hook can't wake it, so it has no inbox."""

import os
import re
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from foureyes.config import PREFIX, Settings
from foureyes.hosts.install import hooks
from foureyes.hosts.install.files import File, read
from foureyes.hosts.install.host import SERVER, Route, When, hook_commands, launch_command, launch_settings
from foureyes.hosts.install.json_text import Object, child, json_file, load
from foureyes.hosts.install.skill import skill_file

# Codex gives a server almost none of its environment unless asked, and the tools must have the gate's settings.
FORWARDED = [
    *(PREFIX + name.upper() for name in ("home", "gate", *Settings.__struct_fields__)),
    *("CODEX_HOME", "OPENAI_API_KEY", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"),
]

# By default Codex waits a second for its servers, and then asks the model without their tools. A server can't ask
# for longer unless it is `required`, and then Codex won't start once foureyes is gone.
GRACE_KEY = "mcp_optional_startup_grace_ms"
GRACE = f"{GRACE_KEY} = 10000  # Added by foureyes, whose server can take over a second to start.\n"

# Our table up to its last setting. Comments after that introduce whatever follows.
_TABLE = re.compile(rf"\n{{0,2}}^\[mcp_servers\.{SERVER}[].].*(?:(?:\n[ \t]*(?:#.*)?\r?)*\n[ \t]*[^\s#[].*)*", re.M)


def files(project: Path | None, when: When | None) -> list[File]:
    folder, handlers = _folder(project), hooks.handlers(hook_commands("codex", when))
    return [
        File(folder / "config.toml", _configured if when else _unconfigured, _our_part),
        json_file(folder / "hooks.json", partial(hooks.register, wanted=handlers), hooks.registered),
        skill_file(folder, when),
    ]


def route(project: Path | None) -> Route:
    return Route(
        read(_folder(project) / "config.toml", lambda text: launch_command(_server(text))),
        read(_folder(project) / "hooks.json", lambda text: hooks.commands(load(text))),
    )


def next_steps(project: Path | None) -> list[str]:
    steps = ["Start Codex and trust the new hooks under /hooks. Until you do, it skips the stop gate without a word."]
    if project:
        steps.append(
            "Trust this project when Codex asks. Don't commit .codex as it is: it names this machine's Python."
        )
    return steps


def _folder(project: Path | None) -> Path:
    return project / ".codex" if project else Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _settings() -> Object:
    return launch_settings() | {"default_tools_approval_mode": "approve", "env_vars": FORWARDED}


def _server(text: str) -> Object:
    return child(child(tomllib.loads(text), "mcp_servers", dict), SERVER, dict)


def _table(settings: Object) -> str:
    return tomlkit.dumps({"mcp_servers": {SERVER: settings}})


def _our_part(text: str) -> str:
    ours = {key: value for key, value in _server(text).items() if key in _settings()}
    return GRACE * (GRACE in text) + (_table(ours) if ours else "")


def _configured(text: str) -> str:
    text = _with_server(text)
    if GRACE_KEY in tomllib.loads(text):
        return text
    # Above every table, but below a `#:schema` line, which editors look for at the very top.
    top = text.index("\n") + 1 if text.startswith("#:") else 0
    return text[:top] + GRACE + text[top:]


def _unconfigured(text: str) -> str:
    return _without_server(text.replace(GRACE, ""))


def _with_server(text: str) -> str:
    present, wanted = _server(text), _settings()
    if not present:
        # As text, since tomlkit can't later take a table out and leave the blank lines and comments as they were.
        body = text.rstrip("\n")
        appended = f"{body}\n\n{_table(wanted).rstrip()}{text[len(body) :]}" if body else _table(wanted)
        with suppress(tomllib.TOMLDecodeError):  # An inline `mcp_servers = {...}` can't be extended from outside.
            if _server(appended):
                return appended
    wanted["env_vars"] = child(present, "env_vars", list)
    wanted["env_vars"] += [name for name in FORWARDED if name not in wanted["env_vars"]]
    document: Any = tomlkit.parse(text)
    server = document["mcp_servers"].setdefault(SERVER, tomlkit.inline_table())
    server.update({key: value for key, value in wanted.items() if present.get(key) != value})
    return tomlkit.dumps(document)


def _without_server(text: str) -> str:
    if not _server(text):
        return text
    document: Any = tomlkit.parse(text)
    del document["mcp_servers"][SERVER]
    reformatted, cut = tomlkit.dumps(document), _TABLE.sub("", text)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(cut) == tomllib.loads(reformatted):
            return cut
    return reformatted
