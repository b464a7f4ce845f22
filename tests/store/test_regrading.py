from hypothesis import given
from hypothesis import strategies as st

from daemon.batch import Batch
from skillgauge.results import Use
from store.database import scratch_store
from tests.support.stored import find_uses

CHANGE = st.tuples(st.integers(0, 69), st.sampled_from(["unverified", "failed", None]), st.integers(1, 10**6))


def use(at, outcome, tokens):
    return Use(
        id=f"{at:03}",
        agent="a",
        session_id="s",
        started_at=at // 2,
        skill_name="s",
        skill="s",
        outcome=outcome,
        total_tokens=tokens,
    )


@given(st.lists(st.lists(CHANGE, min_size=1, max_size=2), min_size=1, max_size=3))
def test_regrading_near_a_change_gives_what_regrading_all_would(batches):
    history = [(at, "unverified" if at % 7 else "failed", 1000 + at * 37) for at in range(70)]
    with scratch_store() as store, store.transaction():
        batch = Batch(store, 0)
        for changes in (history, *batches):
            for at, outcome, tokens in changes:
                (batch.replace if outcome else batch.delete)(use(at, outcome, tokens))
            batch.grade()
        near = list(find_uses(store))
        batch.regrade_all()
        batch.grade()
        assert near == list(find_uses(store))
