"""Stores the alerts that were found, so that none is news twice."""

from collections.abc import Iterable, Sequence

from skillgauge.results import Alert
from store import alerts
from store.database import Store

_DAY = 86_400


def put_alerts(store: Store, found: Iterable[Alert]) -> None:
    """One that only restates a sent alert counts as sent."""
    for alert in found:
        earlier = alerts.sent_and_withdrawn(store, alert.skill, alert.kind)
        alerts.put_alert(store, alert, is_sent=any(_restates(alert, one) for one in earlier))


def put_hazards(store: Store, found: Sequence[Alert]) -> None:
    """Of an edit on disk. A dangerous line that was taken out, and is put back, is news again."""
    alerts.drop_earlier(store, found)
    put_alerts(store, found)


def _restates(alert: Alert, earlier: Alert) -> bool:
    """It is the same change under another id, as after a late arrival moved its first use."""
    return (
        alert.version is not None and alert.version == earlier.version and abs(alert.at - earlier.at) < _DAY
    )
