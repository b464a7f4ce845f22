"""Skills, scripts and refusals, as real Codex records them."""

import json

import pytest

import skillgauge
from tests.agents.codex import NEEDS_CODEX, Codex, ResponsesModel
from tests.agents.model import Reply, answer

pytestmark = NEEDS_CODEX
SKILL = """---
name: stamp
description: Stamps.
---
## Steps

1. Make the folder: `mkdir -p out`
2. Stamp it: `touch out/stamp`
"""
UNSANDBOXED = ("--sandbox", "danger-full-access")
DONE = answer("Stamped.")


@pytest.fixture
def codex(user_home):
    with ResponsesModel() as model:
        codex = Codex(user_home / "agent-home", model)
        (folder := codex.home / "skills" / "stamp").mkdir(parents=True)
        (folder / "SKILL.md").write_text(SKILL)
        yield codex


def shell(command, **arguments):
    return Reply(tool="exec_command", arguments={"cmd": command, **arguments})


def script(*commands):
    lines = (
        f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output);" for command in commands
    )
    return Reply("\n".join(lines), tool="exec")


def uses(codex):
    return [measured.use for measured in skillgauge.score(codex.home)]


def test_a_named_skill_and_a_read_one_are_the_same_version(codex):
    work = [shell("mkdir -p out"), shell("touch out/stamp"), DONE]
    codex.ask("$stamp it", work, *UNSANDBOXED)
    codex.ask(
        "Stamp it.", [shell("cat SKILL.md", workdir=str(codex.home / "skills/stamp")), *work], *UNSANDBOXED
    )
    named, read = uses(codex)
    assert [(use.loaded_by, use.steps_done) for use in (named, read)] == [("slash", 2), ("read", 2)]
    assert (read.skill_digest, read.total_tokens) == (named.skill_digest, sum(map(sum, codex.model.billed)))


@pytest.mark.parametrize(
    ("commands", "outcome"),
    [(["mkdir -p out", "touch out/stamp"], "unverified"), (["touch out/stamp"], "failed")],
)
def test_a_script_that_prints_no_exit_code_still_has_its_commands_judged(codex, commands, outcome):
    codex.ask("$stamp it", [script(*commands), DONE], *UNSANDBOXED, "--enable", "code_mode")
    assert [(use.tool_calls, use.outcome) for use in uses(codex)] == [(len(commands), outcome)]


def test_a_step_that_a_rule_refuses_is_the_environments_fault(codex):
    (rules := codex.home / "rules").mkdir()
    (rules / "default.rules").write_text('prefix_rule(pattern=["touch"], decision="forbidden")')
    codex.ask("$stamp it", [shell("mkdir -p out"), shell("touch out/stamp"), DONE], *UNSANDBOXED)
    assert [(use.outcome, use.blame) for use in uses(codex)] == [("failed", "environment")]
