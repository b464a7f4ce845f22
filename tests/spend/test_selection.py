import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SkillgaugeError
from skillgauge.selection import span_of
from tests.support import claude_home as claude
from tests.support.hermes_home import DEPLOY, failing, good, say, sh, user

NOW = datetime(2026, 4, 1, 9, 30).timestamp()
LAST_OF_MARCH = (datetime(2026, 3, 31).timestamp(), datetime(2026, 4, 1).timestamp())
WAYS = [
    "2026-03-31",
    "2026/3/31",
    "2026.3.31",
    "20260331",
    "2026年3月31日",
    "２０２６－０３－３１",
    "31.3.2026",
]
WAYS += ["3/31/2026", "31 Mar 2026", " March 31, 2026", "Yesterday", "昨天"]


@pytest.mark.parametrize("typed", WAYS)
def test_a_day_is_the_same_however_it_is_typed(typed):
    assert span_of(typed, NOW) == LAST_OF_MARCH


def test_ages_moments_and_months():
    assert {span_of(typed, NOW)[0] for typed in ("7d", "1w", "168h", "7 days ago", "7天")} == {NOW - 604_800}
    assert span_of("2026-04-01 9:30", NOW) == (NOW, NOW)
    assert span_of("2026-04-01T09:30:00Z", NOW)[0] == datetime(2026, 4, 1, 9, 30, tzinfo=UTC).timestamp()
    assert span_of("2025-12", NOW) == (datetime(2025, 12, 1).timestamp(), datetime(2026, 1, 1).timestamp())


@pytest.mark.parametrize("typed", ["", "7", "7m", "2026-02-30", "31/31/2026", "3/4/26", "9999-12-31", "3/4"])
def test_what_is_no_date_is_refused(typed):
    with pytest.raises(SkillgaugeError, match="is no date"):
        span_of(typed, NOW)


@given(st.text("0123456789-/.: dhwtz年月日+", max_size=20))
def test_any_text_is_a_span_or_is_refused(typed):
    try:
        start, end = span_of(typed, NOW)
    except SkillgaugeError:
        return
    assert start <= end


@pytest.mark.parametrize("command", ["findings", "spend", "skills", "uses"])
def test_every_listing_refuses_alike(cli, command):
    assert "2026-03-04 or 2026-04-03" in cli(command, "--since", "03/04/2026", exits=(2,)).stderr
    assert "is not before" in cli(command, "--since", "1d", "--until", "7d", exits=(2,)).stderr
    assert cli(command, "--agent", "hermez", exits=(2,)).stdout == ""


@pytest.fixture
def history(cli, home, user_home):
    home.add(good(), at=time.time() - 10 * 86_400, tokens=1000)
    home.add(failing(), at=time.time() - 86_400)
    claude.write(user_home / ".claude", claude.good())
    cli("scan")


def test_uses_are_chosen_and_sorted(cli, history):
    def listed(*flags):
        return [(use["agent"], use["outcome"] == "failed") for use in cli.json("uses", *flags)["uses"]]

    assert listed("--since", "2d") == listed("--outcome", "failed") == [("hermes", True)]
    assert listed("--until", "2d", "--agent", "Hermes") == [("hermes", False)]
    assert listed("--sort", "tokens") == [("hermes", True), ("hermes", False), ("claude-code", False)]
    assert listed("--sort", "score")[0] == ("hermes", True)
    assert "failed" in cli("uses", "--sort", "cost", "--limit", "1").stdout
    assert cli("uses", "--outcome", "idle").stdout == "No use matches.\n"


def test_spend_is_sorted(cli, history):
    for sort, first in (("name", "claude-code"), ("tokens", "hermes")):
        assert cli.json("spend", "--sort", sort)["rows"][0]["key"] == first


def test_skills_have_the_figures_of_the_chosen_uses(cli, home, history):
    home.install(DEPLOY.replace("deploy-site", "archive"), "archive")
    home.add(good(), at=time.time() - 5 * 86_400)
    cli("scan")

    def listed(*flags):
        return [(one["key"], one["uses"], one["failed"]) for one in cli.json("skills", *flags)["skills"]]

    assert listed("--since", "7d") == [("deploy-site", 2, 1)]
    assert listed("--until", "2d", "--agent", "hermes") == [("deploy-site", 2, 0)]
    assert (listed("--sort", "name")[0][0], listed("--sort", "score")[-1][0]) == ("archive", "archive")
    assert "Never loaded" not in cli("skills", "--since", "7d").stdout
    assert cli("skills", "--agent", "codex").stdout == "No use matches.\n"


def test_findings_are_chosen_by_where_they_showed(cli, home):
    home.install(DEPLOY.replace("deploy-site", "vault") + "\nUse password=Hunter2Hunter2\n", "vault")
    for _ in range(4):
        home.add(failing())
    home.clock = time.time() - 2 * 86_400
    for hour in range(12):
        run = user("Check the board.") + sh("board list", "[]") + say("[SILENT]")
        home.add(run, session=f"cron_watch_20260301_{hour:02}0000", source="cron")
    cli("scan")

    def kinds(*flags):
        return [one["kind"] for one in cli.json("findings", "--sort", "cost", *flags)["findings"]]

    assert kinds() == kinds("--agent", "hermes") == ["idle_job", "broken_step", "secret"]
    assert kinds("--since", "7d") == ["idle_job", "secret"]
    assert kinds("--until", "7d") == ["broken_step", "secret"]
    assert kinds("--agent", "codex") == []
    assert "No open finding for that" in cli("findings", "--agent", "codex").stdout
