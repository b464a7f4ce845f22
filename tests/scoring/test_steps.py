"""What counts as evidence of a step, and when a missing one is held against the agent."""

import pytest

from skillgauge.scoring import marks
from skillgauge.scoring.actions import actions_of
from skillgauge.scoring.alignment import align
from skillgauge.session import Call
from skillgauge.skills.procedure import read_plan

RELEASE = ["Test: `make test`", "Pack: `packer build x`", "Sign: `signer sign x`", "Ship: `shipper send x`"]
KINDS = {"Read": "read", "Edit": "write", "WebSearch": "web", "Task": "delegate", "clarify": "ask"}
KINDS |= {"web_extract": "web", "WebFetch": "web", "mcp__ci__sign": "other"}
KINDS |= {"mcp__ci__sign_build": "other"}


def judged(steps, *lines, rules="", **options):
    """The marks, and the numbers of the steps that are departures. A line may open with a tool's name."""
    text = "## Steps\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(steps, 1)) + f"## Rules\n{rules}"
    calls = []
    for line in lines:
        tool, _, target = line.partition(" ")
        shape = (tool, KINDS[tool], target) if tool in KINDS else ("Bash", "shell", line)
        calls.append(Call(line, *shape, status="ok"))
    alignment = align(read_plan(text), actions_of(calls), **options)
    departed = marks.departures(alignment, cut_short=False)
    return "".join(row.status for row in marks.rows(alignment, departed)), [t.step.number for t in departed]


@pytest.mark.parametrize(
    ("step", "does_it", "does_not"),
    [
        ("Push: `git push origin $(git branch --show-current)`", "git push", "git branch --show-current"),
        ("Push the branch, whose name `git branch --show-current` gives.", "git push", "git branch"),
        ("Subir: `git status`, `git add .`, `git commit -m x`", "git commit -m y", "git add ."),
        ("Name it: `git branch --show-current`", "git branch --show-current", "git branch -D old"),
        ("Reply: `gh api repos/{r}/issues/{n}/replies -f a=b`", "gh api x/7/replies -f a=c", "gh api x/7"),
        ("Commit your work.", "git commit -am x", "git log"),
        ("Commit and push.", "git push origin main", "git commit -m x"),
        ("提交改动", "git commit -am x", "git status"),
        ("Änderungen committen", "git commit -am x", "git diff"),
        ("Run the tests.", "mise run test:ci", "ls tests"),
        ("Ejecuta las pruebas.", "pytest -q", "pytest --help"),
        ("Run the usual checks.", "pnpm run lint", "pnpm install"),
        ("Open a draft PR.", "gh pr create --draft", "gh pr view"),
        ("Read CONTRIBUTING.md first.", "sed -n 1,90p docs/CONTRIBUTING.md", "Read README.md"),
        ("阅读 `style.md`", "Read /a/style.md", "Edit /a/style.md"),
        ("Search the web for news of it.", "WebSearch tea", "grep -r tea ."),
        ("联网搜索最新资料", "WebSearch 茶", "Read a.md"),
        ("Dispatch a reviewer subagent with `brief.md`.", "Task review it", "Read brief.md"),
        ("Update the changelog.", "Edit CHANGELOG.md", "Edit a.py"),
        ("Ask the user which one.", "clarify which?", "ls"),
        ("Save it as `notes/<date>-plan.md`.", "Edit notes/0301-plan.md", "Edit notes/todo.txt"),
    ],
)
def test_only_the_step_itself_earns_its_mark(step, does_it, does_not):
    assert judged([step, "Think."], does_it) == ("✅❔", [])
    assert judged([step, "Think."], does_not) == ("❔❔", [])


def test_naming_a_thing_does_not_order_it():
    steps = ["Write the commit message.", "Report the branch, commit and push target."]
    assert judged(steps, "git commit -m x", "git push") == ("❔❔", [])


def test_one_action_shows_one_step():
    assert judged(["Run the tests.", "Fix it.", "Run the tests again."], "pytest", "Edit a.py")[0] == "✅✅❔"


def test_a_look_before_the_work_does_not_confirm_it():
    steps = ["Commit: `git commit -m x`", "Confirm: `git status`"]
    assert judged(steps, "git status", "git commit -m y")[0] == "✅❔"
    assert judged(steps, "git status", "git commit -m y", "git status")[0] == "✅✅"


@pytest.mark.parametrize(
    ("lines", "invoked", "expected"),
    [
        ([], False, ("❔❔❔❔", [])),
        (["signer sign a"], False, ("❔❔✅❔", [])),
        (["make test", "Edit a.py", "git push -f"], False, ("✅❔❔❔", [])),
        (["make test"], False, ("✅⭕⭕⭕", [])),
        (["signer sign a"], True, ("⭕⭕✅⭕", [1, 2, 4])),
        (["make test", "packer build a", "shipper send a"], False, ("✅✅⭕✅", [3])),
        (["make test", "packer build a", "mcp__ci__sign a", "shipper send a"], True, ("✅✅❔✅", [])),
    ],
)
def test_steps_are_owed_where_the_procedure_was_asked_for_or_undertaken(lines, invoked, expected):
    assert judged(RELEASE, *lines, invoked=invoked) == expected


def test_who_stops_after_looking_may_have_found_nothing_to_do():
    steps = ["Look: `ls inbox`", "File them: `mv inbox/<name> done/`"]
    assert judged(steps, "ls inbox", invoked=True) == ("✅⭕", [])


@pytest.mark.parametrize(
    ("rule", "line", "broken"),
    [
        ("Never use `web_extract`.", "web_extract a.example", True),
        ("Do not call the WebFetch tool in this skill.", "WebFetch a.example", True),
        ("禁止使用 web_extract 工具。", "web_extract a.example", True),
        ("Verwende niemals `web_extract`.", "web_extract a.example", True),
        ("Nunca uses `web_extract`.", "web_extract a.example", True),
        ("Never use `web_extract`.", "WebSearch web_extract", False),
        ("Never use `web_extract` on PDFs.", "web_extract a.example", False),
        ("Never trust `web_extract`.", "web_extract a.example", False),
    ],
)
def test_a_forbidden_tool_is_marked(rule, line, broken):
    assert ("❌" in judged(RELEASE, line, rules=rule)[0]) is broken


def test_a_rule_inside_a_step_binds_only_those_who_take_it():
    steps = ["Think.", "Rebase: `git rebase main`. Do not run `git fetch`."]
    assert judged(steps, "git fetch")[0] == "❔❔"
    assert judged(steps, "git fetch", "git rebase main")[0] == "❔⚠️❌"


@pytest.mark.parametrize(
    ("step", "line"),
    [
        ("Create a feature branch.", "git switch -c tea"),
        ("Make sure it passes linting.", "npm run lint"),
        ("Create a signed commit.", "git commit -S"),
        ("Set up app.properties", "Edit conf/app.properties"),
        ("Seal it with `sign_build`.", "mcp__ci__sign_build x"),
        ("Delete notes.txt.", "rm notes.txt"),
        ("Save it to a file (e.g. `out.csv`).", "Edit tea.csv"),
        ("Fan out:\n   ```\n   web_extract(urls=[])\n   ```", "web_extract a"),
        ("状态检查（有改动先提交）：`git status`。若有改动，`git commit`", "git status"),
    ],
)
def test_a_step_is_shown_by_its_own_trace(step, line):
    assert judged([step], line)[0] == "✅"
    assert judged([step], "rm other.txt", "git switch main")[0] == "❔"


def test_running_a_script_does_not_show_that_it_was_written():
    assert judged(["Write `serve.py`."], "python serve.py")[0] == "❔"


@pytest.mark.parametrize("again", ["Run the audit again.", "重新运行脚本"])
def test_a_second_run_after_a_change_shows_the_later_step(again):
    steps = ["Audit: `python audit.py`", "Fix what it finds.", again]
    assert judged(steps, "python audit.py", "Edit a.py", "python audit.py")[0] == "✅✅✅"
    assert judged(steps, "python audit.py", "python audit.py", "Edit a.py")[0] == "✅✅❔"


def test_steps_with_a_time_of_their_own_are_not_owed():
    steps = ["Fetch (first time only): `git clone x`", "Build: `make all`", "Serve: `make serve`"]
    steps += ["Ship it when the owner agrees: `make ship`", "Clean up: `make clean`"]
    assert judged(steps, "make serve", invoked=True) == ("❔❔✅❔❔", [])
    assert judged(steps, "git clone x", "make serve", invoked=True) == ("✅⭕✅❔❔", [2])


def test_a_program_may_be_installed_already():
    steps = ["Install: `apt install packer`", "Pack: `packer build x`"]
    assert judged(steps, "packer build x", invoked=True) == ("❔✅", [])


def test_a_verb_of_one_character_waives_its_step():
    steps = ["拉取：`git pull`", "推送：`git push`"]
    assert judged(steps, "git pull", invoked=True, waivers=["推了"])[1] == []
    assert judged(steps, "git pull", invoked=True, waivers=["催"])[1] == [2]


def test_a_long_step_fails_with_its_last_command():
    lines = ["git checkout main", "git pull", "git tag v1", "git push origin v1"]
    plan = read_plan("## Step 1: Ship\n```sh\n" + "\n".join(lines) + "\n```\n## Step 2: Rest\n")
    calls = [Call(line, "Bash", "shell", line, status="error" if "push" in line else "ok") for line in lines]
    assert align(plan, actions_of(calls)).traces[0].state == "failed"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("## The way\n### 1. Sketch\nDraw the plan.\n### 2. Build\nCut the wood.\n### 3. Finish\nOil it.", 3),
        ("## How it works\n1. `brewd start` opens a port\n2. The daemon waits\n3. Sends a reply", 0),
        ("## How it works\n1. Open the port\n2. Send a reply", 2),
        ("Follow these steps:\n\n- Boil water\n- Pour it", 2),
        ("Teas we like:\n\n- Green\n- Black", 0),
        ("## Step 1: Boil\n## Step 1.5: Wait\n## Step 2: Pour", 3),
        ("## Workflow\n1. Pack\n2. Ship\n## Exact steps\n1. `make a`\n2. `make b`\n3. `make c`", 3),
    ],
)
def test_how_many_steps_are_read(text, count):
    assert sum(len(one.steps) for one in read_plan(f"# Tea\n{text}\n").procedures) == count
