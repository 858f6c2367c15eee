"""Nineteen process and stream faults, against foureyes and three other ways to talk to a child. Linux only.

    python benchmarks/faults.py [--client NAME]... [--fault NAME]...

A client passes if it gives the right reply or error, closes within the time limit, and leaves no process behind.
Exits 1 if foureyes fails a case.
"""

import argparse
import fcntl
import os
import select
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fault_fixtures.clients import CLIENTS

FAULTS = {
    "ignores-eof-and-term": "Ignores EOF and TERM",
    "launcher-exits-first": "The launcher exits first",
    "late-grandchild": "A daemon born after the launcher's exit",
    "born-during-shutdown": "A child born during shutdown",
    "setsid-daemon": "A double-forked daemon",
    "grandchild-holds-pipes": "Exits while a grandchild holds the pipes",
    "fork-chain": "A fork chain",
    "stopped-child": "A stopped child",
    "owner-killed": "The owner is killed",
    "owner-group-killed": "The owner's group is killed",
    "split-utf8": "UTF-8 split across writes",
    "invalid-utf8-then-flood": "Invalid UTF-8, then a flood",
    "50mb-stderr-line": "A 50 MB line on stderr",
    "junk-on-stdout": "Junk on stdout",
    "20mb-frame": "A 20 MB frame",
    "stdout-closed": "Closes stdout",
    "stdin-never-read": "Never reads stdin",
    "exit-42": "Exit 42 with last words",
    "emfile": "EMFILE at each step of the spawn",
}
OWNER = Path(__file__).parent / "fault_fixtures" / "owner.py"
TIME_LIMIT = 20
# After a close, time for signals that were already sent to act. A killed owner can't wait, so its tree gets longer.
SETTLE_SECONDS, ORPHAN_SECONDS = 1, 6
AT_ONCE = 4


def tree_ends(lock: Path, seconds: float) -> bool:
    """Whether the lock that every process of the fixture holds comes free. No scan of pids could be as sure."""
    deadline = time.monotonic() + seconds
    with lock.open() as file:
        while time.monotonic() < deadline:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.02)
            else:
                return True
    return False


def judge(client: str, fault: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        lock = Path(folder, "alive")
        lock.touch()
        command = [sys.executable, OWNER, client, fault, folder]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, start_new_session=True
        ) as owner:
            try:
                if not select.select([owner.stdout], [], [], TIME_LIMIT)[0]:
                    return "hangs"
                outcome = owner.stdout.readline().strip() or "crashes"
                patience = ORPHAN_SECONDS if fault.startswith("owner") else SETTLE_SECONDS
                return "leaks" if outcome == "ok" and not tree_ends(lock, patience) else outcome
            finally:
                owner.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--client", action="append", choices=CLIENTS)
    parser.add_argument("--fault", action="append", choices=FAULTS)
    arguments = parser.parse_args()
    clients, faults = arguments.client or list(CLIENTS), arguments.fault or list(FAULTS)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        cells = {(client, fault): pool.submit(judge, client, fault) for fault in faults for client in clients}
        print(f"| Fault (uid {os.getuid()}) | {' | '.join(clients)} |\n|{'---|' * (len(clients) + 1)}")
        for fault in faults:
            print(f"| {FAULTS[fault]} | {' | '.join(cells[c, fault].result() for c in clients)} |", flush=True)
    passed = {client: sum(cells[client, fault].result() == "ok" for fault in faults) for client in clients}
    print(f"| **Passed, of {len(faults)}** | {' | '.join(map(str, passed.values()))} |")
    return int(passed.get("foureyes", len(faults)) < len(faults))


if __name__ == "__main__":
    sys.exit(main())
