import json

import pytest

from skillgauge.lab.checks import matching
from skillgauge.lab.checks.base import Work
from skillgauge.lab.checks.kinds import from_line
from skillgauge.lab.trial import Run
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, load, shell
from tests.conftest import ROOT
from tests.support.hermes_home import DEPLOY, good
from tests.support.messages_api import MessagesServer, error

TEXT = "---\nname: stamp\ndescription: Stamps.\n---\n## Steps\n1. Run `echo ok > stamp.txt`\n"
ECHO_SKILL = "print('hello', *(f.read_text() for f in skills.rglob('SKILL.md')))"


def make_skill(folder, *cases, text=TEXT):
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_text(text)
    evals = [
        {"id": at, "prompt": prompt, "expectations": wanted} for at, (prompt, *wanted) in enumerate(cases)
    ]
    (folder / "evals" / "evals.json").write_text(json.dumps({"skill_name": "stamp", "evals": evals}))
    return folder


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def test_real_hermes_with_the_skill_and_without(hermes, cli, data_folder):
    make_skill(
        hermes.home / "skills" / "stamp", ("Stamp it.", "file: stamp.txt contains: ok", "contains: Done")
    )
    steps = [load("stamp"), shell("echo ok > stamp.txt"), answer("Done.")]
    hermes.model.policy = lambda asked: steps[len(asked.results) if "Stamps." in asked.system else -1]
    before = sorted(hermes.home.rglob("*"))
    report = cli.json("benchmark", "stamp", "-y", "--repeats", 1)
    assert [
        (r["configuration"], r["result"]["pass_rate"], r["result"]["tool_calls"]) for r in report["runs"]
    ] == [
        ("with_skill", 1, 2),
        ("without_skill", 0.5, 0),
    ]
    assert [report["paired"][key] for key in ("mean", "low", "high")] == [0.5, -1, 1]
    (run,) = data_folder.glob("benchmarks/*/iteration-1/eval-0/with_skill/run-1")
    assert (run / "outputs" / "stamp.txt").read_text() == "ok\n"
    assert read(run / "timing.json")["total_tokens"] == report["runs"][0]["result"]["tokens"] > 0
    assert sorted(hermes.home.rglob("*")) == before


for mark in NEEDS_HERMES:
    mark(test_real_hermes_with_the_skill_and_without)


def test_an_older_folder_is_subtracted_from_the_present_version(command_agent, cli, tmp_path):
    command_agent(ECHO_SKILL)
    cases = [(prompt, "regex: echo o[k]", "contains: HELLO") for prompt in "abcd"]
    skill, old = (
        make_skill(tmp_path / "stamp", *cases),
        make_skill(tmp_path / "old", text=TEXT.replace("ok", "no")),
    )
    printed = cli("benchmark", skill, "-y", "--against", old, "--repeats", 2).stdout
    folder = tmp_path / "stamp-workspace" / "iteration-1"
    saved = read(folder / "benchmark.json")
    assert "with_skill is better than old_skill" in printed
    assert list(saved["run_summary"]) == ["with_skill", "old_skill", "delta"]
    assert (saved["run_summary"]["delta"]["pass_rate"], saved["run_summary"]["delta"]["tokens"]) == (
        "+0.50",
        None,
    )
    assert (saved["metadata"]["runs_per_configuration"], saved["metadata"]["executor_model"]) == (2, None)
    assert [flag["kind"] for flag in saved["flags"]] == ["always_passes"] * 4
    grading = read(folder / "eval-3" / "old_skill" / "run-2" / "grading.json")
    assert grading["summary"] == {"passed": 1, "failed": 1, "total": 2, "pass_rate": 0.5}
    assert list(grading["expectations"][0]) == ["text", "passed", "evidence"]
    assert "timing" not in grading and "output_chars" not in grading["execution_metrics"]


def test_an_older_version_comes_from_history(command_agent, cli, tmp_path):
    cli("scan", ROOT / "skillgauge" / "sample.jsonl")
    name = cli.json("uses")["uses"][0]["skill_name"]
    old = cli("history", name, "--show", "#1").stdout
    command_agent(ECHO_SKILL)
    case = ("go", "contains: Newly added", f"contains: {old.split()[-1]}")
    skill = make_skill(tmp_path / name, case, text=f"{old}Newly added.")
    assert cli.json("benchmark", skill, "-y", "--against", "#1", "--repeats", 1)["paired"]["mean"] == 0.5
    assert "no version '#9'" in cli("benchmark", skill, "-y", "--against", "#9", exits=[2]).stderr


def test_a_broken_run_and_ungraded_prose_are_not_failures(command_agent, cli, tmp_path):
    command_agent("if 'crash' in prompt: sys.exit(3)\nprint('hello')")
    skill = make_skill(
        tmp_path / "stamp", ("go", "contains: hello", "Is polite"), ("crash", "contains: hello")
    )
    report = cli.json("benchmark", skill, "-y", "--judge", "--repeats", 1)
    assert report["run_summary"]["with_skill"]["pass_rate"] == {
        "mean": 1,
        "stddev": 0,
        "min": 1,
        "max": 1,
        "n": 1,
    }
    assert report["runs"][0]["ungraded"] == [{"text": "Is polite", "reason": "ANTHROPIC_API_KEY is not set"}]
    assert [run["status"] for run in report["unmeasured"]] == ["broken"] * 2
    broken = tmp_path / "stamp-workspace" / "iteration-1" / "eval-1" / "with_skill" / "run-1"
    assert (broken / "timing.json").exists() and not (broken / "grading.json").exists()
    assert cli.json("benchmark", skill, "-y", "--fresh", "--budget", 0, exits=[1])["paired"] is None


def test_the_judge_grades_prose_and_its_outage_costs_no_new_runs(command_agent, cli, tmp_path, monkeypatch):
    log = tmp_path / "log"
    command_agent(
        f"open({str(log)!r}, 'a').write('x')\nopen('k', 'w').write('password=hunter22')\n{ECHO_SKILL}"
    )
    skill = make_skill(tmp_path / "stamp", ("go", "Names the steps", "Looks nice", "Forgotten"))

    def verdicts(request):
        named = "## Steps" in request["messages"][0]["content"]
        return {
            "verdicts": [{"number": n, "passed": p, "evidence": "Seen."} for n, p in ((2, None), (1, named))]
        }

    with MessagesServer() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-of-no-known-shape")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        server.script(error(400), error(400), verdicts, verdicts)
        assert cli.json("benchmark", skill, "-y", "--judge", "--repeats", 1)["runs"] == []
        report = cli.json("benchmark", skill, "-y", "--judge", "--repeats", 1)
    assert (report["paired"]["mean"], log.read_text()) == (1, "xx")
    assert [item["text"] for item in report["runs"][0]["ungraded"]] == ["Looks nice", "Forgotten"]
    assert "hunter22" not in str(server.requests) and "with_skill" not in str(server.requests)


@pytest.mark.parametrize("place", ["stamp/out", "user/.hermes/skills/out", "project/.claude/skills/out"])
def test_a_workspace_where_skills_are_loaded_is_refused(command_agent, cli, tmp_path, place):
    command_agent("print()")
    skill = make_skill(tmp_path / "stamp", ("go", "contains: x"))
    assert "would load" in cli("benchmark", skill, "-y", "--workspace", tmp_path / place, exits=[2]).stderr
    assert not (tmp_path / place).exists()


def test_a_pattern_that_backtracks_is_not_measured(monkeypatch):
    monkeypatch.setattr(matching, "PATIENCE", 0.5)
    found = from_line("regex: ^(a+)+$").apply(Work(Run("ok", answer="a" * 60 + "!")))
    assert (found.passed, "was stopped" in found.evidence.render()) == (None, True)


def test_a_secret_that_was_said_and_masked_is_no_pass():
    assert (
        from_line("not_contains: hunter22").apply(Work(Run("ok", answer="password=[redacted]"))).passed
        is None
    )


@pytest.mark.parametrize("seen", [True, False])
def test_an_older_version_runs_with_its_own_scripts_or_not_at_all(command_agent, cli, home, seen):
    command_agent("print(*(file.read_text() for file in skills.glob('*/scripts/*')))")
    folder = home.install()
    (folder / "scripts").mkdir()
    (folder / "scripts/old.sh").write_text("echo old")
    home.add(good())
    if seen:
        cli("scan")
    (folder / "SKILL.md").write_text(DEPLOY + "Newly added.")
    (folder / "scripts/old.sh").unlink()
    (folder / "scripts/new.sh").write_text("echo new")
    cli("scan")
    (folder / "evals").mkdir()
    case = {"prompt": "go", "expectations": ["contains: echo new", "not_contains: echo old"]}
    (folder / "evals/evals.json").write_text(json.dumps([case]))
    command = ("benchmark", "deploy-site", "-y", "--against", "#1", "--repeats", 1)
    if seen:
        assert cli.json(*command)["paired"]["mean"] == 1
    else:
        assert "does not hold the scripts" in cli(*command, exits=[2]).stderr
