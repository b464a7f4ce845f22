import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SourceError
from skillgauge.lab.cases import Rules, load_cases
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run
from skillgauge.lab.triggers.lexical import guess
from skillgauge.lab.triggers.live import try_cases
from skillgauge.lab.triggers.rates import rates
from skillgauge.settings import Settings
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, load, shell
from tests.lab.conftest import case_of
from tests.support.hermes_home import DEPLOY, good, say, user, view

SKILL = "---\nname: file-invoice\ndescription: 归档发票。Files invoices and receipts.\n---\n1. Stamp it.\n"
TABLE = (
    'id,skill,should_trigger,prompt\na,file-invoice,true,"File it, please"\nb,file-invoice,false,讲个笑话\n'
)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


@pytest.fixture
def skill(tmp_path):
    return write(tmp_path / "file-invoice/SKILL.md", SKILL).parent


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy cases;;\r\n\r\nID;Should Trigger;Prompt\r\na;TRUE;File it, "
        "please\r\n;;\r\nb;否;讲个笑话\r\n",
        "prompt\tshould_trigger\nFile it, please\t1\n讲个笑话\t0",
        TABLE + "c,another,true,Not ours\n",
        '[{"query": "File it, please", "should_trigger": true},'
        '{"query": "讲个笑话", "should_trigger": false}]',
        '{"should_trigger": ["File it, please"], "near_neighbor": [{"text": "讲个笑话"}]}',
    ],
)
def test_every_form_gives_the_same_cases(tmp_path, text):
    cases = load_cases(write(tmp_path / "cases", text), SkillFile("file-invoice", tmp_path, "")).cases
    assert [(c.prompt, c.wants_load) for c in cases] == [("File it, please", True), ("讲个笑话", False)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE + "c,,maybe,Hm\n", "line 4: should_trigger: is 'maybe'"),
        (TABLE + "c,,true,One, two\n", "line 4: more cells"),
        (TABLE + 'c,,true,"Open\nd,,true,x\n', "line 4: .*quotes"),
        (TABLE + "c,,true,讲个笑话\n", "line 4: .*opposite"),
        ("id,prompt\n1,x\n", "no header"),
        ('[\n{"query": "a", "should_trigger": true},\n{"query": "b"}]', "line 3: .*should_trigger"),
        ('{\n"should_triger": ["a"]}', "line 2: .*did you mean `should_trigger`"),
        ('{"should_trigger": ["a"],\n"required_families": ["x"]}', "line 2: .*'x' is not in"),
        ('{"should_trigger": [\n" "]}', "line 2: .*a text is empty"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(tmp_path, text, cause):
    with pytest.raises(SourceError, match=cause):
        load_cases(write(tmp_path / "cases", text), SkillFile("file-invoice", tmp_path, ""))


@given(st.text('ab,;"\n\t 发', min_size=1).filter(str.strip), st.sampled_from(",;\t"))
def test_any_prompt_survives_a_spreadsheet(tmp_path, prompt, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("should_trigger", "prompt"), ("true", prompt)])
    assert load_cases(write(tmp_path / "c.csv", stream.getvalue())).cases[0].prompt == prompt.strip()


def test_the_smoke_test_goes_by_families_or_else_by_coverage(skill):
    file = SkillFile("file-invoice", skill, SKILL)
    rules = Rules(
        positive_concepts={"thing": ["invoice", "发票"], "act": ["file", "归档"]},
        required_families=["thing"],
        negative_patterns=["只要翻译"],
    )
    expected = {
        "Filing INVOICES": True,
        "请归档invoice": True,
        "profile invoice": False,
        "归档发票只要翻译": False,
    }
    assert {text: guess(text, file, rules).triggered for text in expected} == expected
    expected = {
        "帮我把这些发票归档": True,
        "I need my receipt filed": True,
        "今天天气怎么样": False,
        "?": False,
    }
    assert {text: guess(text, file, Rules()).triggered for text in expected} == expected


def test_a_smoke_report_says_that_it_has_no_live_evidence(cli, skill):
    write(skill / "evals/trigger_cases.json", '{"should_trigger": ["pay the plumber, password=hunter22"]}')
    assert "实测证据缺失" in cli("triggers", skill, "--lang", "zh", exits=(1,)).stdout
    text = (skill / "reports/trigger-eval.json").read_text(encoding="utf-8")
    report = json.loads(text)
    assert (report["recall"], report["precision"], report["false_trigger_rate"]) == (0, None, None)
    assert ("precision" in report["unknown"], report["live_turns"], "hunter22" in text) == (True, [], False)


def test_runs_that_show_nothing_are_left_out_of_the_rates(tmp_path):
    runs = {
        "late": [
            Run("ok", loaded=["other", "mine"]),
            Run("timeout", note("slow")),
            Run("ok", loaded=["mine"]),
        ],
        "rare": [Run("ok", loaded=["mine"]), Run("ok", loaded=["other"]), Run("ok", loaded=[])],
        "blind": [Run("ok"), Run("broken", note("down"), loaded=[]), Run("ok")],
    }
    runner = Runner(
        Settings(), tmp_path, executor=lambda trial, *_: runs[trial.prompt][int(trial.name[-1]) - 1]
    )
    cases = [case_of(name, name, "skill_loaded") for name in runs]
    verdicts = try_cases(runner, cases, Bundle("mine", {}), repeats=3)
    assert [(v.triggered, v.taken_by) for v in verdicts] == [(True, []), (False, ["other"]), (None, [])]
    total = rates(verdicts)
    assert (total.recall, total.false_trigger_rate, total.protocol_adherence) == (0.5, None, 0.6)


def test_harvest_guesses_into_a_new_file(cli, home):
    folder = home.install(DEPLOY)
    own = write(folder / "evals/trigger_cases.json", '{"should_not_trigger": ["Tell a joke"]}')
    home.add(good())
    home.add(user("What is the capital of Peru?"), view(), say("Lima."))
    home.add(user("deploy site now, token=abcd1234efgh"), say("How?"))
    home.add(user("=1+1 in a sheet"), say("2"))
    home.add(user("Tell a joke"), say("No."))
    private = home.add(user("A private matter"), say("Yes."))
    cli("scan")
    cli("forget", private)
    saved = cli.json("triggers", "deploy-site", "--harvest")["file"]
    cases = load_cases(folder / saved).cases
    assert [(c.family, c.wants_load, c.prompt, c.guessed) for c in cases] == [
        ("used", True, "Deploy the site.", True),
        ("misfire", False, "What is the capital of Peru?", True),
        ("likely_miss", True, "deploy site now, token=[redacted]", True),
        ("no_skill", False, "=1+1 in a sheet", True),
    ]
    assert "'=1+1" in (folder / saved).read_text(encoding="utf-8")
    assert cli.json("triggers", "deploy-site", "--harvest")["file"] is None
    assert own.read_text(encoding="utf-8") == '{"should_not_trigger": ["Tell a joke"]}'


def test_live_in_hermes_sees_a_late_load_and_who_took_a_miss(hermes, cli, skill, tmp_path):
    hermes.add_skill("bookkeeper", "Keep books.")
    plays = {
        "File this": [
            load("bookkeeper"),
            load("file-invoice"),
            shell("echo ok > filed.txt"),
            answer("Filed."),
        ],
        "Sort this": [load("bookkeeper"), answer("Sorted.")],
    }
    hermes.model.policy = lambda asked: plays[asked.prompt[:9]][len(asked.results)]
    rows = "".join(f"true,{prompt},skill_loaded|filed\n" for prompt in plays)
    cases = write(tmp_path / "c.csv", "should_trigger,prompt,expected_checks\n" + rows)
    text = "version: 1\nid: c\nskill: file-invoice\nobjective: File\n"
    text += "checks:\n- {id: filed, type: path_exists, path: filed.txt}\n"
    command = ("triggers", skill, "--cases", cases, "--live", "-y", "--contract", tmp_path / "c.yaml")
    write(tmp_path / "c.yaml", text.replace("id: filed", "id: other"))
    assert "line 2" in cli(*command, exits=(2,)).stderr
    write(tmp_path / "c.yaml", text)
    report = cli.json(*command, exits=(1,))
    assert (report["recall"], report["protocol_adherence"], report["taken_by"]) == (
        0.5,
        0.5,
        {"bookkeeper": 1},
    )
    assert [turn["conclusion"] for turn in report["live_turns"]] == ["true_positive", "false_negative"]


for mark in NEEDS_HERMES:
    mark(test_live_in_hermes_sees_a_late_load_and_who_took_a_miss)
