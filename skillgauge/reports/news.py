"""The chat message: short, problems first, and nothing at all when there is no news."""

import re

from msgspec import Struct

from skillgauge import labels
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.fixes.watching import Aftermath
from skillgauge.redact import excerpt
from skillgauge.reports import findings as wording
from skillgauge.reports import verdicts
from skillgauge.results import Alert, Finding
from skillgauge.tallies import Tally, Totals, Trouble
from skillgauge.trends.alert import alert_command, alert_detail
from skillgauge.wording import Lang, tr

LONGEST = 1500
_DIFF_LINES = 4
_IN_A_SUMMARY = 5
_MOST_FAULTS = 3
_WITH_PROOF = 2
_ROOM_FOR_ENDING = 300
# Mentions, chat markup, and the words by which Hermes silences a message or attaches a file to it.
_INERT = str.maketrans({"@": "＠", "<": "‹", ">": "›", "[": "［", "]": "］"})


class Item(Struct):
    """A finding that has opened or closed, an alert, or both where they are one story; or a verdict."""

    finding: Finding | None
    alert: Alert | None
    verdict: Aftermath | None = None


class News(Struct):
    """`history` is set for the first message, which sums up the whole of it.

    A message that `takes_replies` goes to the agent's own chat, and ends with what to say there.
    """

    items: list[Item]
    faults: list[str] = []
    troubles: list[Trouble] = []
    tallies: list[Tally] = []
    history: Totals | None = None
    takes_replies: bool = False


def inert(text: str) -> str:
    """Text from a transcript, made unable to ping anyone or to steer the gateway."""
    return re.sub(r"(?i)(MEDIA):", r"\1：", text.translate(_INERT))


def compose(news: News, lang: Lang) -> str:
    if not (news.faults or news.items or news.troubles or news.tallies):
        return ""
    opening = _opening(news.history, lang)
    items = sorted(_one_for_each_outage(news.items), key=_urgency)
    troubles = _not_told_by(items, news.troubles)
    held_back = _findings_among(items)[_IN_A_SUMMARY:] if news.history else []
    offered = [item for item in items if item not in held_back]

    faults = [_fault(fault, lang) for fault in news.faults[:_MOST_FAULTS]]
    bullets = faults + _bullets(offered, held_back, troubles, lang)
    shown = _fitting(bullets, LONGEST - _ROOM_FOR_ENDING - len(opening))
    cut = len(bullets) - len(shown) + len(news.faults) - len(faults)
    lines = [opening, *shown, *_where_the_rest_is(len(held_back), cut, lang)]

    told = offered[: max(len(shown) - len(faults), 0)]
    reply = _what_to_reply(told, troubles, lang) if news.takes_replies else ""
    ending = [reply] if reply else []
    if news.tallies:
        lines.append(_tallies(news.tallies, lang, LONGEST - len("\n".join(lines + ending)) - 2))
    return "\n".join(lines + ending)


def _findings_among(items: list[Item]) -> list[Item]:
    return [item for item in items if item.finding]


def _not_told_by(items: list[Item], troubles: list[Trouble]) -> list[Trouble]:
    return [trouble for trouble in troubles if not any(_tells_of(item, trouble) for item in items)]


def _bullets(items: list[Item], held_back: list[Item], troubles: list[Trouble], lang: Lang) -> list[str]:
    """Single uses get no room while a finding is held back."""
    with_proof = _worth_proof(_findings_among(items), len(held_back))
    bullets = [_item(item, lang, brief=item not in with_proof) for item in items]
    return bullets if held_back else bullets + [_trouble(trouble, lang) for trouble in troubles]


def _worth_proof(findings: list[Item], held_back: int) -> list[Item]:
    """All of a few findings. Of more, only a sole one that can be fixed, as the message offers that."""
    if len(findings) + held_back <= _WITH_PROOF:
        return findings
    fixable = [item for item in findings if item.finding and can_be_fixed(item.finding)]
    return fixable if len(fixable) == 1 else []


def _fitting(bullets: list[str], room: int) -> list[str]:
    """The first ones, each on a new line."""
    for count, bullet in enumerate(bullets):
        room -= 1 + len(bullet)
        if room < 0:
            return bullets[:count]
    return bullets


def _where_the_rest_is(held_back: int, cut: int, lang: Lang) -> list[str]:
    """What is held back is findings. What was cut may be anything."""
    if not (held_back or cut):
        return []
    places = "findings, skillgauge alerts, skillgauge status" if cut else "findings"
    return [tr(lang, "…and {count} more: skillgauge {command}", count=held_back + cut, command=places)]


def _what_to_reply(items: list[Item], troubles: list[Trouble], lang: Lang) -> str:
    """A reply names us and an id, since the agent is not shown the notice that it answers."""
    findings = [item.finding for item in items if item.finding]
    if change := _change_to_offer(items, findings, lang):
        return change
    if len(findings) == 1:
        return tr(lang, "Reply “skillgauge findings {id}” to see the evidence.", id=findings[0].id)
    if not findings and (skill := _first_skill(items, troubles)):
        name = inert(excerpt(skill, 60))
        return tr(lang, "Reply “skillgauge evaluate {skill}” to look into it.", skill=name)
    return tr(lang, "Reply “skillgauge findings” to see what is worth changing.") if items else ""


def _change_to_offer(items: list[Item], findings: list[Finding], lang: Lang) -> str:
    """To undo a change that did not hold comes first, then a fix, then to undo one that did."""
    judged = sorted((item.verdict for item in items if item.verdict), key=lambda verdict: verdict.held)
    fixable = list(filter(can_be_fixed, findings))
    if judged and not (fixable and judged[0].held):
        return tr(lang, "Reply “skillgauge undo {id}” to take the change back.", id=judged[0].change)
    if len(fixable) == 1:
        return tr(lang, "Reply “skillgauge fix {id}” to make this change.", id=fixable[0].id)
    return tr(lang, "Reply “skillgauge fix” and an id to make that change.") if fixable else ""


def _first_skill(items: list[Item], troubles: list[Trouble]) -> str:
    for item in items:
        if item.alert and item.alert.skill:
            return item.alert.skill
    return troubles[0].use.skill if troubles else ""


def _opening(history: Totals | None, lang: Lang) -> str:
    if not (history and history.uses):
        return "skillgauge"
    return tr(
        lang,
        "skillgauge read your history: {uses} use(s) of {skills} skill(s), {failed} failed.",
        uses=history.uses,
        skills=history.skills,
        failed=history.failed,
    )


def _one_for_each_outage(items: list[Item]) -> list[Item]:
    """A provider that is down is down for every home."""
    kept: dict[object, Item] = {}
    for position, item in enumerate(items):
        found = item.finding
        kept.setdefault(
            (found.state, found.title.render()) if found and found.kind == "outage" else position, item
        )
    return list(kept.values())


def _urgency(item: Item) -> int:
    """A dangerous edit first, and good news last."""
    if item.verdict:  # It is told once, and nowhere else.
        return 0
    if item.finding:
        return 1 if item.finding.state == "open" else 3
    return {"lint": 0, "better": 3, "digest": 4}.get(item.alert.kind if item.alert else "", 2)


def _fault(fault: str, lang: Lang) -> str:
    return tr(lang, "• Can't read {fault}", fault=inert(excerpt(fault, 330))) + "\n  → skillgauge doctor"


def _tells_of(item: Item, trouble: Trouble) -> bool:
    """A failure that a finding holds, or an alert quotes, is not listed again."""
    if item.finding and trouble.use.id in item.finding.seen_in:
        return True
    if not item.alert or item.alert.skill != trouble.use.skill:
        return False
    quoted = [part.values for part in item.alert.parts if "error" in part.values]
    return any(cause.issue.values in quoted for cause in trouble.evidence.attribution[:1])


def _item(item: Item, lang: Lang, *, brief: bool) -> str:
    if verdict := item.verdict:
        said = excerpt(verdicts.sentence(verdict, lang), 300)
        return inert(f"• {said}" + ("" if verdict.held else f"\n  → skillgauge undo {verdict.change}"))
    lines = _finding(item.finding, item.alert, lang) if item.finding else []
    if brief and lines:
        lines = [lines[0], lines[-1]]
    elif item.alert and not lines:
        lines = [*_alert(item.alert, lang), f"→ {excerpt(alert_command(item.alert))}"]
    return inert("• " + "\n  ".join(lines))


def _finding(finding: Finding, alert: Alert | None, lang: Lang) -> list[str]:
    command = f"→ {wording.command(finding)}"
    if finding.state == "fixed":
        what = excerpt(wording.claim(finding, lang), 300)
        is_outage = finding.kind == "outage"
        return [
            tr(lang, "Over: {what}", what=what) if is_outage else tr(lang, "Fixed: {what}", what=what),
            command,
        ]
    advice = excerpt(finding.action.render(lang), 200)
    if alert and not finding.patch:
        return [*_alert(alert, lang), advice, command]
    first, *proof = (
        [alert_detail(alert, lang)] if alert else [wording.claim(finding, lang), *wording.quotes(finding)[:1]]
    )
    patch = [excerpt(line, 100) for line in wording.changed_lines(finding)]
    return [excerpt(first, 300), *proof, *patch, advice, command]


def _alert(alert: Alert, lang: Lang) -> list[str]:
    changed = [line for line in (alert.diff or "").split("\n") if re.match(r"[+-](?!version:)\s*\S", line)]
    more = ["…"] if len(changed) > _DIFF_LINES else []
    return [
        excerpt(alert_detail(alert, lang), 300),
        *(excerpt(line, 100) for line in changed[:_DIFF_LINES]),
        *more,
    ]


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
