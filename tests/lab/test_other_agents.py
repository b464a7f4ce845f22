"""The lab's runner with real Claude Code and Codex, and a scripted model."""

import os

import pytest

from skillgauge.lab.execution import execute
from skillgauge.lab.trial import Bundle, Trial, asking_for
from skillgauge.settings import Lab, Settings
from tests.agents.claude import NEEDS_CLAUDE, Claude, MessagesModel
from tests.agents.codex import NEEDS_CODEX, Codex, ResponsesModel
from tests.agents.headless import PROGRAMS
from tests.agents.model import MODEL, Reply, answer, refuse

STAMP = Bundle(
    "stamp", {"SKILL.md": b"---\nname: stamp\ndescription: Stamps in violet.\n---\nWrite ok to stamp.txt\n"}
)
PATCH = "*** Begin Patch\n*** Add File: stamp.txt\n+ok\n*** End Patch"
AGENTS = {"claude-code": ("claude", Claude, MessagesModel), "codex": ("codex", Codex, ResponsesModel)}


@pytest.fixture(
    params=[pytest.param("claude-code", marks=NEEDS_CLAUDE), pytest.param("codex", marks=NEEDS_CODEX)]
)
def lab(request, user_home, monkeypatch):
    """The settings, and the model that the user's own agent is set to use."""
    program, driver, server = AGENTS[request.param]
    with server() as model:
        agent = driver(user_home / f".{program}", model)
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in agent.env.items():
            monkeypatch.setenv(name, value)
        yield (
            Settings(
                lab=Lab(agent=request.param, executable=str(PROGRAMS / program), model=MODEL, timeout=120)
            ),
            model,
        )


def test_a_skill_is_loaded_and_a_file_written(lab, user_home):
    settings, model = lab
    steps = {
        "claude-code": [
            Reply(tool="Skill", arguments={"skill": "stamp"}),
            Reply(tool="Write", arguments={"file_path": "stamp.txt", "content": "ok\n"}),
        ],
        "codex": [
            Reply(tool="exec_command", arguments={"cmd": "cat $CODEX_HOME/skills/stamp/SKILL.md"}),
            Reply(tool="exec_command", arguments={"cmd": f"apply_patch <<'END'\n{PATCH}\nEND"}),
        ],
    }
    model.play([*steps[settings.lab.agent], answer("盖好了。")])
    before = sorted(user_home.rglob("*"))
    run = execute(Trial("a", asking_for("stamp", "--stamp it"), (STAMP,)), settings)
    assert (run.status, run.answer, run.loaded, run.outputs) == (
        "ok",
        "盖好了。",
        ["stamp"],
        {"stamp.txt": b"ok\n"},
    )
    assert (run.total_tokens, run.model, run.tool_errors) == (sum(map(sum, model.billed)), MODEL, 0)
    assert [measured.use.skill_name for measured in run.uses] == ["stamp"]
    assert sorted(user_home.rglob("*")) == before


def test_a_skill_that_is_offered_and_not_taken_is_not_loaded(lab, user_home):
    settings, model = lab
    if settings.lab.agent == "codex":
        config = user_home / ".codex/config.toml"
        config.write_text("features.omit_skill_descriptions = false\n" + config.read_text())
    model.play([answer("Four.")])
    run = execute(Trial("a", "Two and two?", (STAMP,)), settings)
    assert (run.status, run.answer, run.loaded, run.outputs) == ("ok", "Four.", [], {})
    assert "Stamps in violet." in str(model.requests)


def test_a_refusing_provider_breaks_the_run(lab):
    settings, model = lab
    model.play([refuse(400)])
    run = execute(Trial("a", "Hello"), settings)
    assert run.status == "broken" and "unwell" in run.reason.render()
