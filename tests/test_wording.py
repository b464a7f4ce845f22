import ast
from string import Formatter

from skillgauge.wording import chinese, note
from tests.conftest import ROOT

MESSAGE_AT = dict.fromkeys(
    ("SkillgaugeError", "StoreError", "NotFoundError", "BadValueError", "Fault", "UsageError"), 0
)
MESSAGE_AT |= dict.fromkeys(("SourceError", "SourceBusyError"), 1)


def calls():
    for package in ("skillgauge", "skillgauge_cli", "daemon", "scheduler", "store"):
        for file in (ROOT / package).rglob("*.py"):
            nodes = ast.walk(ast.parse(file.read_bytes()))
            yield from ((file.relative_to(ROOT).as_posix(), n) for n in nodes if isinstance(n, ast.Call))


def called(call):
    return getattr(call.func, "id", getattr(call.func, "attr", ""))


def templates():
    given = (said for _, call in calls() if called(call) in ("tr", "note") for said in call.args[:2])
    return [said.value for said in given if isinstance(said, ast.Constant) and said.value not in ("en", "zh")]


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_sentence_has_a_translation():
    assert sorted(set(templates()) - set(chinese())) == []


def test_a_translation_has_the_fields_of_its_sentence():
    assert [
        english for english, translated in chinese().items() if fields(english) != fields(translated)
    ] == []


def test_a_value_is_never_read_as_a_template():
    assert note("failed: {error}", error="{0.__class__}").render("zh").endswith("{0.__class__}")


def error_messages():
    """What each of our errors is given to say, with the names of its values and its place."""
    for file, call in calls():
        if (at := MESSAGE_AT.get(called(call))) is not None and len(call.args) > at:
            yield call.args[at], {value.arg for value in call.keywords}, f"{file}:{call.lineno}"


def test_every_error_has_a_translation_and_the_values_of_its_sentence():
    found = list(error_messages())
    assert len(found) > 100
    built = (ast.JoinedStr, ast.BinOp, ast.IfExp)  # In English, before the language is known.
    assert [place for said, _, place in found if isinstance(said, built)] == []
    sentences = [(said.value, names) for said, names, _ in found if isinstance(said, ast.Constant)]
    assert sorted({said for said, _ in sentences} - set(chinese())) == []
    assert [said for said, names in sentences if names and fields(said) != names] == []


def test_an_error_is_told_in_the_language_of_the_flag_or_else_of_the_settings(cli, data_folder):
    assert "没有" in cli("show", "zz{0}", "--lang", "zh", exits=(2,)).stderr
    (data_folder / "config.toml").write_text('lang = "zh"\n')
    assert "不是日期" in cli("uses", "--since", "soon", exits=(2,)).stderr
    assert "没有这个文件" in cli("scan", data_folder / "none", exits=(2,)).stderr
    assert "no use has the id 'zz{0}'" in cli("show", "zz{0}", "--lang", "en", exits=(2,)).stderr


def test_a_cause_with_values_is_translated_also_from_the_store(cli, home, data_folder):
    home.sql("UPDATE schema_version SET version = 999")
    cli("scan")
    assert "数据库结构 999" in cli("status", "--lang", "zh").stdout
    (data_folder / "config.toml").write_text("[judge]\nmodle = 1\n")
    assert "未知的设置项 `modle`" in cli("uses", "--lang", "zh", exits=(2,)).stderr


def test_a_fault_in_a_file_of_cases_is_translated(cli, home, tmp_path):
    (tmp_path / "cases.yaml").write_text("cases:\n  - id: a\n    promt: Deploy.\n")
    told = cli("checkup", home.install(), "--cases", tmp_path / "cases.yaml", "--lang", "zh", exits=(2,))
    assert "第 3 行" in told.stderr and "你是想写 `prompt` 吗" in told.stderr
