"""The scripted model that the real Codex talks to in tests."""

import os
from pathlib import Path

import pytest

from foureyes.testing import ScriptedModel

# Codex offers its tools to the first model directly, and to the second through one tool that runs JavaScript.
DIRECT = "gpt-5.5"
CODE_MODE = "gpt-6.2-sol"


@pytest.fixture
def codex_home(home):
    return Path(os.environ["CODEX_HOME"])


@pytest.fixture
def model(codex_home):
    """A started `ScriptedModel`, which is the provider in the test's CODEX_HOME."""
    with ScriptedModel() as model:
        model.configure(codex_home, model=DIRECT)
        yield model
