"""Summarize files at the same time, each in a read-only thread of one Codex process, and get typed answers.

python examples/summarize.py README.md pyproject.toml
"""

import asyncio
import sys

import msgspec

from foureyes.codex import Codex, CodexError


class Summary(msgspec.Struct):
    purpose: str
    risks: list[str]


async def summarize(codex: Codex, path: str) -> str:
    try:
        async with await codex.start_thread(".") as thread:
            summary = await thread.run(f"Summarize the file {path!r}.", output=Summary, timeout=300)
    except CodexError as error:
        return f"{path}: {error}"
    return f"{path}: {summary.purpose} Risks: {len(summary.risks)}. Tokens: {thread.usage.input + thread.usage.output}."


async def main(paths: list[str]) -> None:
    async with Codex() as codex:
        print(*await asyncio.gather(*(summarize(codex, path) for path in paths)), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1:]))
