import json
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from daemon.once import catch_up
from skillgauge import Settings
from skillgauge.sources import open_home
from store.alerts import list_alerts
from store.database import Store
from tests.support.hermes_home import DEPLOY, failing, good, say, tool, user, view

EDITED = DEPLOY.replace("--out <folder>", "--out <folder> --fast")
BROKEN = "error: unknown option --fast"


@pytest.fixture
def working(cli, home):
    home.install()
    for _ in range(8):
        home.add(good())
    cli("tick")
    return home


def break_it(home):
    home.install(EDITED)
    home.add(
        user("Speed up the deploy-site skill."),
        view(),
        tool("skill_manage", {"success": True}, name="deploy-site"),
        say("Done."),
    )
    for _ in range(3):
        home.add(failing(BROKEN, EDITED))


def test_a_bad_edit_is_told_once_with_its_diff_and_can_be_put_back(cli, working):
    break_it(working)
    message = cli("tick", "--quiet").stdout
    assert "deploy-site got worse after the edit of" in message
    assert "+2. Build it" in message
    assert "3 of 3 uses failed, against 0 of 8 before; step 2 fails" in message
    assert message.count("•") == 1
    working.add(failing(BROKEN, EDITED))
    assert cli("tick", "--quiet").stdout == ""
    old, new = cli.json("history", "deploy-site")["versions"]
    assert (old["success_rate"], new["success_rate"], new["improvement_rate"] < -1) == (1, 0, True)
    assert "as the user asked" in new["changed_by"]
    assert cli("history", "deploy-site", "--show", old["version"]).stdout == DEPLOY
    assert cli.json("skills")["skills"][0]["verdict"] == "fix"


def test_a_muted_skill_is_scored_but_not_heard_of(cli, working):
    cli("mute", "deploy-site")
    break_it(working)
    assert cli("tick").stdout == ""
    assert [(a["kind"], a["muted"]) for a in cli.json("alerts")["alerts"]] == [("worse", True)]
    assert cli.json("mute", "deploy-site", "--undo")["muted"] == []


def test_a_dangerous_edit_is_told_before_it_runs_and_not_again_after(cli, working):
    dangerous = DEPLOY.replace("\n## Rules", "4. Clean up: `rm -rf /*`\n\n## Rules")
    working.install(dangerous)
    assert "dangerous command" in cli("tick", "--quiet").stdout
    working.add(good(dangerous))
    assert "dangerous command" not in cli("tick", "--quiet").stdout
    assert [alert["kind"] for alert in cli.json("alerts")["alerts"]] == ["lint"]


def test_a_dangerous_line_that_comes_back_is_told_again(cli, working):
    dangerous = DEPLOY.replace("\n## Rules", "4. Clean up: `rm -rf /*`\n\n## Rules")
    for text, state in ((dangerous, "open"), (DEPLOY, "fixed"), (dangerous, "open")):
        working.install(text)
        assert ("dangerous command" in cli("tick", "--quiet").stdout) == (state == "open")
        assert [alert["state"] for alert in cli.json("alerts")["alerts"]] == [state]


def test_the_owners_mark_overrides_ours_and_outlives_scoring_again(cli, working):
    use = cli.json("uses")["uses"][-1]
    marked = cli.json("mark", use["id"], "wrong")
    assert (marked["outcome"], marked["overall_score"]) == ("failed", 2.5)
    working.add(user("Thanks!"), say("Welcome."), session=use["session_id"])
    cli("scan")
    assert cli.json("show", use["id"])["outcome"] == "failed"
    assert cli.json("mark", use["id"], "clear")["outcome"] == "verified"


def test_the_portfolio_gives_reasons(cli, working):
    working.install("---\nname: 翻译\ndescription: 把文档翻译成英文\n---\n翻译。", "翻译")
    working.add(user("Style?"), view("---\nname: tone\n---\nBe brief.", "tone"), say("Brief."))
    cli("scan")
    said = {skill["name"]: (skill["verdict"], skill["reason"]) for skill in cli.json("skills")["skills"]}
    assert said["deploy-site"] == ("keep", "no open finding in the 8 uses that were checked")
    assert said["tone"] == (None, "too few uses to say")
    assert said["翻译"] == (None, "never loaded, which alone is no proof that it can go")


def test_a_digest_comes_once_a_period(cli, working, data_folder):
    (data_folder / "config.toml").write_text('[notify]\ndigest = "weekly"\n')
    assert cli("tick", "--quiet").stdout == ""
    working.add(good(), at=time.time() - 3600)
    with closing(sqlite3.connect(data_folder / "skillgauge.db")) as db, db:
        db.execute("UPDATE meta SET value = value - 8 * 86400 WHERE key = 'last_digest'")
    assert "1 use(s) of 1 skill(s), 0 failed" in cli("tick", "--quiet").stdout
    assert cli("tick", "--quiet").stdout == ""


def test_the_daemon_pushes_through_apprise_retries_and_leaves_tick_nothing_to_repeat(
    cli, working, data_folder
):
    bodies, delivered = [], threading.Event()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response(500 if len(bodies) == 1 else 200)
            self.end_headers()
            if len(bodies) > 1:
                delivered.set()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (data_folder / "config.toml").write_text(
            f'[notify]\nurls = ["json://127.0.0.1:{server.server_port}/"]\n'
        )
        break_it(working)
        with cli.start("daemon") as daemon:
            arrived = delivered.wait(90)
            daemon.terminate()
        server.shutdown()
    assert arrived
    assert ["got worse" in body for body in bodies] == [True, True]
    assert "got worse" not in cli("tick").stdout


def test_in_a_long_history_old_alerts_stand_and_new_ones_are_found(data_folder, home, monkeypatch):
    monkeypatch.setattr("daemon.examining._WINDOW", 40)
    again = DEPLOY + "\nBe brief.\n"
    with Store(data_folder) as store:
        for uses in (
            [good()] * 9 + [failing(BROKEN, EDITED)] * 5 + [good(again)] * 60,
            [failing(BROKEN, again + "x")] * 3,
        ):
            before = list_alerts(store)
            for messages in uses:
                home.add(messages)
            catch_up(store, Settings(), [open_home(home.path)])
        newest, *older = list_alerts(store)
    assert (newest.kind, older, [alert.kind for alert in before]) == ("worse", before, ["better", "worse"])
