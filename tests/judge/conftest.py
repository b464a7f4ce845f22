import pytest

from skillgauge import settings
from skillgauge.judge import Judge
from tests.support.messages_api import MessagesServer


class Memory(dict):
    put = dict.__setitem__


@pytest.fixture
def server():
    with MessagesServer() as server:
        yield server


@pytest.fixture
def cache():
    return Memory()


@pytest.fixture
def judge(server, cache, monkeypatch):
    """Makes a judge of the loopback server, with any other settings given."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-of-no-known-shape")

    def make(**options):
        config = settings.Judge(
            **{"base_url": server.url, "model": "own", "api_key_env": "ANTHROPIC_API_KEY", **options}
        )
        return Judge(settings.Settings(judge=config, prices={"own": settings.Price(2, 10)}), cache)

    return make
