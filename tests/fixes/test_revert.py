"""`revert` puts a whole version back, or nothing."""

import os
import time

import pytest

from skillgauge import files
from skillgauge.errors import SourceError
from tests.support.broken_edit import EDITED, broken
from tests.support.hermes_home import DEPLOY, good, say, steps, user, view


def tree(folder):
    return {f: (f.read_bytes(), f.stat().st_mode) for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def versions(cli, home):
    """The folder, and its files when it worked and now."""
    folder = home.install()
    (scripts := folder / "scripts").mkdir()
    (folder / "SKILL.md").write_bytes(b"\xef\xbb\xbf" + DEPLOY.replace("\n", "\r\n").encode())
    for name in ("run.sh", "gone.sh"):
        (scripts / name).write_text("echo old\n")
        (scripts / name).chmod(0o755)
        os.utime(scripts / name, (1, 1))
    (folder / "notes.md").write_text("One.")
    for _ in range(3):
        home.add(user("Deploy the site."), view(folder=str(folder)), steps(), say("It is live."))
    cli("scan")
    (folder / "notes.md").write_text("One. Two.")
    worked = tree(folder)
    home.install(EDITED)
    (scripts / "gone.sh").unlink()
    (scripts / "run.sh").chmod(0o644)
    for name in ("run.sh", "new.sh"):
        (scripts / name).write_text("echo new\n")
    for _ in range(3):
        home.add(broken())
    cli("tick", "--quiet")
    return folder, worked, tree(folder)


def test_text_and_scripts_go_back_notes_stay_and_undo_returns_all(cli, versions, later):
    folder, worked, now = versions
    assert "-echo new" in cli("revert", "deploy-site", exits=(2,)).stdout
    cli("revert", "deploy-site", "--yes")
    assert tree(folder) == worked
    assert "No earlier version" in cli("revert", "deploy-site", "--yes", exits=(2,)).stderr
    assert later(good, 4) == ""
    message = later(good, 1)
    assert message.count("•") == 1 and "The change held. Take deploy-site back" in message
    cli("undo", "deploy-site", "--yes")
    assert tree(folder) == now


def test_a_write_that_fails_takes_the_others_back(cli, versions, monkeypatch):
    folder, _, now = versions

    def refuse(path):
        raise SourceError(path, "could not be written")

    remove = files.remove
    monkeypatch.setattr(files, "remove", lambda path: (refuse if path.name == "new.sh" else remove)(path))
    assert "new.sh" in cli("revert", "deploy-site", "--yes", exits=(2,)).stderr
    assert tree(folder) == now
    cli("undo", "--yes", exits=(2,))


def test_undo_takes_back_what_a_crash_left_half_made(cli, versions, data_folder):
    folder, _, now = versions
    cli("revert", "deploy-site", "--yes")
    [record] = data_folder.glob("fixes/*.json")
    record.write_text(record.read_text().replace('"applied"', '"begun"'))
    home_file = folder / "SKILL.md"
    home_file.write_bytes(now[home_file][0])
    cli("undo", "--yes")
    assert tree(folder) == now


@pytest.mark.parametrize(
    ("more", "refusal"),
    [("", None), ("password: hunter2-Zq81xT\n", "only part"), ("See https://other.test/\n", "host")],
)
def test_with_no_copy_only_a_whole_and_harmless_text_comes_from_history(cli, home, more, refusal):
    file = home.install(EDITED) / "SKILL.md"
    for use in (good(DEPLOY + more), good(DEPLOY + more), broken(), broken()):
        home.add(use)
    cli("scan")
    report = cli.json("revert", "deploy-site", "--yes", exits=(2 if refusal else 0,))
    assert refusal is None or refusal in report["refusal"]
    assert file.read_text() == (EDITED if refusal else DEPLOY)


@pytest.mark.parametrize(("tokens", "said"), [(10_000, "tokens fewer each"), (40_000, "no cheaper")])
def test_a_revert_of_a_costly_edit_holds_only_if_it_saves(cli, home, tokens, said):
    file, wordy = home.install() / "SKILL.md", DEPLOY + "\nThink it all through first.\n"
    for text, cost in ((DEPLOY, 10_000), (wordy, 40_000)):
        home.install(text)
        for n in range(15):
            home.add(good(text), tokens=cost + n, pace=0.0001)
        message = cli("tick", "--quiet").stdout
    assert "Reply “skillgauge fix " in message
    cli("fix", "--yes")
    assert file.read_text() == DEPLOY
    for _ in range(5):
        home.add(good(), user("What day is it?"), say("Friday."), at=time.time(), tokens=tokens, pace=0.0001)
    message = cli("tick", "--quiet").stdout
    assert message.count("•") == 1 and said in message
