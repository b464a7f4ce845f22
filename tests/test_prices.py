from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

import skillgauge
from skillgauge.prices import Prices
from skillgauge.session import Terms, Tokens
from tests.support import claude_home
from tests.support.codex_home import Rollout

listed = Prices({}).listed
SOME = Tokens(1000, 100)
OFFERS = [
    ("claude-opus-4-6", Terms(), {}),
    ("claude-sonnet-4-5", Terms(tier="batch"), {"processing": "batch"}),
    ("claude-opus-4-8", Terms(speed="fast"), {"speed": "fast"}),
    ("gpt-5.5", Terms("openai", "priority"), {"service_tier": "priority"}),
    ("deepseek-chat", Terms("deepseek"), {}),
    ("deepseek/deepseek-chat", Terms("openrouter"), {}),
]


@given(st.sampled_from(OFFERS), st.tuples(*[st.integers(0, 150_000)] * 4), st.integers(0, 50_000_000))
def test_a_call_costs_what_the_list_says_for_its_time_size_and_terms(offer, counts, seconds):
    (model, terms, context), tokens = offer, Tokens(*counts)
    at = seconds + (1_793_000_000 if context else 1_745_000_000)  # The list has no earlier rates for terms.
    usage = Usage(
        input_tokens=tokens.total - tokens.output,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    when, provider = datetime.fromtimestamp(at, UTC), terms.provider or None
    price = calc_price(
        usage, model, provider_id=provider, genai_request_timestamp=when, price_context=context
    )
    assert listed(model, tokens, at=at, terms=terms) == pytest.approx(float(price.total_price))


def test_free_is_nothing_and_unknown_is_not():
    assert listed("deepseek/deepseek-chat:free", SOME) == listed("house/blend:free", SOME) == 0
    assert listed("house-blend", SOME) is listed("gpt-5.5", SOME, terms=Terms(tier="unheard-of")) is None
    assert listed("gpt-5.5", SOME, terms=Terms("my-gateway")) == listed("gpt-5.5", SOME)


def test_a_share_of_a_total_is_no_long_context():
    assert listed("gpt-5.5", SOME.scaled(1000), one_call=False) == pytest.approx(
        1000 * listed("gpt-5.5", SOME)
    )


def claude_cost(home, **usage):
    records = claude_home.good()
    for message in (record["message"] for record in records if record["type"] == "assistant"):
        message |= {"model": "claude-opus-4-6", "usage": message["usage"] | usage}
    return skillgauge.score(claude_home.write(home, records))[0].use.cost_usd


@pytest.mark.parametrize(
    ("usage", "times"),
    [
        ({"speed": "fast"}, 6),
        ({"service_tier": "batch"}, 0.5),
        ({"inference_geo": "us"}, 1.1),
        ({"speed": "standard", "service_tier": "priority", "inference_geo": "not_available"}, 1),
    ],
)
def test_claude_codes_modifiers(tmp_path, usage, times):
    assert claude_cost(tmp_path, **usage) == pytest.approx(times * claude_cost(tmp_path), abs=1e-5)


def test_an_advisor_has_its_own_price(tmp_path):
    advice = {"type": "advisor_message", "model": "claude-haiku-4-5", "input_tokens": 1000}
    more = claude_cost(tmp_path, iterations=[advice]) - claude_cost(tmp_path)
    assert more == pytest.approx(5 * listed("claude-haiku-4-5", Tokens(1000)))


def test_codex_is_priced_by_the_tier_of_each_turn_and_not_on_a_local_server(tmp_path):
    def costs(**meta):
        rollout = Rollout(tmp_path, **meta)
        for tier in ("priority", None):
            rollout.event("thread_settings_applied", thread_settings={"service_tier": tier}).ask("Tidy up")
            rollout.add("turn_context", {"model": "gpt-5.5"}).inject("tidy", "1. Run `make tidy`.")
            rollout.shell("make tidy").answer()
        return [measured.use.cost_usd for measured in skillgauge.score(rollout.file)]

    dear, usual = costs(model_provider="openai")
    assert dear == pytest.approx(2.5 * usual)
    assert costs(model_provider="ollama") == [None, None]
