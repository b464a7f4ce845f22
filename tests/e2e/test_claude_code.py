"""Each way of starting a skill, as real Claude Code records it."""

import json

import pytest

import skillgauge
from tests.agents.claude import NEEDS_CLAUDE, Claude, MessagesModel
from tests.agents.model import Reply, answer

pytestmark = NEEDS_CLAUDE
STEPS = "## Steps\n\n1. Make the folder: `mkdir -p out`\n2. Stamp it: `touch out/stamp`\n"
WORK = [Reply(tool="Bash", arguments={"command": command}) for command in ("mkdir -p out", "touch out/stamp")]
LOAD = Reply(tool="Skill", arguments={"skill": "stamp"})
DONE = answer("Stamped.")


@pytest.fixture
def claude(user_home):
    with MessagesModel() as model:
        yield Claude(user_home / ".claude", model)


def install(claude, body=STEPS, front=""):
    (folder := claude.home / "skills" / "stamp").mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\nname: stamp\ndescription: Stamps.\n{front}---\n{body}")


def ask(claude, prompt, *replies, options=()):
    return claude.ask(prompt, replies, "--allowedTools", "Bash,Skill,Agent,Read", *options)


def uses(path):
    return [measured.use for measured in skillgauge.score(path)]


def test_a_second_start_in_one_session_is_the_same_version(claude):
    install(claude)
    ask(claude, "Stamp it.", LOAD, *WORK, DONE)
    for prompt, replies in (("Another one.", [LOAD]), ("/stamp", [])):
        ask(claude, prompt, *replies, *WORK, DONE, options=["--continue"])
    found = uses(claude.home)
    assert [(use.loaded_by, use.steps_done) for use in found] == [("tool", 2), ("tool", 2), ("slash", 2)]
    assert len({use.skill_digest for use in found}) == 1


def test_a_turn_that_is_taken_back_is_superseded_and_a_built_in_is_no_skill(claude):
    install(claude)
    session = ask(claude, "Hello.", DONE)
    greeting = next(record["uuid"] for record in claude.output if record["type"] == "assistant")
    ask(claude, "/stamp", *WORK, DONE, options=["--continue"])
    ask(claude, "/init", DONE, options=["--resume", session, "--resume-session-at", greeting])
    ask(claude, "/stamp", *WORK, DONE, options=["--continue"])
    assert [(use.skill_name, use.skipped) for use in uses(claude.home)] == [
        ("stamp", "superseded"),
        ("stamp", None),
    ]


def test_what_is_filled_into_a_custom_command_makes_no_new_version(claude):
    (folder := claude.home / "commands").mkdir(parents=True)
    (folder / "stamp.md").write_text(f"Process: !`echo $$`\nFor $0, then $1.\n\n{STEPS}")
    for arguments in ("a b", ""):
        ask(claude, f"/stamp {arguments}", *WORK, DONE)
    first, second = uses(claude.home)
    assert first.skill_digest == second.skill_digest is not None


def test_what_is_filled_in_makes_no_new_version(claude):
    install(
        claude, f"Process: !`echo $$`\nFor $0, then $1: $ARGUMENTS. See ${{CLAUDE_SKILL_DIR}}.\n\n{STEPS}"
    )
    for arguments in ("a b", "1 周报", ""):
        ask(claude, f"/stamp {arguments}", *WORK, DONE)
    found = uses(claude.home)
    assert [(use.steps_done, use.departures) for use in found] == [(2, 0)] * 3
    assert len({use.skill_digest for use in found} - {None}) == 1


@pytest.mark.parametrize(
    ("prompt", "replies"), [("Stamp it.", [LOAD, *WORK, DONE, DONE]), ("/stamp", [*WORK, DONE])]
)
def test_a_forked_skill_has_its_subagents_steps_and_tokens(claude, prompt, replies):
    install(claude, front="context: fork\n")
    ask(claude, prompt, *replies)
    (use,) = uses(claude.home)
    assert (use.steps_done, use.outcome, use.total_tokens) == (
        2,
        "unverified",
        sum(map(sum, claude.model.billed)),
    )


def test_a_skill_that_a_subagent_preloads_is_found(claude):
    install(claude)
    (folder := claude.home / "agents").mkdir()
    (folder / "clerk.md").write_text("---\nname: clerk\ndescription: Files.\nskills: stamp\n---\nBe brief.")
    task = {
        "subagent_type": "clerk",
        "description": "Stamp",
        "prompt": "Stamp it.",
        "run_in_background": False,
    }
    ask(claude, "Have it stamped.", Reply(tool="Agent", arguments=task), *WORK, DONE, DONE)
    assert [(use.skill_name, use.loaded_by, use.steps_done) for use in uses(claude.home)] == [
        ("stamp", "auto", 2)
    ]


@pytest.mark.parametrize(
    ("prompt", "replies"), [("Stamp it.", [LOAD, answer("It won't load.")]), ("/stamp", [])]
)
def test_a_skill_that_breaks_as_it_loads_has_failed(claude, prompt, replies):
    install(claude, f"Ink: !`no-such-inkpad --level`\n\n{STEPS}")
    ask(claude, prompt, *replies)
    assert [(use.outcome, use.blame) for use in uses(claude.home)] == [("failed", "environment")]


def test_a_file_named_with_an_at_sign_and_followed_is_a_use(claude):
    install(claude)
    ask(claude, f"Do as @{claude.home}/skills/stamp/SKILL.md says", *WORK, DONE)
    assert [(use.loaded_by, use.steps_done) for use in uses(claude.home)] == [("read", 2)]


def test_a_step_that_fails_in_the_background_fails_the_use(claude):
    install(claude)
    sent_off = Reply(tool="Bash", arguments={"command": "touch out/stamp", "run_in_background": True})
    ask(claude, "/stamp", sent_off, Reply(tool="Bash", arguments={"command": "sleep 1"}), DONE, DONE)
    assert [(use.outcome, use.tool_errors) for use in uses(claude.home)] == [("failed", 1)]


def printed(claude, tmp_path):
    (file := tmp_path / "run.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in claude.output))
    return uses(file)


def test_the_printed_stream_gives_the_same_use_as_the_session(claude, tmp_path):
    install(claude)
    ask(claude, "Stamp it.", LOAD, *WORK, DONE)
    for (use,) in (printed(claude, tmp_path), uses(claude.home)):
        assert (use.steps_done, use.total_tokens) == (2, sum(map(sum, claude.model.billed)))


def test_a_subagents_use_is_found_though_the_stream_leaves_out_its_text_and_its_end(claude, tmp_path):
    install(claude)
    task = {"description": "Stamp", "prompt": "Stamp it.", "run_in_background": False}
    ask(claude, "Have it stamped.", Reply(tool="Agent", arguments=task), LOAD, *WORK, DONE, DONE)
    (use,) = printed(claude, tmp_path)
    assert (use.skill_digest, use.outcome, use.tokens_estimated) == (None, "unverified", True)
