"""Queues the digest when one is due."""

from skillgauge import labels
from skillgauge.redact import excerpt
from skillgauge.results import Alert
from skillgauge.settings import Settings
from skillgauge.wording import note
from store import alerts
from store.database import Store

_DAYS = {"weekly": 7, "fortnightly": 14}
_NAMED_IN_DIGEST = 3


def queue_digest(store: Store, settings: Settings, now: float) -> None:
    """The first comes a period after it was switched on. A period with no use has none."""
    if not (days := _DAYS.get(settings.notify.digest)):
        return
    with store.transaction():
        last = store.get("last_digest")
        if last is not None and last <= now < last + days * 86_400:
            return
        store.set("last_digest", now)
        if last is None or last > now or not (totals := alerts.period_totals(store, last)):
            return
        costs = [usd for *_, usd in totals if usd is not None]
        parts = [
            note(
                "Since {date}: {uses} use(s) of {skills} skill(s), {failed} failed, known cost {usd}",
                uses=sum(row[1] for row in totals),
                skills=len(totals),
                failed=sum(row[2] for row in totals),
                usd=labels.usd(sum(costs) if costs else None),
            )
        ]
        parts += [
            note("; {name} failed {failed} of {uses}", name=excerpt(name, 60), failed=failed, uses=uses)
            for name, uses, failed, _ in totals[:_NAMED_IN_DIGEST]
            if failed
        ]
        alerts.put_alerts(store, [Alert(f"digest {now}", "", "digest", last, now, parts)])
