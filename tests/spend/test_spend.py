import json
import os
import time
import uuid
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.ledger import GROUPINGS
from skillgauge.session import Tokens
from skillgauge.sources import open_home
from skillgauge.sources.hermes.database import StateDatabase
from tests.support import claude_home as claude
from tests.support.codex_home import Rollout
from tests.support.hermes_home import CurrentHome, failing, good, say, sh, steps, tool, user, view

CALL = 11_000  # Tokens of a model call in a Hermes home,
CLAUDE_CALL = 135  # and in Claude Code's.
NOON = datetime(2026, 3, 10, 12, tzinfo=UTC).timestamp()


def chat():
    return user("Hello.") + say("Hi.")


def claude_chat():
    return claude.user("Hello.", cwd="/work/shop") + claude.say("Hi.")


@pytest.fixture
def spent(cli):
    def spent(by="agent", *flags, field="tokens", **options):
        return {row["key"]: row[field] for row in cli.json("spend", "--by", by, *flags, **options)["rows"]}

    return spent


def in_zone(zone):
    return {"env": os.environ | {"TZ": zone}, "process": True}


def test_every_session_counts_and_every_grouping_adds_up(cli, home, user_home, spent):
    home.add(chat(), good())
    home.add(chat())
    claude.write(user_home / ".claude", claude_chat())
    Rollout(user_home / ".codex").ask("Hello.").answer()
    cli("scan")
    assert spent() == {"hermes": 7 * CALL, "claude-code": CLAUDE_CALL, "codex": 1100}
    assert spent("project") == {None: 7 * CALL, "/work/shop": CLAUDE_CALL, "/project": 1100}
    [use] = cli.json("uses")["uses"]
    assert spent("skill")["deploy-site"] == use["total_tokens"] < 6 * CALL
    for by in GROUPINGS:
        found = cli.json("spend", "--by", by)
        total = found["total"]
        assert sum(row["tokens"] for row in found["rows"]) == total["tokens"] == 7 * CALL + CLAUDE_CALL + 1100
        assert sum(row["cost_usd"] or 0 for row in found["rows"]) == pytest.approx(
            total["cost_usd"], abs=1e-5
        )
        assert (total["unpriced_tokens"], total["estimated"]) == (1100, False)
    assert spent(field="cost_usd")["codex"] is None
    assert spent(field="cost_usd")["hermes"] == pytest.approx(0.077)
    shown = cli("spend", "--by", "skill").stdout
    assert "(outside any skill)" in shown and "1% of the tokens have no price" in shown


def test_a_plain_sessions_messages_are_not_read(cli, home, spent, monkeypatch):
    home.add(chat(), at=NOON)
    monkeypatch.delattr(StateDatabase, "messages")
    cli("scan")
    assert spent() == {"hermes": CALL}


def test_each_model_and_side_job_of_a_session_has_its_own_bill(cli, user_home, spent):
    home = CurrentHome(user_home / ".hermes")
    for messages in (chat() + chat(), user("Hello.") + sh("ls") * 2):
        session = home.add(messages)
        for model, task in (("large", ""), ("small", ""), ("tiny", "title")):
            row = (session, model, task, home.clock, home.clock)
            home.sql("INSERT INTO session_model_usage VALUES (?, ?, ?, 1, 10000, 1000, 0.5, ?, ?)", *row)
    cli("scan")
    assert spent("model") == dict.fromkeys(("large", "small", "tiny"), 2 * CALL)
    assert spent(field="cost_usd") == {"hermes": 3}


def test_a_side_job_on_the_users_own_server_has_no_list_price(cli, user_home, spent):
    home = CurrentHome(user_home / ".hermes")
    home.sql("ALTER TABLE session_model_usage ADD COLUMN billing_provider")
    query = "INSERT INTO session_model_usage VALUES (?, 'gpt-4o', 'title', 1, 90, 10, 0, 0, 0, 'custom')"
    home.sql(query, home.add(chat()))
    cli("scan")
    assert spent("model", field="unpriced_tokens") == {"test-model": 0, "gpt-4o": 100}


def test_a_subagent_is_priced_by_its_own_model(cli, home, spent):
    handed = tool("delegate_task", {"results": [{"status": "completed"}]}, goal="Ship it.")
    home.add(user("Deploy."), view(), handed, say("Live."), session="root", model="claude-opus-4-1", pace=10)
    work = (user("Ship it."), steps(), say("Ok."))
    home.add(*work, parent_session_id="root", model="claude-haiku-4-5", at=home.clock - 20)
    home.sql("UPDATE sessions SET estimated_cost_usd = NULL")
    cli("scan")
    (use,) = cli.json("uses")["uses"]
    by_model = spent("model", field="cost_usd")
    assert by_model["claude-opus-4-1"] > 10 * by_model["claude-haiku-4-5"] > 0
    assert use["cost_usd"] == pytest.approx(sum(by_model.values()), rel=0.01)


def test_hermess_provider_bears_on_the_list_price(cli, home):
    home.sql("ALTER TABLE sessions ADD COLUMN billing_provider")
    session = open_home(home.path).read(home.add(good(), billing_provider="openrouter"))
    assert {reply.terms.provider for reply in session.turns[0].replies} == {"openrouter"}


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="TZ sets no zone here")
def test_a_call_is_on_its_local_day_whatever_the_zone_of_the_scan(cli, home, spent):
    session = home.add(chat(), at=NOON)
    home.add(chat(), session=session, at=NOON + 86_400 + 7 * 3600)
    cli("scan", **in_zone("UTC"))
    assert [*spent("day", **in_zone("UTC"))] == ["2026-03-10", "2026-03-11"]
    days = spent("day", **in_zone("IST-5:30"))
    assert [*days] == ["2026-03-10", "2026-03-12"] and sum(days.values()) == 2 * CALL
    assert [*spent("day", "--until", "2026-03-11", **in_zone("IST-5:30"))] == ["2026-03-10"]


def test_a_period_takes_whole_days_and_their_edges_once(cli, home, spent):
    for hours in range(1, 240, 10):
        home.add(chat(), at=time.time() - hours * 3600)
    cli("scan")
    assert spent("agent", "--since", "7d") == {"hermes": 17 * CALL}
    assert spent("agent", "--since", "7d", "--until", "2d") == {"hermes": 12 * CALL}
    assert spent("agent", "--since", "2h") == {"hermes": CALL}
    assert spent("agent", "--agent", "codex") == {}


def test_what_a_fork_copied_counts_once_also_when_it_comes_later(cli, user_home, spent):
    history = claude.good()
    origin = claude.write(user_home / ".claude", history)
    claude.write(user_home / ".claude", history, claude_chat())
    cli("scan")
    origin.unlink()
    claude.write(user_home / ".claude", history, claude_chat())
    parent = Rollout(user_home / ".codex").ask("Hello.").answer()
    Rollout(user_home / ".codex", parent.at + 60, forked_from_id=parent.id).replay(parent).ask("On.").answer()
    cli("scan")
    assert spent() == {"claude-code": 7 * CLAUDE_CALL, "codex": 2200}
    assert spent("skill")["deploy-site"] == 5 * CLAUDE_CALL


def test_calls_of_a_gateway_that_repeats_its_ids_all_count(cli, user_home, spent):
    for _ in range(2):
        claude.write(user_home / ".claude", claude.user("Hello."), claude.say("Hi.", message_id="msg_0"))
    cli("scan")
    assert spent() == {"claude-code": 2 * CLAUDE_CALL}


@pytest.mark.parametrize("kept", [slice(0, 2), slice(-2, None)])
def test_what_is_lost_of_a_transcript_stays_and_what_follows_is_added(cli, user_home, spent, kept):
    session = str(uuid.uuid4())
    file = claude.write(user_home / ".claude", claude_chat(), claude.good(), claude_chat(), session=session)
    cli("scan")
    before = spent("skill")
    file.write_text("".join(file.read_text().splitlines(keepends=True)[kept]))
    claude.write(user_home / ".claude", claude_chat(), session=session)
    cli("scan")
    assert spent("skill") == before | {None: before[None] + CLAUDE_CALL}


def test_a_compressed_conversation_counts_once_after_its_start_is_pruned(cli, home, spent):
    first = home.add(chat(), chat(), end_reason="compression")
    home.sql("UPDATE sessions SET ended_at = ?", home.clock)
    second = home.add(user("More."), say("Yes."), parent_session_id=first)
    cli("scan")
    home.sql("DELETE FROM sessions WHERE id = ?", first)
    home.sql("DELETE FROM messages WHERE session_id = ?", first)
    home.add(user("Still more."), say("Fine."), session=second)
    cli("scan")
    assert spent() == {"hermes": 4 * CALL}


def test_totals_outlive_transcripts_and_a_rebuild_and_follow_the_prices(cli, home, spent, data_folder):
    home.add(good())
    home.add(chat())
    cli("scan")
    home.sql("DELETE FROM messages")
    home.sql("DELETE FROM sessions")
    cli("rebuild")
    assert spent() == {"hermes": 6 * CALL}
    (data_folder / "config.toml").write_text('[prices."test-model"]\ninput = 10\noutput = 100\n')
    assert spent(field="cost_usd") == {"hermes": pytest.approx(1.2)}


def test_a_forgotten_session_leaves_nothing_and_stays_away(cli, home, user_home, spent, data_folder):
    plain, used = home.add(chat()), home.add(good())
    home.add(chat())
    file = claude.write(user_home / ".claude", claude_chat())
    cli("scan")
    for session in (plain, used, file.stem):
        cli("forget", session)
    home.add(chat(), session=plain)
    claude.write(user_home / ".claude", claude_chat(), session=file.stem)
    cli("scan")
    assert spent("skill") == {None: CALL}
    assert b"/work/shop" not in (data_folder / "skillgauge.db").read_bytes()


def test_with_no_usage_on_record_the_text_gives_an_estimate_until_there_is_one(cli, home, spent):
    (home.path / "sessions").mkdir()
    record = {"session_id": "s1", "session_start": "2026-03-10T12:00:00", "model": "gpt-4o"}
    (home.path / "sessions/session_s1.json").write_text(json.dumps(record | {"messages": good()}))
    cli("scan")
    [row], [use] = cli.json("spend")["rows"], cli.json("uses")["uses"]
    assert row["estimated"] and 5 * 11_000 < row["tokens"] == use["total_tokens"] < 5 * 12_000
    assert use["tokens_estimated"] and row["cost_usd"] == pytest.approx(use["cost_usd"], abs=1e-5)
    assert "100% of the tokens are estimated from the text" in cli("spend").stdout
    home.add(good(), session="s1", tokens=100)
    cli("scan")
    assert (spent(), spent(field="estimated")) == ({"hermes": 550}, {"hermes": False})


def test_a_job_with_no_skill_has_idle_spend_and_a_finding(cli, home, spent):
    for day in range(1, 13):
        run = user("Check the board.") + sh("board list", "[]") + say("[SILENT]")
        home.add(run, session=f"cron_watch_202603{day:02}_000000", source="cron")
    home.add(user("Check the board."), sh("board list", "[]"), session="cron_watch_20260313_000000")
    home.add(failing())
    cli("scan")
    assert spent("job", field="idle_tokens") == {"watch": 24 * CALL, None: 0}
    failed = spent("job", field="failed_tokens")
    assert failed["watch"] == CALL and failed[None] == pytest.approx(4 * CALL, abs=10)
    [finding] = cli.json("findings")["findings"]
    assert (finding["kind"], finding["job"], finding["uses"]) == ("idle_job", "watch", 12)
    assert finding["cost"]["usd"] == pytest.approx(0.264, abs=0.001)


@pytest.mark.parametrize("agent", ["hermes", "claude-code"])
def test_an_outage_of_sessions_with_no_skill_is_found_and_ends(cli, user_home, agent):
    home, error = CurrentHome(user_home / ".hermes"), "HTTP 529: overloaded"

    def converse(*, dies):
        if agent == "hermes":
            notice = {"role": "assistant", "content": "Failed.", "kind": "failed_turn", "error": error}
            home.add(chat(), [*user("And?"), notice] if dies else [])
        else:
            last = claude.user("And?") + claude.say(error, isApiErrorMessage=True)
            claude.write(user_home / ".claude", claude_chat(), last if dies else [])
        cli("scan")
        return [(one["kind"], one["state"], one["uses"]) for one in cli.json("findings")["findings"]]

    assert [converse(dies=True) for _ in range(3)] == [[], [], [("outage", "open", 3)]]
    assert converse(dies=False) == [("outage", "fixed", 3)]


@given(st.tuples(*[st.integers(0, 10**12)] * 4), st.floats(0, 1))
def test_a_part_of_tokens_has_the_exact_size_and_fits(counts, share):
    whole = Tokens(*counts)
    part = whole.part(size := int(whole.total * share))
    assert part.total == size and whole.less(part).total == whole.total - size
