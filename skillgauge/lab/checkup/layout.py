"""A checkup as lines to read, and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import structs

from skillgauge import labels
from skillgauge.lab.checkup.results import Attempt, CaseResult, Checkup, Drafted
from skillgauge.lab.results import plain
from skillgauge.reports.blocks import Block, Table, Text
from skillgauge.wording import Lang, note, tr

DIMENSIONS = {
    "discoverability": note("Discoverability"),
    "activation": note("Activation"),
    "quality": note("Quality"),
    "stability": note("Stability"),
    "false_triggers": note("False triggers"),
}
_LAYERS = {
    "loading": note("loading"),
    "case": note("the case"),
    "rule": note("the scoring rule"),
    "model": note("the model"),
    "dependency": note("a dependency"),
    "skill": note("the skill itself"),
}


def record(report: Checkup, lang: Lang) -> dict[str, Any]:
    return {**plain(report, lang), "at": labels.iso(report.at), "model": report.model or None}


def blocks(reports: Sequence[Checkup], lang: Lang, *, quiet: bool) -> Iterator[Block]:
    """With `quiet`, only what got worse."""
    texts = ("\n".join((news if quiet else details)(report, lang)) for report in reports)
    if text := "\n\n".join(filter(None, texts)):
        yield Text(text)
    if len(reports) > 1 and not quiet:
        yield Text("")
        yield table(reports, lang)


def table(reports: Sequence[Checkup], lang: Lang) -> Table:
    figures = [title.render(lang) for title in DIMENSIONS.values()]
    rows = [
        [
            report.skill,
            model_of(report),
            labels.local_time(report.at),
            *(labels.percent(report.dimensions[name].value) for name in DIMENSIONS),
            labels.usd(report.cost_usd),
            verdict(report, lang),
        ]
        for report in reports
    ]
    head = [tr(lang, "Skill"), tr(lang, "Model"), tr(lang, "When"), *figures, tr(lang, "Cost"), ""]
    return Table(head, rows, range(3, 9))


def drafted(drafts: Sequence[Drafted], lang: Lang) -> Iterator[str]:
    for draft in drafts:
        yield tr(lang, "Drafted {cases} case(s) from {uses} use(s) in {path}", **structs.asdict(draft))
    if drafts:
        yield tr(lang, "Read them, then delete the line `draft: true`.")
    else:
        yield tr(lang, "No skill without cases has a history. Run `skillgauge scan`, or name a skill.")


def model_of(report: Checkup) -> str:
    return report.model or report.ran_on or report.agent


def verdict(report: Checkup, lang: Lang) -> str:
    if report.passed is None:
        return tr(lang, "not fully measured")
    layers = (one.trace.layer for case in report.cases for one in case.attempts if one.trace)
    named = ", ".join(_LAYERS[layer].render(lang) for layer in dict.fromkeys(layers))
    return tr(lang, "healthy") if report.passed else tr(lang, "fails at: {layers}", layers=named)


def details(report: Checkup, lang: Lang) -> Iterator[str]:
    yield f"{report.skill} ({model_of(report)}): {verdict(report, lang)}"
    for name, score in report.dimensions.items():
        figure = tr(lang, "not measured") if score.value is None else labels.percent(score.value)
        yield f"  {DIMENSIONS[name].render(lang)}: {figure} ({score.evidence.render(lang)})"
    yield from (f"  ! {probe.evidence.render(lang)}" for probe in report.probes if not probe.ok)
    yield from ("  " + tr(lang, "Worse: {what}", what=change.render(lang)) for change in report.worse)
    for case in report.cases:
        yield from _case(case, lang)


def news(report: Checkup, lang: Lang) -> Iterator[str]:
    """Short enough for chat, and nothing where nothing got worse."""
    if report.worse:
        yield tr(
            lang, "The checkup of {skill} ({model}) got worse:", skill=report.skill, model=model_of(report)
        )
        yield from (f"- {change.render(lang)}" for change in report.worse[:5])
        ids = {change.values.get("id") for change in report.worse}
        causes = (_cause(one, lang) for case in report.cases if case.id in ids for one in case.attempts)
        yield from list(dict.fromkeys(filter(None, causes)))[:3]
        yield tr(lang, "Run: {command}", command=f"skillgauge checkup {labels.shell_word(report.skill)}")


def _case(case: CaseResult, lang: Lang) -> Iterator[str]:
    marks = "".join({True: "✓", False: "✗", None: "?"}[one.passed] for one in case.attempts)
    yield f"  {marks} {case.id}" + (f" ({case.type})" if case.type else "")
    for cause, attempt in {_cause(one, lang): one for one in case.attempts}.items():
        if cause:
            yield f"      {cause}"
        yield from (f"        {line}" for line in _shortfall(attempt, lang))


def _shortfall(attempt: Attempt, lang: Lang) -> Iterator[str]:
    """Of an answer whose quality failed: the parts that fell short, and the answer."""
    if not (attempt.trace and attempt.quality and attempt.quality.passed is False):
        return
    for name, part in attempt.quality.parts.items():
        if part.value is not None and part.value < 1:
            yield f"{name} {part.value:.2f}: {part.evidence.render(lang)}"
    yield tr(lang, "It answered: {text}", text=attempt.answer or labels.UNKNOWN)


def _cause(attempt: Attempt, lang: Lang) -> str:
    if found := attempt.trace:
        layer, why = _LAYERS[found.layer].render(lang), found.evidence.render(lang)
        if found.certain:
            return tr(lang, "Traced to {layer}: {why}", layer=layer, why=why)
        return tr(lang, "Probably {layer}: {why}", layer=layer, why=why)
    return f"{tr(lang, 'not measured')}: {attempt.reason.render(lang)}" if attempt.reason else ""
