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
    files = [write(claude, history), write(claude, history, good())]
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
    assert [use["outcome"] for use in cli.json("uses")["uses"]] == ["unverified", "failed"]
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
