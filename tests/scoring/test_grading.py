import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

import skillgauge
from skillgauge import Price, Settings, Use
from skillgauge.scoring.grading import Baseline, apply_rubric, dimensions
from tests.support.hermes_home import failing, good


def use(**fields):
    return Use(id="u", agent="hermes", session_id="s", started_at=0, skill_name="x", **fields)


counts = st.integers(0, 30)
uses = st.builds(
    use,
    outcome=st.sampled_from(["verified", "unverified", "failed"]),
    departures=counts,
    forbidden=counts,
    unexpected=counts,
    repeats=counts,
    tool_calls=counts,
    tool_errors=counts,
    duration_ms=st.none() | st.integers(0, 10**8),
    total_tokens=st.none() | st.integers(0, 10**9),
    cost_usd=st.none() | st.floats(0, 1000),
    usual_ms=st.none() | st.floats(0, 10**7),
    usual_tokens=st.none() | st.floats(0, 10**7),
    usual_usd=st.none() | st.floats(0, 10),
)


@given(uses)
def test_scores_stay_in_range_and_carry_reasons(one):
    apply_rubric(one)
    assert 1 <= one.overall_score <= (2.5 if one.outcome == "failed" else 5)
    assert one.outcome == "verified" or one.overall_score < 5
    assert (one.cost is None) == (one.total_tokens is None or not one.usual_tokens)
    assert all(reason.render("zh") for score in dimensions(one).values() for reason in score.reasons)


@given(
    uses,
    st.sampled_from(["departures", "forbidden", "repeats", "duration_ms", "total_tokens"]),
    st.integers(1, 10**6),
)
def test_more_of_a_bad_thing_never_raises_the_score(one, figure, more):
    if getattr(one, figure) is not None:
        worse = structs.replace(one, **{figure: getattr(one, figure) + more})
        apply_rubric(one), apply_rubric(worse)
        assert worse.overall_score <= one.overall_score


def test_the_example_in_the_manual():
    one = use(
        outcome="unverified", departures=1, tool_calls=7, tool_errors=1, duration_ms=50_000, usual_ms=20_000
    )
    one.total_tokens, one.usual_tokens, one.cost_usd, one.usual_usd = 200_000, 100_000, 0.08, 0.04
    apply_rubric(one)
    assert (one.effectiveness, one.efficiency, one.cost, one.overall_score) == (2.75, 3.32, 3.32, 3.06)


def test_a_steady_skill_is_healthy():
    rng, baseline = random.Random(1), Baseline()
    graded = [
        use(
            outcome="unverified",
            tool_calls=5,
            duration_ms=int(3e4 * rng.lognormvariate(0, 0.3)),
            total_tokens=int(9e5 * rng.lognormvariate(0, 0.3)),
        )
        for _ in range(200)
    ]
    for one in graded:
        baseline.grade(one)
    assert [one.provisional for one in graded[:6]] == [True] * 5 + [False]
    assert min(one.overall_score for one in graded[5:]) > 3.3


def test_cheap_failures_and_other_models_do_not_bend_the_baseline(home):
    for _ in range(5):
        home.add(good(), tokens=50_000)
        home.add(failing(), tokens=100)
        home.add(good(), tokens=100, model="small")
    home.add(good(), tokens=50_000)
    last = skillgauge.score(home.path)[-1].use
    assert (last.cost, last.provisional) == (4, False)


def test_an_unpriced_model_costs_null_until_the_user_gives_a_price(home):
    home.add(good(), model="house-blend-7b")
    home.sql("UPDATE sessions SET estimated_cost_usd = 0, cost_status = 'estimated'")
    assert skillgauge.score(home.path)[0].use.cost_usd is None
    priced = skillgauge.score(home.path, settings=Settings(prices={"House-Blend-7B": Price(2, 10)}))
    assert priced[0].use.cost_usd == pytest.approx(0.15, abs=0.001)


def test_a_known_model_is_priced_from_the_list(home):
    home.add(good(), model="anthropic/claude-sonnet-4.5")
    home.sql("UPDATE sessions SET estimated_cost_usd = NULL")
    assert skillgauge.score(home.path)[0].use.cost_usd == pytest.approx(0.225, abs=0.001)
