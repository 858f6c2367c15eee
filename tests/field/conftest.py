import json

import pytest
from support.answers import verdict

import foureyes
from foureyes.testing import Shell


class Seen:
    """A review that the model passed, and what the model got to see during it."""

    def __init__(self, result, requests):
        assert result.status == "passed", result
        self.result = result
        self.files = {file.path: file.reason or "sent" for file in result.files}
        self.prompt = requests[0].prompt
        self.outputs = [request.tool_output for request in requests[1:]]
        self.everything = json.dumps([request.body for request in requests])


@pytest.fixture
def review(repo, model):
    """Reviews a folder with a model that runs `commands`, and then finds nothing."""

    async def review(path=repo.path, commands=(), **options):
        earlier = len(model.requests)
        model.script(*map(Shell, commands), verdict())
        return Seen(await foureyes.review(path, **options), model.requests[earlier:])

    return review
