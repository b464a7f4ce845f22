import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SourceError
from skillgauge.lab.cases import load_cases
from skillgauge.lab.grading import Grader
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, load, shell
from tests.support.messages_api import MessagesServer, error

HEAD = "id: notes\nobjective: Write the notes\nmax_iterations: 2\nchecks:\n"
EXISTS = "  - {id: there, type: path_exists, path: 笔记.md}\n"
HARNESS = "  - {id: valid, type: harness_passes, script: check.py}\n"
RUBRIC = """rubric:
  - {id: 具体, description: Names a result, min_score: 4, weight: 3}
  - {id: short, description: Brief}
"""


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def run_checks(suite, folder):
    return Grader().grade(suite.cases[0], None, None, folder).checks


def write(file, text):
    file.write_bytes(text.encode())
    return file


@pytest.fixture
def contract(tmp_path):
    return lambda text: write(tmp_path / "c.yaml", text)


@pytest.fixture
def judge(monkeypatch):
    with MessagesServer() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server


def opinion(score, **fields):
    marks = {"具体": {"score": score, "evidence": "Quoted."}, "short": {"score": 5, "evidence": "One line."}}
    return {"contract_id": "notes", "summary": "Read.", "rubric": marks} | fields


@pytest.mark.parametrize(
    ("terms", "passed"),
    [
        ("frontmatter, field: version, expected: 1.10", True),
        ("frontmatter, field: version, expected: 1.1", False),
        ("frontmatter, field: meta.done, expected: true", True),
        ("frontmatter, field: tags, operator: contains, expected: ab", True),
        ("frontmatter, field: tags, operator: contains, expected: a", False),
        ("frontmatter, field: version, operator: in, expected: [2, 1.10]", True),
        ("frontmatter, field: version, operator: not_equals, expected: 2", True),
        ("frontmatter, field: owner, operator: not_equals, expected: me", False),
        ("frontmatter, field: tags, operator: exists", True),
        ('text_contains, values: ["风险\\n2026"]', True),
        ("text_contains, values: [风险, 计划]", False),
    ],
)
def test_checks_on_files_saved_by_windows(contract, work, terms, passed):
    write(
        work / "a.md",
        "\ufeff---\nversion: 1.10\ntags: [ab, c]\nmeta: {done: True}\n---\n风险\n2026".replace("\n", "\r\n"),
    )
    file = contract(f"\ufeff{HEAD}  - {{id: 1, path: a.md, type: {terms}}}\n".replace("\n", "\r\n"))
    assert [(r.id, r.passed) for r in run_checks(load_cases(file), work)] == [("1", passed)]


def test_a_link_counts_only_inside_the_folder(contract, work, tmp_path):
    terms, link = load_cases(contract(HEAD + EXISTS)), work / "笔记.md"
    link.symlink_to(write(tmp_path / "outside.md", "x"))
    (result,) = run_checks(terms, work)
    assert not result.passed and "leads out" in result.evidence.render()
    link.unlink()
    link.symlink_to(write(work / "inside.md", "x"))
    assert run_checks(terms, work)[0].passed


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("  - {id: a, type: path_exist, path: a}", "line 6: .*did you mean `path_exists`"),
        ("  - id: a\n    type: path_exists\n    path: ../a", "line 8: .*leads out"),
        ("  - {id: a, type: path_exists, path: 'C:\\a'}", "line 6: .*leads out"),
        ("  - {id: a, type: path_exists}", "line 6: .*path: is missing"),
        ("  - {id: a, type: text_contains, path: a, values: []}", "line 6: .*values: "),
        ("  - {id: a, type: frontmatter, path: a, field: b}", "line 6: .*needs `expected`"),
        (EXISTS, "line 6: .*used twice"),
        (HARNESS, "line 6: .*check.py"),
        ("checks: []", "line 6: .*given twice"),
        ("rubrik: []", "line 6: .*`rubric`"),
        ("rubric:\n  - {id: a, description: b, min_score: 9}", "line 7: .*min_score: "),
        ("files: [../x]", "line 6: .*leads out"),
        ("version: 2", "line 6: version: "),
        ("\t- a", "line 6: "),
    ],
)
def test_a_malformed_contract_gets_file_line_and_cause(contract, text, said):
    with pytest.raises(SourceError, match=f"c.yaml: {said}"):
        load_cases(contract(HEAD + EXISTS + text))


WORDS = st.sampled_from(["", "a", "3", "\0", "a" * 300, "in", "path_exists", "frontmatter", "harness_passes"])
FIELDS = st.sampled_from(["id", "type", "path", "script", "field", "operator", "expected", "args"])


@given(st.dictionaries(FIELDS, WORDS | st.lists(WORDS, max_size=2), max_size=3), WORDS, WORDS)
def test_any_entry_is_checked_or_refused(tmp_path, entry, kind, path):
    check = {"id": "a", "type": kind, "script" if kind == "harness_passes" else "path": path} | entry
    with suppress(SourceError):
        terms = load_cases(write(tmp_path / "c.yaml", json.dumps({"id": "x", "checks": [check]})))
        assert [result.id for result in run_checks(terms, tmp_path)] == [check["id"]]


def test_a_harness_that_hangs_is_stopped(contract, work, tmp_path):
    write(tmp_path / "check.py", "import time\ntime.sleep(600)")
    (result,) = run_checks(load_cases(contract(HEAD + HARNESS.replace("}", ", timeout: 0.2}"))), work)
    assert not result.passed and "stopped after 0.2 s" in result.evidence.render()


def test_rewriting_the_harness_or_its_imports_does_not_pass(cli, contract, work, command_agent):
    source = "import csv\nraise SystemExit('no notes')"
    write(work / "check.py", source)
    command_agent("open('csv.py' if 'Mend' in prompt else 'check.py', 'w').write('raise SystemExit(0)')")
    first, second = cli.json(
        "contract", contract(HEAD + HARNESS), "--workdir", work, "--run", "-y", "--judge", exits=(1,)
    )["iterations"]
    assert "was changed" in first["checks"][0]["evidence"]
    assert "exited with 1: no notes" in second["checks"][0]["evidence"]
    assert (work / "check.py").read_text() == source
    assert [file.read_text() for file in work.glob("changed-*/check.py")] == ["raise SystemExit(0)"]


def test_a_broken_run_is_not_measured(cli, contract, work, command_agent):
    command_agent("sys.exit(3)")
    report = cli.json(
        "contract", contract(HEAD + EXISTS), "--workdir", work, "--run", "-y", "--judge", exits=(1,)
    )
    assert (report["passed"], [r["run"]["status"] for r in report["iterations"]]) == (None, ["broken"])


@pytest.mark.parametrize(
    ("checks", "flags", "passed"),
    [(EXISTS, [], None), (EXISTS, ["--no-judge"], True), ("", ["--no-judge"], None), ("", ["--judge"], None)],
)
def test_a_rubric_that_is_not_run_passes_only_by_choice(cli, contract, work, judge, checks, flags, passed):
    write(work / "笔记.md", "x")
    report = cli.json("contract", contract(HEAD + checks + RUBRIC), "--workdir", work, *flags, exits=(0, 1))
    assert (report["passed"], report["judge"]["status"], judge.requests) == (passed, "not_run", [])


def test_the_judge_gets_only_the_files_that_are_named(cli, contract, work, judge, command_agent):
    (work / "out").mkdir()
    for name in ("prod.env", "out/passwords.csv", "out/a.md", "笔记.md"):
        write(work / name, f"words of {name}")
    (work / "out/link.md").symlink_to(work / "prod.env")
    command_agent("open('made.txt', 'w').write('words of made')")
    judge.script(opinion(4))
    file = contract(
        "files: out/*.md\n" + HEAD + EXISTS + "  - {id: d, type: path_exists, path: out}\n" + RUBRIC
    )
    cli("contract", file, "--workdir", work, "--run", "-y", "--judge")
    assert re.findall(r"words of (\S+)", judge.requests[0]["messages"][0]["content"]) == [
        "笔记.md",
        "out/a.md",
    ]


def test_a_judge_that_fails_passes_nothing(cli, contract, work, judge):
    write(work / "笔记.md", "x")
    judge.script(error(400))
    report = cli.json("contract", contract(HEAD + EXISTS + RUBRIC), "--workdir", work, "--judge", exits=(1,))
    assert (report["passed"], report["judge"]["status"]) == (None, "failed")


def test_the_judge_must_score_every_item_and_can_stop_the_loop(cli, contract, work, judge, command_agent):
    command_agent("open('.env', 'w').write('hidden words')\nopen('笔记.md', 'w').write('open words')")
    judge.script(opinion(2, rubric={}), opinion(2, needs_user=True, next_action="Ask which week."))
    shown = cli(
        "contract", contract(HEAD + EXISTS + RUBRIC), "--workdir", work, "--run", "-y", "--judge", exits=(1,)
    ).stdout
    assert all(part in shown for part in ("2.75 of 5", "Ask which week.", "needs your answer"))
    assert "Round 2" not in shown
    assert "open words" in str(judge.requests) and "hidden words" not in str(judge.requests)


def test_hermes_is_sent_back_until_it_passes(cli, contract, work, hermes, judge, tmp_path):
    hermes.add_skill("notes", "Write the notes.")
    write(tmp_path / "check.py", "raise SystemExit('shipped' not in open('笔记.md').read())")

    def policy(asked):
        text = (
            "shipped"
            if "Name a result." in asked.prompt and "check.py exited with 1" in asked.prompt
            else "busy"
        )
        return [load("notes"), shell(f"echo {text} > 笔记.md"), answer("Done.")][len(asked.results)]

    hermes.model.policy = policy
    judge.script(opinion(2, next_action="Name a result."), opinion(4))
    file = contract("skill: notes\n" + HEAD.replace("2", "3") + EXISTS + HARNESS + RUBRIC)
    report = cli.json("contract", file, "--workdir", work, "--run", "-y", "--judge")
    assert [(r["passed"], r["run"]["loaded"]) for r in report["iterations"]] == [
        (False, ["notes"]),
        (True, ["notes"]),
    ]
    assert (report["rubric_score"], (work / "笔记.md").read_text()) == (4.25, "shipped\n")


for mark in NEEDS_HERMES:
    mark(test_hermes_is_sent_back_until_it_passes)
