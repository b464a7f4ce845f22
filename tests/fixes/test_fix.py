"""`fix` and `undo`, as an owner uses them."""

import json
import os
import pty
import stat
import subprocess

import pytest

from daemon import fixing
from daemon.standing import open_findings
from skillgauge.fixes.plan import RefusedError
from skillgauge.settings import Settings
from store.database import Store
from tests.lab import test_proof
from tests.lab.conftest import command_agent  # noqa: F401
from tests.lab.test_one_lab import deploying
from tests.support.broken_edit import EDITED
from tests.support.command import EXECUTABLE
from tests.support.hermes_home import failing, good, say, sh, user, view
from tests.support.worked_round import worked_round

MENDED = EDITED.replace(" --fast", "")


def states(cli):
    return [one["state"] for one in cli.json("findings")["findings"] if one["kind"] == "broken_step"]


def test_with_no_terminal_it_shows_the_change_and_needs_yes(cli, file):
    done = cli("fix", exits=(2,))
    assert "+2. Build it: `sitegen build --out <folder>`" in done.stdout and "--yes" in done.stderr
    assert not cli.json("fix", "--dry-run")["applied"]
    assert file.read_text() == EDITED
    assert cli.json("fix", "--yes")["applied"]
    assert (file.read_text(), states(cli)) == (MENDED, ["fixed"])


@pytest.mark.parametrize(("typed", "text"), [("y", MENDED), ("", EDITED)], ids=["yes", "enter"])
def test_on_a_terminal_it_asks(file, typed, text):
    ours, theirs = pty.openpty()
    os.write(ours, f"{typed}\n".encode())
    done = subprocess.run([EXECUTABLE, "fix"], stdin=theirs, capture_output=True, text=True, check=True)
    os.close(ours), os.close(theirs)
    assert "Make this change?" in done.stderr and file.read_text() == text


def test_only_the_command_changes_and_undo_gives_every_byte_back(cli, file, data_folder):
    saved = ("\ufeff" + EDITED + "\npassword: hunter2-Zq81xT\nlast\n").replace("\n", "\r\n").encode()
    file.write_bytes(saved)
    file.chmod(0o640)
    cli("scan")
    assert "hunter2" not in cli("fix", "--yes").stdout
    assert file.read_bytes() == saved.replace(b" --fast", b"")
    assert saved in [backup.read_bytes() for backup in data_folder.glob("backups/*/*.bak")]
    file.chmod(0o600)
    cli("rebuild")
    assert cli.json("undo", "--yes")["applied"]
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (saved, 0o640)
    assert "no such change" in cli("undo", "--yes", exits=(2,)).stderr


def test_an_edit_since_it_was_found_or_shown_stops_it(cli, file):
    file.write_text(EDITED + "One.\n")
    assert "since this was found" in cli("fix", "--yes", exits=(2,)).stderr
    cli("scan")
    cli("fix", "--dry-run")
    file.write_text(EDITED + "Two.\n")
    cli("scan")
    assert "changed meanwhile" in cli("fix", "--yes", exits=(2,)).stderr
    assert file.read_text() == EDITED + "Two.\n"
    cli("fix", "--yes")
    assert file.read_text() == MENDED + "Two.\n"


def test_a_patch_that_is_not_the_one_in_the_notice_is_shown_first(cli, home, file):
    for _ in range(3):
        use = worked_round()
        use[7:9] = sh("sitegen build --out dist --quick")
        home.add(use)
    cli("scan")
    done = cli("fix", "--yes", exits=(2,))
    assert "--quick" in done.stdout and "no longer the one" in done.stderr and file.read_text() == EDITED
    assert cli.json("fix", "--yes")["applied"]


def test_an_edit_while_the_question_waits_stops_it(file, data_folder):
    with Store(data_folder) as store:
        plan = fixing.plan_fix(store, Settings(), open_findings(store)[0])
        file.write_text("Mine.")
        with pytest.raises(RefusedError):
            fixing.apply_plan(store, Settings(), plan)
        assert (file.read_text(), fixing.plan_undo(store).edits) == ("Mine.", [])


def test_undo_loses_no_later_edit(cli, file):
    cli("fix", "--yes")
    file.write_text(MENDED + "Mine.\n")
    assert "would lose that edit" in cli("undo", "--yes", exits=(2,)).stderr
    assert file.read_text() == MENDED + "Mine.\n"


@pytest.mark.parametrize("how", ["hub", "plugin"])
def test_a_managed_skill_gets_the_patch_to_send_upstream(cli, home, file, how):
    if how == "hub":
        (hub := home.path / "skills/.hub").mkdir()
        entry = {"install_path": "deploy-site", "identifier": "acme"}
        (hub / "lock.json").write_text(json.dumps({"installed": {"deploy-site": entry}}))
    else:
        (root := home.path / "plugins/acme/skills").mkdir(parents=True)
        file.parent.symlink_to(file.parent.rename(root / "deploy-site"))
    report = cli.json("fix", "--yes", exits=(2,))
    assert "comes from acme" in report["refusal"] and "\n+2. Build it" in report["diff"]
    assert (report["applied"], file.read_text()) == (False, EDITED)


def test_a_team_mates_patch_passes_the_same_guards(cli, file, data_folder):
    with Store(data_folder) as store:
        store.run("UPDATE uses SET origin = 'laptop'")
        [finding] = open_findings(store)
        plan = fixing.plan_fix(store, Settings(), finding)
        assert (plan.refusal, "laptop" in plan.cautions[0].render()) == (None, True)
        finding.change.new += " && touch mine"
        plan = fixing.plan_fix(store, Settings(), finding)
        with pytest.raises(RefusedError, match="shell syntax"):
            fixing.apply_plan(store, Settings(), plan)
    assert "touch mine" in plan.diff and file.read_text() == EDITED


def test_chat_hears_once_that_it_held(cli, file, later):
    change = cli.json("fix", "--yes")["change"]
    assert later(lambda: [*user("Deploy the site."), *view(MENDED), *say("Later.")], 5) == ""
    assert later(lambda: good(MENDED), 4) == ""
    message = later(lambda: good(MENDED), 1)
    assert message.count("•") == 1 and "5 of 5 uses clean, 1 call(s) fewer each" in message
    assert message.endswith(f"Reply “skillgauge undo {change}” to take the change back.\n")
    cli("rebuild")
    assert later(lambda: good(MENDED), 1) == ""
    cli("undo", change, "--yes")
    assert (states(cli), later(good, 0)) == (["open"], "")


def test_chat_hears_once_that_it_did_not_hold(cli, file, later):
    change = cli.json("fix", "--yes")["change"]
    message = later(lambda: failing(text=MENDED), 2, "--lang", "zh")
    assert "修改没有见效" in message and f"skillgauge 撤销 {change}" in message.splitlines()[-1]
    assert "did not hold" not in later(lambda: failing(text=MENDED), 1)


def test_prove_writes_nothing_where_the_lab_shows_nothing(cli, file, data_folder):
    (data_folder / "config.toml").write_text('[lab]\nagent = "command"\ncommand = ["echo", "{prompt}"]\n')
    report = cli.json("fix", "--prove", "--yes", exits=(2,))
    assert (report["proof"]["verdict"], file.read_text()) == ("unproven", EDITED)


def test_the_stale_commands_of_a_recorded_home_are_mended_and_put_back(cli, recorded):
    files = list(recorded.glob("skills/*/*/SKILL.md"))
    before = [file.read_bytes() for file in files]
    patches = [one for one in cli.json("findings")["findings"] if one["patch"]]
    assert [cli.json("fix", one["id"], "--yes")["applied"] for one in patches] == [True, True]
    lines = {line for file in files for line in file.read_text("utf-8").split("\n")}
    assert {one["patch"].split("\n+")[2].partition("\n")[0] for one in patches} <= lines
    for _ in patches:
        cli("undo", "--yes")
    assert [file.read_bytes() for file in files] == before


def test_prove_lets_a_patch_through_that_the_lab_bears_out(cli, home, command_agent):  # noqa: F811
    deploying(command_agent, can_mend=True)
    file = home.install() / "SKILL.md"
    for request in ("Deploy the site.", "Publish the site."):
        home.add(test_proof.worked_round(request))
    cli("scan")
    report = cli.json("fix", "--prove", "--yes")
    assert (report["proof"]["verdict"], "--dest <folder>" in file.read_text()) == ("proven", True)
