"""What all recipes share: the formats of cases, the outcome of a run, and what is said before spending."""

import json
import subprocess
import sys

import pytest

from skillgauge.errors import SourceError
from skillgauge.lab.cases import load_cases
from skillgauge.lab.grading import Grader
from skillgauge.lab.trial import Run
from skillgauge.skills.catalog import SkillFile
from tests.conftest import ROOT
from tests.support.hermes_home import DEPLOY, failing
from tests.support.messages_api import MessagesServer

# Follows the skill and leaves a transcript. `sitegen` knows only --dest; CAN_MEND finds that out.
AGENT = f"""
sys.path.insert(0, {str(ROOT)!r})
from tests.support.hermes_home import Home, say, sh, user, view
parts = [user(prompt)]
for file in skills.glob("deploy-site/SKILL.md") if "joke" not in prompt else ():
    text = file.read_text()
    parts += [view(text), sh("npm test")]
    if is_broken := "--out" in text:
        parts.append(sh("sitegen build --out dist", "sitegen: error: unrecognized option --out", 2))
    if CAN_MEND or not is_broken:
        parts += [sh("sitegen build --dest dist"), sh("rsync -az dist web:/srv/site")]
    pathlib.Path("site.txt").write_text("live")
Home(pathlib.Path.home() / "history").add(*parts, say("The site is live."))
"""
MENDED = DEPLOY.replace("--out", "--dest")
FORMATS = {
    "checkup.yaml": "cases:\n- {id: a, type: positive, prompt: Deploy the site, keywords: live}\n"
    "- {id: b, type: unrelated, prompt: Tell a joke}\n",
    "evals.json": '{"evals": [{"id": 4, "prompt": "Deploy the site", "expectations": ["file: site.txt"]}]}',
    "trigger_cases.csv": "prompt,should_trigger,expected_checks\nDeploy the site,true,skill_loaded\n",
    "eval_set.json": '[{"query": "Deploy the site", "should_trigger": true}]',
    "trigger_cases.json": '{"should_trigger": ["Deploy the site"], "near_neighbor": ["Tell a joke"]}',
    "contract.yaml": "id: a\nobjective: Deploy the site\n"
    "checks:\n- {id: x, type: path_exists, path: site.txt}\n",
}


def deploying(command_agent, *, can_mend=False):
    command_agent(f"CAN_MEND = {can_mend}\n{AGENT}")


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


@pytest.mark.parametrize("name", FORMATS)
def test_every_recipe_takes_every_format(cli, command_agent, tmp_path, name):
    deploying(command_agent)
    skill, file = (
        write(tmp_path / "deploy-site/SKILL.md", MENDED).parent,
        write(tmp_path / name, FORMATS[name]),
    )
    assert cli.json("triggers", skill, "--cases", file)["recall"] == 1
    assert cli.json("checkup", skill, "--cases", file, "-y", "--runs", 1)["checkups"][0]["passed"]
    report = cli.json("benchmark", skill, "--cases", file, "-y", "--repeats", 1)
    rates = [run["result"]["pass_rate"] for run in report["runs"]]
    assert (rates[:1], len(rates + report["unmeasured"])) == ([] if "trigger" in FORMATS[name] else [1], 2)


def test_a_contract_is_any_one_case_and_overwrites_nothing_with_its_files(cli, command_agent, tmp_path):
    command_agent("print(open('a.txt').read(), open('b.txt').read())")
    for name in ("a.txt", "b.txt"):
        write(tmp_path / name, "given")
    mine = write(tmp_path / "work/a.txt", "mine")
    text = "cases:\n- {id: x, prompt: Go, files: [a.txt, b.txt], checks: [contains: mine given]}\n"
    file = write(tmp_path / "c.yaml", text + "- {id: y, prompt: Stay, checks: 'file: a.txt contains: mine'}")
    command = ("contract", file, "--workdir", mine.parent)
    assert "--case: x, y" in cli(*command, exits=(2,)).stderr
    assert cli.json(*command, "--case", "y")["passed"]
    assert cli.json(*command, "--case", "x", "--run", "-y")["passed"]


def test_a_run_that_failed_passes_nothing_though_it_reads_well(cli, command_agent, tmp_path):
    deploying(command_agent)
    skill = write(tmp_path / "deploy-site/SKILL.md", DEPLOY).parent
    files = {name: write(skill / "evals" / name, text) for name, text in FORMATS.items()}
    (report,) = cli.json("checkup", skill, "-y", "--runs", 1, exits=(1,))["checkups"]
    found = report["cases"][0]["attempts"][0]["trace"]
    assert (report["dimensions"]["quality"]["value"], found["layer"]) == (0, "skill")
    assert "--out" in found["evidence"]
    done = cli("benchmark", skill, "-y", "--repeats", 1, "--json")
    assert json.loads(done.stdout)["runs"][0]["result"]["pass_rate"] == 0
    assert "give --repeats 6" in done.stderr
    write(files["contract.yaml"], "max_iterations: 1\n" + FORMATS["contract.yaml"])
    options = ("--workdir", tmp_path / "w", "--run", "-y", "--skill", skill)
    checks = cli.json("contract", files["contract.yaml"], *options, exits=(1,))["checks"]
    assert [(check["id"], check["passed"]) for check in checks] == [("x", True), ("outcome", False)]
    live = cli.json("triggers", skill, "--cases", files["evals.json"], "--live", "-y", exits=(1,))
    assert (live["recall"], live["passed"]) == (1, False)


def test_a_command_that_is_worked_round_in_every_run_is_not_healthy(cli, command_agent, tmp_path):
    deploying(command_agent, can_mend=True)
    skill = write(tmp_path / "deploy-site/SKILL.md", DEPLOY).parent
    write(skill / "evals/checkup.yaml", FORMATS["checkup.yaml"])
    shown = cli("checkup", skill, "-y", "--runs", 1, exits=(1,)).stdout
    assert "fails at: the skill itself" in shown and "failed in every run" in shown


def test_improve_plans_a_test_that_can_be_passed_or_spends_nothing(cli, command_agent, home, monkeypatch):
    deploying(command_agent)
    write(home.install() / "evals/evals.json", FORMATS["evals.json"])
    home.add(failing())
    with MessagesServer() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-of-no-known-shape")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        server.script({"edits": [{"old": "--out", "new": "--dest", "why": "Renamed."}]})
        refusal = cli("improve", "deploy-site", "-y", "--judge", "--repeats", 3, exits=(2,)).stderr
        assert ("give --repeats 6" in refusal, server.requests) == (True, [])
        body = cli.json("improve", "deploy-site", "-y", "--judge")["body"]
    assert (body["chosen"], body["paired"]["pairs"]) == (True, 6)


def test_a_harness_runs_only_from_a_file_that_was_named(cli, command_agent, tmp_path):
    command_agent("print()")
    skill, ran = write(tmp_path / "deploy-site/SKILL.md", DEPLOY).parent, tmp_path / "ran"
    write(skill / "evals/check.py", f"open({str(ran)!r}, 'w')")
    text = "cases:\n- id: a\n  prompt: Go\n  checks:\n  - {id: h, type: harness_passes, script: check.py}\n"
    file = write(skill / "evals/checkup.yaml", text)
    assert "line 5" in cli("checkup", skill, "-y", exits=(2,)).stderr
    assert not ran.exists()
    cli("checkup", skill, "-y", "--runs", 1, "--cases", file)
    assert ran.exists()


def test_the_cases_of_plugin_eval(tmp_path):
    fires = '---\ntype: tool_used\ntool: Skill\ninput_match: \'"skill"\\s*:\\s*"(?:[\\w-]+:)?{}"\'\n{}---\n'
    files = {
        "ship/prompt.md": "---\nmax_turns: 5\n---\nShip it.\n",
        "ship/graders/fires.md": fires.format("deploy-site", ""),
        "ship/graders/says.md": "---\ntype: regex\nflags: i\n---\nis LIVE\n",
        "ship/graders/calm.md": "---\ntype: regex\npattern: oops\nmatch: not_contains\n---\n",
        "ship/graders/made.md": "---\ntype: file_exists\npath: '**/*.txt'\n---\n",
        "ship/graders/order.md": "---\ntype: tool_order\nbefore: Read\nafter: Bash\n---\n",
        "joke/case.yaml": "execution: {prompt: Joke}\n"
        "graders: [{type: tool_used, tool: Skill, min: 0, max: 0}]",
        "other/prompt.md": "Review it.",
        "other/graders/fires.md": fires.format("review", "min: 1\n"),
        "staged/case.yaml": "execution: {prompt: Go}\ncontext: {scaffold_script: s.sh}",
    }
    for name, text in files.items():
        write(tmp_path / "evals" / name, text)
    suite = load_cases(tmp_path / "evals", SkillFile("deploy-site", tmp_path, ""))
    assert [(case.prompt, case.wants_load) for case in suite.cases] == [("Joke", False), ("Ship it.", True)]
    assert (suite.for_other_skills, suite.need_setup) == (1, 1)
    result = Grader().grade(suite.cases[1], Run("ok", answer="It is live", outputs={"a.txt": b"oops"}), None)
    assert {c.id: c.passed for c in result.checks} == {
        "calm": True,
        "made": True,
        "order": None,
        "says": True,
    }
    write(tmp_path / "evals/ship/graders/made.md", "---\ntype: file_exists\nexists: maybe\n---\n")
    with pytest.raises(SourceError, match=r"made\.md: line 3: exists"):
        load_cases(tmp_path / "evals")


def test_stored_checkups_are_read_without_pydantic():
    imports = "import sys, store.checkups, daemon.quotes, skillgauge_cli.commands.tick"
    source = f"{imports}; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", source], cwd=ROOT).returncode == 0
