import os

import pytest
from support.app_server import Puppeteer

from foureyes.codex import Codex


@pytest.fixture
def real_codex(model):
    """The command of the real Codex, which talks to the scripted model."""
    return [os.environ["FOUREYES_CODEX"]]


@pytest.fixture
async def codex(real_codex):
    async with Codex(real_codex) as codex:
        yield codex


@pytest.fixture
async def thread(codex, tmp_path):
    return await codex.start_thread(tmp_path)


@pytest.fixture
async def fake():
    """Makes clients whose App Server does only what the test tells it to."""
    async with Puppeteer() as puppeteer:
        yield puppeteer
