import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SourceError
from skillgauge.lab.benchmark.running import run_benchmark
from skillgauge.lab.cases import load_cases
from skillgauge.lab.checks.base import Work
from skillgauge.lab.checks.kinds import from_line
from skillgauge.lab.grading import Grader
from skillgauge.lab.runner import Runner
from skillgauge.lab.statistics import FEWEST_PAIRS, critical_t, paired, spread
from skillgauge.lab.trial import Bundle, Run
from skillgauge.settings import Lab, Settings
from skillgauge.skills.catalog import SkillFile
from tests.lab.conftest import case_of


def load(folder, text):
    (folder / "cases.json").write_bytes(text.encode())
    return load_cases(folder / "cases.json", SkillFile("s", folder, "")).cases


def test_cases_as_users_save_them(tmp_path):
    (tmp_path / "evals" / "files").mkdir(parents=True)
    (tmp_path / "evals" / "files" / "in.csv").write_bytes(b"a")
    text = """\ufeff{"Evals": [\r\n{"id": "7", "Prompt": "去", "assertions": [{"text": "A"}, " ", "B"],
        "files": ["evals/files/in.csv"]}, {"prompt": "go", "expected_output": "A table"}]}"""
    assert load(tmp_path, text) == [
        case_of(7, "去", "A", "B", inputs={"in.csv": b"a"}),
        case_of(2, "go", "A table", expected_output="A table"),
    ]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ('{"id": 1, "prompt": "b"}', "used twice"),
        ('{"id": 2}', "prompt"),
        (r'{"prompt": "b\u0000"}', "NUL"),
        ('{"prompt": "b", "expectations": ["regex: ("]}', "no regular expression"),
        ('{"prompt": "b", "expectations": ["contains:"]}', "nothing after"),
        ('{"prompt": "b", "files": ["../x"]}', "leads out"),
        ('{"prompt": "b", "files": ["x"]}', "is not in"),
        ('{"prompt": "b",}', "not JSON"),
    ],
)
def test_a_fault_has_its_line_and_cause(tmp_path, case, cause):
    with pytest.raises(SourceError, match=f"line 3: .*{cause}"):
        load(tmp_path, '{"evals": [\n{"id": 1, "prompt": "a, ] \\" {", "files": []},\n' + case + "]}")


KEYS = st.sampled_from(["id", "prompt", "files", "expectations", "text", "evals"])
LEAVES = st.none() | st.integers() | st.text() | st.text().map("regex:".__add__)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8))
def test_any_json_gives_cases_or_a_clear_error(tmp_path, value):
    with suppress(SourceError):
        assert all(case.prompt.strip() for case in load(tmp_path, json.dumps([value])))


@pytest.mark.parametrize(
    ("expectation", "passed"),
    [
        ("Contains： total", True),
        ("contains: a.c", False),
        ("not_contains: abc", False),
        ("not_contains: sorry", True),
        ("regex: ^abc$", True),
        ("file: *.csv", True),
        ("file: *.pdf", False),
        ("file: out/t.csv contains: total", False),
        ("file: none.txt not_contains: x", False),
    ],
)
def test_mechanical_checks(expectation, passed):
    run = Run("ok", answer="Total: 3", outputs={"out/t.csv": b"\xef\xbb\xbfabc\r\n"})
    assert from_line(expectation).apply(Work(run)).passed is passed


def test_statistics_agree_with_the_tables():
    assert [round(critical_t(n), 3) for n in (1, 4, 30)] == [12.706, 2.776, 2.042]
    assert (spread([1, 0, None, 0.5]).stddev, spread([None])) == (0.5, None)
    found = paired([[difference] * 20 for difference in (0.1, 0.2, 0.3, 0.4, 0.5)])
    assert (found.mean, found.low, found.high) == (0.3, 0.1037, 0.4963)
    assert paired([[1]] * (FEWEST_PAIRS - 1)).low < 0 < paired([[1]] * FEWEST_PAIRS).low


def test_pairs_are_neighbours_timing_is_written_at_once_and_variance_is_flagged(tmp_path):
    started = []

    def execute(trial, settings, stop):
        started.append((bool(trial.skills), len(list(tmp_path.rglob("timing.json")))))
        return Run("ok", answer="yes" if len(started) == 1 else "no", seconds=1.5, loaded=[])

    runner = Runner(Settings(lab=Lab(jobs=1)), tmp_path / "journal", executor=execute)
    ways = {"with_skill": Bundle("s", {}), "without_skill": None}
    done = run_benchmark(runner, Grader(), "s", [case_of(1, "go", "contains: yes")], ways, 2, tmp_path)
    assert started == [(True, 0), (False, 1), (True, 2), (False, 3)]
    assert [flag.kind for flag in done.flags()] == ["high_variance"]
    assert done.outcomes[0].notes == ["the agent did not load the skill"]
