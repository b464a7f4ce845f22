"""An alert in words."""

from datetime import UTC, datetime
from typing import Any

from skillgauge import labels
from skillgauge.results import Alert
from skillgauge.wording import Lang, tr

_MONTHS = "January February March April May June July August September October November December"


def alert_detail(alert: Alert, lang: Lang) -> str:
    day = datetime.fromtimestamp(alert.at, UTC).astimezone()
    date = f"{day.month}月{day.day}日" if lang == "zh" else f"{day.day} {_MONTHS.split()[day.month - 1]}"
    return "".join(
        tr(lang, part.template, **{"skill": alert.skill, "date": date, **part.values}) for part in alert.parts
    )


def alert_command(alert: Alert) -> str:
    """Where to look next."""
    if alert.kind == "digest":
        return "skillgauge skills"
    if alert.finding and alert.state == "open":
        return f"skillgauge findings {alert.finding}"
    verb = "evaluate" if alert.kind in ("lint", "environment") else "history"
    return f"skillgauge {verb} {labels.shell_word(alert.skill)}"


def alert_json(alert: Alert, lang: Lang) -> dict[str, Any]:
    return {
        "id": alert.id,
        "skill_name": alert.skill,
        "kind": alert.kind,
        "at": labels.iso(alert.at),
        "detected_at": labels.iso(alert.detected_at),
        "detail": alert_detail(alert, lang),
        "diff": alert.diff,
        "version": alert.version,
        "use": alert.use_id,
        "state": alert.state,
        "finding": alert.finding,
        "command": alert_command(alert),
    }
