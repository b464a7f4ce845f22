import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.trends.alert import alert_detail
from skillgauge.trends.figures import wilson
from tests.support.series import alerts, drawn, stretch


def kinds(*stretches, **options):
    return [alert.kind for alert in alerts(*stretches, **options)]


@pytest.mark.parametrize("before", ["." * 5, "." * 10 + "x" + "." * 9, "." * 200])
def test_a_skill_that_an_edit_broke_is_reported_on_the_third_use_however_busy_the_home(before):
    (alert,) = alerts(stretch(before), stretch("x" * 9, "b"), recent_edits=500)
    assert (alert.kind, int(alert.use_id), alert.diff) == (
        "worse",
        len(before) + 3,
        "@@ -1 +1 @@\n-text a\n+text b",
    )


@pytest.mark.parametrize(
    ("before", "after"), [("...", "..x"), ("x.x.x.xx.x", "xxx"), ("." * 60, "xx" + "." * 30)]
)
def test_noise_is_not_news(before, after):
    assert kinds(stretch(before), stretch(after, "b")) == []


def test_a_partial_decline_is_told_once_with_its_counts():
    (alert,) = alerts(stretch("." * 15 + "x" + "." * 15 + "x" + "." * 9), stretch("..x..x.x" * 9, "b"))
    assert alert_detail(alert, "en").startswith("s got worse after the edit of ")
    assert "against 2 of 41 before" in alert_detail(alert, "en")


def test_quick_edits_are_pooled():
    (alert,) = alerts(stretch("." * 40), *(stretch(".x", version) for version in "bcdefghij"))
    assert alert.kind == "worse"
    assert "quick edits" in alert_detail(alert, "en")


def test_a_revert_is_better_and_an_old_version_still_running_elsewhere_is_not():
    assert kinds(stretch("." * 20), stretch("x" * 6, "b"), stretch("." * 20)) == ["worse", "better"]
    assert kinds(stretch("." * 20), *(stretch("x", "b") + stretch(".") for _ in range(3)))[:1] == ["worse"]


def test_changes_with_no_edit_are_told_apart():
    assert kinds(stretch("." * 40), stretch("x" * 8, blame="environment")) == ["environment"]
    assert kinds(stretch("." * 40), stretch("x" * 8, blame="model", model="new")) == ["model"]
    assert kinds(stretch("." * 40), stretch("." * 8, model="new", tokens=300_000)) == ["model"]


def test_an_outage_is_not_the_fault_of_an_edit_nor_its_end_the_merit_of_the_next():
    outage = stretch("x" * 8, "b", blame="environment")
    assert kinds(stretch("." * 40), outage, stretch("." * 15, "b"), stretch("." * 60, "c")) == ["environment"]


def test_cost_and_time():
    assert kinds(stretch("." * 20), stretch("." * 9, "b", tokens=200_000)) == ["costlier"]
    assert kinds(stretch("." * 20), stretch("." * 90, "b", tokens=110_000)) == []
    assert kinds(stretch("." * 20), [use._replace(duration_ms=90_000) for use in stretch("." * 9, "b")]) == [
        "slower"
    ]


def test_harmless_edits_are_rarely_reported_though_asked_after_every_use():
    rng = random.Random(7)
    assert sum(bool(alerts(drawn(rng, 40, 0.15), drawn(rng, 100, 0.15, "b"))) for _ in range(200)) <= 8


@given(
    st.lists(st.tuples(st.text(".x", min_size=1, max_size=25), st.sampled_from("abc")), max_size=6),
    st.integers(0, 150),
)
def test_later_uses_never_take_an_alert_back(parts, cut):
    uses = [use for outcomes, version in parts for use in stretch(outcomes, version)]
    assert alerts(uses[:cut]) == [alert for alert in alerts(uses) if int(alert.use_id) <= cut]


def test_the_interval_is_honest_about_few_uses():
    assert (wilson(3, 3), wilson(0, 0)) == ((0.438, 1), None)
