"""A finding as JSON, and as the few lines that every surface prints."""

from typing import Any, NamedTuple

from msgspec import structs

from skillgauge import labels
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.redact import excerpt
from skillgauge.results import Finding
from skillgauge.wording import Lang, tr

_ABOUT_RUNS = ("idle_job", "outage")
_PATCH_LINES = 4
_LONGEST_LINE = 150


class Coverage(NamedTuple):
    """Of so many scored `uses`, those whose facts are kept, and so could show a finding.

    `alerts` are the open ones that no finding tells of.
    """

    uses: int
    checked: int
    alerts: int = 0


def all_clear(coverage: Coverage, lang: Lang) -> str:
    """What may be said where no finding is open."""
    caveat = caveats(coverage, lang)
    if not coverage.checked:
        return caveat or tr(lang, "No use has been scored, so there was none to check.")
    if caveat:
        said = tr(lang, "No finding is open in the {count} use(s) that were checked.", count=coverage.checked)
        return f"{said} {caveat}"
    return tr(lang, "Nothing needs your attention.")


def caveats(coverage: Coverage, lang: Lang) -> str:
    """What a list of findings leaves out."""
    parts = []
    if count := coverage.uses - coverage.checked:
        parts.append(
            tr(
                lang,
                "{count} use(s) could not be checked: pruned, imported, or scored by an older version.",
                count=count,
            )
        )
    if coverage.alerts:
        parts.append(tr(lang, "{count} change(s) found: skillgauge alerts", count=coverage.alerts))
    return " ".join(parts)


def as_json(finding: Finding, lang: Lang) -> dict[str, Any]:
    return {
        **{name: getattr(finding, name) for name in ("id", "kind", "state", "job", "blame", "uses", "of")},
        "skills": finding.skills,
        "title": headline(finding, lang),
        "first_at": finding.first_at and labels.iso(finding.first_at),
        "last_at": finding.last_at and labels.iso(finding.last_at),
        "cost": structs.asdict(finding.cost),
        "evidence": [{"use": quote.use, "quote": quote.text} for quote in finding.evidence],
        "action": finding.action.render(lang),
        "patch": finding.patch,
    }


def headline(finding: Finding, lang: Lang) -> str:
    """What it is about, and what happens."""
    title = finding.title.render(lang)
    if finding.kind in _ABOUT_RUNS:
        return tr(lang, "job “{job}”: {title}", job=finding.job, title=title) if finding.job else title
    is_of_one = len(finding.skills) == 1 and finding.kind != "dead_weight"
    return f"{finding.skills[0]}: {title}" if is_of_one else title


def command(finding: Finding) -> str:
    """What to run next. Both only show, until the user agrees to a change."""
    return f"skillgauge {'fix' if can_be_fixed(finding) else 'findings'} {finding.id}"


def figures(finding: Finding, lang: Lang) -> str:
    """In how many of how many, and what it has cost as far as that is known."""
    cost, parts = finding.cost, []
    if finding.kind == "dead_weight":
        return tr(
            lang,
            "{uses} of {of} skills, about {count} tokens a prompt",
            uses=finding.uses,
            of=finding.of,
            count=labels.tokens(cost.tokens),
        )
    if finding.kind in _ABOUT_RUNS or finding.job:
        parts.append(tr(lang, "{uses} of {of} runs", uses=finding.uses, of=finding.of))
    elif finding.kind in ("missing_skill", "unapplied"):
        parts.append(tr(lang, "{uses} of {of} loads", uses=finding.uses, of=finding.of))
    elif finding.of:
        parts.append(tr(lang, "{uses} of {of} uses", uses=finding.uses, of=finding.of))
    if finding.failed and finding.kind not in ("outage", "regression"):
        parts.append(tr(lang, "{count} failed by it", count=finding.failed))
    if cost.calls:
        parts.append(tr(lang, "{count} calls", count=cost.calls))
    if cost.usd:
        parts.append(labels.usd(cost.usd))
    elif cost.tokens:
        parts.append(tr(lang, "{count} tokens", count=labels.tokens(cost.tokens)))
    return ", ".join(parts)


def changed_lines(finding: Finding) -> list[str]:
    lines = [line for line in (finding.patch or "").split("\n")[2:] if line[:1] in ("+", "-")]
    return [excerpt(line, _LONGEST_LINE) for line in lines[:_PATCH_LINES]] + ["…"] * (
        len(lines) > _PATCH_LINES
    )


def claim(finding: Finding, lang: Lang) -> str:
    counted = figures(finding, lang)
    return headline(finding, lang) + (f" ({counted})" if counted else "")


def quotes(finding: Finding) -> list[str]:
    """As much of the evidence as a list has room for."""
    if finding.kind == "dead_weight" and finding.skills:
        return [excerpt(", ".join(finding.skills), _LONGEST_LINE)]
    shown = {"outage": 0, "corrected": 3}.get(finding.kind, 1)
    return [excerpt(quote.text, _LONGEST_LINE) for quote in finding.evidence[:shown] if quote.text]


def brief(finding: Finding, lang: Lang) -> list[str]:
    """The claim with its figures, one quote, and the change or the action."""
    return [
        claim(finding, lang),
        *quotes(finding),
        *changed_lines(finding),
        f"→ {finding.action.render(lang)}",
    ]
