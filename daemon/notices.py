"""Which findings, alerts and verdicts on changes are news, and which have been told."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import Struct

from daemon.aftermath import last_changes, verdict_on
from daemon.standing import as_they_stand, list_findings
from skillgauge.fixes.journal import Journal
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.fixes.watching import is_own_doing
from skillgauge.reports.news import Item
from skillgauge.results import Alert, Finding
from skillgauge.skills.document import digest
from skillgauge.trends.standing import regression_id
from store import alerts, ledgers
from store.database import Store
from store.notices import all_told, count_unsettled, delivery, put_attempt, put_told, times_told

_SUMMARY = "summary"  # The row that says that the first message is behind us.
_SETTLED_ENOUGH = 3


class Notice(Struct):
    """An item that waits. One that is not `aloud` is told by another, or is over, and is only marked."""

    item: Item
    aloud: bool
    told: int  # How often its finding has been news before.
    sent_to: list[str]  # Digests of the apprise URLs that have it.
    attempts: int
    tried_at: float | None


def waiting(store: Store) -> list[Notice]:
    """Findings by rank, then alerts. A muted skill's findings wait, and its alerts are passed over."""
    findings, silent = list_findings(store), alerts.muted(store)
    due = _changed(store, [one for one in findings if not (one.skills and silent.issuperset(one.skills))])
    unsent, verdicts = alerts.unsent(store), _verdicts(store)
    if not (due or unsent):
        return verdicts
    changes = last_changes(store)
    present = {alert.id: alert for alert in as_they_stand(store, alerts.list_alerts(store), findings)}
    notices: dict[str, Notice] = {}
    for finding, told in due:
        aloud = not _is_told_by_another(store, finding, told, present.values())
        aloud &= not (finding.id in changes and is_own_doing(finding, changes[finding.id]))
        own = [alert for alert in present.values() if alert.finding == finding.id and alert.state == "open"]
        item = Item(finding, own[0] if own and finding.kind != "outage" else None)
        notices[finding.id] = Notice(item, aloud, told, *delivery(store, finding.id))
    for one in unsent:
        alert = present.get(one.alert.id, one.alert)
        aloud = not (alert.finding or alert.skill in silent or alert.state == "fixed")
        notices[alert.id] = Notice(Item(None, alert), aloud, 0, one.sent_to, one.attempts, one.tried_at)
    return [*notices.values(), *verdicts]


def _verdicts(store: Store) -> list[Notice]:
    """Each change has one, once. It stands for the news that its finding has closed."""
    untold = (one for one in Journal(store.folder).records() if not times_told(store, _verdict_key(one.id)))
    due = [verdict for record in untold if (verdict := verdict_on(store, record))]
    told = _restore(store) if due else {}
    return [
        Notice(Item(None, None, verdict), True, 0, *delivery(store, key))
        for verdict in due
        if not told.get(key := _verdict_key(verdict.change))
    ]


def _verdict_key(change: str) -> str:
    return f"change:{change}"


def _key(item: Item) -> str | None:
    """Its row in `notices`. An alert has its own."""
    return item.finding.id if item.finding else _verdict_key(item.verdict.change) if item.verdict else None


def _changed(store: Store, findings: Sequence[Finding]) -> list[tuple[Finding, int]]:
    """Those whose state is not the one last told, with how often each was. None was heard of at first."""
    told = all_told(store)
    if _SUMMARY not in told or any(_has_changed(one, told.get(one.id, 0)) for one in findings):
        told = _restore(store)
    return [
        (one, told.get(one.id, 0))
        for one in findings
        if _has_changed(one, told.get(one.id, 0)) and (one.state == "fixed" or _has_settled(store, one))
    ]


def _has_changed(finding: Finding, told: int) -> bool:
    return finding.state == ("fixed" if told % 2 else "open")


def _has_settled(store: Store, finding: Finding) -> bool:
    """It does not hang on a use that is still going on."""
    going_on = count_unsettled(store, finding.seen_in)
    return not going_on or len(finding.seen_in) - going_on >= _SETTLED_ENOUGH


def _is_told_by_another(store: Store, finding: Finding, told: int, present: Iterable[Alert]) -> bool:
    """A regression and the broken step that explains it are one story, whichever comes first."""
    if finding.kind == "regression":
        return any(regression_id(a) == finding.id != (a.finding or finding.id) for a in present)
    return not told and any(
        times_told(store, regression_id(alert)) % 2 for alert in present if alert.finding == finding.id
    )


def _restore(store: Store) -> dict[str, int]:
    """Takes from the ledger what a `rebuild` could not carry over, and returns how often each was told."""
    told = all_told(store)
    lost: dict[str, int] = {}
    with suppress(OSError):
        for line in ledgers.read_ledger(store.folder, ledgers.TOLD) or ():
            match line.split(" "):
                case ["notice", key, times] if times.isdecimal() and int(times) > told.get(key, 0):
                    lost[key] = told[key] = int(times)
    if lost:
        with store.transaction():
            put_told(store, lost)
    return told


def is_first(store: Store) -> bool:
    """Findings have never been news: this is the first scan, or the first since they exist."""
    return not (times_told(store, _SUMMARY) or _restore(store).get(_SUMMARY))


def note_attempt(store: Store, notice: Notice, now: float) -> None:
    if key := _key(notice.item):
        put_attempt(store, key, notice.told, notice.sent_to, notice.attempts + 1, now)
    elif notice.item.alert:
        alerts.note_attempt(store, notice.item.alert, notice.sent_to, now)


def mark_sent(store: Store, notices: Sequence[Notice], *, summary: bool) -> list[str]:
    """Returns their names for `note_told`, to be called once this is committed."""
    told = {key: n.told + 1 for n in notices if (key := _key(n.item))} | ({_SUMMARY: 1} if summary else {})
    sent = [n.item.alert for n in notices if n.item.alert and not n.item.finding]
    put_told(store, told)
    alerts.mark_sent(store, [alert.id for alert in sent])
    if offered := {
        found.id: _patch_mark(found)
        for n in notices
        if n.aloud and (found := n.item.finding) and can_be_fixed(found)
    }:
        store.set("offered", json.dumps(offered))
    return [*(f"notice {key} {times}" for key, times in told.items()), *(alert.id for alert in sent)]


def was_offered(store: Store, finding: Finding) -> bool:
    """By the last message that offered any change."""
    return finding.id in json.loads(store.get("offered") or "{}")


def has_another_patch(store: Store, finding: Finding) -> bool:
    """Than the one that this message showed: later uses may have found another way round."""
    mark = _patch_mark(finding)
    return bool(json.loads(store.get("offered") or "{}").get(finding.id, mark) != mark)


def _patch_mark(finding: Finding) -> str:
    return digest(finding.change.old, finding.change.new) if finding.change else ""


def note_told(store: Store, names: Sequence[str]) -> None:
    if not (store.folder / ledgers.TOLD).exists():
        ledgers.note_told(store, ())
        names = [f"notice {key} {times}" for key, times in all_told(store).items() if times]
    ledgers.note_told(store, names)
