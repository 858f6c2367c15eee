"""What supervision costs, and whether it wears. Linux only.

    python benchmarks/supervision.py [cost] [stop] [cycles]

cost    Time and memory that the keepers add to a spawn.
stop    Stopping a tree of 1,000 processes with proof, beside the recipe in psutil's documentation.
cycles  1,000 starts and stops with random faults. Exits 1 on a survivor, or on growth in descriptors, tasks or memory.
"""

import asyncio
import gc
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from statistics import median

import psutil
from harness import interleave, main

from foureyes.process import Child, spawn, start

SPAWNS, TREE_SIZES, STOPS, CYCLES, WARM_UP_CYCLES = 100, (3, 100, 1000), 7, 1000, 100
MAX_MEMORY_GROWTH = 2 * 2**20
LINGER = "sleep 55"


def blocking(function):
    return wraps(function)(lambda *arguments: asyncio.run(function(*arguments)))


def keepers_of(child: Child) -> list[psutil.Process]:
    return psutil.Process(child.pid).parents()[:2]


@blocking
async def cost() -> None:
    ours, stops, bare = [], [], []
    for _ in range(SPAWNS):
        began = time.perf_counter()
        async with spawn(["cat"]) as child:
            started = time.perf_counter()
        ours.append(started - began)
        stops.append(time.perf_counter() - started)

        began = time.perf_counter()
        process = await asyncio.create_subprocess_exec("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        bare.append(time.perf_counter() - began)
        await process.communicate(b"\n")
    async with spawn(["cat"]) as child:
        pss = sum(keeper.memory_full_info().pss for keeper in keepers_of(child))
    print(f"spawn {median(ours) * 1000:.1f} ms (asyncio alone {median(bare) * 1000:.1f} ms)", end=", ")
    print(f"stop {median(stops) * 1000:.1f} ms, both keepers {pss / 1e6:.1f} MB PSS")


def tree_of(size: int) -> list[str]:
    """A shell and its children. On EOF the shell alone exits."""
    return ["sh", "-c", f"for _ in $(seq {size - 1}); do {LINGER} & done; echo; read _"]


@blocking
async def stop_with_proof(size: int) -> float:
    async with spawn(tree_of(size)) as child:
        await child.stdout.readline()
        await asyncio.sleep(0.2)  # Let the last children finish starting.
        began = time.perf_counter()
        receipt = await child.stop()
        took = time.perf_counter() - began
    assert (receipt.grade, len(receipt.killed)) == ("proven", size - 1)
    return took


def stop_with_psutil(size: int) -> float:
    with subprocess.Popen(tree_of(size), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as root:
        root.stdout.readline()
        time.sleep(0.2)
        began = time.perf_counter()
        parent = psutil.Process(root.pid)
        processes = [*parent.children(recursive=True), parent]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        # The recipe's wait_procs also waits for init to reap the orphans, which isn't psutil's doing. Stop sooner.
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.001)
        return time.perf_counter() - began


def stop() -> None:
    for size in TREE_SIZES:
        times = interleave(STOPS, ours=partial(stop_with_proof, size), theirs=partial(stop_with_psutil, size))
        ours, theirs = times["ours"] * 1000, times["theirs"] * 1000
        print(f"stop {size} processes: {ours:.1f} ms with proof, psutil {theirs:.1f} ms ({theirs / ours:.2f}x)")


# Each prints a line once it is set up, and then waits.
CHILDREN = (
    "echo; read _",
    f"echo; exec {LINGER}",
    f"trap '' TERM; {LINGER} & echo; {LINGER}",
    f"(setsid {LINGER} &); echo; read _",
    f"echo; read _; setsid {LINGER} &",
    f"trap '' TERM; (setsid {LINGER} &); echo; exec >&- 2>&-; {LINGER}",
    "echo; exec timeout 55 cat /dev/urandom >&2",
)
FAULTS = (
    *("none", "missing program", "cancel start", "cancel stop", "unread input"),
    *("kill root", "stop root", "kill inner", "kill outer", "kill both", "stop keepers"),
)


async def cycle(chance: random.Random, records: Path, env: dict[str, str]) -> str:
    fault = chance.choice(FAULTS)
    argv = ["/no/such/program"] if fault == "missing program" else ["sh", "-c", chance.choice(CHILDREN)]
    try:
        async with asyncio.timeout(chance.uniform(0, 0.02) if fault == "cancel start" else None):
            child = await start(argv, env=env, grace=0.01, records=records)
    except (FileNotFoundError, TimeoutError):
        return "never started"
    async with child:
        await child.stdout.readline()
        root, (inner, outer) = psutil.Process(child.pid), keepers_of(child)
        steps = {
            "unread input": [lambda: child.stdin.write(bytes(2**20))],
            "kill root": [root.kill],
            "stop root": [root.suspend],
            "kill inner": [inner.kill],
            "kill outer": [outer.kill],
            "kill both": [outer.suspend, inner.kill, outer.kill],
            "stop keepers": [outer.suspend, inner.suspend],
        }
        for step in steps.get(fault, ()):
            step()
        if fault == "cancel stop":
            with suppress(TimeoutError):
                await asyncio.wait_for(child.stop(), chance.uniform(0, 0.01))
        return (await child.stop()).grade


def usage() -> dict[str, int]:
    time.sleep(0.1)  # Threads that have delivered their result are still on their way out.
    gc.collect()
    me = psutil.Process()
    counts = {"descriptors": me.num_fds(), "tasks": len(asyncio.all_tasks()), "threads": threading.active_count()}
    return counts | {"children": len(me.children()), "memory": me.memory_info().rss}


def survivors(variable: str) -> int:
    count = sum(variable in (process.info["environ"] or ()) for process in psutil.process_iter(["environ"]))
    psutil.process_iter.cache_clear()  # Or everyone's environments would count as our memory.
    return count


@blocking
async def cycles() -> None:
    chance, grades, survived = random.Random(1), Counter(), 0
    variable = f"CYCLES_{os.getpid()}"
    with tempfile.TemporaryDirectory() as folder:
        for number in range(-WARM_UP_CYCLES, CYCLES):
            if number == 0:
                before, grades = usage(), Counter()
            grades[await cycle(chance, Path(folder), {**os.environ, variable: "1"})] += 1
            survived += survivors(variable)
        records = len(os.listdir(folder))
    growth = {name: amount - before[name] for name, amount in usage().items()}
    print(f"{CYCLES} cycles: {dict(grades)}; survivors {survived}, records left {records}; growth {growth}")
    if survived or records or growth.pop("memory") > MAX_MEMORY_GROWTH or max(growth.values()) > 0:
        sys.exit(1)


if __name__ == "__main__":
    main(cost, stop, cycles)
