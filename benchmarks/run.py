"""Every timing benchmark, in about eight minutes: `uv run python benchmarks/run.py`."""

import subprocess
import sys
from pathlib import Path

SCRIPTS = ("commands", "hosts", "client", "snapshot", "growth", "report", "supervision")

if __name__ == "__main__":
    for script in SCRIPTS:
        print(f"\n== {script}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py")], check=True)
