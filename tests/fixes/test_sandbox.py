"""The chat skill's commands in real Codex, whose sandbox lets nothing write to our data folder."""

import re

from tests.agents.codex import NEEDS_CODEX, Codex, ResponsesModel
from tests.agents.model import Reply, answer
from tests.support.broken_edit import EDITED

pytestmark = NEEDS_CODEX


def test_reading_works_and_a_change_is_refused(cli, file, user_home):
    with ResponsesModel() as model:
        codex = Codex(user_home / ".codex", model)
        cli("install", "--agent", "codex", "--no-service")
        text = (codex.home / "skills/skillgauge/SKILL.md").read_text("utf-8")
        lines = re.findall(r"```bash\n(.+)\n", text.replace("<name>", "deploy-site").replace(" '<id>'", ""))
        calls = [Reply(tool="exec_command", arguments={"cmd": c, "yield_time_ms": 30_000}) for c in lines[:4]]
        codex.ask("Fix it.", [*calls, answer("Done.")], "--sandbox", "read-only")
    results = [i["output"] for i in model.requests[-1]["input"] if i["type"] == "function_call_output"]
    wanted = ("## What to change", "(skillgauge fix ", "+2. Build it", "outside the sandbox")
    assert [words in result for words, result in zip(wanted, results, strict=True)] == [True] * 4, results
    assert file.read_text() == EDITED
