"""DeepSeek Harness: one marked block in its patch list, which loads the MCP client and our plugin.

dsh has no settings per project, so the block serves every install, and lists where the plugin is to act.
"""

import json
import os
import re
import textwrap
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import SequenceNode

from foureyes.hosts.install.files import File, read
from foureyes.hosts.install.host import SERVER, Route, When, hook_commands, launch_command, launch_settings
from foureyes.hosts.install.skill import skill_file

PLUGIN = Path(__file__).with_name("dsh_plugin.mjs")
EVERYWHERE = "everywhere"

# JSON is YAML, so `json.dumps` quotes the values. dsh keeps API keys from a server unless its entry names them.
BLOCK = """\
# foureyes: begin. Installing again replaces this block.
- insert:
    - id: foureyes-mcp
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: {server}
        transport: stdio
        command: {command}
        args: {args}
        env:
          OPENAI_API_KEY: !!js process.env.OPENAI_API_KEY ?? ''
    - id: foureyes-hooks
      name: {plugin}
      config:{hooks}
# foureyes: end"""
_BLOCK = re.compile(r"\n?^ *# foureyes: begin\b.*?^ *# foureyes: end\b", re.M | re.S)
# A list can't be both `[]` and have entries, so an empty one is commented out while the block is there.
EMPTY_LIST = "[]"
SHELVED_LIST = "# Without foureyes: []"

Hooks = dict[str, dict[str, list[str]]]


def files(project: Path | None, when: When | None) -> list[File]:
    return [
        File(_patch_path(), partial(_rewrite, _scope(project), when), _block),
        skill_file(project / ".dsh" if project else _home(), when),
    ]


def route(project: Path | None) -> Route:
    server, hooks = read(_patch_path(), _configured)
    scope = _scope(project)
    return Route(launch_command(server), hooks[scope]) if scope in hooks else Route(None, {})


def next_steps(project: Path | None) -> list[str]:
    shared = [
        "dsh has no settings per project: the gate acts in this one only, but every session is offered the tools."
    ]
    return [f"Restart dsh, with DSH_HOME={_home()}.", *(shared if project else [])]


def _home() -> Path:
    return Path(os.environ.get("DSH_HOME") or Path.home() / ".dsh")


def _patch_path() -> Path:
    return _home() / "cordis.patch.yml"


def _scope(project: Path | None) -> str:
    return str(project or EVERYWHERE)


def _block(text: str) -> str:
    return found[0].strip("\n") if (found := _BLOCK.search(text)) else ""


def _entries(text: str) -> SequenceNode | None:
    try:
        root = YAML().compose(text)
    except YAMLError as error:
        # Its own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise ValueError("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    if root is not None and not isinstance(root, SequenceNode):
        raise ValueError("it must hold a YAML list")
    return root


def _configured(text: str) -> tuple[dict[str, Any], Hooks]:
    _entries(text)
    match YAML(typ="base").load(_block(text)):
        case None:
            return {}, {}
        case [{"insert": [{"config": dict(server)}, {"config": dict(hooks)}]}]:
            return server, hooks
    raise ValueError("the foureyes block was edited, and must be deleted")


def _rewrite(scope: str, when: When | None, text: str) -> str:
    _, hooks = _configured(text)
    if when:
        return _with_block(text, hooks | {scope: hook_commands("dsh", when)})
    if hooks.pop(scope, None) is None:
        return text
    return _with_block(text, hooks) if hooks else _without_block(text)


def _with_block(text: str, hooks: Hooks) -> str:
    entries = _entries(text)
    if entries and entries.flow_style:
        start, end = entries.start_mark.index, entries.end_mark.index
        if text[start:end] != EMPTY_LIST:
            raise ValueError("its list must have one `- entry` a line, not brackets")
        text, entries = text[:start] + SHELVED_LIST + text[end:], None
    block = textwrap.indent(_render(hooks), " " * (entries.start_mark.column if entries else 0))
    body = text.rstrip("\n")
    if present := _block(text):
        text = text.replace(present, block)
    else:
        text = f"{body}\n{block}{text[len(body) :]}" if body else f"{block}\n"
    _entries(text)
    return text


def _without_block(text: str) -> str:
    text = _BLOCK.sub("", text)
    return text if _entries(text) else text.replace(SHELVED_LIST, EMPTY_LIST)


def _render(hooks: Hooks) -> str:
    quote = partial(json.dumps, ensure_ascii=False)
    lines = []
    for scope, commands in hooks.items():
        lines += [f"{quote(scope)}:", *(f"  {event}: {quote(command)}" for event, command in commands.items())]
    return BLOCK.format(
        server=SERVER,
        plugin=quote(str(PLUGIN)),
        hooks="".join(f"\n        {line}" for line in lines),
        **{key: quote(value) for key, value in launch_settings().items()},
    )
