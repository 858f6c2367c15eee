"""Running the user's tests and linters, supervised."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from foureyes.domain.workflow import Check
from foureyes.process import spawn
from foureyes.workflow.limits import CHECK_OUTPUT_CHARACTERS

# More is kept than shown, so that a secret which straddles the cut is redacted whole.
KEPT_BYTES = 32 * CHECK_OUTPUT_CHARACTERS
# A git hook sets these for its own repository, and a test that runs git elsewhere would damage that one.
HOOK_VARIABLES = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX")
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL", re.IGNORECASE)
SHORTEST_SECRET = 8


class Output(asyncio.Protocol):
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._kept = bytearray()

    def data_received(self, data: bytes) -> None:
        self._kept += data
        del self._kept[KEPT_BYTES:-KEPT_BYTES]

    def text(self, redact: Callable[[str], str]) -> str:
        text = redact(self._kept.decode(errors="replace"))
        if len(text) <= CHECK_OUTPUT_CHARACTERS:
            return text
        start = CHECK_OUTPUT_CHARACTERS // 4
        return f"{text[:start]}\n[… output left out …]\n{text[start - CHECK_OUTPUT_CHARACTERS :]}"


async def run_check(command: str, folder: Path, timeout: float, records: Path, redact: Callable[[str], str]) -> Check:
    environment = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}
    if os.name == "nt":
        # Through a variable, the command reaches cmd.exe with its own quotes intact.
        argv, environment["FOUREYES_CHECK_COMMAND"] = ["cmd.exe", "/d", "/c", "%FOUREYES_CHECK_COMMAND%"], command
    else:
        argv = ["/bin/sh", "-c", command]
    output, exit_code = Output(), None
    async with spawn(argv, cwd=folder, env=environment, records=records, merge_stderr=True, stdout=output) as child:
        child.stdin.close()
        with suppress(TimeoutError):
            exit_code = await asyncio.wait_for(child.wait(), timeout)
    shown = await asyncio.to_thread(output.text, lambda text: redact(_without_secret_variables(text)))
    return Check(_without_secret_variables(command), exit_code, shown)


def _without_secret_variables(text: str) -> str:
    secrets = {
        value for name, value in os.environ.items() if SECRET_NAME.search(name) and len(value) >= SHORTEST_SECRET
    }
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[withheld]")
    return text
