"""What `foureyes doctor` checks: everything that a review needs, short of calling the model."""

import asyncio
import subprocess
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from foureyes import config
from foureyes.codex import Codex, find_codex
from foureyes.codex.readonly import can_read
from foureyes.domain.errors import UsageError
from foureyes.process import CleanupUnconfirmed, discard_record, list_leftovers, recover_record
from foureyes.store import Store
from foureyes.workflow.failures import EXPECTED
from foureyes.workflow.project import Project
from foureyes.workspace import git_program


class Diagnosis(Struct, frozen=True):
    name: str
    state: Literal["ok", "note", "problem"]
    detail: str


class Note(Exception):
    """Worth knowing, and no obstacle to a review."""


async def examine(name: str, check: Awaitable[str]) -> Diagnosis:
    try:
        return Diagnosis(name, "ok", await check)
    except Note as note:
        return Diagnosis(name, "note", str(note))
    except EXPECTED as error:
        return Diagnosis(name, "problem", str(error))


async def diagnose(discard: bool) -> list[Diagnosis]:
    """With `discard`, the records of processes whose end can't be confirmed are dropped."""
    checks: dict[str, Callable[[], str]] = {
        "git": _git,
        "store": _store,
        "settings": _settings,
        "workspace": _workspace,
        "processes": lambda: _processes(discard),
    }
    found = [await examine(name, asyncio.to_thread(check)) for name, check in checks.items()]
    more: list[Diagnosis] = []
    return [*found, await examine("codex", _codex(more)), *more]


def _git() -> str:
    return subprocess.run([git_program(), "--version"], input="", capture_output=True, text=True).stdout.strip()


def _store() -> str:
    with closing(Store(config.state_folder())) as store:
        store.database.check()
        return str(store.database.path)


def _settings() -> str:
    config.load()
    return f"{config.user_file()}{'' if config.user_file().exists() else ' (not there, so the defaults apply)'}"


def _workspace() -> str:
    with Project() as project:
        try:
            base = project.workspace.base()
        except UsageError as error:
            raise Note(str(error)) from error
        config.read(project.workspace.root / config.REPOSITORY_FILE)
        if notices := project.settings(base).notices:
            raise Note(" ".join(notices))
        return f"{project.root}; the base is {base.label}"


def _processes(discard: bool) -> str:
    leftovers = list_leftovers(config.state_folder() / "processes")
    for leftover in leftovers:
        receipt = recover_record(leftover.path)
        if receipt.grade == "unconfirmed" and discard:
            discard_record(leftover.path)
        elif receipt.grade == "unconfirmed":
            raise UsageError(f"{CleanupUnconfirmed(receipt)} Pass --discard for that.")
    return f"cleared the records of {len(leftovers)} earlier processes" if leftovers else "none left behind"


async def _codex(more: list[Diagnosis]) -> str:
    command = find_codex(config.load().settings.codex)
    async with Codex(command) as codex:
        await codex.start()
        more += [await examine("login", _login(codex)), await examine("sandbox", _sandbox(codex))]
    return " ".join(command)


async def _login(codex: Codex) -> str:
    account = await codex.request("account/read")
    if account["account"]:
        return f"logged in ({account['account']['type']})"
    if account["requiresOpenaiAuth"]:
        raise UsageError("Codex is not logged in. Run `foureyes login`.")
    return "the provider needs no OpenAI login"


async def _sandbox(codex: Codex) -> str:
    async with await codex.start_thread(cwd=Path.cwd()) as thread:
        if not await can_read(codex.request, Path.cwd()):
            raise Note("Codex's sandbox can't read files here, so the Reviewer is sent the changed files whole.")
        return f"read-only, and able to read; the model is {thread.model}"
