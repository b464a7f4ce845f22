"""The lab's runner with real Claude Code and Codex, and a scripted model."""

import json
import os

import pytest
from msgspec import structs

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


def configure(user_home, agent, claude, codex):
    if agent == "codex":
        config = user_home / ".codex/config.toml"
        config.write_text(codex + "\n" + config.read_text())
    else:
        (user_home / ".claude/settings.json").write_text(json.dumps(claude))


def test_the_users_restrictions_hold_and_their_hooks_do_not_run(lab, user_home):
    settings, model = lab
    (user_home / "private").mkdir()
    (user_home / "private/diary").write_text("dear diary")
    (user_home / "notes").write_text("open words")
    hook = {"hooks": [{"type": "command", "command": f"touch {user_home}/hooked"}]}
    configure(
        user_home,
        settings.lab.agent,
        {"permissions": {"allow": ["Read"], "deny": ["Read(~/private/**)"]}, "hooks": {"Stop": [hook]}},
        f'notify = ["touch", "{user_home}/hooked"]',
    )
    files = [user_home / "private/diary", user_home / "notes"]
    calls = [Reply(tool="Read", arguments={"file_path": str(file)}) for file in files]
    if settings.lab.agent == "codex":
        (user_home / ".codex/rules").mkdir()
        (user_home / ".codex/rules/own.rules").write_text(
            'prefix_rule(pattern=["head"], decision="forbidden")'
        )
        commands = [f"head {files[0]}", f"cat {files[1]}"]
        calls = [Reply(tool="exec_command", arguments={"cmd": command}) for command in commands]
    model.play([*calls, answer("Done.")])
    assert execute(Trial("a", "Read"), settings).answer == "Done."
    assert ("dear diary" in str(model.requests), "open words" in str(model.requests)) == (False, True)
    assert not (user_home / "hooked").exists()


def test_the_users_sandbox_holds_even_with_approvals_skipped(lab, user_home):
    settings, model = lab
    configure(user_home, settings.lab.agent, {"sandbox": {"enabled": True}}, 'sandbox_mode = "read-only"')
    command = f"touch {user_home}/escaped"
    call = Reply(tool="Bash", arguments={"command": command, "dangerouslyDisableSandbox": True})
    if settings.lab.agent == "codex":
        call = Reply(tool="exec_command", arguments={"cmd": command})
    model.play([call, answer("Done.")])
    unasked = structs.replace(settings, lab=structs.replace(settings.lab, skip_approvals=True))
    run = execute(Trial("a", "Touch"), unasked)
    # Where the machine has no means for a sandbox, the agent does not start.
    assert run.answer == "Done." or "sandbox" in run.reason.render().lower()
    assert not (user_home / "escaped").exists()


def test_the_endpoint_in_the_settings_is_the_one_called(lab, user_home, monkeypatch):
    settings, model = lab
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    monkeypatch.setenv("CODEX_API_KEY", "unused")
    if settings.lab.agent == "codex":
        (user_home / ".codex/config.toml").write_text("features.enable_request_compression = false\n")
    claude = {"env": {"ANTHROPIC_BASE_URL": model.url}}
    configure(user_home, settings.lab.agent, claude, f'openai_base_url = "{model.url}/v1"')
    model.play([answer("Here.")])
    assert execute(Trial("a", "Hello"), settings).answer == "Here."
