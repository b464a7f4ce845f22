import pytest

from skillgauge.sources import open_home
from store.database import Store
from tests.agents.claude import NEEDS_CLAUDE, Claude, MessagesModel
from tests.agents.codex import NEEDS_CODEX, Codex, ResponsesModel
from tests.agents.hermes import eventually
from tests.agents.model import Reply, answer


@pytest.mark.parametrize(
    ("name", "driver", "server", "step"),
    [
        pytest.param(
            "claude-code",
            Claude,
            MessagesModel,
            Reply(tool="Bash", arguments={"command": "pwd"}),
            marks=NEEDS_CLAUDE,
            id="claude-code",
        ),
        pytest.param(
            "codex",
            Codex,
            ResponsesModel,
            Reply(tool="exec_command", arguments={"cmd": "pwd"}),
            marks=NEEDS_CODEX,
            id="codex",
        ),
    ],
)
def test_the_real_agent_reports_its_turn_once(cli, user_home, data_folder, name, driver, server, step):
    with server() as model:
        agent = driver(user_home / "我的 agent", model)
        cli("install", "--agent", name, "--home", agent.home, "--no-service")
        session = agent.ask("Where are we?", [step, answer("Here.")])
        assert len(model.billed) == 2
    with Store(data_folder) as store:
        rows = eventually(lambda: store.rows("SELECT home, session_id, inlet FROM inbox"), "the hook's row")
    assert [tuple(row) for row in rows] == [(str(agent.home), session, "hook")]
    assert [revision.key for revision in open_home(agent.home).revisions()] == [session]
