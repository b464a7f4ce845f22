"""Two agents for the lab: real Hermes with a scripted model, and a quick command for arithmetic."""

import json
import sys
from typing import NamedTuple

import pytest

from skillgauge.lab.cases import Case
from tests.agents.hermes import EXECUTABLE, Hermes
from tests.agents.model import ScriptedModel, answer


class Asked(NamedTuple):
    """`results` are those of the tools called so far; `system` holds the index of skills."""

    prompt: str
    results: list[str]
    system: str
    model: str


class PolicyModel(ScriptedModel):
    """Answers each request by `policy(Asked)`, so that runs may go on side by side."""

    def reply_to(self, request):
        said = {
            role: [str(m.get("content")) for m in request["messages"] if m["role"] == role]
            for role in ("system", "user", "tool")
        }
        asked = Asked("".join(said["user"][:1]), said["tool"], "".join(said["system"]), request["model"])
        return self.policy(asked) if request.get("tools") else answer("Noted."), [
            100 * len(request["messages"]),
            20,
            640,
            0,
        ]


def case_of(name, prompt, *checks, **rest):
    return Case(id=str(name), prompt=prompt, type="positive", checks=checks, **rest)


def write_lab_settings(data_folder, **values):
    data_folder.mkdir(exist_ok=True)
    lines = [f"{key} = {json.dumps(value)}" for key, value in values.items()]
    (data_folder / "config.toml").write_text("\n".join(["[lab]", *lines, ""]), encoding="utf-8")


@pytest.fixture
def hermes(user_home, data_folder, monkeypatch):
    """The user's Hermes, which the lab takes its provider from. Set `hermes.model.policy`."""
    with PolicyModel() as model:
        agent = Hermes(user_home / ".hermes", model)
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
            monkeypatch.setenv(name, agent.env[name])
        write_lab_settings(data_folder, executable=str(EXECUTABLE))
        yield agent


@pytest.fixture
def command_agent(tmp_path, data_folder):
    """Makes the lab's agent a Python program, which has `prompt`, `skills` (a Path) and `model`."""

    def use(source):
        script = tmp_path / "agent.py"
        opening = "import sys, pathlib\nprompt, skills, model = sys.argv[1:]\nskills = pathlib.Path(skills)\n"
        script.write_text(opening + source, encoding="utf-8")
        write_lab_settings(
            data_folder,
            agent="command",
            command=[sys.executable, str(script), "{prompt}", "{skills}", "{model}"],
        )

    return use
