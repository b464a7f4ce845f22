import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.support.hermes_home import DEPLOY, failing, good


def test_with_no_home_a_sample_is_shown_and_not_kept(cli):
    shown = cli("scan").stdout
    assert "SAMPLE" in shown
    assert "~/.hermes" in shown and "CPSR" in shown
    assert "+2. Build it: `python tools/report.py <week>`" in shown
    assert "skillgauge findings" not in shown
    assert cli.json("uses")["uses"] == []


def test_skills_counts_failures_and_leaves_the_environments_out_of_the_score(cli, home):
    home.install()
    home.install(DEPLOY.replace("deploy-site", "闲置"), "闲置")
    home.add(good())
    home.add(failing("bash: sitegen: command not found"))
    assert cli.json("scan")["scored"] == 2
    used, idle = cli.json("skills")["skills"]
    assert (used["name"], used["uses"], used["failed"], used["overall_score"]) == ("deploy-site", 2, 1, 4)
    assert used["cpsr"] == pytest.approx(0.099, abs=0.001)
    assert (idle["name"], idle["uses"], idle["overall_score"], idle["cpsr"]) == ("闲置", 0, None, None)


def test_show_gives_the_step_the_fault_and_the_fix_in_either_language(cli, home):
    home.add(failing())
    cli("scan")
    (use,) = cli.json("uses", "--skill", "deploy-site")["uses"]
    assert cli.json("show", use["id"][:6]) == {"schema": 1, "opinion": None, **use}
    assert "step 2 failed: sitegen: error" in cli("show", use["id"]).stdout
    assert "第 2 步失败" in cli("show", use["id"], "--lang", "zh").stdout
    assert "skillgauge uses" in cli("show", "zzz", exits=(2,)).stderr


def test_trace_stores_nothing(cli, home, data_folder):
    session = home.add(good())
    (traced,) = cli.json("trace", home.path)["sessions"]
    assert (traced["id"], traced["tokens"]["input"], traced["turns"][0]["skills"]) == (
        session,
        50_000,
        ["deploy-site"],
    )
    assert not data_folder.exists()


def test_trace_says_what_it_cannot_read_in_either_language(cli, home):
    home.add(good())
    (home.path / "sessions").mkdir(exist_ok=True)
    (file := home.path / "sessions" / "lost.jsonl").write_bytes(b"\0" * 4096)
    english, chinese = (cli("trace", home.path, "--lang", lang, exits=(2,)).stderr for lang in ("en", "zh"))
    assert file.name in english and file.name in chinese
    assert "zero" in english and "zero" not in chinese


@pytest.mark.parametrize(
    ("saved", "clue"),
    [
        (b'lnag = "zh"', "lnag"),
        ("# 设置".encode("gbk"), "UTF-8"),
        (rb'homes = ["C:\Users"]', "single quotes"),
    ],
)
def test_bad_settings_name_the_file_and_cause(cli, data_folder, saved, clue):
    data_folder.mkdir()
    (data_folder / "config.toml").write_bytes(saved)
    said = cli("skills", exits=(2,)).stderr
    assert "config.toml" in said
    assert clue in said


def test_settings_as_notepad_saves_them(cli, data_folder):
    data_folder.mkdir()
    (data_folder / "config.toml").write_bytes('\ufefflang = "zh"\r\n'.encode())
    assert "还没有" in cli("skills").stdout


def test_the_example_of_the_api(home):
    home.add(failing())
    printed = subprocess.check_output([sys.executable, ROOT / "examples/failures.py", home.path], text=True)
    assert (
        printed
        == "deploy-site: step 2 failed: sitegen: error: unrecognized option --out (the skill's fault)\n"
    )
