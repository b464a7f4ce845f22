from hypothesis import given
from hypothesis import strategies as st

from skillgauge.findings.kinds import of_runs
from skillgauge.results import Run


def runs(*outcomes, step=3600):
    """An outcome, or the error of a run that died."""
    return [
        Run(
            f"s{n}",
            "hermes",
            n * step,
            "watch",
            said if said in ("idle", "worked") else "died",
            2,
            100,
            0.01,
            said,
        )
        for n, said in enumerate(outcomes)
    ]


def test_one_error_over_a_stretch_is_one_outage_that_ends_with_the_next_answer():
    dead = [f"HTTP 429: limit resets in {n} min" for n in range(7)]
    [ongoing] = of_runs(runs("worked", *dead))
    [over] = of_runs(runs("worked", *dead, "worked"))
    assert (ongoing.kind, ongoing.state, ongoing.uses) == ("outage", "open", 7)
    assert (over.id, over.state) == (ongoing.id, "fixed")


def test_different_errors_and_far_apart_deaths_are_no_outage():
    assert of_runs(runs("HTTP 429", "HTTP 401", "Connection error")) == []
    assert of_runs(runs(*["HTTP 429"] * 3, step=7 * 86_400)) == []


def test_a_job_that_finds_work_again_is_no_longer_idle():
    assert [(one.state, one.cost.usd) for one in of_runs(runs(*["idle"] * 200))] == [("open", 2)]
    assert [one.state for one in of_runs(runs(*["idle"] * 200, *["worked"] * 10))] == ["fixed"]


@given(st.lists(st.sampled_from(["idle", "idle", "worked", "HTTP 429", "HTTP 500"]), max_size=60))
def test_counts_are_consistent_and_ids_unique(outcomes):
    found = of_runs(runs(*outcomes))
    assert len({one.id for one in found}) == len(found)
    assert all(0 < one.uses <= one.of <= len(outcomes) for one in found)
