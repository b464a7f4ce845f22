"""The names that the manual of release 0.1.0 showed. People's programs use them, so none may go."""

import importlib
import json
import re
import sys
from pathlib import Path

import pytest

import skillgauge
from tests.compat import manual
from tests.lab.conftest import write_lab_settings

LAB = "--agent hermes|claude-code|codex|command --model M --jobs 2 --timeout 600 --budget 5 --fresh --yes"
COMMANDS = f"""
alerts --machine NAME
benchmark SKILL --against VERSION --evals FILE --workspace DIR --no-judge --queue --json {LAB}
benchmark SKILL --view --html FILE
checkup SKILL --init --compare MODEL --trend --runs 3 --quiet --queue --json {LAB}
checkup --schedule fortnightly|off
contract FILE --workdir DIR --run --skill SKILL --json {LAB}
daemon
daemon stop
doctor --json
evaluate SKILL --use ID --last 2 --all --compare OTHER -o FILE --format json --review --no-judge --lang zh
export PATH --skill SKILL --format eval-results|jsonl|csv --json
export --otlp URL
forget SESSION SESSION --json
history SKILL --show VERSION -o FILE --machine NAME
import PATH --json
improve SKILL --apply --only description|body --cases FILE --evals FILE --rounds 2 --candidates 2 {LAB}
improve SKILL --repeats 3 --unproven
install --agent hermes|claude-code|codex --home H --deliver TARGET --notify problems|all
install --no-service --test-message
lint PATH PATH --json --sarif --lang zh --disable RULE --skip-other-files
mark USE right|wrong|clear
mute SKILL --undo
prune --older-than 180 --json
rebuild
scan PATH PATH --lang en|zh
serve --open --port 8765 --host 127.0.0.1 --lang zh
show ID
skills --machine NAME
status
team pull
team push
team worker --jobs 2
tick --quiet --dry-run --skill SKILL --recent 3 --mode once
trace PATH
triggers SKILL --harvest --cases FILE --live --output FILE --contract FILE --repeats 3 {LAB}
uninstall --agent codex --home H
uses --machine NAME
"""
SETTINGS = """
lang = "zh"
homes = []
scoring = {creative = ["slogan-writer"], not_creative = ["poster-upload"]}
prices.my-local-model = {input = 0.2, output = 0.8, cache_read = 0.02, cache_write = 0.2}
lint.disable = ["too-long"]
notify = {urls = ["json://127.0.0.1"], digest = "fortnightly"}
team = {url = "postgresql://127.0.0.1/skillgauge", machine = "build-3", share_text = false, every = 300}

[judge]
model = "claude-sonnet-4-6"
base_url = "http://127.0.0.1:8080"
api_key_env = "ANTHROPIC_API_KEY"
max_tokens = 4096
timeout = 120

[lab]
agent = "command"
command = ["my-agent", "--skills", "{skills}", "{prompt}"]
executable = "hermes"
home = "~/.hermes"
model = "a-model"
jobs = 2
timeout = 600
budget = 5.0
max_turns = 30
skip_approvals = false
copy_login = false
embedding_model = ""
"""
IMPORTS = {
    "skillgauge": "Cause Evidence Measured Price Row Settings SkillgaugeError SourceError Use score",
    "skillgauge.judge": "Judge review_skill",
    "skillgauge.settings": "Settings",
}


def paths(value, above=""):
    """The dotted path of every field in a report. A list adds nothing to the path."""
    if isinstance(value, list):
        for inner in value:
            yield from paths(inner, above)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield above + key
            yield from paths(inner, f"{above}{key}.")


def missing(report, fields):
    return set(fields.split()) - set(paths(report))


@pytest.fixture
def skill(history, data_folder):
    """The skill's folder, with a case for each experiment and an agent that always says hello."""
    write_lab_settings(
        data_folder, agent="command", command=[sys.executable, "-c", "print('hello')"], embedding_model=""
    )
    cases = {
        "evals.json": {"evals": [{"id": 1, "prompt": "Deploy.", "expectations": ["contains: hello"]}]},
        "checkup.yaml": {
            "cases": [{"id": "a", "type": "positive", "prompt": "Deploy.", "keywords": ["hello"]}]
        },
        "eval_set.json": [{"query": "Deploy the site", "should_trigger": True}],
    }
    folder = history.path / "skills/deploy-site"
    (folder / "evals").mkdir()
    for name, content in cases.items():
        (folder / "evals" / name).write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("line", COMMANDS.strip().splitlines(), ids=lambda line: line.split()[0])
def test_commands_and_flags(line):
    assert manual.faults(manual.words(line)) == []


def test_settings(cli, data_folder):
    data_folder.mkdir()
    (data_folder / "config.toml").write_text(SETTINGS)
    assert re.search("[一-鿿]", cli("status").stdout)


@pytest.mark.parametrize("module", IMPORTS)
def test_import_paths(module):
    found = importlib.import_module(module)
    assert [name for name in IMPORTS[module].split() if not hasattr(found, name)] == []


def test_the_example_of_scoring_from_python(history):
    assert set(IMPORTS["skillgauge"].split()) <= set(skillgauge.__all__)
    failed = [found for found in skillgauge.score(str(history.path)) if found.use.outcome == "failed"]
    assert [measured.use.skill_name for measured in failed] == ["deploy-site"] * 3
    cause = failed[0].evidence.attribution[0]
    assert "--fast" in cause.issue.render() and cause.target == "skill"


def test_the_example_of_judging_from_python(history, reviewer):
    from skillgauge.judge import Judge, review_skill
    from skillgauge.settings import Settings

    assert review_skill(Judge(Settings()), "1. Upload it.", "en").value.overall == 4
    assert "script has run out" in review_skill(Judge(Settings()), "Other.", "en").reason.render()


def test_the_fields_of_a_use(cli, history):
    cli("scan")
    fields = "outcome skipped provisional skill_digest tokens_estimated unknown"
    assert missing(cli.json("uses")["uses"], fields) == set()


def test_the_fields_of_doctor(cli, history):
    fields = "passed checks.name checks.status checks.detail checks.fix"
    assert missing(cli.json("doctor", exits=(1,)), fields) == set()


def test_the_fields_of_a_review(cli, history, reviewer):
    review = cli.json("evaluate", "deploy-site", "--judge")["judge"]
    assert missing(review, "overall dropped") == set()
    assert missing(review["dimensions"], "fitness structure freedom consistency robustness safety") == set()
    assert missing(review["issues"], "summary severity evidence suggestedFix line") == set()


def test_the_fields_of_a_contract(cli, skill):
    check = {"id": "a", "type": "path_exists", "path": "c.yaml"}
    terms = {"version": 1, "id": "c", "skill": str(skill), "objective": "Deploy.", "checks": [check]}
    Path("c.yaml").write_text(json.dumps(terms))
    report = cli.json("contract", "c.yaml", "--workdir", ".", "--run", "--yes")
    fields = "passed checks.id checks.passed checks.evidence rubric rubric_score judge summary next_action"
    fields += " needs_user restored run"
    assert missing(report, fields) == missing(report["iterations"], fields) == set()


def test_the_fields_of_a_benchmark(cli, skill):
    assert missing(cli.json("benchmark", skill, "--yes", "--repeats", 1), "paired flags unmeasured") == set()


def test_the_fields_of_a_checkup(cli, skill):
    report = cli.json("checkup", skill, "--yes", "--runs", 2, exits=(0, 1))
    assert missing(report["checkups"], "dimensions probes cases worse") == set()


def test_the_fields_of_a_trigger_test(cli, skill):
    report = cli.json("triggers", skill, "--live", "--yes", exits=(1,))
    assert missing(report, "recall precision unknown taken_by") == set()
    assert (skill / "reports/trigger-eval.json").is_file()
