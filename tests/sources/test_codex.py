import json
import sys
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skillgauge
from skillgauge.session import Tokens
from skillgauge.sources import conversations
from skillgauge.sources.codex import home as codex
from skillgauge.sources.codex.records import Payload
from tests.support.codex_home import START, Rollout, exited

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
SKILL = "---\nname: tidy\ndescription: Tidies.\n---\n1. Run `make tidy`."
PATH = "/u/.agents/skills/tidy/SKILL.md"
SCRIPT = "Script completed\nWall time 0.1 seconds\nOutput:\n"


@pytest.fixture
def rollout(tmp_path):
    return Rollout(tmp_path).ask("Tidy up")


def read(rollout):
    return codex.open_files([rollout.file]).read(rollout.id, whole=True)


def calls(rollout):
    return [call for turn in read(rollout).turns for call in turn.calls()]


def test_an_unchanged_total_is_no_new_usage(rollout):
    session = read(rollout.say("a").bill(1).bill(0).bill(0).say("b").bill(2))
    assert [reply.tokens.total for reply in session.turns[0].replies] == [1100, 2200]
    assert session.parts == {rollout.id: Tokens(1800, 300, 1200, 0)}


def test_a_fork_leaves_out_what_it_replays(rollout, tmp_path):
    rollout.inject("tidy", SKILL).shell("make tidy").answer()
    fork = Rollout(tmp_path, START + 60, forked_from_id=rollout.id).replay(rollout)
    session = read(fork.ask("More").bill(0).answer())
    assert [(turn.prompt, turn.loads) for turn in session.turns] == [("More", [])]
    assert session.parts[fork.id].total == 1100


def test_a_subagent_hangs_from_its_call(rollout, tmp_path):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": rollout.id}}}
    child = Rollout(tmp_path, START + 1, source=source).ask("Look").answer()
    rollout.call("spawn_agent", {"message": "Look"}, json.dumps({"agent_id": child.id})).answer()
    [session] = conversations(codex.open_home(tmp_path), whole=True)
    assert next(session.turns[0].calls()).children == session.children
    assert [(c.id, c.turns[0].human) for c in session.children] == [(child.id, False)]
    assert session.parts[rollout.id].total == 2200


def test_a_command_ends_in_a_later_poll(rollout):
    running = "Chunk ID: a\nProcess running with session ID 7\nOutput:\nstarting\n"
    rollout.call("exec_command", {"cmd": "make"}, running)
    assert calls(rollout)[0].status == "pending"
    command, poll = calls(rollout.call("write_stdin", {"session_id": 7}, exited(2, "broken")))
    assert (command.status, command.exit_code, command.seconds) == ("error", 2, 2)
    assert (command.output, poll.status) == ("starting\nbroken", "ok")


@pytest.mark.parametrize(
    ("output", "status", "code"),
    [
        (exited(0, "Process exited with code 1\naborted by user"), "ok", 0),
        ("Exit code: 4\nWall time: 0 seconds\nOutput:\nno", "error", 4),
        ('{"output":"no","metadata":{"exit_code":5}}', "error", 5),
        ("aborted by user after 3.0s", "interrupted", None),
        ("exec command rejected by user", "denied", None),
        ("failed to parse function arguments", "error", None),
    ],
)
def test_how_a_command_ended(rollout, output, status, code):
    [call] = calls(rollout.call("shell", {"command": ["bash", "-lc", "make"]}, output))
    assert (call.target, call.status, call.exit_code) == ("make", status, code)


def test_a_scripted_command_ends_in_a_scripted_poll(rollout):
    rollout.call(
        "exec", 'text(await tools.exec_command({cmd: "make"}))', SCRIPT + '{"session_id":7,"output":"a"}'
    )
    rollout.call(
        "exec", "text(await tools.write_stdin({session_id: 7}))", SCRIPT + '{"exit_code":2,"output":"b"}'
    )
    assert [(c.status, c.exit_code, c.output) for c in calls(rollout)] == [
        ("error", 2, "ab"),
        ("ok", None, ""),
    ]


def test_a_patch_writes_each_file(rollout):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** Update File: b.py\n*** End Patch"
    rollout.call("apply_patch", patch, "apply_patch verification failed: no such file")
    assert [(c.kind, c.target, c.status) for c in calls(rollout)] == [
        ("write", "a.py", "error"),
        ("write", "b.py", "error"),
    ]


@pytest.mark.parametrize(
    ("printed", "status"), [("3 failed", "unknown"), ('{"exit_code":1,"output":"x"}', "error")]
)
def test_a_finished_script_does_not_vouch_for_its_commands(rollout, printed, status):
    script = (
        "// tools.exec_command({cmd: 'rm x'})\ntext(await tools.exec_command({cmd: 'pytest -k \\'a\\''}))"
    )
    [call] = calls(rollout.call("exec", script, SCRIPT + printed))
    assert (call.kind, call.target, call.status) == ("shell", "pytest -k 'a'", status)


@pytest.mark.parametrize(
    ("command", "output", "code", "found"),
    [
        (f"sed -n '1,220p' {PATH}", SKILL, 0, [("tidy", False, False)]),
        (f"sed -n '1,5p' {PATH}", SKILL, 0, [("tidy", False, True)]),
        (f"cat {PATH}; git status", SKILL + "\nclean", 0, [("tidy", False, True)]),
        ("cat drafts/tidy/SKILL.md", SKILL, 0, [("tidy", True, False)]),
        (f"cat {PATH}", "cat: no such file", 1, []),
        (f"rg name {PATH}", SKILL, 0, []),
        (f"git show HEAD:{PATH}", SKILL, 0, []),
    ],
)
def test_reading_a_skill(rollout, command, output, code, found):
    [call] = calls(rollout.shell(command, output, code))
    assert [(load.name, load.weak, load.partial) for load in call.loads] == found


def test_an_injection_is_a_load_and_a_dollar_word_is_not(rollout):
    turns = read(rollout.inject("tidy", SKILL).answer().ask("echo $tidy").answer()).turns
    assert [[(load.route, load.text) for load in turn.loads] for turn in turns] == [[("slash", SKILL)], []]


def test_endings(rollout):
    rollout.shell("ls").event("user_message", message="Only src").event("turn_aborted")
    rollout.ask("Again").event("error", message="overloaded").event("task_complete")
    rollout.ask("Again").answer().ask("More").shell("ls")
    assert [(turn.ending, turn.error, turn.continues) for turn in read(rollout).turns] == [
        ("finished", None, False),
        ("interrupted", None, True),
        ("died", "overloaded", False),
        ("finished", None, False),
        ("open", None, False),
    ]


def test_unknown_records_are_counted_and_a_half_line_waits(rollout):
    rollout.add("novelty", {}).answer()
    rollout.file.write_bytes(b"\xef\xbb\xbf" + rollout.file.read_bytes().replace(b"\n", b"\r\n") + b'{"time')
    assert codex.recognises(rollout.file, rollout.file.read_bytes())
    assert read(rollout).oddities == {"unknown record type 'novelty'": 1}


def test_codex_home_replaces_the_usual_place(user_home, tmp_path, monkeypatch):
    Rollout(user_home / ".codex")
    assert [home.path.name for home in codex.usual_homes()] == [".codex"]
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert [home.path for home in codex.usual_homes()] == [tmp_path.resolve()]


def test_real_rollouts_have_their_tokens(shared):
    folder = shared / "transcripts"
    expected = [
        f for f in json.loads((folder / "expected.json").read_bytes())["files"] if f["agent"] == "codex"
    ]
    sessions = [m for s in conversations(codex.open_home(folder / "codex"), whole=True) for m in s.family()]
    assert {s.id: s.parts[s.id]._asdict() for s in sessions} == {
        f["session_id"]: f["tokens"] for f in expected
    }
    assert not any(session.oddities for session in sessions)


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["call_1", "exec", "user", "shell"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["cmd", "message", "type"]), inner)
    ),
    max_leaves=4,
)
NOISE = st.tuples(
    st.sampled_from(["event_msg", "response_item", "turn_context"]),
    st.sampled_from(
        [
            "message",
            "function_call",
            "function_call_output",
            "task_complete",
            "user_message",
            "error",
            "item_completed",
        ]
    ),
    st.dictionaries(st.sampled_from(Payload.__struct_fields__[1:]), VALUES, max_size=3),
)


@settings(max_examples=80)
@given(st.lists(st.integers(1, 5) | NOISE, max_size=12))
def test_tokens_are_counted_once_among_any_records(tmp_path, steps):
    rollout = Rollout(tmp_path).ask("Go").shell("ls")
    for step in steps:
        if isinstance(step, int):
            rollout.bill(step).bill(0)
        else:
            rollout.add(step[0], {"type": step[1], **step[2]})
    session = read(rollout)
    in_replies = sum(reply.tokens.total for turn in session.turns for reply in turn.replies if reply.tokens)
    assert in_replies == session.parts[rollout.id].total == 1100 * rollout.total


def loads(rollout):
    return [load for call in calls(rollout) for load in call.loads]


@pytest.mark.parametrize(
    ("command", "workdir"),
    [
        ("cat SKILL.md", "/u/.agents/skills/tidy"),
        ("cd /u/.agents/skills/tidy && cat SKILL.md", None),
        (r"$p='C:\u\.agents\skills\tidy\SKILL.md'; Get-Content -LiteralPath $p", None),
        (r"[IO.File]::ReadAllText('C:\u\.agents\skills\tidy\SKILL.md')", None),
    ],
)
def test_a_skill_is_found_however_its_file_is_printed(rollout, command, workdir):
    rollout.call("exec_command", {"cmd": command, "workdir": workdir}, exited(0, SKILL))
    assert [(load.name, load.text, load.weak) for load in loads(rollout)] == [("tidy", SKILL, False)]


@pytest.mark.parametrize(
    ("command", "weak"),
    [
        (f"viewer --all {PATH}", [True]),
        (f"curl https://host.example{PATH}", []),
        (f"tee {PATH} <<E\nx\nE", []),
    ],
)
def test_an_unknown_programs_output_needs_following_to_be_a_use(rollout, command, weak):
    assert [load.weak for load in loads(rollout.shell(command, SKILL))] == weak


def test_naming_the_file_without_showing_it_loads_nothing(rollout):
    assert loads(rollout.shell(f"git log -- {PATH}", "abc123 Tidy").shell(f"wc -l {PATH}", "5")) == []


def test_skills_in_a_home_of_any_name_are_installed_ones(rollout, tmp_path):
    rollout.shell(f"cat {tmp_path}/skills/tidy/SKILL.md", SKILL).shell("cat /src/skills/tidy/SKILL.md", SKILL)
    assert [load.weak for load in loads(rollout)] == [False, True]
    (tmp_path / "archived_sessions").mkdir()
    rollout.file = rollout.file.rename(tmp_path / "archived_sessions" / rollout.file.name)
    assert [load.weak for load in loads(rollout)] == [False, True]


def test_a_skill_read_in_ranges_is_joined(rollout):
    rollout.shell(f"sed -n 1,5p {PATH}", SKILL).shell(f"sed -n 6,9p {PATH}", "2. Run `make check`.")
    assert loads(rollout)[0].text == f"{SKILL}\n2. Run `make check`."


def test_a_read_that_windows_garbled_names_no_version_and_yields_to_a_clean_one(rollout):
    text, path = "---\nname: 整理\n---\n1. 运行 `make tidy`", r"C:\u\.codex\skills\整理\SKILL.md"
    rollout.shell(f"Get-Content {path}", text.encode().decode("gbk", "replace"))
    assert [(load.name, load.partial) for load in loads(rollout)] == [("整理", True)]
    first, _ = loads(rollout.shell(f"Get-Content -Encoding UTF8 {path}", text))
    assert (first.text, first.partial) == (text, False)


def test_a_scripts_shell_commands_have_the_exit_codes_that_it_prints(rollout):
    script = "".join(f'text(await tools.shell_command({{command: "make {name}"}}));' for name in "ab")
    printed = "".join(f"Exit code: {code}\nWall time: 1 seconds\nOutput:\nsaid\n" for code in (0, 2))
    made = calls(rollout.call("exec", script, SCRIPT + printed))
    assert [(call.target, call.status) for call in made] == [("make a", "ok"), ("make b", "error")]


def test_a_scripts_command_is_known_in_its_event_by_its_text(rollout):
    rollout.item("custom_tool_call", name="exec", input='tools.exec_command({cmd: "make"})', call_id="c")
    ended = {"type": "CommandExecution", "id": "other", "command": ["bash", "-lc", "make"], "exit_code": 2}
    rollout.event("item_completed", item=ended).item("custom_tool_call_output", call_id="c", output=SCRIPT)
    assert [(call.status, call.exit_code) for call in calls(rollout)] == [("error", 2)]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("`powershell.exe -Command make` rejected: blocked by policy", "denied"),
        (
            f'exec_command failed for `make {"-x " * 90}`: CreateProcess {{ message: "Rejected(..)" }}',
            "denied",
        ),
        (exited(0, "`main` rejected: fetch first"), "ok"),
    ],
)
def test_a_refusal_is_read_wherever_the_command_leaves_room_for_it(rollout, output, status):
    assert calls(rollout.call("exec_command", {"cmd": "make"}, output))[0].status == status


def test_an_answer_ends_a_turn_where_no_event_does(tmp_path):
    rollout = Rollout(tmp_path)
    for _ in range(2):
        rollout.event("user_message", message="Tidy").shell("make tidy").say("Tidied.")
    assert [turn.ending for turn in read(rollout).turns] == ["finished", "finished"]


def test_an_editors_preamble_is_not_the_persons_words(tmp_path):
    rollout = Rollout(tmp_path).ask(
        "# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\n不对"
    )
    assert read(rollout).turns[0].prompt == "不对"


def test_turns_that_were_rolled_back_are_superseded(rollout):
    rollout.answer().ask("Again").answer().event("thread_rolled_back", num_turns=1).ask("Better").answer()
    assert [turn.superseded for turn in read(rollout).turns] == [False, True, False]


def test_a_subagent_that_a_script_starts_hangs_from_that_call(rollout, tmp_path):
    rollout.call("exec", "await tools.agents__spawn_agent({})", SCRIPT)
    Rollout(tmp_path, rollout.at, source={"subagent": {"thread_spawn": {"parent_thread_id": rollout.id}}})
    [session] = conversations(codex.open_home(tmp_path), whole=True)
    assert len(next(session.turns[0].calls()).children) == 1


def compress(file):
    (packed := file.with_suffix(".jsonl.zst")).write_bytes(zstd.compress(file.read_bytes()))
    return packed


def test_a_rollout_counts_once_before_while_and_after_it_is_compressed(cli, rollout, tmp_path):
    rollout.inject("tidy", SKILL).shell("make tidy").answer()
    packed = compress(rollout.file)
    cli("scan", tmp_path)
    rollout.file.unlink()
    cli("scan", tmp_path)
    assert [(use["skipped"], use["total_tokens"]) for use in cli.json("uses")["uses"]] == [(None, 2200)]
    assert [len(skillgauge.score(path)) for path in (tmp_path, packed)] == [1, 1]


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"\0" * len(data)])
def test_a_damaged_compressed_rollout_is_named(rollout, tmp_path, damage):
    packed = compress(rollout.inject("tidy", SKILL).answer().file)
    packed.write_bytes(damage(packed.read_bytes()))
    rollout.file.unlink()
    assert list(conversations(source := codex.open_home(tmp_path))) == []
    assert {(p.path, p.cause[:17]) for p in source.problems} == {(packed, "can't be unpacked")}


OTHER = SKILL.replace("tidy", "sort")
EXAMPLE = f"{SKILL}\nFor example:\n{OTHER}"


@pytest.mark.parametrize(
    ("command", "output", "whole"),
    [
        (f"git status; cat {PATH}", f"clean\n{SKILL}", [SKILL]),
        (f"cat {PATH} || echo missing", SKILL, [SKILL]),
        (f"head -n 50 {PATH}", SKILL, [SKILL]),
        (f"head -50 {PATH}", SKILL, [SKILL]),
        (f"cat {PATH}", EXAMPLE, [EXAMPLE]),
        (f"cat {PATH} && cat {PATH.replace('tidy', 'sort')}", f"{SKILL}\n{OTHER}", [SKILL, OTHER]),
        (f"cat {PATH}; echo END; cat {PATH.replace('tidy', 'sort')}", f"{SKILL}\nEND\n{OTHER}", [OTHER]),
        (f"cat {PATH} README.md", f"{SKILL}\n# Readme", []),
        (f"cat {PATH} && sed -n '1,200p' AGENTS.md", f"{SKILL}\n# Agents", []),
        (f"cat {PATH} | head -c 4000", SKILL, []),
        (f"head -c 4000 {PATH}", SKILL, []),
        (f"sed -n '1,4p;90,200p' {PATH}", SKILL, []),
        (f"sed '/^#/d' {PATH}", SKILL, []),
    ],
)
def test_only_a_text_that_is_surely_the_whole_file_names_a_version(rollout, command, output, whole):
    [call] = calls(rollout.shell(command, output))
    assert call.loads
    assert [load.text for load in call.loads if not load.partial] == whole


@pytest.mark.parametrize(
    ("phase", "billed", "ending"),
    [
        ("final_answer", False, "finished"),
        ("commentary", True, "open"),
        (None, True, "finished"),
        (None, False, "open"),
    ],
)
def test_only_a_final_answer_ends_a_turn_that_has_no_end_marker(rollout, phase, billed, ending):
    rollout.item("message", role="assistant", phase=phase, content=[{"text": "Tidied."}])
    assert read(rollout.bill() if billed else rollout).turns[0].ending == ending
    assert read(rollout.ask("Next")).turns[0].ending == ending.replace("open", "interrupted")


def test_markup_for_the_interface_is_no_part_of_an_answer(rollout):
    markup = '::git-push{cwd="/p"}\n\n<oai-mem-citation>\nMEMORY.md:1|note=[why?]\n</oai-mem-citation>'
    session = read(rollout.answer(f"见【附录】, `a::b{{}}`.\ue200cite\ue202turn0\ue201\n\n{markup}"))
    assert (session.turns[0].answer, session.path) == ("见【附录】, `a::b{}`.", str(rollout.file))


TWO = 'const rs = await Promise.all([{cmd: "make a"}, {cmd: "make b"}].map(c => tools.exec_command(c)));'
BOTH = [{"exit_code": 0, "output": "built"}, {"exit_code": 2, "output": "broke"}]


@pytest.mark.parametrize(
    ("prints", "expected"),
    [
        (["built", "broke"], [("unknown", "built"), ("unknown", "broke")]),
        (["1:", "built", "2:", "broke"], [("unknown", "1:\nbuilt"), ("unknown", "2:\nbroke")]),
        ([json.dumps(BOTH, indent=2)], [("ok", "built"), ("error", "broke")]),
        (["both", *map(json.dumps, BOTH)], [("ok", "built"), ("error", "broke")]),
        (["built\nbroke"], [("unknown", ""), ("unknown", "")]),
    ],
)
def test_each_command_of_a_script_has_only_its_own_output(rollout, prints, expected):
    made = calls(rollout.call("exec", TWO, [{"text": part} for part in (SCRIPT, *prints)]))
    assert [(call.status, call.output) for call in made] == expected


@pytest.mark.parametrize("started", ['{"session_id":7,"output":""}', "SESSION_ID=7"])
def test_a_poll_finds_its_command_among_a_scripts(rollout, started):
    first = json.dumps(BOTH[0]) if started[0] == "{" else "built"
    rollout.call("exec", TWO, [{"text": part} for part in (SCRIPT, first, started)])
    for printed in ("compiling", json.dumps(BOTH[1])):
        rollout.call("exec", "text(await tools.write_stdin({session_id: 7}))", SCRIPT + printed)
    one, two, *_ = calls(rollout)
    assert (one.output, two.exit_code) == ("built", 2)
    assert two.output.endswith("compilingbroke")


def test_an_mcp_tools_error_is_known_from_its_event(rollout):
    rollout.item("function_call", name="_open", namespace="mcp__forge", arguments="{}", call_id="c")
    rollout.event("mcp_tool_call_end", call_id="c", result={"Ok": {"isError": True}})
    [call] = calls(rollout.item("function_call_output", call_id="c", output="Wall time: 1 s\nOutput:\nno"))
    assert (call.tool, call.status, call.output) == ("mcp__forge__open", "error", "no")
