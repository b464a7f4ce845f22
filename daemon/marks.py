"""The owner's word on a use, which overrides ours, and the judge's where the owner lets it count."""

import time
from typing import Literal

from msgspec import structs

from daemon.batch import Batch, with_mark
from daemon.examining import examine
from skillgauge.errors import SkillgaugeError
from skillgauge.results import Opinion, Use
from skillgauge.trends.opinions import may_replace
from store.database import Store
from store.opinions import opinion_of, put_opinion, uncounted
from store.uses import get_use


def mark_use(store: Store, use_id: str, mark: Literal["right", "wrong"] | None) -> Use:
    """None takes the mark back."""
    with store.transaction():
        use = get_use(store, use_id)
        if use.skipped or use.origin:
            raise SkillgaugeError("{id} was not scored here, so it has no outcome to mark", id=use.id)
        batch = Batch(store, time.time())
        batch.mark(use, mark)
        batch.grade()
    examine(store)
    return get_use(store, use.id)


def keep_opinion(store: Store, use: Use, opinion: Opinion) -> None:
    with store.transaction():
        if may_replace(opinion, opinion_of(store, use.id)):
            put_opinion(store, use, opinion)


def count_opinions(store: Store, *, opinions_count: bool) -> None:
    """Makes outcomes follow the judge's opinions, or cease to. Alerts are left to the next `examine`."""
    with store.transaction():
        batch = Batch(store, time.time())
        for use_id, word in uncounted(store, opinions_count=opinions_count):
            use = structs.replace(get_use(store, use_id), judged=word, rubric=0)
            batch.replace(with_mark(use, use.marked))
        batch.grade()
