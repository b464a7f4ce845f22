import ast
from string import Formatter

from skillgauge.wording import chinese, note
from tests.conftest import ROOT


def templates():
    for package in ("skillgauge", "skillgauge_cli", "daemon", "store"):
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Call) and getattr(
                    node.func, "id", getattr(node.func, "attr", "")
                ) in ("tr", "note"):
                    yield from (
                        a.value
                        for a in node.args[:2]
                        if isinstance(a, ast.Constant) and a.value not in ("en", "zh")
                    )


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
