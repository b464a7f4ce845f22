import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import skillgauge
from skillgauge.sources import conversations, open_path
from store.database import Store
from store.registry import oddities
from tests.support import hermes_home
from tests.support.claude_home import FOLDER, body, good, reply, say, skill, slash, steps, tool, user, write

NUMBERED = "".join(f"{n:>6}→{line}\n" for n, line in enumerate(hermes_home.DEPLOY.split("\n"), start=1))


@pytest.fixture
def claude(user_home):
    return user_home / ".claude"


def another_job():
    return user("Now publish the handbook.") + good()[1:]


def read_skill():
    return tool("Read", NUMBERED, file_path=f"{FOLDER}/SKILL.md")


def test_every_route_finds_the_use_and_arguments_make_no_new_version(claude):
    write(claude, good())
    write(claude, user("Go."), skill("web:deploy-site"), steps(), say("Live."))
    write(
        claude,
        slash("model", "x"),
        slash("deploy-site", "to staging"),
        body("to staging"),
        steps(),
        say("Live."),
    )
    write(claude, user("Ship it."), read_skill(), steps(), say("Live."))
    uses = [measured.use for measured in skillgauge.score(claude)]
    assert [(u.skill_name, u.loaded_by, u.steps_done) for u in uses] == [
        ("deploy-site", route, 3) for route in ("tool", "tool", "slash", "read")
    ]
    assert len({use.skill_digest for use in uses[:3]}) == 1


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        (lambda: read_skill() + tool("Edit", file_path=f"{FOLDER}/SKILL.md"), "skill_edit"),
        (lambda: read_skill() + tool("Bash", command="git commit -m docs"), "read_only"),
        (
            lambda: tool("Skill", "<tool_use_error>Unknown skill: x</tool_use_error>", True, skill="x"),
            "not_found",
        ),
    ],
)
def test_what_is_no_use(claude, calls, reason):
    write(claude, user("Tidy the wording."), calls(), say("Tidied."))
    assert [measured.use.skipped for measured in skillgauge.score(claude)] == [reason]


@pytest.mark.parametrize(
    ("ending", "outcome", "blame"),
    [
        (
            lambda: (
                tool("Bash", "Exit code 127\nbash: npm: command not found", True, command="npm test")
                + say("Stuck.")
            ),
            "failed",
            "environment",
        ),
        (
            lambda: (
                tool("Bash", "The user doesn't want to proceed", True, command="npm test")
                + user("[Request interrupted by user for tool use]")
            ),
            "interrupted",
            None,
        ),
        (lambda: say("API Error: 529 Overloaded", isApiErrorMessage=True), "failed", "environment"),
    ],
)
def test_endings(claude, ending, outcome, blame):
    write(claude, user("Deploy."), skill(), ending())
    assert [(m.use.outcome, m.use.blame) for m in skillgauge.score(claude)] == [(outcome, blame)]


def test_rows_of_one_reply_are_one_call_with_the_last_count_and_every_tool(claude):
    rows = [
        reply({"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {}}, output=out, message_id="m")
        for n, out in enumerate((2, 2, 300))
    ]
    (session,) = conversations(open_path(write(claude, user("Hi."), *rows))[0], whole=True)
    assert (session.parts[session.id].output, len(list(session.turns[0].calls()))) == (300, 3)


def test_a_subagents_work_and_tokens_belong_to_the_use(claude):
    file = write(
        claude, user("Deploy."), skill(), tool("Agent", "Done.", prompt="Run the steps"), say("Live.")
    )
    write(claude, user("Run the steps"), steps(), say("Done."), session=file.stem, agent="a1")
    (measured,) = skillgauge.score(claude)
    assert (measured.use.steps_done, measured.use.total_tokens) == (3, 7 * 135)


def test_a_fork_counts_nothing_twice_and_results_outlive_the_files(cli, claude):
    history = good()
    files = [write(claude, history), write(claude, history, another_job())]
    assert sum(session["tokens"]["output"] for session in cli.json("trace", claude)["sessions"]) == 100
    cli("scan")
    for file in files:
        file.unlink()
    cli("scan")
    assert [use["skipped"] for use in cli.json("uses")["uses"]] == [None, None]


def test_only_what_changed_is_read_a_half_line_waits_and_odd_records_are_counted(cli, claude, data_folder):
    write(claude, good())
    file = write(claude, good(), [{"type": "hologram"}])
    line = json.dumps(user("That didn't work.")[0])
    with file.open("a") as stream:
        stream.write(line[:40])
    assert cli.json("scan")["sessions"] == 2
    assert cli.json("scan")["sessions"] == 0
    with file.open("a") as stream:
        stream.write(line[40:] + "\n")
    assert cli.json("scan")["sessions"] == 1
    assert "That didn't work." in cli("trace", file).stdout
    with Store(data_folder) as store:
        assert oddities(store, str(claude)) == {"unknown record type 'hologram'": 1}


def test_a_headless_run_takes_its_totals_from_the_result(tmp_path):
    records = [{key: value for key, value in record.items() if key != "timestamp"} for record in good()[1:]]
    result = {"type": "result", "subtype": "success", "duration_ms": 9000, "usage": {"output_tokens": 777}}
    lines = [{"type": "system", "subtype": "init"}, *records, result]
    (tmp_path / "run.txt").write_text(
        "".join(json.dumps({"session_id": "s1", **line}) + "\n" for line in lines)
    )
    (measured,) = skillgauge.score(tmp_path / "run.txt")
    assert (measured.use.session_id, measured.use.output_tokens, measured.use.duration_ms) == (
        "s1",
        777,
        9000,
    )


def test_one_skill_under_two_agents_can_be_compared(cli, claude, home):
    write(claude, good())
    home.add(hermes_home.failing())
    report = cli.json("evaluate", "deploy-site")
    assert {(group["agent"], group["failed"]) for group in report["by_agent"]} == {
        ("claude-code", 0),
        ("hermes", 1),
    }


def test_the_watcher_sees_a_new_project(cli, claude):
    (claude / "projects").mkdir(parents=True)
    with cli.start("daemon") as daemon:
        try:
            deadline = time.monotonic() + 60
            while not cli.json("status")["last_sweep"] and time.monotonic() < deadline:
                pass
            write(claude, good())
            while not (uses := cli.json("uses")["uses"]) and time.monotonic() < deadline:
                pass
        finally:
            daemon.terminate()
    assert [use["inlet"] for use in uses] == ["watcher"]


junk = st.recursive(
    st.none() | st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=2), max_leaves=3
)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 10), st.sampled_from(["type", "message", "uuid", "timestamp", "isMeta"]), junk
        ),
        max_size=4,
    )
)
def test_damaged_records_never_crash_or_add_tokens(tmp_path_factory, damage):
    records = good()
    for position, key, value in damage:
        records[position][key] = value
    file = write(tmp_path_factory.mktemp("claude"), user("Hello."), records)
    assert sum(measured.use.total_tokens or 0 for measured in skillgauge.score(file)) <= 5 * 135


def exit_notice(code):
    return user(f"<task-notification><task-id>b1</task-id><summary>failed with exit code {code}</summary>")


def tokens(cli, claude):
    return sum(sum((session["tokens"] or {}).values()) for session in cli.json("trace", claude)["sessions"])


def test_a_workflows_agents_belong_to_the_use_and_its_journal_is_no_session(cli, claude):
    file = write(
        claude, user("Deploy."), skill(), tool("Workflow", "Launched.", script="run()"), say("Live.")
    )
    agent = write(claude, user("Do the steps"), steps(), say("Done."), session=file.stem, agent="a1")
    (folder := agent.parent / "workflows" / "wf_1").mkdir(parents=True)
    agent.rename(folder / agent.name)
    (folder / "journal.jsonl").write_text('{"type": "started", "agentId": "a1"}\n')
    (measured,) = skillgauge.score(claude)
    assert (measured.use.steps_done, measured.use.total_tokens, tokens(cli, claude)) == (3, 945, 945)


@pytest.mark.parametrize("project", ["-a", "-z"])
@pytest.mark.parametrize(("copied", "added"), [(False, 0), (True, 0), (True, 1), (False, 1)])
def test_a_session_in_two_project_folders_is_read_as_one(cli, claude, project, copied, added):
    file = write(claude, good())
    cli("scan")
    (other := claude / "projects" / project / file.name).parent.mkdir()
    later = [{"type": "custom-title"}, *another_job() * added]
    other.write_text(
        (file.read_text().replace('"type"', '"cwd": "/moved", "type"') if copied else "")
        + "".join(f"{json.dumps(r)}\n" for r in later)
    )
    cli("scan")
    assert [use["skipped"] for use in cli.json("uses")["uses"]] == [None] * (1 + added)
    assert tokens(cli, claude) == 5 * 135 * (1 + added)
    assert cli.json("scan")["sessions"] == 0


def test_a_side_question_does_not_pay_for_the_history_that_it_replays(cli, claude):
    history = good()
    file = write(claude, [{**record, "requestId": "first"} for record in history])
    replayed = [{**record, "requestId": "second"} for record in history]
    write(claude, replayed, user("By the way?"), say("Yes."), session=file.stem, agent="aside_question-1")
    assert [session["tokens"]["output"] for session in cli.json("trace", claude)["sessions"]] == [50, 10]
    assert len(list(skillgauge.score(claude))) == 1


def test_an_advisors_tokens_count(cli, claude):
    (answer,) = say("Hello.")
    usage = answer["message"]["usage"]
    usage["iterations"] = [{**usage, "type": "message"}, {"type": "advisor_message", "input_tokens": 900}]
    write(claude, user("Hi."), [answer])
    assert tokens(cli, claude) == 135 + 900


def test_a_cache_write_that_lasts_an_hour_costs_twice_the_input(claude):
    write(claude, good())
    records = good()
    for record in records:
        record["message"].get("usage", {})["cache_creation"] = {"ephemeral_1h_input_tokens": 20}
    write(claude, records)
    short, lasting = sorted(measured.use.cost_usd for measured in skillgauge.score(claude))
    assert lasting - short == pytest.approx(5 * 20 * (2 - 1.25) * 3 / 1e6)


@pytest.mark.parametrize(
    ("report", "errors", "outcome"),
    [
        (list, 0, "unverified"),
        (lambda: tool("TaskOutput", "<task_id>b1</task_id>\n<exit_code>0</exit_code>"), 0, "verified"),
        (lambda: tool("TaskOutput", "<task_id>b1</task_id>\n<exit_code>1</exit_code>"), 1, "failed"),
        (lambda: tool("TaskOutput", "<task_id>b1</task_id><output>exit code 1</output>"), 0, "unverified"),
        (lambda: exit_notice(2), 1, "failed"),
        (lambda: exit_notice(143), 0, "unverified"),
        (lambda: tool("TaskStop", task_id="b1") + exit_notice(1), 0, "unverified"),
        (lambda: say("Live.") + user("Now the weather?") + exit_notice(1), 0, "unverified"),
    ],
)
def test_a_command_in_the_background_ends_as_it_is_later_reported(claude, report, errors, outcome):
    started = "Command running in background with ID: b1."
    check = tool("Bash", started, command="npm test", run_in_background=True)
    write(claude, user("Deploy."), skill(), steps(), check, report(), say("There it is."))
    assert [(m.use.tool_errors, m.use.outcome) for m in skillgauge.score(claude)] == [(errors, outcome)]


def test_runs_appended_to_one_file_are_a_use_each(tmp_path):
    result = [{"type": "result", "subtype": "success"}]
    file = write(tmp_path, good()[1:], result, good()[1:], result)
    assert [measured.use.steps_done for measured in skillgauge.score(file)] == [3, 3]


def test_only_files_with_a_part_in_a_use_are_decoded(claude):
    file = write(claude, user("Look around."), say("Looking."))
    write(claude, good(), session=file.stem, agent="a1")
    write(claude, user("Look."), say("Nothing."), session=file.stem, agent="a2")
    (session,) = conversations(open_path(claude)[0])
    assert sorted((m.id.partition("/")[2], len(m.turns)) for m in session.family()) == [
        ("", 0),
        ("agent-a1", 1),
        ("agent-a2", 0),
    ]


def test_a_write_to_one_file_has_the_whole_family_read(claude):
    file = write(claude, good())
    write(claude, user("Look."), say("Nothing."), session=file.stem, agent="a1")
    (source,) = open_path(claude)
    (revision,) = source.touched([file])
    assert len(source.read(revision.key).children) == 1
