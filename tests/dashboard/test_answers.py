"""The pages say what is stored, and nothing that the figures beside it deny."""

import re
import shutil
from datetime import date
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.prices import Prices
from skillgauge.results import Moment, Use
from skillgauge.scoring import timeline
from skillgauge.selection import EVERYTHING
from skillgauge.sources.base import Revision
from skillgauge_cli.web.dashboard.pages.spend import spend_by_day
from skillgauge_cli.web.dashboard.pages.uses import stretches
from store import registry
from store.database import Store
from store.uses import put_use
from tests.support.hermes_home import DEPLOY, failing, good, say, sh, steps, user, view


def text(response):
    assert response.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text.partition("<main")[2])).split())


def listed(response):
    return re.findall(r'class="when"><a href="/\w+/uses/(\w+)', response.text)


def put(data_folder, *changes):
    usual = {"agent": "hermes", "session_id": "s", "started_at": 1e9, "skill": "s", "outcome": "verified"}
    with Store(data_folder) as store, store.transaction():
        for number, change in enumerate(changes):
            fields = usual | change
            put_use(store, Use(id=f"u{number}", skill_name=fields["skill"], **fields))


def test_the_overview_has_the_findings_in_their_rank(cli, lately, visit):
    ranked = [one["id"] for one in cli.json("findings")["findings"] if one["state"] == "open"]
    assert len(ranked) == 2 and re.findall(r"/findings/(\w+)", visit().get("/").text) == ranked
    for key in ranked:
        assert "When it happened" in text(visit().get(f"/findings/{key}"))


@pytest.mark.parametrize("by", ["day", "job", "skill", "model"])
def test_the_days_add_up_to_the_command_s_total(cli, lately, data_folder, by):
    total = cli.json("spend")["total"]
    with Store(data_folder) as store:
        days = spend_by_day(store, by, Prices({}), EVERYTHING)
    assert sum(one.tokens for one in days) == total["tokens"]
    assert sum(one.usd for one in days) == pytest.approx(total["cost_usd"])
    assert sum(one.tokens for one in days if one.waste == "idle") == total["idle_tokens"] > 0


def test_a_total_says_how_much_has_no_price(cli, home, visit):
    sessions = [home.add(good()) for _ in range(4)]
    home.sql("UPDATE sessions SET estimated_cost_usd = NULL WHERE id != ?", sessions[0])
    cli("scan")
    for path in ("/", "/spend"):
        assert "covers 25% of the tokens" in text(visit().get(path))
    assert "Tokens a day" in text(visit().get("/spend"))
    assert 'class="bar unpriced"' in visit().get("/spend?unit=usd").text
    assert "for the 1 of 4 uses that have a price" in text(visit().get("/skill?name=deploy-site"))


def test_uses_narrow_with_a_count_and_sort_both_ways_with_unknowns_last(visit, data_folder):
    later = 1e9 + 5 * 86_400
    put(
        data_folder,
        {"cost_usd": 2, "outcome": "idle"},
        {"agent": "codex", "started_at": later},
        {"cost_usd": 1, "skill": "t", "outcome": "failed"},
    )
    client, day = visit(), date.fromtimestamp(later)
    for query, found in {
        "sort=cost&dir=asc": ["u2", "u0", "u1"],
        "sort=cost&dir=desc": ["u0", "u2", "u1"],
        "agent=codex": ["u1"],
        "skill=t": ["u2"],
        "outcome=failed": ["u2"],
        "outcome=worked&skill=s": ["u1"],
        f"since={day}&until={day}&skill=": ["u1"],
    }.items():
        response = client.get(f"/uses?{query}")
        assert listed(response) == found and f"{len(found)} found" in text(response), query
    assert "sort=cost&amp;dir=desc" in client.get("/uses?sort=cost&dir=asc").text


def test_rare_and_unused_skills_are_folded_away_but_found(cli, home, visit, data_folder):
    home.install(DEPLOY.replace("deploy-site", "never-run"), "never-run")
    cli("scan")
    put(data_folder, *({"skill": f"busy{n % 13}"} for n in range(39)), {"skill": "seldom"})
    client = visit()
    page = text(client.get("/skills"))
    assert "In use 13 Rarely used 1 Unused 1" in page and "seldom" not in page and "never-run" not in page
    assert "seldom" in text(client.get("/skills?q=ELD")) and "never-run" in text(
        client.get("/skills?show=unused")
    )
    assert "Never loaded" in text(client.get("/skill?name=never-run"))


def test_many_uses_that_say_nothing_are_not_called_too_few(visit, data_folder):
    put(data_folder, *[{"outcome": "idle", "lost_calls": 0}] * 110)
    assert "Only 0 of its 110 uses show" in text(visit().get("/skill?name=s"))


def test_a_mark_replaces_our_reason_and_a_right_one_blames_nobody(cli, home, visit):
    home.add(failing())
    cli("scan")
    client, use = visit(), cli.json("uses")["uses"][0]["id"]
    assert "Outcome step 2 failed" in text(client.get(f"/uses/{use}"))
    assert "Fault skill" in text(client.get(f"/uses/{use}")) and "failed skill" in text(client.get("/uses"))
    cli("mark", use, "right")
    page = text(client.get(f"/uses/{use}"))
    assert "You marked it as right" in page and "step 2 failed" not in page and "Fault" not in page
    assert "your mark –" in text(client.get("/uses"))
    assert " of 0 " not in text(client.get("/skill?name=deploy-site"))


@pytest.mark.parametrize("kept", [2000, 100])
def test_a_long_run_is_whole_or_says_what_is_missing(cli, home, visit, monkeypatch, kept):
    monkeypatch.setattr(timeline, "MOST_MOMENTS", kept)
    looks = [sh(f"cat page{n}.md") for n in range(210)]
    home.add(
        user("Deploy the site."), view(), *looks, sh("npm test", "Error: no disk", 1), steps(), say("Ok.")
    )
    cli("scan")
    page = text(visit().get(f"/uses/{cli.json('uses')['uses'][0]['id']}"))
    assert "215 calls" in page and "calls without an error" in page
    assert ("Error: no disk Got round at call 213" in page) == (kept > 215)
    assert ("The 115 later calls are not kept" in page) == (kept < 215)


@given(st.integers(0, 80), st.sets(st.integers(0, 80)))
def test_folding_loses_no_call_and_hides_no_notable_one(count, notable):
    found = stretches([Moment("terminal", "", "ok", None)] * count, notable)
    assert [at for one in found for at, _ in one.calls] == [*range(count)]
    assert notable.isdisjoint(at for one in found if one.is_folded for at, _ in one.calls)


def test_a_dangerous_edit_of_an_unused_skill_has_pages_and_follows_the_line(cli, home, visit):
    client, dangerous = visit(), DEPLOY + "- Clean up: `rm -rf /*`\n"
    for content, is_over in ((DEPLOY, None), (dangerous, False), (DEPLOY, True), (dangerous, False)):
        home.install(content)
        cli("scan")
        if is_over is not None:
            page = text(client.get("/alerts?skill=deploy-site"))
            assert "Alerts of deploy-site" in page and ("that is over" in page) == is_over
            assert "dangerous command" in text(client.get("/skill?name=deploy-site"))


def test_an_alert_that_still_holds_outlives_forget(cli, history, visit):
    [alert] = cli.json("alerts")["alerts"]
    cli("forget", next(use["session_id"] for use in history if use["id"] == alert["use"]))
    assert "got worse" in text(visit().get("/alerts"))


def test_the_queue_has_every_parked_session_and_none_of_a_removed_home(visit, data_folder, tmp_path):
    (folder := tmp_path / "agent").mkdir()
    with Store(data_folder) as store:
        registry.note_source(store, str(folder), "", [(folder / "state.db", "is torn", True)])
        registry.note_revisions(
            store, str(folder), [Revision(f"stuck{n}", "1", 0) for n in range(120)], "hook", 1
        )
        store.run("UPDATE registry SET attempts = ?, error = 'unreadable'", registry.PARKED_AFTER)
    pages = " ".join(text(visit().get(f"/queue?page={n}")) for n in (1, 2, 3))
    assert len(set(re.findall(r"stuck\d+", pages))) == 120 and "is torn" in pages
    shutil.rmtree(folder)
    page = text(visit().get("/queue"))
    assert "no longer there" in page and "stuck" not in page and "is torn" not in page
