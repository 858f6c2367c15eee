"""From the text of `--executor` to a protocol and a command line."""

import os
import shlex
import shutil
from typing import Literal, NamedTuple

from foureyes.codex.errors import CodexNotFound
from foureyes.codex.locate import find_codex
from foureyes.domain.errors import UsageError

SHELL_OPERATORS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1"}


class Spec(NamedTuple):
    protocol: Literal["acp", "claude", "codex", "cmd"]
    argv: list[str]


def parse(spec: str, codex: str | None) -> Spec:
    match spec.split(":", 1):
        case ["claude"]:
            return Spec("claude", [_locate("claude")])
        case ["dsh"]:
            return Spec("acp", [_locate("dsh"), "--profile", "acp"])
        case ["codex"]:
            try:
                return Spec("codex", find_codex(codex))
            except CodexNotFound as error:
                raise UsageError(str(error)) from error
        case ["acp", command] if command.strip():
            return Spec("acp", _split(command))
        case ["cmd", command] if command.strip():
            return Spec("cmd", _split(command))
    raise UsageError(f"{spec!r} is not an executor. Use dsh, claude, codex, acp:COMMAND or cmd:COMMAND.")


def _split(command: str) -> list[str]:
    try:
        program, *args = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise UsageError(f"The executor's command {command!r} can't be read: {error}. Check its quotes.") from error
    if SHELL_OPERATORS.intersection(args):
        raise UsageError(f"An executor's command runs without a shell. Write it as: sh -c {shlex.quote(command)}")
    return [_locate(program), *args]


def _locate(program: str) -> str:
    if found := shutil.which(os.path.expanduser(program)):
        return os.path.abspath(found)
    raise UsageError(f"The executor's program {program!r} was not found. Install it, or put its folder on PATH.")
