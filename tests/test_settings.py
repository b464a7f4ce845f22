import subprocess
import sys

import pytest

from skillgauge.errors import SkillgaugeError
from skillgauge.settings import Lab, Price, Settings, load_settings


def load(folder, text):
    (folder / "config.toml").write_bytes(text.encode())
    return load_settings(folder)


def test_a_file_becomes_the_records_that_a_program_would_make(tmp_path):
    text = 'homes = ["a"]\n[lab]\njobs = "3"\nbudget = 1\n[prices."m-4.1"]\ninput = 2\noutput = 10\n'
    expected = Settings(homes=("a",), lab=Lab(jobs=3, budget=1), prices={"m-4.1": Price(2, 10)})
    assert load(tmp_path, text) == expected


def test_a_judge_is_chosen_by_its_table_alone(tmp_path):
    assert not load(tmp_path, "").judge.enabled
    assert load(tmp_path, "[judge]").judge.enabled


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "said", "line"),
    [
        ("# jbos = 1\n[lab]\njbos = 2", "Object contains unknown field `jbos` - at `$.lab`", 3),
        ('lang = "en"\n\n[jugde]\nmodel = "m"', "Object contains unknown field `jugde`", 3),
        ("[judge]\ntimeout = 5\n[lab]\ntimeout = 0", "Expected `float` > 0.0 - at `$.lab.timeout`", 4),
        ("[lab]\ntimeout = 5\n[judge]\ntimeout = nan", "- at `$.judge.timeout`", 4),
        ('lab.model = "m"\nlab.jobs = 65', "Expected `int` <= 64 - at `$.lab.jobs`", 2),
        ("\nlab = { jobs = 1.5 }", "Expected `int`, got `float` - at `$.lab.jobs`", 2),
        ("[lab]\nbudget = true", "Expected `float`, got `bool` - at `$.lab.budget`", 2),
        ('[lab]\nmodel = """\njobs = 1\n"""\n"jobs" = []', "Expected `int`, got `array`", 5),
        ('lang = "fr"', "Invalid enum value 'fr' - at `$.lang`; write 'en' or 'zh'", 1),
        ('\nhomes = [\n"a",\n1]', "Expected `str`, got `int` - at `$.homes[1]`", 2),
        ('homes = "a"', "Expected `array`, got `str` - at `$.homes`", 1),
        ('homes = ["\\u0000"]', "no NUL character", 1),
        ('\n[prices."模型-4.1"]\ninput = 1', "Object missing required field `output`", 2),
        ("[prices.m]\ninput = 1\nouptut = 1", "unknown field `ouptut`", 3),
        ('\n[lab]\n"\\u0078" = 1', "unknown field `x`", 2),
        ('\nhomes = ["C:\\Users"]', "write Windows paths in 'single quotes'", 2),
        ("homes = ['C:\\a']\nlang = “zh”", "write '“' as its plain ASCII form", 2),
        ('\n[judge]\nagent = "codex"\nbase_url = "u"', "leave out `api`, `base_url`", 2),
        ('\n[judge]\napi = "openai"', "needs `model` - at `$.judge`", 2),
        ('[judge]\nexecutable = "hermes"', "needs `agent`", 1),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, text, said, line, newline):
    with pytest.raises(SkillgaugeError) as refused:
        load(tmp_path, text.replace("\n", newline))
    message = str(refused.value)
    assert message.startswith(f"{tmp_path / 'config.toml'}: ")
    assert said in message and f"(at line {line}" in message


def test_a_url_in_the_wrong_place_is_not_repeated(tmp_path):
    with pytest.raises(SkillgaugeError) as refused:
        load(tmp_path, '[notify]\nurls = "mailto://me:hunter22@example.com"')
    assert "hunter22" not in str(refused.value)


def test_without_a_file_pydantic_is_not_imported(tmp_path):
    program = (
        "import sys, skillgauge_cli.commands.tick, skillgauge_cli.context as c; c.App.load();"
        "sys.exit('pydantic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
