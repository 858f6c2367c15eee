import os
import sys

import pytest
from support.processes import no_survivors

from foureyes.process import sweep


@pytest.fixture(autouse=True)
def witness(home):
    with no_survivors() as witness:
        yield witness


@pytest.fixture(params={"linux": ["proven", "swept"], "win32": ["proven"]}.get(sys.platform, ["swept"]))
def grade(request, monkeypatch):
    """The grade of a clean stop, once for each way that this system can hold a tree."""
    if request.param == "swept" and sys.platform == "linux":
        from foureyes.process import unix

        # Without ctypes and pidfds, Linux takes the path that macOS does.
        hobble = "import os, sys; sys.modules['ctypes'] = None; vars(os).pop('pidfd_open', None); "
        monkeypatch.setattr(unix, "BOOTSTRAP", hobble + unix.BOOTSTRAP)
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    return request.param


@pytest.fixture
def impatient(monkeypatch):
    """Give up on an unkillable process sooner, for as long as the returned patch isn't undone."""
    with monkeypatch.context() as patch:
        patch.setattr("foureyes.process.unix.VERDICT_SECONDS", 0)
        patch.setattr(sweep, "KILL_SECONDS", 0.05)
        yield patch


@pytest.fixture
def records(tmp_path):
    return tmp_path / "records"
