"""Queues the digest when one is due."""

from skillgauge import labels
from skillgauge.redact import excerpt
from skillgauge.results import Alert
from skillgauge.selection import Selection
from skillgauge.settings import Settings
from skillgauge.trends.figures import Summary
from skillgauge.wording import Note, note
from store import alerts
from store.database import Store
from store.health import groups_by_skill

_DAYS = {"weekly": 7, "fortnightly": 14}
_NAMED_IN_DIGEST = 3


def queue_digest(store: Store, settings: Settings, now: float) -> None:
    """The first comes a period after it was switched on. A period with no use has none."""
    if not (days := _DAYS.get(settings.notify.digest)):
        return
    with store.transaction():
        last = store.get("last_digest")
        if last is None or last > now:  # Just switched on, or the clock was set back.
            store.set("last_digest", now)
            return
        if now < last + days * 86_400:
            return
        store.set("last_digest", now)
        if skills := _used_since(store, last):
            alerts.put_alert(store, Alert(f"digest {now}", "", "digest", last, now, _digest(skills)))


def _used_since(store: Store, since: float) -> dict[str, Summary]:
    """The skills that are not muted."""
    silent = alerts.muted(store)
    found = groups_by_skill(store, Selection(since))
    return {key: Summary(groups) for key, groups in found.items() if key not in silent}


def _digest(skills: dict[str, Summary]) -> list[Note]:
    total = Summary(group for one in skills.values() for group in one.groups)
    worst = sorted(skills.items(), key=lambda skill: (-skill[1].failed, -skill[1].uses))[:_NAMED_IN_DIGEST]
    opening = note(
        "Since {date}: {uses} use(s) of {skills} skill(s), {failed} failed, known cost {usd}",
        uses=total.uses,
        skills=len(skills),
        failed=total.failed,
        usd=labels.usd(total.cost_usd),
    )
    failures = [
        note("; {name} failed {failed} of {uses}", name=excerpt(key, 60), failed=one.failed, uses=one.uses)
        for key, one in worst
        if one.failed
    ]
    return [opening, *failures]
