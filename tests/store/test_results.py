import shutil
import time
from types import SimpleNamespace

import pytest

from daemon.once import catch_up
from skillgauge.settings import Price, Settings
from skillgauge.sources import open_home
from store.database import Store
from tests.support import claude_home
from tests.support.hermes_home import DEPLOY, Home, failing, good, say, steps, user, view
from tests.support.stored import find_uses

OTHER = "---\nname: deploy-site\n---\n# Field camp\n\n1. Pitch tents: `camp pitch`\n"


@pytest.fixture
def store(data_folder):
    with Store(data_folder) as opened:
        yield opened


def score(store, *homes, **settings):
    assert catch_up(store, Settings(**settings), [open_home(home.path) for home in homes]).faults == []
    return list(find_uses(store))


def grades(uses):
    return [(u.id, u.effectiveness, u.efficiency, u.cost, u.overall_score, u.provisional) for u in uses]


def prune(home):
    home.sql("DELETE FROM messages")
    home.sql("DELETE FROM sessions")


def skip_time(monkeypatch, seconds):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + seconds)


def test_a_session_that_gains_a_turn_is_looked_at_again(store, home):
    session = home.add(good())
    [first] = score(store, home)
    assert score(store, home) == [first]
    home.add(user("Now publish the blog."), failing()[1:], session=session)
    uses = score(store, home)
    assert [use.outcome == "failed" for use in uses] == [False, True]
    assert uses[0].id == first.id


def test_a_running_turn_is_scored_only_once_it_is_dead(store, home, monkeypatch):
    home.add(user("Deploy the site."), view(), steps()[:2], at=time.time() - 20)
    assert score(store, home) == []
    skip_time(monkeypatch, 1900)
    [use] = score(store, home)
    assert use.outcome == "unknown"


@pytest.mark.parametrize("by", ["quiet", "message"])
def test_a_finished_turn_is_news_only_once_it_settles(store, home, monkeypatch, by):
    session = home.add(good(), at=time.time() - 30)
    [use] = score(store, home)
    assert use.overall_score and not use.settled
    assert store.rows("SELECT use_id FROM outbox") == []
    if by == "quiet":
        skip_time(monkeypatch, 310)
    else:
        home.add(user("What is the capital of Peru?"), say("Lima."), session=session, at=time.time() - 5)
    assert [use.settled for use in score(store, home)] == [True]
    assert store.rows("SELECT use_id FROM outbox") == [(use.id,)]


def test_a_use_is_still_told_if_its_transcript_goes_before_it_settles(store, user_home, monkeypatch):
    file = claude_home.write(user_home / ".claude", claude_home.good())
    monkeypatch.setattr(time, "time", lambda: 1_780_000_000)
    home = SimpleNamespace(path=user_home / ".claude")
    assert [use.settled for use in score(store, home)] == [False]
    file.unlink()
    skip_time(monkeypatch, 310)
    [use] = score(store, home)
    assert use.settled and store.rows("SELECT use_id FROM outbox") == [(use.id,)]


def test_a_retry_leaves_the_first_try_superseded(store, home):
    session = home.add(failing())
    score(store, home)
    home.sql("DELETE FROM messages")
    home.add(good(), session=session)
    first, second = score(store, home)
    assert (first.skipped, first.overall_score, second.skipped) == ("superseded", None, None)
    assert store.rows("SELECT use_id FROM outbox") == [(second.id,)]


@pytest.mark.parametrize("jump", [-400 * 86_400, 400 * 86_400])
def test_neither_a_late_row_nor_a_clock_jump_hides_a_session(store, home, monkeypatch, jump):
    home.add(good())
    score(store, home)
    skip_time(monkeypatch, jump)
    late = home.add(good(), at=1_600_000_000)
    uses = score(store, home)
    assert (len(uses), uses[0].session_id) == (2, late)


def test_a_wait_does_not_grow_when_the_clock_is_set_back(store, home, monkeypatch):
    home.add(good(), at=time.time() - 30)
    score(store, home)
    skip_time(monkeypatch, -86_400)
    score(store, home)
    skip_time(monkeypatch, 400)
    assert [use.settled for use in score(store, home)] == [True]


def test_results_outlive_pruning_and_a_replaced_database(store, home):
    home.add(good())
    before = score(store, home)
    prune(home)
    assert score(store, home) == before
    shutil.rmtree(home.path)
    again = Home(home.path)
    again.add(good(), session="restored", at=time.time() - 9000)
    uses = score(store, again)
    assert (uses[:1], uses[1].session_id) == (before, "restored")


def test_backfill_and_live_scoring_agree(store, home, tmp_path):
    start = home.clock
    for place in (5, 11, 0, 7, 12, 3, 9, 1, 13, 6, 2, 10, 4, 8):
        home.add(failing() if place == 6 else good(), at=start + place * 900, tokens=3000 * (1 + place % 5))
        live = score(store, home)
    with Store(tmp_path / "backfill") as other:
        assert grades(score(other, home)) == grades(live)
    assert {use.provisional for use in live} == {True, False}


def test_new_prices_measure_again_without_making_news(store, home):
    home.add(good())
    [before] = score(store, home)
    store.run("DELETE FROM outbox")
    for rate in (100, 200):
        [after] = score(store, home, prices={"test-model": Price(rate, rate)})
        assert after.cost_usd == pytest.approx(after.total_tokens * rate / 1e6)
    assert after.id == before.id
    assert store.rows("SELECT * FROM outbox") == []


def test_new_rules_find_uses_that_the_old_missed_and_make_no_news_of_them(store, home):
    home.add(good())
    [before] = score(store, home)
    for table in ("uses", "forms"):
        store.run(f"DELETE FROM {table}")
    for key, value in (("rubric", "older"), ("rules", None), ("last_tick", before.started_at + 2 * 86_400)):
        store.set(key, value)
    assert [use.id for use in score(store, home)] == [before.id]
    assert store.rows("SELECT * FROM outbox") == []


def test_a_new_rubric_regrades_even_a_pruned_session(store, home):
    home.add(good())
    before = score(store, home)
    prune(home)
    store.run("UPDATE uses SET rubric = 0, overall_score = 1")
    store.set("rubric", "older")
    assert score(store, home) == before


@pytest.mark.parametrize(("text", "skills"), [(DEPLOY, 1), (DEPLOY + "- Be brief.\n", 1), (OTHER, 2)])
def test_skills_of_one_name_in_two_homes_go_by_their_text(store, home, user_home, text, skills):
    second = Home(user_home / ".hermes-feishu")
    home.add(good())
    second.add(
        user("Deploy the site."), view(text, folder="/srv/b/skills/deploy-site"), steps(), say("Done.")
    )
    uses = score(store, home, second)
    assert (len(uses), len({use.skill for use in uses})) == (2, skills)


def test_a_copied_home_counts_once(store, home, user_home):
    home.add(good())
    copy = Home(user_home / ".hermes-copy")
    shutil.copyfile(home.database, copy.database)
    assert len(score(store, home, copy)) == 1
