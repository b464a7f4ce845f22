"""The ways in which Claude Code starts a skill, and what it does to the text."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import skillgauge
from skillgauge.skills.procedure import read_plan
from skillgauge.sources.claude.template import unfilled
from tests.support.claude_home import (
    BODY,
    FOLDER,
    body,
    good,
    reply,
    say,
    skill,
    slash,
    steps,
    tool,
    user,
    write,
)
from tests.support.hermes_home import DEPLOY


@pytest.fixture
def claude(user_home):
    return user_home / ".claude"


def uses(claude):
    return [measured.use for measured in skillgauge.score(claude)]


def launch():
    return tool("Skill", "Launching skill: deploy-site", skill="deploy-site")


def notice(text):
    return user(text, isMeta=True)


@pytest.mark.parametrize(
    "again",
    [
        lambda: launch() + notice("Skill /deploy-site is already loaded above; instructions unchanged."),
        lambda: slash("deploy-site") + notice("Skill /deploy-site was loaded earlier (see the reminder)"),
        lambda: launch() + notice("(Re-invocation of /deploy-site — the arguments are new.)") + body(),
    ],
)
def test_a_second_start_is_a_second_use_of_the_same_version(claude, again):
    write(claude, good(), user("Now the other site."), again(), steps(), say("Live."))
    first, second = uses(claude)
    assert (second.skill_digest, second.steps_done) == (first.skill_digest, 3)


def test_a_forked_skill_is_one_use_with_its_subagents_work(claude):
    forked = tool("Skill", 'Skill "deploy-site" completed (forked execution).', skill="deploy-site")
    file = write(claude, user("Deploy."), forked, say("Live."))
    write(claude, body(), steps(), say("Done."), session=file.stem, agent="a1")
    assert [(u.loaded_by, u.steps_done, u.total_tokens) for u in uses(claude)] == [("tool", 3, 6 * 135)]


@pytest.mark.parametrize(
    ("opening", "route"),
    [
        (body, "slash"),
        (
            lambda: (
                user("Deploy.")
                + notice(
                    "<command-name>deploy-site</command-name>\n<skill-format>true</skill-format>\n"
                    f"Base directory for this skill: {FOLDER}\n\n{BODY}"
                )
            ),
            "auto",
        ),
    ],
)
def test_a_skill_that_only_a_subagent_is_given_is_found(claude, opening, route):
    file = write(claude, user("Go."), say("Live."))
    write(claude, opening(), steps(), say("Done."), session=file.stem, agent="a1")
    assert [(u.skill_name, u.loaded_by, u.steps_done) for u in uses(claude)] == [("deploy-site", route, 3)]


BROKEN = 'Shell command failed for pattern "!`sitegen --version`": bash: sitegen: command not found'


@pytest.mark.parametrize(
    "start",
    [
        lambda: user("Deploy.") + tool("Skill", BROKEN, True, skill="deploy-site") + say("Stuck."),
        lambda: slash("deploy-site") + user(f"<local-command-stderr>Error: {BROKEN}</local-command-stderr>"),
    ],
)
def test_a_skill_that_breaks_as_it_loads_has_failed(claude, start):
    write(claude, start())
    (use,) = uses(claude)
    assert (use.skill_name, use.outcome, use.blame, use.skill_digest) == (
        "deploy-site",
        "failed",
        "environment",
        None,
    )


def test_a_file_named_in_the_prompt_and_then_followed_is_a_use(claude):
    file = {"type": "file", "filename": f"{FOLDER}/SKILL.md", "content": {"file": {"content": DEPLOY}}}
    write(claude, user("See @SKILL.md"), [{"type": "attachment", "attachment": file}], steps(), say("Live."))
    assert [(u.loaded_by, u.steps_done, u.skipped) for u in uses(claude)] == [("read", 3, None)]


def test_words_typed_while_it_works_are_heard(claude):
    queued = [{"type": "attachment", "attachment": {"type": "queued_command", "prompt": "这次不用评测"}}]
    write(claude, user("Deploy."), tool("Read", file_path="notes"), queued, skill(), steps(), say("Live."))
    assert [(m.use.skipped, m.use.loaded_by) for m in skillgauge.score(claude)] == [("opt_out", "tool")]


@pytest.mark.parametrize(
    ("prompt", "looked_at", "skipped"),
    [
        ("Summarize notes.deploy-site", "/work/notes.deploy-site", None),
        ("Review my notes with deploy-site", "/work/notes.md", None),
        ("Explain deploy-site", "/work/notes.md", "read_only"),
        ("What is in .deploy-site?", f"{FOLDER}/notes.md", "read_only"),
        ("Explain the deploy-site skill", "/work/notes.md", "read_only"),
    ],
)
def test_a_skills_name_in_a_question_is_not_enough_to_skip_it(claude, prompt, looked_at, skipped):
    write(claude, user(prompt), skill(), tool("Read", file_path=looked_at), say("It says little."))
    assert [use.skipped for use in uses(claude)] == [skipped]


def test_call_ids_that_a_gateway_repeats_do_not_merge_sessions(cli, claude):
    for _ in range(2):
        call = reply(
            {"type": "tool_use", "id": "Skill:0", "name": "Skill", "input": {"skill": "deploy-site"}}
        )
        result = user([{"type": "tool_result", "tool_use_id": "Skill:0", "content": "Launching"}])
        write(claude, user("Deploy."), call, result, body(), steps(), say("Live."))
    assert cli.json("scan")["scored"] == len(cli.json("uses")["uses"]) == 2


TEMPLATE = "Branch: !`git branch`\n1. Run `ship $1 --to $2 --prod`\n2. Tell $ARGUMENTS about it."


@given(st.lists(st.text("ab1 中-\n`", max_size=6), min_size=4, max_size=4))
def test_whatever_fills_the_file_on_disk_is_one_version(tmp_path_factory, values):
    folder = tmp_path_factory.mktemp("ship")
    (folder / "SKILL.md").write_text(f"---\nname: ship\n---\n{TEMPLATE}\n", encoding="utf-8")
    filled = "Branch: {}\n1. Run `ship {} --to {} --prod`\n2. Tell {} about it.".format(*values)
    assert unfilled(filled, values[3], str(folder)) == (TEMPLATE, True)


def test_a_file_that_was_edited_since_is_not_taken_for_the_text(tmp_path):
    (file := tmp_path / "SKILL.md").write_text("Ship $1 now.")
    assert unfilled("Ship docs now.", "docs", str(tmp_path)) == ("Ship $1 now.", True)
    for changed, (text, sure) in enumerate([("Ship $ARGUMENTS", True), ("Mail !`whoami`", False)]):
        file.write_text(text)
        os.utime(file, (changed, changed))
        assert unfilled("Ship docs now.", "docs", str(tmp_path)) == ("Ship $ARGUMENTS now.", sure)


@pytest.mark.parametrize(
    ("filled", "arguments", "expected"),
    [
        ("See 1234, not 12345.", "1234", ("See $ARGUMENTS, not 12345.", True)),
        ("1. See 1.", "1", ("1. See 1.", False)),
        ("To prod with --prod.", "prod", ("To $ARGUMENTS with --prod.", True)),
        ("把周报发出去", "周报", ("把$ARGUMENTS发出去", True)),
        ("From a to b.", "a b", ("From a to b.", False)),
    ],
)
def test_with_no_file_the_arguments_are_taken_out_where_they_show(filled, arguments, expected):
    assert unfilled(filled, arguments, None) == expected


def test_a_preloaded_skill_that_is_not_needed_is_no_use(claude):
    tags = "<command-name>deploy-site</command-name>\n<skill-format>true</skill-format>\n"
    file = write(claude, user("Go."), say("Found."))
    work = user("Find the config."), notice(tags + BODY), tool("Grep", pattern="port"), say("Found.")
    write(claude, *work, session=file.stem, agent="a1")
    assert [use.skipped for use in uses(claude)] == ["read_only"]


def test_a_skills_text_that_a_person_pasted_is_no_use(claude):
    write(claude, user(f"Base directory for this skill: {FOLDER}\n\n{BODY}\nIs this clear?"), say("Yes."))
    assert uses(claude) == []


def test_only_a_command_that_runs_as_the_skill_loads_is_no_step():
    plan = read_plan("## Steps\n\n1. See !`git status`\n2. For `#REF!` errors, run `python recalc.py`")
    assert [snippet.command.program for snippet in plan.snippets] == ["recalc.py"]


def test_a_version_that_the_file_showed_is_kept_after_the_file_changes(cli, claude, tmp_path):
    (file := tmp_path / "SKILL.md").write_text(f"Branch: !`git branch`\n{BODY}")
    filled = notice(f"Base directory for this skill: {tmp_path}\n\nBranch: main\n{BODY}")
    session = write(claude, slash("deploy-site"), filled, steps(), say("Live.")).stem
    cli("scan")
    (before,) = cli.json("uses")["uses"]
    file.write_text("Rewritten on !`date`")
    write(claude, user("Thanks."), say("Welcome."), session=session)
    cli("scan")
    (after,) = cli.json("uses")["uses"]
    assert (after["outcome"], after["skill_digest"]) == ("verified", before["skill_digest"])
    assert before["skill_digest"]


def test_an_edit_through_a_powershell_variable_is_an_edit(claude):
    edit = tool("PowerShell", command=f"$p = '{FOLDER}/SKILL.md'; Set-Content -Path $p -Value x")
    write(claude, user("Shorten step two."), skill(), edit, say("Shortened."))
    assert [use.skipped for use in uses(claude)] == ["skill_edit"]
