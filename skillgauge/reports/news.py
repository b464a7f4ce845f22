"""The chat message: short, problems first, and nothing at all when there is no news."""

import re

from msgspec import Struct

from skillgauge.redact import excerpt
from skillgauge.reports import labels
from skillgauge.results import Evidence, Use
from skillgauge.trends.alert import Alert
from skillgauge.wording import Lang, tr

LONGEST = 1500
_DIFF_LINES = 4
_ROOM_FOR_ENDING = 300
# Mentions, chat markup, and the words by which Hermes silences a message or attaches a file to it.
_INERT = str.maketrans({"@": "＠", "<": "‹", ">": "›", "[": "［", "]": "］"})


class Trouble(Struct):
    """Uses of one skill with one cause, and the latest of them."""

    topic: str
    count: int
    use: Use
    evidence: Evidence


class Tally(Struct):
    skill: str
    uses: int
    failed: int
    score: float | None


class News(Struct):
    """`backlog` is set on the first run, whose news is the whole history."""

    faults: list[str]
    troubles: list[Trouble]
    tallies: list[Tally]
    backlog: list[Tally] = []
    alerts: list[Alert] = []


def inert(text: str) -> str:
    """Text from a transcript, made unable to ping anyone or to steer the gateway."""
    return re.sub(r"(?i)(MEDIA):", r"\1：", text.translate(_INERT))


def compose(news: News, lang: Lang) -> str:
    if not (news.faults or news.alerts or news.troubles or news.tallies):
        return ""
    lines = ["skillgauge"]
    if news.backlog:
        uses, failed = sum(t.uses for t in news.backlog), sum(t.failed for t in news.backlog)
        lines = [
            tr(
                lang,
                "skillgauge read your history: {uses} use(s) of {skills} skill(s), {failed} failed.",
                uses=uses,
                skills=len(news.backlog),
                failed=failed,
            )
        ]
    troubles = [t for t in news.troubles if not any(_tells_of(alert, t) for alert in news.alerts)]
    alerts = sorted(news.alerts, key=lambda alert: (alert.kind != "lint", alert.kind in ("better", "digest")))
    items = (
        [_fault(fault, lang) for fault in news.faults[:3]]
        + [_alert(alert, lang) for alert in alerts]
        + [_trouble(trouble, lang) for trouble in troubles]
    )
    shown = 0
    for item in items:
        if len("\n".join([*lines, item])) > LONGEST - _ROOM_FOR_ENDING:
            break
        lines.append(item)
        shown += 1
    if left := len(news.faults) + len(alerts) + len(troubles) - shown:
        lines.append(
            tr(lang, "…and {count} more problem(s): skillgauge alerts, skillgauge status", count=left)
        )
    if news.tallies:
        lines.append(_tallies(news.tallies, lang, LONGEST - len("\n".join(lines)) - 2))
    return "\n".join(lines)


def _fault(fault: str, lang: Lang) -> str:
    return tr(lang, "• Can't read {fault}", fault=inert(excerpt(fault, 330))) + "\n  → skillgauge doctor"


def _tells_of(alert: Alert, trouble: Trouble) -> bool:
    """An alert quotes the failure that set it off, which is then not listed again."""
    quoted = [part.values for part in alert.parts if "error" in part.values]
    return alert.skill == trouble.use.skill and any(
        c.issue.values in quoted for c in trouble.evidence.attribution[:1]
    )


def _alert(alert: Alert, lang: Lang) -> str:
    changed = [line for line in (alert.diff or "").split("\n") if re.match(r"[+-](?!version:)\s*\S", line)]
    shown = [f"  {inert(excerpt(line, 100))}" for line in changed[:_DIFF_LINES]] + ["  …"] * (
        len(changed) > _DIFF_LINES
    )
    return "\n".join(
        [f"• {inert(excerpt(alert.detail(lang), 300))}", *shown, f"  → {inert(excerpt(alert.command))}"]
    )


def _trouble(trouble: Trouble, lang: Lang) -> str:
    use, skill = trouble.use, excerpt(trouble.use.skill, 60)
    if use.outcome == "failed":
        what = tr(lang, "{skill} failed", skill=skill)
    elif use.blame == "skill":
        what = tr(lang, "{skill} has a command that fails", skill=skill)
    elif use.corrected:
        what = tr(lang, "{skill} had to be corrected", skill=skill)
    elif use.cause:
        what = tr(lang, "{skill} was not followed", skill=skill)
    else:
        what = tr(lang, "{skill} scored {score}", skill=skill, score=labels.score(use.overall_score))
    what += f" ×{trouble.count}" if trouble.count > 1 else ""
    for cause in trouble.evidence.attribution[:1]:
        what += tr(
            lang,
            " (cause: {target}): {issue}",
            target=labels.term(cause.target, lang),
            issue=excerpt(cause.issue.render(lang), 170),
        )
    if not use.cause:
        what += tr(
            lang,
            ": it took {tokens} tokens and {time}, far more than usual",
            tokens=labels.tokens(use.total_tokens),
            time=labels.duration(use.duration_ms),
        )
    return f"• {inert(what)}\n  → skillgauge show {use.id}"


def _tallies(tallies: list[Tally], lang: Lang, room: int) -> str:
    line = tr(lang, "Scored {uses} use(s): ", uses=sum(tally.uses for tally in tallies))
    parts: list[str] = []
    for tally in tallies:
        part = inert(f"{excerpt(tally.skill, 60)} {labels.score(tally.score)}") + (
            f" ×{tally.uses}" if tally.uses > 1 else ""
        )
        if len(line + ", ".join([*parts, part, "…"])) > min(room, 400):
            return line + ", ".join([*parts, "…"])
        parts.append(part)
    return line + ", ".join(parts)
