"""Damaged transcripts, skills, commands and settings. FUZZ_EXAMPLES=5000 makes the run a long one."""

import json
import os
import tempfile
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from daemon.once import catch_up
from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.lab.cases import load_cases
from skillgauge.lint import lint_skill
from skillgauge.scoring.measure import measure
from skillgauge.settings import Settings, load_settings
from skillgauge.skills.catalog import read_skill
from skillgauge.skills.document import read_yaml
from skillgauge.sources import conversations, open_path
from store.database import scratch_store
from tests.support import claude_home as claude
from tests.support import hermes_home as hermes
from tests.support.codex_home import Rollout

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "25")), phases=[Phase.generate])
ODD_TEXTS = [
    "",
    " ",
    "\0",
    "a\0b",
    "\ud800",
    "a\udfffb",
    "\x1b[2J",
    "../..",
    "/",
    "{",
    '{"a":' * 3000,
    "9" * 5000,
]
ODD = st.sampled_from(
    [
        *ODD_TEXTS,
        None,
        True,
        -1,
        0,
        2**63,
        10**400,
        1e308,
        -1e308,
        float("nan"),
        [],
        [None],
        {},
        {"a": {}},
        [[""]],
    ]
)
MARKDOWN = [
    *(
        "---\n",
        "name: ",
        "description: ",
        "version: ",
        '"',
        "\\ud800",
        "\\0",
        "\\U99999999",
        "&a ",
        "*a",
        "[",
        "]",
        "? ",
    ),
    *(
        "\n",
        "\n\n",
        "\r",
        "\f",
        "\x85",
        "\0",
        "\t",
        "  ",
        "## Steps\n",
        "# ",
        "1. ",
        "2. ",
        "- ",
        "> ",
        "Step 1",
        "第十步",
    ),
    *(
        "```bash\n",
        "```\n",
        "`",
        "` `",
        "**",
        "|",
        "|-|\n",
        "Never ",
        "Run ",
        "rm -rf /",
        "DROP TABLE ",
        "scripts/a.py",
    ),
    *(
        "[a](%00.md)",
        "[a]: b.md\n",
        "npm test",
        "²",
        "٣. ",
        "!!int ",
        "!!timestamp ",
        "!!bool ",
        "<<: ",
        "x",
        ": ",
    ),
]
SHELL = [
    *(
        "npm test",
        "sitegen build",
        "rsync ",
        "cat ",
        "a/SKILL.md",
        "sudo ",
        "bash -c ",
        "python ",
        "-m ",
        "-",
        "--",
        " ",
    ),
    *(
        "$(",
        ")",
        "(",
        "{",
        "}",
        "'",
        '"',
        "`",
        "|",
        "&&",
        "||",
        ";",
        "\n",
        ">",
        "<<E",
        "\nE\n",
        "\\",
        "\0",
        "\ud800",
        "[[",
        "=",
    ),
]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*path, key)
        yield from places(item, (*path, key))


def damaged(data, value):
    """Replaces a few values, or adds to them, also in JSON that is held in a string."""
    value = json.loads(json.dumps(value))
    for _ in range(data.draw(st.integers(1, 4))):
        if not (found := list(places(value))):
            break
        *path, key = data.draw(st.sampled_from(found))
        holder, new = reduce(getitem, path, value), deepcopy(data.draw(ODD))
        if isinstance(old := holder[key], str) and data.draw(st.booleans()):
            new = old + new if isinstance(new, str) else new
            with suppress(ValueError, RecursionError):
                new = json.dumps(damaged(data, json.loads(old)))
        holder[key] = new
    return value


def assert_scanned(path):
    """Whatever is wrong is a problem with the file, never an exception that parks the session."""
    try:
        sources = open_path(path)
    except SourceError:
        return
    for source in sources:
        for session in conversations(source, whole=True):
            for measured in measure(session, Settings(), idle=1e6).uses:
                assert "\\u0000" not in msgspec.json.encode(measured.use).decode()
    with scratch_store() as store:
        done = catch_up(store, Settings(), sources, thorough=True)
    assert not [fault for fault in done.faults if "Error" in fault]


def hermes_records(folder):
    head = {
        "id": "s1",
        "source": "cli",
        "model": "m",
        "started_at": 1.78e9,
        "input_tokens": 9,
        "parent_session_id": None,
    }
    return [head | {"messages": [m | {"timestamp": 1.78e9} for m in hermes.failing() + hermes.slash("go")]}]


def claude_records(folder):
    ending = {"type": "result", "duration_ms": 5, "subtype": "success", "usage": {"output_tokens": 99}}
    records = (
        claude.user("Go") + claude.skill() + claude.tool("Bash", "Exit code 1", True, command="npm test")
    )
    return [record | {"sessionId": "s1"} for record in [*records, ending]]


def codex_records(folder):
    rollout = Rollout(folder).ask("Go").inject("deploy-site", hermes.DEPLOY).shell("npm test", "error", 1)
    rollout.shell("cat /u/.agents/skills/b/SKILL.md", "---\nname: b\n---\nB").call(
        "exec", "tools.a()", "x"
    ).answer()
    return [json.loads(line) for line in rollout.file.read_bytes().splitlines()]


@pytest.mark.parametrize("records", [hermes_records, claude_records, codex_records])
@fuzz
@given(data=st.data())
def test_a_transcript_with_odd_values(tmp_path, records, data):
    file = tmp_path / "one.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in damaged(data, records(tmp_path))))
    assert_scanned(file)


@fuzz
@given(data=st.data())
def test_a_database_with_odd_values(tmp_path, data):
    home = hermes.Home(Path(tempfile.mkdtemp(dir=tmp_path)))
    home.add(hermes.failing())
    columns = [("messages", c) for c in ("role", "content", "tool_call_id", "tool_calls", "timestamp")]
    columns += [("sessions", c) for c in ("model", "model_config", "started_at", "ended_at", "input_tokens")]
    for table, column in data.draw(st.lists(st.sampled_from(columns), min_size=1, max_size=3)):
        value = data.draw(
            st.sampled_from([b"\xff\0", "\0json:[", "a\0b", "", -1, 2**62, 1e308, "[" * 5000, "[1]"])
        )
        home.sql(f"UPDATE {table} SET {column} = ? WHERE rowid % ? = 0", value, data.draw(st.integers(1, 4)))
    assert_scanned(home.path)


@fuzz
@given(front=texts(MARKDOWN), body=texts(MARKDOWN), commands=st.lists(texts(SHELL), min_size=1, max_size=3))
def test_any_skill_is_linted_and_scored_on_any_commands(tmp_path, front, body, commands):
    text = f"---\nname: {front}\n---\n{body}\n## Steps\n1. Run `{commands[0]}`\n2. Run `npm test`"
    text = text.encode(errors="replace").decode()
    (tmp_path / "SKILL.md").write_bytes(text.encode())
    skill = read_skill(tmp_path)
    assert msgspec.json.encode([skill.name, skill.description, [f.as_json() for f in lint_skill(skill)]])
    [record] = hermes_records(tmp_path)
    calls = [
        message for at, command in enumerate(commands) for message in hermes.sh(command, command, at % 2)
    ]
    record["messages"] = hermes.slash("Go", text) + calls + hermes.say("I could not.")
    (tmp_path / "one.jsonl").write_text(json.dumps(record) + "\n")
    assert_scanned(tmp_path / "one.jsonl")


@fuzz
@given(texts(MARKDOWN))
def test_yaml_is_read_or_refused(source):
    try:
        value = read_yaml(source)
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert not isinstance(value, str) or value.encode().decode() == value


@fuzz
@given(
    texts(
        [
            "lang=",
            "homes=",
            "[lab]\n",
            "jobs=",
            "timeout=",
            '"',
            "\\u0000",
            "[" * 600,
            "]",
            "9" * 5000,
            "inf",
            "\n",
            "1",
        ]
    )
)
def test_settings_are_read_or_refused(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    try:
        assert load_settings(tmp_path).lab.timeout < 1e9
    except SkillgaugeError as error:
        assert "config.toml" in str(error)


CASE = {"id": "a", "prompt": "Deploy", "should_trigger": True}
LAB_FILES = {
    "triggers": (load_cases, [CASE]),
    "evals": (
        load_cases,
        {"evals": [{"id": 1, "prompt": "Deploy", "expectations": ["contains: x"], "files": []}]},
    ),
    "contract": (
        load_cases,
        {
            "version": 1,
            "id": "a",
            "objective": "Deploy",
            "checks": [{"id": "a", "type": "path_exists", "path": "a"}],
        },
    ),
}


@pytest.mark.parametrize("kind", LAB_FILES)
@fuzz
@given(data=st.data())
def test_case_files_are_read_or_refused_by_name(tmp_path, kind, data):
    load, sample = LAB_FILES[kind]
    file = tmp_path / "cases.json"
    file.write_text(json.dumps(damaged(data, sample)))
    try:
        load(file)
    except SkillgaugeError as error:
        assert "cases.json" in str(error)
