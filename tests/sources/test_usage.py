"""Each call's tokens, from the log and from the plugin."""

import json
import time

import pytest

from skillgauge.session import Tokens
from skillgauge.sources import open_home
from tests.sources.forms import read, uses
from tests.support.hermes_home import good, say, user


def log(home, session, *lines, name="agent.log"):
    (home.path / "logs").mkdir(exist_ok=True)
    with (home.path / "logs" / name).open("a", encoding="utf-8") as file:
        file.writelines(f"2026-03-01 11:31:59,762 INFO [{session}] run_agent: {line}\n" for line in lines)


def opened(prompt):
    return f"conversation turn: session=s model=m provider=custom platform=cli history=0 msg={prompt!r}"


def called(read, written=10, cache=""):
    return f"API call #1: model=m provider=custom in={read} out={written} total=1 latency=0.9s{cache}"


def test_the_log_and_its_backups_give_exact_tokens_with_the_cache_apart(home):
    session = home.add(user("Hello."), say("Hello."), good())
    home.sql("UPDATE sessions SET input_tokens = 2700, output_tokens = 60, cache_read_tokens = 3000")
    log(home, session, opened("Hello."), called(700), opened("Deploy the site."), name="agent.log.1")
    log(home, session, *[called(1000, cache=" cache=600/1000 (60%)")] * 5)
    (use,) = uses(home.path)
    assert (use.input_tokens, use.output_tokens, use.cache_read_tokens) == (2000, 50, 3000)
    assert not use.tokens_estimated


def test_with_no_log_tokens_are_estimated_and_an_unpriced_model_is_not_free(home):
    home.add(user("Hello."), say("Hello."), good())
    home.sql("UPDATE sessions SET estimated_cost_usd = 0, cost_status = 'estimated'")
    (use,) = uses(home.path)
    assert (use.tokens_estimated, use.cost_usd) == (True, None)
    assert 50_000 < use.total_tokens < 66_000


def test_a_logged_provider_error_ends_a_turn_at_once(home):
    session = home.add(good()[:3], at=time.time() - 20)
    log(home, session, opened("Deploy the site."), called(1000))
    assert uses(home.path) == []
    log(home, session, "API call failed after 3 retries. HTTP 503: overloaded | provider=custom")
    assert [(use.outcome, use.blame) for use in uses(home.path)] == [("failed", "environment")]


@pytest.mark.parametrize("noise", [[], ["{", "[]", '{"calls": 3}']])
def test_the_plugins_figures_win_over_the_log(home, noise):
    session = home.add(user("Hello."), say("Hello."))
    log(home, session, opened("Hello."), called(1000))
    said = {"calls": [{"at": 1.0, "seconds": 0.5, "tokens": [100, 10, 600, 300]}], "ending": "finished"}
    source = open_home(home.path)
    (turn,) = source.read(session, {session: [json.dumps(said), *noise]}, whole=True).turns
    source.close()
    assert (turn.replies[0].tokens, turn.replies[0].estimated) == (Tokens(100, 10, 600, 300), False)


@pytest.mark.parametrize("logged", [900, 50_000])
def test_a_log_that_disagrees_never_takes_the_calls_over_the_session(home, logged):
    session = home.add(good(), good())
    home.sql("UPDATE sessions SET input_tokens = 1000, output_tokens = 100, cache_read_tokens = 9000")
    log(home, session, opened("Deploy the site."), *[called(logged)] * 5)
    replies = [reply for turn in read(home.path)[0][0].turns for reply in turn.replies]
    assert 10_000 < sum(reply.tokens.total for reply in replies) <= 10_100
    assert sum(use.total_tokens or 0 for use in uses(home.path)) <= 10_100
