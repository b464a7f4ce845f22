import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SkillgaugeError
from skillgauge.selection import span_of
from tests.support import claude_home as claude
from tests.support.hermes_home import failing, good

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


@pytest.mark.parametrize("command", ["spend", "uses"])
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
