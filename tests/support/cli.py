"""The real command, in a process of its own."""

import json
import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-P", "-m", "foureyes"]


class Done:
    def __init__(self, code, out, err):
        assert "Traceback" not in out + err, out + err
        self.code, self.out, self.err = code, out, err

    @property
    def json(self):
        return json.loads(self.out)

    def __repr__(self):
        return f"exit {self.code}\n{self.out}\n{self.err}"


class Cli:
    def __init__(self, cwd):
        self.cwd = cwd
        self._started = []

    def __call__(self, *args, input=b"", **options):
        return self.finish(self.start(*args, **options), input)

    def start(self, *args, cwd=None, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
        process = subprocess.Popen([*COMMAND, *args], cwd=cwd or self.cwd, env=environment, **pipes | options)
        self._started.append(process)
        return process

    def finish(self, process, input=b""):
        out, err = process.communicate(input)
        return Done(process.returncode, out.decode().replace("\r\n", "\n"), err.decode())

    def at_terminal(self, *args, typing=""):
        """Run on a pseudo-terminal. All that it showed is in `out`."""
        pty = pytest.importorskip("pty")
        ours, theirs = pty.openpty()
        environment = {"TERM": "xterm-256color", "COLUMNS": "120"}
        process = self.start(*args, env=environment, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        os.write(ours, typing.encode())
        shown = b""
        try:
            while data := os.read(ours, 65536):
                shown += data
        except OSError:  # how Linux says that the other side has closed
            pass
        finally:
            os.close(ours)
        return Done(process.wait(), shown.decode(), "")

    def close(self):
        for process in self._started:
            with process:
                process.kill()


@pytest.fixture
def cli(repo):
    """`cli("review", "--json")` runs foureyes in `repo`, and fails on a traceback."""
    cli = Cli(repo.path)
    yield cli
    cli.close()
