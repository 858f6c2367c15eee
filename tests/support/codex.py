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


@pytest.fixture(params=[DIRECT, CODE_MODE], ids=["direct", "code_mode"])
def shape(request):
    """A model's name, once for each shape of Codex's tools."""
    return request.param


def trusting(folder):
    """The TOML with which a user trusts a project."""
    return f"[projects.'{folder}']\ntrust_level = 'trusted'\n"


async def output_of(step, model, thread):
    """Run a turn in which the model makes one tool call, and return what the call gave it."""
    model.script(step, "Done.")
    await thread.run("Go on.")
    return model.requests[-1].tool_output


async def each_opening(codex, cwd, **options):
    """A started thread, its fork, and then the first one resumed. Run a turn on each."""
    thread = await codex.start_thread(cwd, ephemeral=False, **options)
    yield thread
    yield await thread.fork(ephemeral=False)
    await thread.close()
    yield await codex.resume_thread(thread.id, cwd, **options)


async def has_feature(codex, name):
    """For what differs between the versions of Codex that we support."""
    features = (await codex.request("experimentalFeature/list", {"limit": 500}))["data"]
    return any(each["name"] == name and each["enabled"] for each in features)
