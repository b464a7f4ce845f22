import json
import os
import subprocess
import time

import psycopg
import pytest

from skillgauge.settings import load_settings
from skillgauge_cli.context import App
from tests.agents.hermes import eventually, running
from tests.support.dashboard import owner
from tests.support.hermes_home import DEPLOY, Home, failing, good, say, sh, user

EDITED = DEPLOY.replace("--out <folder>", "--out <folder> --fast")
COUNT = "SELECT count(*) FROM skillgauge.feed WHERE kind = 'use' AND body IS NOT NULL"


class Machine:
    def __init__(self, cli, folder, url, name, settings=""):
        self.cli, self.home, self.data = cli, Home(folder / name), folder / f"{name}-data"
        self.env = os.environ | {"SKILLGAUGE_HOME": str(self.data), "HERMES_HOME": str(self.home.path)}
        self.data.mkdir()
        (self.data / "config.toml").write_text(f'[team]\nurl = "{url}"\nmachine = "{name}"\n{settings}')

    def __call__(self, *arguments):
        return self.cli.json(*arguments, env=self.env)

    def share(self):
        self("scan")
        return self("team", "push")["pushed"]


@pytest.fixture
def machine(cli, tmp_path, postgres):
    return lambda name, settings="": Machine(cli, tmp_path, postgres.url, name, settings)


def test_results_travel_once_without_the_conversation_and_can_be_told_apart(machine, postgres):
    north, south = machine("north"), machine("south")
    north.home.add(
        failing("error: unknown option for client-ACME"), user("Wrong, my dear Zelda."), say("Oh.")
    )
    south.home.add(good())
    assert (north.share(), north.share(), south.share()) == (1, 0, 1)
    assert [south("team", "pull")["pulled"] for _ in range(2)] == [1, 0]
    stored = str(postgres.rows("SELECT * FROM skillgauge.feed"))
    assert [
        word
        for word in ("ACME", "Zelda", "Deploy the site", "--out dist", str(north.home.path), "/home/u")
        if word in stored
    ] == []
    counted = {
        name: south("skills", *filter(None, ("--machine" * bool(name), name)))["skills"][0]
        for name in ("", "north", "south")
    }
    assert {name: (skill["uses"], skill["failed"]) for name, skill in counted.items()} == {
        "": (2, 1),
        "north": (1, 1),
        "south": (1, 0),
    }
    (theirs,) = south("uses", "--machine", "north")["uses"]
    assert (theirs["origin"], theirs["attribution"][0]["step"], theirs["request"]) == ("north", 2, None)
    assert south.cli("tick", "--quiet", env=south.env).stdout == ""
    with owner(App(south.data, load_settings(south.data))) as browser:
        assert theirs["id"] in browser.get("/uses?machine=north").text
        assert theirs["id"] not in (page := browser.get("/uses?machine=south").text)
        assert "/spend?machine=south" in page
        assert [browser.get(path).status_code for path in ("/", "/alerts")] == [200, 200]


def test_text_goes_when_asked_but_never_a_secret_and_a_mark_follows(machine):
    north, south = machine("north", "share_text = true"), machine("south")
    north.home.add(failing("error: ACME refused password=Hunter2Hunter2"))
    north.share()
    north("mark", north("uses")["uses"][0]["id"], "right")
    north.share()
    south("team", "pull")
    (use,) = south("uses")["uses"]
    assert (use["outcome"], "ACME" in str(use), "Hunter2" in str(use)) == ("verified", True, False)


def test_a_regression_that_no_machine_sees_alone_is_found_in_the_pool(machine):
    team, day = [machine(f"m{number}") for number in range(4)], time.time() - 10 * 86_400
    for member in team:
        for hour, messages in enumerate([good()] * 5 + [failing("error: unknown option --fast", EDITED)] * 2):
            member.home.add(messages, at=day + 3600 * hour + 60 * team.index(member))
        member.share()
        assert member("alerts")["alerts"] == []
    team[0]("team", "pull")
    assert [alert["kind"] for alert in team[0]("alerts")["alerts"]] == ["worse"]
    assert team[0]("alerts", "--machine", "m1")["alerts"] == []
    assert [version["uses"] for version in team[0]("history", "deploy-site")["versions"]] == [20, 8]


def test_a_row_that_commits_late_is_not_missed(machine, postgres):
    north, south, reader = machine("north"), machine("south"), machine("reader")
    north.home.add(good())
    south.home.add(good())
    north.share()
    with psycopg.connect(postgres.url) as slow:
        row = slow.execute(
            "DELETE FROM skillgauge.feed WHERE kind = 'use' "
            "RETURNING kind, key, machine, conversation, name, digest, body"
        ).fetchone()
        slow.commit()
        slow.execute("INSERT INTO skillgauge.feed VALUES (%s, %s, %s, %s, %s, %s, %s)", row)
        south.share()
        assert reader("team", "pull")["pulled"] == 1
    assert reader("team", "pull")["pulled"] == 1


def test_a_forgotten_session_is_forgotten_everywhere(machine, postgres):
    north, south = machine("north"), machine("south")
    session = north.home.add(good())
    north.share()
    south("team", "pull")
    south("forget", session)
    south.share()
    north.home.add(user("Thanks."), say("Welcome."), session=session)
    north.share()
    assert postgres.rows(f"SELECT ({COUNT}), (SELECT count(*) FROM skillgauge.texts)") == [(0, 0)]
    assert postgres.rows("SELECT DISTINCT kind FROM skillgauge.feed") == [("forgotten",)]
    north("team", "pull")
    assert north("uses")["uses"] == south("uses")["uses"] == []
    assert north("spend")["rows"] == south("spend")["rows"] == []


def test_spend_is_shared_as_it_grows_and_counts_once(machine):
    north, south = machine("north"), machine("south")
    session = north.home.add(user("Hello."), say("Hi."))
    south.home.add(good())
    for tokens in (11_000, 22_000):
        for member in (north, south, north):
            member.share()
            member("team", "pull")
        assert north("spend", "--by", "skill") == south("spend", "--by", "skill")
        assert south("spend")["total"]["tokens"] == tokens + 55_000
        assert south("spend", "--machine", "north")["total"]["tokens"] == tokens
        assert south("spend", "--machine", "south", "--since", "40d")["total"]["tokens"] == 55_000
        north.home.add(user("Again."), say("Hi."), session=session)
    south("scan", north.home.path)
    south("team", "pull")
    assert south("spend")["total"]["tokens"] == 88_000


@pytest.mark.parametrize("share_text", [False, True])
def test_findings_reach_the_team_and_quotes_only_when_asked(machine, postgres, share_text):
    north, south = machine("north", f"share_text = {str(share_text).lower()}"), machine("south")
    north.home.sql("ALTER TABLE sessions ADD COLUMN cwd")
    (north.home.path / "sessions").mkdir()
    for day in range(1, 13):
        run = user("Check the board.") + sh("board list", "[]") + say("Nothing for Zelda. [SILENT]")
        north.home.add(run, session=f"cron_payroll_202603{day:02}_000000", source="cron", cwd="/srv/merger")
    for day in range(1, 5):
        north.home.add(failing("sitegen: error: unrecognized option --out for ACME"))
        dead = north.home.add(user("Report."), session=f"cron_other_202603{day:02}_000000", source="cron")
        dump = {
            "error": {"status_code": 402, "body": "Globex has no credit"},
            "request": {"body": {"messages": user("Report.")}},
        }
        (north.home.path / f"sessions/request_dump_{dead}_20260301_000000.json").write_text(json.dumps(dump))
    north.share()
    south("team", "pull")

    def found(member, *flags):
        return sorted(
            (f["kind"], f["uses"], f["cost"]["tokens"]) for f in member("findings", *flags)["findings"]
        )

    assert found(north) == found(south) == found(south, "--machine", "north")
    assert [kind for kind, *_ in found(south)] == ["broken_step", "idle_job", "outage"]
    assert found(south, "--machine", "south") == []
    stored = str(postgres.rows("SELECT * FROM skillgauge.feed WHERE body IS NOT NULL"))
    stored = stored.replace("cron_payroll_", "")  # A run's id holds its job's id, which here is its name too.
    private = ["Zelda", "ACME", "Globex", "payroll", "merger"]
    assert [word for word in private if word in stored] == (private if share_text else [])
    assert str(north.home.path) not in stored


def test_a_server_that_the_first_release_set_up_takes_spend(machine, postgres):
    north = machine("north")
    north.share()
    with psycopg.connect(postgres.url) as older:
        older.execute("ALTER TABLE skillgauge.feed ADD CHECK (kind IN ('use', 'forgotten'))")
    north.home.add(user("Hello."), say("Hi."))
    north.share()
    assert postgres.rows("SELECT kind FROM skillgauge.feed") == [("session",)]


def test_the_daemon_scores_while_the_server_is_down_and_catches_up(machine, postgres):
    north = machine("north", "every = 1")
    north.share()
    postgres.stop()
    refused = north.cli("team", "push", env=north.env, exits=(2,)).stderr
    assert ("catches up later" in refused, "pg-Secret-9" in refused) == (True, False)
    with running(north.cli.start("daemon", env=north.env)):
        north.home.add(good())
        eventually(lambda: north("uses")["uses"], "scoring")
        postgres.start()
        eventually(lambda: postgres.rows(COUNT) == [(1,)], "the push")


def test_twenty_machines_push_through_a_crash_of_the_server(machine, postgres):
    team = [machine(f"m{number}") for number in range(20)]
    for member in team:
        for _ in range(30):
            member.home.add(good())

    def all_run(*arguments):
        return [
            member.cli.start(*arguments, env=member.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            for member in team
        ]

    assert {process.wait() for process in all_run("scan")} == {0}
    team[0]("team", "push")
    with psycopg.connect(postgres.url) as blocker:  # Holds the others in mid-transaction.
        blocker.execute("LOCK skillgauge.feed IN SHARE MODE")
        pushes = all_run("team", "push")
        eventually(
            lambda: postgres.rows("SELECT count(*) >= 10 FROM pg_locks WHERE NOT granted") == [(True,)],
            "pushes under way",
        )
        postgres.stop()
        blocker.close()
    postgres.start()
    assert [process.wait() for process in pushes].count(2) >= 10
    assert {process.wait() for process in all_run("team", "push")} == {0}
    by_kind = "SELECT kind, count(*), count(DISTINCT machine) FROM skillgauge.feed GROUP BY 1 ORDER BY 1"
    assert postgres.rows(by_kind) == [("session", 600, 20), ("use", 600, 20)]
    team[0]("team", "pull")
    assert team[0]("skills")["skills"][0]["uses"] == 600
