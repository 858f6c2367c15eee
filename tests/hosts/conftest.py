import pytest
from support.hosting import HostSession, Server


@pytest.fixture
def session(cli):
    return HostSession(cli, "first").start()


@pytest.fixture
def serve(repo):
    servers = []

    def serve(cwd=repo.path, **options):
        servers.append(Server(cwd, **options))
        return servers[-1]

    yield serve
    for server in servers:
        server.close()
