"""Run any command for at most some seconds, and leave nothing of it behind.

python examples/supervise.py 2 sh -c 'sleep 60 & echo started; wait'
"""

import asyncio
import sys
from contextlib import suppress

from foureyes.process import spawn


async def supervise(seconds: float, argv: list[str]) -> None:
    async with spawn(argv, merge_stderr=True, grace=0.5) as child:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while output := await child.stdout.read(65536):
                    sys.stdout.buffer.write(output)
                    sys.stdout.flush()
                await child.wait()
        receipt = await child.stop()
        print(f"exit code {await child.wait()}, cleanup {receipt.grade}")
        for member in receipt.killed:
            print(f"had to kill {member}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    asyncio.run(supervise(float(sys.argv[1]), sys.argv[2:]))
