import pytest

from skillgauge.judge import DIMENSIONS
from tests.support.broken_edit import EDITED, broken
from tests.support.hermes_home import good
from tests.support.messages_api import MessagesServer


@pytest.fixture
def history(home, tmp_path, monkeypatch):
    """A home in which an edit broke deploy-site, seen from an empty working folder."""
    home.install(EDITED)
    for messages in [good()] * 5 + [broken()] * 3:
        home.add(messages)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return home


@pytest.fixture
def reviewer(monkeypatch):
    """Stands in for the judge's usual endpoint. It gives a skill 4 for everything, and finds one issue."""
    issue = {"summary": "vague", "severity": "low", "evidence": "Upload it", "suggestedFix": "Say where."}
    ratings = {name: {"score": 4, "reason": "Sound."} for name in DIMENSIONS}
    with MessagesServer() as server:
        server.script({"dimensions": ratings, "issues": [issue]})
        monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server
