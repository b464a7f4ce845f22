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
    due = _changed(store, [one for one in findings if not _is_muted(one, silent)])
    unsent, verdicts = alerts.unsent(store), _verdicts(store)
    if not (due or unsent):
        return verdicts
    changes = last_changes(store)
    present = {alert.id: alert for alert in as_they_stand(store, alerts.list_alerts(store), findings)}
    notices: dict[str, Notice] = {}
    for finding, told in due:
        is_told = _is_told_by_another(store, finding, told, present.values())
        is_our_doing = finding.id in changes and is_own_doing(finding, changes[finding.id])
        item = Item(finding, _alert_told_with(finding, present.values()))
        notices[finding.id] = Notice(item, not (is_told or is_our_doing), told, *delivery(store, finding.id))
    for one in unsent:
        alert = present.get(one.alert.id, one.alert)
        aloud = _is_news_by_itself(alert, silent)
        notices[alert.id] = Notice(Item(None, alert), aloud, 0, one.sent_to, one.attempts, one.tried_at)
    return [*notices.values(), *verdicts]


def _is_muted(finding: Finding, silent: set[str]) -> bool:
    """It is about skills, and all of them are muted."""
    return bool(finding.skills) and silent.issuperset(finding.skills)


def _alert_told_with(finding: Finding, present: Iterable[Alert]) -> Alert | None:
    """Its newest open one. An outage is not told by one skill's alert."""
    if finding.kind == "outage":
        return None
    return next((alert for alert in present if alert.finding == finding.id and alert.state == "open"), None)


def _is_news_by_itself(alert: Alert, silent: set[str]) -> bool:
    """No finding tells its story, its skill is not muted, and it is not over."""
    return not alert.finding and alert.skill not in silent and alert.state != "fixed"


def _verdicts(store: Store) -> list[Notice]:
    """Each change has one, once. It stands for the news that its finding has closed."""
    due = []
    for record in Journal(store.folder).records():
        if times_told(store, _verdict_key(record.id)):
            continue
        if verdict := verdict_on(store, record):
            due.append(verdict)
    if not due:
        return []
    told = _restore(store)
    notices = []
    for verdict in due:
        key = _verdict_key(verdict.change)
        if not told.get(key):
            notices.append(Notice(Item(None, None, verdict), True, 0, *delivery(store, key)))
    return notices


def _verdict_key(change: str) -> str:
    return f"change:{change}"


def _key(item: Item) -> str | None:
    """Its row in `notices`. An alert has its own."""
    if item.finding:
        return item.finding.id
    return _verdict_key(item.verdict.change) if item.verdict else None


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
    return finding.state == ("fixed" if _was_last_told_open(told) else "open")


def _was_last_told_open(told: int) -> bool:
    """A finding is told as open and as fixed by turns, so the count says which came last."""
    return told % 2 == 1


def _has_settled(store: Store, finding: Finding) -> bool:
    """It does not hang on a use that is still going on."""
    going_on = count_unsettled(store, finding.seen_in)
    return not going_on or len(finding.seen_in) - going_on >= _SETTLED_ENOUGH


def _is_told_by_another(store: Store, finding: Finding, told: int, present: Iterable[Alert]) -> bool:
    """A regression and the broken step that explains it are one story, whichever comes first."""
    if finding.kind == "regression":
        own = [alert for alert in present if regression_id(alert) == finding.id]
        return any(alert.finding not in (None, finding.id) for alert in own)
    if told:
        return False
    explained = [alert for alert in present if alert.finding == finding.id]
    return any(_was_last_told_open(times_told(store, regression_id(alert))) for alert in explained)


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
    told: dict[str, int] = {}
    alert_ids = []
    for notice in notices:
        if key := _key(notice.item):
            told[key] = notice.told + 1
        elif notice.item.alert:
            alert_ids.append(notice.item.alert.id)
    if summary:
        told[_SUMMARY] = 1
    put_told(store, told)
    alerts.mark_sent(store, alert_ids)
    _note_offers(store, notices)
    return [*_ledger_lines(told), *alert_ids]


def _ledger_lines(told: dict[str, int]) -> list[str]:
    """As `_restore` reads them."""
    return [f"notice {key} {times}" for key, times in told.items() if times]


def _note_offers(store: Store, notices: Sequence[Notice]) -> None:
    """Remembers the changes that a message offered. One that offers none leaves the last offer standing."""
    said = [notice.item.finding for notice in notices if notice.aloud and notice.item.finding]
    offered = {finding.id: _patch_mark(finding) for finding in said if can_be_fixed(finding)}
    if offered:
        store.set("offered", json.dumps(offered))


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
    """Adds them to the ledger. A new ledger starts with all that has been told, these included."""
    if not (store.folder / ledgers.TOLD).exists():
        ledgers.note_told(store, ())
        names = _ledger_lines(all_told(store))
    ledgers.note_told(store, names)
