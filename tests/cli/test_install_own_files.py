import re
from pathlib import Path

import pytest
import yaml

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.hermes_config import HermesConfig


@pytest.fixture
def home(user_home, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "no service manager"))
    return put(user_home / ".hermes" / "config.yaml", "model: x\n").parent


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def backup_in(said, name):
    return Path(re.search(rf"{re.escape(name)} as it was: (.+)", said)[1])


def test_files_of_the_users_under_our_names_outlast_install_and_uninstall(cli, home):
    names = ("skills/skillgauge/SKILL.md", "hooks/skillgauge/handler.py", "plugins/skillgauge/__init__.py")
    theirs = [put(home / name, "# Mine.\n") for name in (*names, "scripts/skillgauge_tick.py")]
    before = {file for file in home.rglob("*") if file.is_file()}
    assert cli("install", exits=(2,)).stderr.count("is not skillgauge's") == 3
    cli("uninstall")
    assert [file.read_text() for file in theirs] == ["# Mine.\n"] * 4
    assert {file for file in home.rglob("*") if file.is_file() and file.suffix != ".lock"} == before


def test_an_own_skill_and_empty_settings_stay_in_claude_code(cli, home, user_home):
    skill = put(user_home / ".claude/skills/skillgauge/SKILL.md", "# Mine.\n")
    settings = put(user_home / ".claude/settings.json", "{}\n")
    assert f"{skill} is yours" in cli("install", "--agent", "claude-code").stdout
    cli("uninstall")
    assert (skill.read_text(), settings.read_text()) == ("# Mine.\n", "{}\n")


def test_edits_and_additions_to_what_was_installed_are_not_lost(cli, home):
    assert backup_in(cli("install").stdout, "config.yaml").read_text() == "model: x\n"
    skill, handler = home / "skills/skillgauge/SKILL.md", home / "hooks/skillgauge/handler.py"
    put(skill, edited := skill.read_text("utf-8") + "- Answer briefly.\n")
    put(handler, "# Edited.\n")
    notes = put(home / "plugins/skillgauge/notes.txt", "mine")
    put(home / "hooks/skillgauge/__pycache__/handler.cpython-311.pyc", "")
    assert backup_in(cli("install").stdout, "handler.py").read_text() == "# Edited.\n"
    put(handler, "# Again.\n")
    assert backup_in(cli("uninstall").stdout, "handler.py").read_text() == "# Again.\n"
    assert skill.read_text("utf-8") == edited and list(notes.parent.iterdir()) == [notes]
    assert not handler.parent.exists()


def test_the_files_of_another_installation_are_replaced_with_a_backup(cli, home, tmp_path, monkeypatch):
    cli("install")
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "moved"))
    assert "moved" not in backup_in(cli("install").stdout, "SKILL.md").read_text("utf-8")
    assert "moved" in (home / "skills/skillgauge/SKILL.md").read_text("utf-8")


UNEVEN = "\ufeffbase: &b\n     deep: null  # 为什么 😀\n     long:   [1,2]\ncopy: *b\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("plugins", "comes_back"),
    [
        ("", True),
        ("plugins:\n   enabled:\n         - a  # why\n# End.\n", True),
        ("plugins: {enabled: [ 'a',b ]}\n", True),
        ("plugins:\n  enabled: [\n    a,\n  ]\n", True),
        ("plugins:\n    enabled: []\n", True),
        ("plugins:\n", False),
        ("plugins: {}\n", False),
        ("plugins:\n  enabled: ~ # none\n", False),
        ("plugins:\n  other: 1\n", False),
        ("plugins:\n  disabled:\n  - skillgauge # off\n  - b\n  enabled: [a, skillgauge]\n", False),
        ("plugins:\n  disabled: [b, 'skillgauge']", False),
    ],
)
def test_only_the_plugins_name_changes_in_hermes_settings(home, plugins, comes_back, newline):
    file = put(home / "config.yaml", text := (UNEVEN + plugins).replace("\n", newline))
    HermesConfig(App.load(), home).enable()
    assert HermesConfig(App.load(), home).enabled
    assert file.read_bytes().startswith(UNEVEN.replace("\n", newline).encode())
    HermesConfig(App.load(), home).disable()
    assert "skillgauge" not in str(yaml.safe_load(file.read_bytes()))
    assert file.read_bytes().count(b"#") == text.count("#")
    assert file.read_bytes() == text.encode() or not comes_back


def test_a_list_that_other_settings_share_is_left_to_the_user(home):
    file = put(home / "config.yaml", text := "tools: &all [a]\nplugins:\n  enabled: *all\n")
    with pytest.raises(SkillgaugeError, match="by hand"):
        HermesConfig(App.load(), home).enable()
    assert file.read_text() == text
