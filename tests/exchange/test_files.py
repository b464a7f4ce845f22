import csv
import json
import re
from pathlib import PureWindowsPath

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.exchange.folder import folder_name
from skillgauge.exchange.parsing import parse
from skillgauge.reports.record import record
from skillgauge.results import Evidence
from tests.support.hermes_home import failing, good

OLD = {
    "skill_name": "周报",
    "skill_version": 1.2,
    "eval_time": "2026-06-21T15:29:28+08:00",
    "trigger": "auto",
    "overall_score": 3.8,
    "dimensions": {"effectiveness": {"score": 4, "details": "all {done}"}, "cost": {"score": "3.5"}},
    "trace_alignment": [{"step": "Collect", "status": "⚠", "detail": "password=hunter2222"}],
    "attribution": [{"target": "skill", "issue": "=vague()", "confidence": 0.8}, {"issue": "unsure"}],
    "issues": [{"severity": "low", "summary": "wordy", "suggestedFix": "trim"}],
    "cpsr": 0.02,
    "total_tokens": 45000,
    "duration_ms": 3200.4,
}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def old(tmp_path):
    folder = tmp_path / "eval_results"
    (folder / "周报").mkdir(parents=True)
    (folder / "index.json").write_text('{"mine": 1}')
    (folder / "周报" / "history.json").write_text("[]")
    (folder / "周报" / "20260621_152928_auto.json").write_text(json.dumps(OLD), encoding="utf-8-sig")
    (folder / "周报" / "20260701_090000_manual.json").write_text(
        '{"overall_score": NaN, "trigger": "manual"}'
    )
    return folder


def test_an_old_folder_is_imported_once_with_what_it_had(cli, old):
    assert cli.json("import", old)["imported"] == 2
    again = cli.json("import", old)
    assert (again["imported"], again["already_there"]) == (0, 2)
    full, bare = cli.json("uses")["uses"]
    assert (full["started_at"], full["overall_score"], full["cpsr"]) == ("2026-06-21T07:29:28Z", 3.8, 0.02)
    assert [one["score"] for one in full["dimensions"].values()] == [4, None, 3.5]
    assert full["issues"] == OLD["issues"]
    assert full["trace_alignment"][0]["detail"] == "password=[redacted]"
    assert (bare["skill_name"], bare["outcome"], bare["overall_score"]) == ("周报", None, None)
    assert "overall_score" in bare["unknown"]
    assert "3.8" in cli("skills").stdout
    assert "3.8" in cli("uses").stdout


def test_show_prints_an_imported_result(cli, old):
    cli("import", old)
    shown = "".join(cli("show", use["id"]).stdout for use in cli.json("uses")["uses"])
    assert all(text in shown for text in ("all {done}", "Collect", "unsure", "wordy", "not in the imported"))
    assert "None" not in shown


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"skill_name": ', "not valid JSON"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "too deeply"),
        (json.dumps(OLD).encode("utf-16"), "UTF-8"),
        (json.dumps(OLD | {"overall_score": 85}).encode(), "overall_score is 85"),
        (json.dumps(OLD | {"eval_time": "soon"}).encode(), "eval_time"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_and_the_rest_come_in(cli, old, content, cause):
    (old / "周报" / "0_auto.json").write_bytes(content)
    done = cli("import", old, "--json", exits=(2,))
    assert re.search(f"0_auto.json.*{cause}", done.stderr)
    assert json.loads(done.stdout)["imported"] == 2


@pytest.mark.parametrize(
    ("change", "culprit"),
    [
        ({"overall_score": 85}, "85"),
        ({"eval_time": "soon"}, '"soon"'),
        ({"total_tokens": True}, "true"),
        ({"dimensions": {"efficiency": 3, "cost": {"details": "dear", "score": "7"}}}, '"7"'),
        ({"trace_alignment": ["Collect", {"step": "Send", "number": -2}]}, "-2"),
    ],
    ids=["score", "time", "truth", "dimension", "step"],
)
def test_a_wrong_value_is_named_with_its_line(cli, tmp_path, change, culprit):
    text = json.dumps(OLD | change, indent="\t")
    line = next(n for n, one in enumerate(text.split("\n"), 1) if f": {culprit}" in one)
    (tmp_path / "one.json").write_text(text)
    assert f"one.json: line {line}: " in cli("import", tmp_path / "one.json", exits=(2,)).stderr
    (tmp_path / "many.jsonl").write_text(f"{json.dumps(OLD)}\n\n{json.dumps(OLD | change)}\n")
    assert "第 3 行" in cli("import", tmp_path / "many.jsonl", "--lang", "zh", exits=(2,)).stderr


@pytest.mark.parametrize(("name", "evaluations"), [("out", 1), ("out.jsonl", 0)])
def test_an_export_comes_back_whole_and_once(cli, home, old, tmp_path, monkeypatch, name, evaluations):
    home.add(good())
    home.add(failing())
    cli("evaluate", "deploy-site", "--no-judge")
    cli("import", old)
    before, skills = cli.json("uses")["uses"], cli.json("skills")["skills"]
    assert cli.json("export", tmp_path / name)["evaluations"] == evaluations
    same = cli.json("import", tmp_path / name)
    assert (same["imported"], same["evaluations"], same["already_there"]) == (0, 0, 4 + evaluations)
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "fresh"))
    assert cli.json("import", tmp_path / name)["evaluations"] == evaluations
    assert cli.json("uses")["uses"] == [use | {"origin": "import"} for use in before]
    unjudged = {"verdict": None, "reason": None}  # An imported use has no facts to make findings of.
    assert [one | unjudged for one in cli.json("skills")["skills"]] == [one | unjudged for one in skills]
    cli("scan")
    assert [use["id"] for use in cli.json("uses")["uses"]] == [use["id"] for use in before]


def test_an_export_whose_start_cannot_be_read_is_refused_and_not_given_another_date(cli, home, tmp_path):
    home.add(good())
    cli("scan")
    file = tmp_path / "uses.jsonl"
    cli("export", file)
    row = json.loads(file.read_bytes())
    row["skillgauge"]["use"]["started_at"] *= 1000
    file.write_text(json.dumps(row), encoding="utf-8")
    said = cli("import", file, exits=(2,)).stderr
    assert "line 1: started_at is" in said and "epoch seconds" in said


def test_an_export_leaves_the_users_files_and_renews_its_own(cli, home, old, tmp_path):
    cli("import", old)
    mine = files(old)
    for count in (1, 2):
        home.add(good())
        cli("scan")
        assert "index.json" in cli.json("export", old)["kept"]
        assert len(json.loads((old / "deploy-site" / "history.json").read_bytes())) == count
    assert mine.items() <= files(old).items()
    assert len(list(old.glob("*/*_*.json"))) == 4
    (tmp_path / "mine.csv").write_text("mine")
    assert "already exists" in cli("export", tmp_path / "mine.csv", exits=(2,)).stderr
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_names_stay_inside_the_folder_and_apart(cli, tmp_path):
    names = ["../up", "CON", "nul", "a:b", "Ab", "ab", "index.json", "..", "x" * 200]
    (tmp_path / "in.jsonl").write_text("\r\n\r\n".join(json.dumps(OLD | {"skill_name": n}) for n in names))
    cli("import", tmp_path / "in.jsonl")
    cli("export", tmp_path / "deep" / "out")
    written = list((tmp_path / "deep").rglob("*_auto.json"))
    assert {file.parent.parent.name for file in written} == {"out"}
    assert len({file.parent.name.lower() for file in written}) == len(names)


def test_csv_is_marked_as_utf8_and_holds_no_formula(cli, old, tmp_path):
    cli("import", old)
    cli("export", tmp_path / "Out.CSV", "--skill", "周报")
    assert (tmp_path / "Out.CSV").read_bytes().startswith(b"\xef\xbb\xbf")
    full, bare = csv.DictReader((tmp_path / "Out.CSV").read_text("utf-8-sig").splitlines())
    assert (full["skill_name"], full["issue"], full["overall_score"]) == ("周报", "'=vague()", "3.8")
    assert bare["overall_score"] == ""


@given(st.text() | st.sampled_from(["con", "COM1", "lpt9", "aux.txt"]))
def test_any_name_gives_one_plain_folder(name):
    folder = folder_name(name)
    assert re.fullmatch(r"[\w@+-]+", folder)
    assert len(folder.encode()) < 255
    assert PureWindowsPath(folder).name.upper() not in ("CON", "COM1", "LPT9")


KEYS = st.sampled_from([*OLD, "score", "cost", "status", "step", "confidence", "skillgauge", "tokens"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_result_is_refused_or_can_be_stored_and_shown(changes):
    try:
        result = parse(OLD | changes)
    except ValueError:
        return
    evidence = msgspec.json.decode(msgspec.json.encode(result.evidence), type=Evidence)
    assert record(result.use, evidence, None)["origin"] == "import"
