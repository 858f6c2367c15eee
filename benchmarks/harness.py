"""What the benchmarks share: a scratch machine with an instant model, and interleaved timing."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from time import perf_counter
from unittest import mock

import psutil
from codex_cli_bin import bundled_codex_path

from foureyes.testing import ScriptedModel

CODEX = str(bundled_codex_path())
FOUREYES = str(Path(sys.executable).with_name("foureyes"))
PASS = {"summary": "Fine.", "complete": True, "findings": [], "rulings": [], "requirements": [], "test_gaps": []}
PLAN = {"summary": "Do it.", "steps": ["Edit."], "requirements": [], "assumptions": [], "questions": [], "critique": []}
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}

_edits = itertools.count()


def answer(request):
    return PLAN if request.schema and "steps" in request.schema["properties"] else PASS


@contextmanager
def scratch():
    """A folder and an instant model, with a HOME of their own and a clean environment."""
    with tempfile.TemporaryDirectory(prefix="foureyes-bench-") as name, ScriptedModel() as model:
        folder = Path(name).resolve()
        home = folder / "home"
        model.configure(home / ".codex", model="gpt-6.2-sol")
        model.default = answer
        environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(home), "FOUREYES_CODEX": CODEX}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"}
        with mock.patch.dict(os.environ, environment, clear=True):
            yield folder, model


def call(*command, cwd=None, ok=(0,), input=b"", env=None):
    done = subprocess.run(command, cwd=cwd, input=input, capture_output=True, env=os.environ | (env or {}))
    assert done.returncode in ok, (command, done.returncode, done.stdout[-2000:], done.stderr[-2000:])
    return done.stdout


@contextmanager
def connected(*command, cwd, env=None):
    """A function that makes one request of the MCP server."""
    ids, pipes = itertools.count(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=cwd, env=os.environ | (env or {}), text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def request(method, **params):
            send(id=next(ids), method=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        request("initialize", **GREETING)
        send(method="notifications/initialized")
        yield request


def source(size):
    """About `size` bytes of code that no earlier call gave."""
    edit = next(_edits)
    return "".join(f"value_{n:06} = compute({edit:06}, 'a line of ordinary length')\n" for n in range(size // 60 + 1))


def defects(count, file, severity="high"):
    """Findings of a usual length, each at a line of its own."""
    return [
        {"severity": severity, "title": f"Defect {n}", "body": "It is wrong. " * 22, "file": file, "line": 2 + n}
        for n in range(count)
    ]


def repository(path, files=200):
    for n in range(files):
        file = path / f"d{n // 100}" / f"f{n}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"number = {n}\n")
        os.utime(file, (1e9, 1e9))  # git reads every file that is as new as its index, which real work trees aren't
    for command in (("init", "-q", "-b", "main"), ("add", "-A"), ("-c", "gc.auto=0", "commit", "-qm", "start")):
        call("git", *command, cwd=path)
    return path


def edit(path, size=17_000, files=3):
    """Replace the uncommitted change by a new one."""
    for n in range(files):
        (path / f"new{n}.py").write_text(source(size // files))


def timed(action, *args, **options):
    began = perf_counter()
    action(*args, **options)
    return perf_counter() - began


def interleave(rounds, **measurements):
    """The median of each measurement. They take turns, after one round to warm up."""
    results = [{name: measure() for name, measure in measurements.items()} for _ in range(rounds + 1)][1:]
    return {name: median(result[name] for result in results) for name in measurements}


def peak_memory(*command, cwd):
    """In bytes: the peak RSS of the command's own process, and the peak PSS of its whole tree."""
    process = subprocess.Popen(
        command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    root, own, tree, done = psutil.Process(process.pid), [0], [0], threading.Event()

    def sample():
        while not done.wait(0.01):
            with suppress(psutil.Error, StopIteration, OSError):
                status = Path(f"/proc/{root.pid}/status").read_text().splitlines()
                own.append(1024 * next(int(line.split()[1]) for line in status if line.startswith("VmHWM")))
                tree.append(sum(_pss(each) for each in (root, *root.children(recursive=True))))

    sampler = threading.Thread(target=sample)
    sampler.start()
    code = process.wait()
    done.set()
    sampler.join()
    assert code == 0, (command, code)
    return max(own), max(tree)


def _pss(process):
    with suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


def ms(seconds):
    return f"{seconds * 1000:.0f} ms"


def main(*benchmarks):
    """Run the benchmarks that are named on the command line, or else all."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
