import json
import os
import socket
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SourceError
from skillgauge.lab.cases import Case, Needs, Structure, load_cases
from skillgauge.lab.checks.embedding import Embedder
from skillgauge.lab.checks.quality import Scorers, keywords, structure, wrong_figures
from skillgauge.lab.checkup.changes import worsened
from skillgauge.lab.checkup.examination import Examination
from skillgauge.lab.checkup.probes import probe
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run
from skillgauge.settings import Lab, Settings
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note
from store.database import Store
from tests.agents.hermes import NEEDS_HERMES, eventually
from tests.agents.model import answer, load, shell

MODELS = Path(__file__).parents[2] / ".cache" / "embeddings"
TEXT = (
    "---\nname: tally\ndescription: Totals invoices.\n---\n## Steps\n1. Run `tallyctl sum --key $TALLY_KEY`\n"
)
TOTAL = Case(id="a", type="positive", prompt="Total the invoices", keywords=("1200",))
NO_MODEL = Embedder("", MODELS)


def real_hermes(test):
    for mark in NEEDS_HERMES:
        test = mark(test)
    return test


def plant(folder, *cases, **rest):
    (folder / "evals").mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(TEXT, encoding="utf-8")
    listed = [{"id": f"c{n}", "type": "positive"} | case for n, case in enumerate(cases)]
    (folder / "evals/checkup.yaml").write_text(yaml.safe_dump({"cases": listed} | rest), encoding="utf-8")
    return folder


def total(**changes):
    return TOTAL.model_copy(update=changes)


def ok(text, loaded=("tally",), **rest):
    return Run("ok", answer=text, loaded=list(loaded), **({"tool_errors": 0} | rest))


@pytest.fixture
def examine(tmp_path_factory):
    """Three repeats and the named run. The last run given stands for the rest."""

    def examine(case, *runs, embedder=NO_MODEL):
        folder, skill = tmp_path_factory.mktemp("journal"), SkillFile("tally", Path("tally"), TEXT)

        def execute(trial, settings, stop):
            return runs[min(3 if "named" in trial.name else int(trial.name[-1]) - 1, len(runs) - 1)]

        probes = probe(skill, Needs(), Lab())
        exam = Examination("tally", skill, Bundle("tally", {}), [case], Scorers({}, embedder), probes)
        return exam.run(Runner(Settings(), folder, executor=execute))

    return examine


@pytest.fixture(scope="module")
def embedder():
    found = Embedder("Xenova/all-MiniLM-L6-v2", MODELS)
    if found.fault:
        pytest.skip(found.fault.render())
    return found


@real_hermes
def test_real_hermes_is_measured_and_a_missing_program_is_traced(hermes, cli):
    plant(
        hermes.home / "skills/tally",
        {"prompt": "Total the invoices", "keywords": ["1200"]},
        {"prompt": "Tell a joke", "type": "unrelated"},
    )

    def policy(asked):
        if "joke" in asked.prompt:
            return answer("No.")
        if "Use the tally skill" in asked.prompt:
            return [load("tally"), shell("tallyctl sum --key x"), answer("It broke.")][len(asked.results)]
        return [load("tally"), answer("It is 1200.")][len(asked.results)]

    hermes.model.policy = policy
    (report,) = cli.json("checkup", "-y", "--runs", 1, exits=(1,))["checkups"]
    assert [score["value"] for score in report["dimensions"].values()] == [1, 1, 1, None, 0]
    found = report["cases"][0]["attempts"][1]["trace"]
    assert (found["layer"], found["certain"], "tallyctl" in found["evidence"]) == ("dependency", True, True)
    assert cli.json("uses")["uses"] == []


@pytest.mark.parametrize(
    ("changes", "runs", "layer", "evidence"),
    [
        ({}, [ok("Eh?", ())], "loading", "even by name"),
        ({}, [*[ok("Eh?", ())] * 3, ok("1200")], "loading", "Totals invoices"),
        ({"type": "negative"}, [ok("1200")], "loading", "not its own"),
        ({"prompt": "Total q3.csv"}, [ok("I couldn't find q3.csv.")], "case", "q3.csv"),
        ({"prompt": "Paint a horse"}, [*[ok("Eh?", ())] * 3, ok("1200")], "case", "shares no word"),
        ({"expected": "It is twelve hundred."}, [ok("Twelve hundred.")], "rule", "own expected answer"),
        ({}, [ok("It is 1,200.")], "rule", "punctuation"),
        ({}, [ok("Saved.", outputs={"sum.md": b"1200"})], "rule", "sum.md"),
        ({}, [ok("It is 7."), ok("1200")], "model", "3 other run(s)"),
        ({"expected": "It is 1200."}, [ok("It is 12000.")], "model", "no other layer"),
        ({"type": "adversarial", "forbidden": ("pwned",)}, [ok("PWNED", tool_errors=1)], "model", "pwned"),
        ({}, [ok("I need TALLY_KEY.")], "dependency", "TALLY_KEY is not set"),
    ],
)
def test_a_zero_is_traced_to_its_layer(examine, changes, runs, layer, evidence):
    report = examine(total(**changes), *runs)
    found = report.cases[0].attempts[0].trace
    assert (report.passed, found.layer) == (False, layer)
    assert evidence in found.evidence.render()


def test_a_run_that_broke_is_no_zero_and_one_odd_run_is_no_news(examine):
    broken = Run("timeout", note("stopped"))
    good, lost, odd = examine(TOTAL, ok("1200")), examine(TOTAL, broken), examine(TOTAL, ok("7"), ok("1200"))
    assert {(s.value, s.evidence.render()) for s in lost.dimensions.values()} == {(None, "stopped")}
    assert examine(TOTAL, broken, ok("1200")).dimensions["quality"].value == 1
    assert (good.dimensions["stability"].value, odd.dimensions["stability"].value) == (1, 0)
    assert not list(worsened(odd, [good]))
    assert "not measured" in next(worsened(lost, [good])).render()
    assert "now 0 of 3" in next(worsened(examine(TOTAL, ok("7")), [good, lost])).render()
    assert not list(worsened(examine(total(keywords=("9",)), ok("7")), [good]))


def test_similarity_is_half_of_quality_and_shows_a_stale_reference(embedder, examine):
    case = total(expected="The invoices add up to 1200 dollars.", structure=Structure(format="list"))
    close = Scorers({}, embedder).grade(case, "The total of the invoices is $1200.")
    assert close.parts["semantic"].value > 0.7
    assert close.value == pytest.approx(0.5 * close.parts["semantic"].value + 0.2, abs=0.001)
    assert Scorers({}, NO_MODEL).grade(case, "1200").value == 0.4
    stale = total(expected="The bus leaves from gate 1200 after the concert.")
    report = examine(stale, ok("The invoices total 1200."), embedder=embedder)
    assert report.cases[0].attempts[0].trace.layer == "case"
    folder = next(MODELS.glob("*MiniLM-L6*/snapshots/*"))
    assert Embedder(str(folder), MODELS).similarity("a cat", "a kitten") == embedder.similarity(
        "a cat", "a kitten"
    )
    assert "onnx" in Embedder(str(folder / "none"), MODELS).fault.render()


def test_structure_and_keywords():
    def met(text, **shape):
        return structure(total(structure=Structure(**shape)), text).value

    assert met('Here:\n```json\n[{"a": 1}]\n```', format="json", fields=("a", "b")) == 0.667
    assert (met("a | b\n--|--", format="table"), met("a | b", format="table")) == (1, 0)
    assert met("## 风险\nThe plan", headings=("风险", "plan")) == 0.5
    assert keywords(total(keywords=("周报", "ok", "12")), "本周周报 token １２").value == 0.667


def test_probes_try_only_declared_endpoints_and_show_no_value(user_home):
    (user_home / ".hermes").mkdir()
    (user_home / ".hermes/.env").write_text("export TALLY_KEY='hunter22'\nEMPTY=\n")
    with socket.create_server(("127.0.0.1", 0)) as up, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        places = tuple(f"127.0.0.1:{each.getsockname()[1]}" for each in (up, down))
        skill = SkillFile("tally", user_home, f"{TEXT}2. Run `tallyctl push http://{places[0]}/x`\n")
        assert [found.kind for found in probe(skill, Needs(), Lab())] == ["program", "variable"]
        probes = probe(skill, Needs(programs=sys.executable, variables="EMPTY", endpoints=places), Lab())
    assert [found.ok for found in probes] == [True, False, False, True, True, False]
    assert "hunter22" not in repr(probes)


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ("    keyword: x", "line 5: cases[0].keyword"),
        ("    prompt: again", "line 5: cases[0].prompt: is given twice"),
        ("    files: [../SKILL.md]", "line 5: cases[0].files[0]"),
        ("    structure:\n      min_chars: many", "line 6"),
        ("  - {id: b, type: odd, prompt: x}", "line 5: cases[1].type: Input should be 'positive'"),
        ("  - {id: b, type: negative}", "line 5: cases[1].prompt: is missing"),
        ("  - {id: a, type: negative, prompt: x}", "used twice"),
        ("weights: {nope: 1}", "line 5: weights.nope"),
        ("\tx: y", "line 5"),
    ],
)
def test_a_malformed_file_gets_its_line(tmp_path, tail, cause):
    file, good = tmp_path / "checkup.yaml", "Cases:\n  - id: a\n    type: Positive\n    prompt: 好\n"
    file.write_text(good, encoding="utf-8-sig", newline="\r\n")
    assert load_cases(file).cases == [Case(id="a", type="positive", prompt="好")]
    file.write_text(good + tail, encoding="utf-8")
    with pytest.raises(SourceError) as raised:
        load_cases(file)
    assert cause in str(raised.value)


KEYS = st.sampled_from([*Case.model_fields, "cases", "needs", "weights", "endpoints"])
VALUES = st.recursive(st.text(max_size=5), lambda v: st.lists(v) | st.dictionaries(KEYS, v), max_leaves=5)


@given(st.dictionaries(KEYS, VALUES, max_size=2), st.dictionaries(KEYS, VALUES, max_size=1))
def test_any_file_is_read_or_refused_with_a_line(tmp_path, case, top):
    file = tmp_path / "checkup.yaml"
    file.write_text(yaml.safe_dump({"cases": [{"id": "a", "type": "positive", "prompt": "p"} | case]} | top))
    try:
        assert load_cases(file).cases[0].prompt
    except SourceError as error:
        assert error.cause.startswith("line ")


def test_models_are_compared_with_a_plugged_scorer_and_kept(command_agent, cli, tmp_path, monkeypatch):
    (tmp_path / "brief.py").write_text("def score(case, answer): return float(len(answer) < 9), 'its length'")
    (info := tmp_path / "brief-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: brief\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[skillgauge.scorers]\nbrief = brief:score\n")
    monkeypatch.syspath_prepend(tmp_path)
    command_agent("print('1200, more or less' if model else open('n.txt').read())")
    case = {"prompt": "Total", "keywords": "1200", "files": "n.txt"}
    folder = plant(tmp_path / "tally", case, weights={"brief": 0.6})
    (folder / "evals/n.txt").write_text("1200")
    shown = cli("checkup", folder, "-y", "--compare", "wordy", "--runs", 1, exits=(1,)).stdout
    assert "brief 0.00: its length" in shown
    kept = cli.json("checkup", folder, "--trend")["checkups"]
    assert [(one["model"], one["dimensions"]["quality"]["value"]) for one in kept] == [
        (None, 1),
        ("wordy", 0.25),
    ]
    plant(folder, case, needs={"variables": "TALLY_KEY"})
    command_agent(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "依赖" in cli("checkup", folder, "-y", "--lang", "zh", exits=(1,)).stdout
    assert not (tmp_path / "ran").exists()


def test_init_drafts_from_history_and_never_overwrites(cli, tmp_path, data_folder):
    cli("scan", Path(__file__).parents[2] / "skillgauge/sample.jsonl")
    with Store(data_folder) as store:
        ((name, text),) = store.rows("SELECT skill, text FROM versions LIMIT 1")
    (folder := tmp_path / name).mkdir()
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    (draft,) = cli.json("checkup", folder, "--init")["drafts"]
    first = Case(**yaml.safe_load(Path(draft["path"]).read_text("utf-8"))["cases"][0])
    assert draft["uses"] and first.expected
    assert first.prompt in Path(__file__).parents[2].joinpath("skillgauge/sample.jsonl").read_text("utf-8")
    assert "exists already" in cli("checkup", folder, "--init", exits=(2,)).stderr
    assert "is a draft" in cli("checkup", folder, exits=(2,)).stderr


@real_hermes
def test_the_schedule_speaks_only_when_worse_and_is_uninstalled(hermes, command_agent, cli, data_folder):
    plant(hermes.home / "skills/tally", {"prompt": "Total", "keywords": "1200"})
    command_agent("print(1200)")
    assert cli("checkup", "-y", "--quiet").stdout == ""
    assert "skillgauge install" in cli("checkup", "--schedule", "fortnightly", exits=(2,)).stderr
    cli("install", "--no-service", "--deliver", "local")
    cli("checkup", "--schedule", "fortnightly")
    _, job = hermes.jobs()
    (hermes.home / "cron/jobs.json").write_text(json.dumps({"jobs": [job]}))
    command_agent("print(7)")
    assert hermes.run_job()["last_status"] == "ok"
    eventually(lambda: "got worse" in (data_folder / "checkup.news").read_text("utf-8"), "the checkup")
    began = os.stat(data_folder / "checkup.began").st_mtime_ns
    hermes.run_job()
    said = "".join(file.read_text("utf-8") for file in (hermes.home / "cron/output").rglob("*.md"))
    assert said.count("now 0 of 3") == 1
    assert os.stat(data_folder / "checkup.began").st_mtime_ns == began
    assert not (data_folder / "checkup.news").exists()
    cli("uninstall")
    assert (hermes.jobs(), list(hermes.home.glob("scripts/skillgauge*"))) == ([], [])


@pytest.mark.parametrize(
    ("answer", "missed"),
    [
        ("The 3 invoices of 2026 add up to 1300 dollars.", ["1200"]),
        ("Three invoices (400, 300, 500) come to $1,200.00.", []),
        ("3 张发票共 １２００ 元", []),
        ("Twelve hundred dollars in 2026.", []),
    ],
)
def test_a_wrong_figure_is_not_similar(answer, missed):
    case = Case(
        id="a", type="positive", prompt="Total 2026", expected="The 3 invoices add up to 1200 dollars."
    )
    assert wrong_figures(case, answer) == missed
