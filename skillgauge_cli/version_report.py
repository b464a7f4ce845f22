"""A skill's versions as JSON, and as blocks to read."""

from collections.abc import Iterator
from typing import Any

from msgspec import structs

from skillgauge import labels
from skillgauge.reports.blocks import Block, Bullets, Diff, Heading, Table, Text
from skillgauge.results import Alert
from skillgauge.trends.alert import alert_detail, alert_json
from skillgauge.wording import Lang
from skillgauge_cli.context import App
from skillgauge_cli.version_history import Entry

_MOST_DIFFS = 10


def history_fields(key: str, entries: list[Entry], alerts: list[Alert], lang: Lang) -> dict[str, Any]:
    return {
        "skill_name": key,
        "versions": [_fields(entry, lang) for entry in entries],
        "alerts": [alert_json(alert, lang) for alert in alerts],
    }


def _fields(entry: Entry, lang: Lang) -> dict[str, Any]:
    version = entry.version
    return {
        "version": version.id,
        "skill_digest": version.digest,
        "skill_version": version.declared,
        "first_used": labels.iso(version.points[0].started_at),
        "last_used": labels.iso(version.points[-1].started_at),
        "changed_by": entry.changed_by.render(lang) if entry.changed_by else None,
        "diff": entry.diff,
        **structs.asdict(entry.figures),
        "improvement_rate": entry.improvement,
    }


def history_blocks(app: App, key: str, entries: list[Entry], alerts: list[Alert]) -> Iterator[Block]:
    tr = app.tr
    yield Heading(key, 1)
    if not entries:
        yield Text(tr("No version of this skill has a scored use yet."))
        return
    head = [
        tr("Version"),
        tr("First ran"),
        tr("Uses"),
        tr("Success (95% interval)"),
        tr("Score"),
        "±",
        "CPSR",
        tr("Off path"),
    ]
    rows = [
        [
            f"#{number} {e.version.id} {e.version.declared or ''}",
            labels.local_time(e.version.points[0].started_at),
            str(e.figures.uses),
            labels.success(e.figures),
            labels.score(e.figures.overall_score),
            labels.UNKNOWN if e.improvement is None else f"{e.improvement:+.1f}",
            labels.usd(e.figures.cpsr),
            labels.percent(e.figures.deviation_rate),
        ]
        for number, e in enumerate(entries, start=1)
    ]
    yield Table(head, rows, range(2, 8))
    if alerts:
        yield Bullets([alert_detail(alert, app.lang) for alert in reversed(alerts)])
    for number, entry in list(enumerate(entries, start=1))[-_MOST_DIFFS:]:
        if entry.changed_by:
            yield Heading(f"#{number} {entry.version.id}", 3)
            yield Text(tr("Changed by: {who}", who=entry.changed_by.render(app.lang)))
            yield (
                Diff(entry.diff) if entry.diff else Text(tr("Only its scripts, or a masked secret, changed."))
            )
    if len(entries) > 1:
        yield Text(
            tr(
                "To get the file before back: skillgauge history {skill} --show {version} -o FILE",
                skill=labels.shell_word(key),
                version=entries[-2].version.id,
            )
        )
