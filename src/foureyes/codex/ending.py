"""Why a Codex process can no longer be talked to."""

import asyncio
import signal
from contextlib import suppress

from foureyes.codex.errors import ConnectionLost, ProcessExited
from foureyes.process import Child
from foureyes.rpc import FrameTooLarge

# An exit closes the pipes a moment before its code and last words are known.
EXIT_SECONDS = 2.0
DIAGNOSTICS_UNAVAILABLE = "(diagnostics unavailable)"


async def why_it_ended(child: Child, output: asyncio.Future[Exception], ended: asyncio.Future[Exception]) -> Exception:
    """Wait until the process exits, a pipe breaks or `ended` is set, and return the error that says so."""
    exited = asyncio.create_task(_exit_error(child))
    broken_input = asyncio.create_task(_input_closed(child))
    try:
        done, _ = await asyncio.wait([exited, broken_input, output, ended], return_when=asyncio.FIRST_COMPLETED)
        cause = (output if output in done else done.pop()).result()
        if not isinstance(cause, FrameTooLarge):
            await asyncio.wait([exited, ended], timeout=EXIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if exited.done():
                return exited.result()
        return ConnectionLost(f"The connection to Codex broke: {cause}. Try again.")
    finally:
        exited.cancel()
        broken_input.cancel()


async def _input_closed(child: Child) -> Exception:
    with suppress(OSError):
        await child.stdin.wait_closed()
    return BrokenPipeError("it closed its input")


async def _exit_error(child: Child) -> Exception:
    code = await child.wait()
    names = {-number: number.name for number in signal.Signals}
    how = f"was killed by {names.get(code, f'signal {-code}')}" if code < 0 else f"exited with code {code}"
    lines = [f"Codex {how}."]
    if last_words := child.stderr.text.strip():
        lines = [f"Codex {how}. Its last output was:", last_words]
    if child.stderr.lost:
        lines.append(DIAGNOSTICS_UNAVAILABLE)
    return ProcessExited("\n".join(lines), code, child.stderr.text)
