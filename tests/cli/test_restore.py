import re
from pathlib import Path

import pytest

from skillgauge.errors import SourceError
from skillgauge.skills import copies as module
from skillgauge.skills.copies import Copies
from tests.support import claude_home as claude
from tests.support.hermes_home import DEPLOY, good

EDITED = DEPLOY.replace("--out <folder>", "--out <folder> --fast")
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def held(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_hermes_skill_comes_back_to_the_byte_with_a_backup(cli, home):
    file = home.install() / "SKILL.md"
    text = f"{DEPLOY}\nSee {file.parent}/notes.\n"
    put(file, original := ("\ufeff" + text.replace("\n", "\r\n")).encode())
    script = put(file.parent / "scripts" / "run.sh", "echo one")
    home.add(good(text))
    cli("scan")
    put(file, EDITED)
    put(script, "echo two")
    cli("tick")
    said = cli("history", "deploy-site", "--show", "#1", "-o", file).stderr
    assert file.read_bytes() == original and "Only SKILL.md" in said
    assert Path(re.search(r"kept in (.+)", said)[1]).read_text("utf-8") == EDITED


def test_a_projects_claude_code_skill_comes_back_with_its_front_matter(cli, user_home, monkeypatch):
    file = put(user_home / "project/.claude/skills/deploy-site/SKILL.md", DEPLOY)
    monkeypatch.setattr(claude, "FOLDER", str(file.parent))
    claude.write(user_home / ".claude", claude.good())
    cli("scan")
    put(file, DEPLOY.replace("1.0.0", "2.0.0"))
    cli("scan")
    put(file, EDITED)
    cli("history", "deploy-site", "--show", "#1", "-o", file)
    assert file.read_text("utf-8") == DEPLOY


@pytest.mark.parametrize(("installed", "why"), [(True, "holds a secret"), (False, "no sweep saw it")])
def test_with_no_exact_copy_nothing_is_written(cli, home, data_folder, installed, why):
    text = f"{DEPLOY}\nLog in with {SECRET}.\n"
    file = home.install(text if installed else EDITED) / "SKILL.md"
    home.add(good(text))
    cli("scan")
    put(file, EDITED)
    assert why in cli("history", "deploy-site", "--show", "#1", "-o", file, exits=(2,)).stderr
    assert file.read_text("utf-8") == EDITED and SECRET.encode() not in held(data_folder)


def test_a_report_keeps_what_it_replaces_and_never_replaces_a_skill(cli, home, tmp_path):
    skill, notes = home.install() / "SKILL.md", put(tmp_path / "notes.md", "Mine.")
    session = home.add(good())
    cli("scan")
    mine, report = (
        Path(re.search(r"kept in (.+)", cli(command, "deploy-site", "-o", notes).stderr)[1])
        for command in ("evaluate", "history")
    )
    cli("history", "deploy-site", "-o", skill, exits=(2,))
    cli("forget", session)
    assert mine.read_text() == "Mine." and not report.exists()
    assert skill.read_text("utf-8") == DEPLOY


def test_copies_go_with_forgotten_versions_unless_installed(cli, home, data_folder):
    sessions = []
    for text in (f"{DEPLOY}\nAsk about the divorce.\n", EDITED):
        home.install(text)
        sessions.append(home.add(good(text)))
        cli("scan")
    assert b"divorce" in held(data_folder / "copies")
    cli("forget", *sessions)
    assert b"divorce" not in held(data_folder / "copies") and b"--fast" in held(data_folder / "copies")


@pytest.fixture
def skill(tmp_path):
    return put(tmp_path / "skill" / "SKILL.md", DEPLOY).parent


def test_code_is_copied_owner_only_and_data_and_secrets_are_not(skill, data_folder, monkeypatch):
    put(skill / "scripts/run.sh", "echo one").chmod(0o755)
    put(skill / "scripts/login.py", f"key = '{SECRET}'")
    put(skill / "scripts/old.bat", "rem 密码".encode("gbk"))
    put(skill / "references/big.md", "x" * (2**20 + 1))
    for data in (".env", "scripts/.env", "state.json", "node_modules/a.js"):
        put(skill / data, "data")
    (copies := Copies(data_folder)).follow([skill])
    (copy,) = copies.all()
    assert set(copy.files) == {"SKILL.md", "scripts/run.sh"} and copy.files["scripts/run.sh"].mode == 0o755
    assert set(copy.left_out) == {"scripts/login.py", "scripts/old.bat", "references/big.md"}
    assert not any(path.stat().st_mode & 0o077 for path in data_folder.rglob("*"))
    with monkeypatch.context() as idle:
        idle.setattr(module, "take", None)
        copies.follow([skill])
    put(skill / "scripts/run.sh", "echo three")
    copies.follow([skill])
    assert [copies.read(one, "scripts/run.sh") for one in copies.all()] == [b"echo one", b"echo three"]
    put(data_folder / "copies/files" / copy.files["SKILL.md"].fingerprint, "")
    with pytest.raises(SourceError, match="damaged"):
        copies.read(copy, "SKILL.md")


def test_copies_are_bounded_and_a_busy_note_pushes_out_no_version(skill, data_folder, monkeypatch):
    monkeypatch.setattr(module, "COPIES_OF_A_SKILL", 3)
    (copies := Copies(data_folder)).follow([skill])
    put(skill / "SKILL.md", EDITED)
    for length in range(1, 7):
        put(skill / "log.md", "x" * length)
        copies.follow([skill])
    assert [copies.read(one, "SKILL.md").decode() for one in copies.all()] == [DEPLOY, EDITED, EDITED]
    monkeypatch.setattr(module, "MAX_BYTES", len(EDITED) + 8)
    put(skill / "log.md", "y" * 8)
    copies.follow([skill])
    assert len(copies.all()) == 1 and len(held(data_folder / "copies/files")) == len(EDITED) + 8
