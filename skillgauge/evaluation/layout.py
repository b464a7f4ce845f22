"""Lays a report out as blocks, which every format renders."""

from collections.abc import Iterator
from typing import Any

from skillgauge import labels
from skillgauge.evaluation.comparison import anchor_of, figures_table, legend
from skillgauge.evaluation.report import Evaluation
from skillgauge.judge import DIMENSIONS, Answer
from skillgauge.redact import excerpt
from skillgauge.reports.blocks import Alignment, Block, Bullets, Diff, Heading, Table, Text
from skillgauge.reports.findings import all_clear, caveats
from skillgauge.results import Evidence, Use
from skillgauge.skills.document import digest, field, split_front
from skillgauge.trends.figures import by_agent, figures
from skillgauge.wording import Lang, note, tr

_OPINIONS = {"yes": note("yes"), "no": note("no"), "unclear": note("unclear")}


def lay_out(evaluation: Evaluation, lang: Lang) -> list[Block]:
    subject = evaluation.subject
    name = " ".join(filter(None, (subject.key, excerpt(field(subject.text, "version"), 40))))
    blocks: list[Block] = [Heading(name, 1, anchor_of(evaluation))]
    if description := excerpt(field(subject.text, "description"), 200):
        blocks.append(Text(description))
    for title, section in (
        (note("Scores"), _scores),
        (note("What to change"), _advice),
        (note("Whose fault"), _blame),
        (note("Steps"), _steps),
        (note("Lint"), _lint),
        (note("Judge"), _judge),
        (note("History"), _history),
    ):
        blocks += [Heading(title.render(lang)), *section(evaluation, lang)]
    return blocks


def _scores(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    if not evaluation.figures.uses:
        yield Text(tr(lang, "No use of this skill has been scored, so only its text can be assessed."))
        return
    groups = {
        f"{agent}\n{model or ''}": own for (agent, model), own in by_agent(evaluation.subject.points).items()
    }
    yield figures_table(
        {"": evaluation.figures} | (dict(list(groups.items())[:4]) if len(groups) > 1 else {}), lang
    )
    yield Text(
        tr(
            lang,
            "Unverified means that nothing went visibly wrong: a transcript can't show a wrong answer "
            "reached without an error. – is unknown.",
        )
    )
    yield legend(lang)


def _advice(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    for advice in evaluation.advice:
        command = f" (skillgauge findings {advice.finding})" if advice.finding else ""
        yield Bullets([f"{advice.priority} {advice.problem}\n→ {advice.action}{command}"])
        if advice.patch:
            yield Diff(advice.patch.split("\n", 2)[-1].rstrip())
    coverage = evaluation.subject.coverage
    if not evaluation.advice:
        yield Text(all_clear(coverage, lang))
    elif caveat := caveats(coverage, lang):
        yield Text(caveat)


def _blame(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    head = [
        tr(lang, "Fault"),
        tr(lang, "Uses"),
        tr(lang, "Line"),
        tr(lang, "Evidence"),
        tr(lang, "Example"),
    ]
    rows = [
        [
            labels.term(b.cause.target, lang),
            str(b.uses),
            str(b.cause.line or labels.UNKNOWN),
            b.cause.issue.render(lang),
            b.use_id,
        ]
        for b in evaluation.blame
    ]
    uses = evaluation.subject.uses
    kept = sum(not evidence.pruned for _, evidence in uses)
    if rows:
        yield Table(head, rows, (1, 2, 4))
    elif kept:
        yield Text(tr(lang, "No fault is recorded in {count} use(s).", count=kept))
    elif not uses:
        yield Text(tr(lang, "No use of a skill has been scored yet."))
    if kept < len(uses):
        yield Text(tr(lang, "The evidence of {count} use(s) was pruned.", count=len(uses) - kept))
    if len(evaluation.subject.uses) < evaluation.figures.uses:
        yield Text(tr(lang, "From the latest {count} uses.", count=len(evaluation.subject.uses)))


def _steps(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    steps = evaluation.subject.steps
    several = len({step.procedure for step in steps}) > 1
    marks = ("✅", "⚠️", "⭕", "❔")
    if steps:
        rows = [
            [
                f"{f'{s.procedure} · ' if several else ''}{s.number}. {s.step}",
                *(str(s.marks[mark] or "") for mark in marks),
            ]
            for s in steps
        ]
        yield Table([tr(lang, "Latest version used"), *marks], rows, range(1, 5))
        yield Text(
            tr(
                lang,
                "✅ as prescribed  ⚠️ deviated or failed  ⭕ skipped  ❌ not prescribed  ❔ can't be seen",
            )
        )
    elif any(evidence.pruned for _, evidence in evaluation.subject.uses):
        yield Text(tr(lang, "The evidence that is left has no steps to line up."))
    else:
        yield Text(tr(lang, "No use followed a procedure of this skill, so there are no steps to line up."))
    for use, evidence in evaluation.detailed:
        yield from _use(use, evidence, evaluation, lang)


def _use(use: Use, evidence: Evidence, evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    yield Heading(
        f"{labels.local_time(use.started_at)} · {labels.term(use.outcome, lang)} · "
        f"{labels.score(use.overall_score)} · {use.id}",
        3,
    )
    if evidence.request:
        yield Text(tr(lang, "Request: {request}", request=excerpt(evidence.request, 140)))
    if evidence.outcome:
        yield Text(f"{labels.term(use.outcome, lang)}: {evidence.outcome.render(lang)}")
    if evidence.alignment:
        yield Alignment(evidence.alignment)
    if answer := evaluation.reviews.get(use.id):
        if review := answer.value:
            said = tr(
                lang,
                "Judge: task achieved? {opinion}. {reason}",
                opinion=_OPINIONS[review.achieved].render(lang),
                reason=review.reason,
            )
            yield Bullets(
                [
                    said,
                    *(
                        f"❔ {step.number}: {_OPINIONS[step.done].render(lang)}. {step.reason}"
                        for step in review.steps
                    ),
                ]
            )
        yield _provenance(answer, lang)


def _lint(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    if not (evaluation.subject.text or evaluation.lint):
        yield Text(tr(lang, "Not checked: the skill's text is not known."))
        return
    items = [
        f"{labels.term(f.severity, lang)} · {f.file}{f':{f.line}' if f.line else ''} · "
        f"{f.summary.render(lang)}\n{f.evidence}"
        for f in evaluation.lint
        if f.severity != "low"
    ]
    if items:
        yield Bullets(items)
    if minor := len(evaluation.lint) - len(items):
        yield Text(tr(lang, "{count} minor remark(s): skillgauge lint FOLDER", count=minor))
    elif not items:
        yield Text(tr(lang, "Nothing was found."))
    if not evaluation.subject.file:
        yield Text(tr(lang, "Only the text as it ran was checked, not the skill's files."))


def _judge(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    if review := evaluation.judge.value:
        rows = [
            [
                DIMENSIONS[name][0].render(lang),
                labels.percent(DIMENSIONS[name][1]),
                f"{rating.score:g}",
                rating.reason,
            ]
            for name, rating in review.dimensions.items()
        ]
        yield Table(
            ["", tr(lang, "Weight"), tr(lang, "Score"), ""],
            [*rows, [tr(lang, "Overall"), "", labels.score(review.overall), ""]],
            (1, 2),
        )
        if review.issues:
            yield Bullets(
                [
                    f"{labels.term(issue.severity, lang)} · {issue.summary}\n"
                    f"“{issue.evidence}”\n→ {issue.fix}"
                    for issue in review.issues
                ]
            )
        if review.dropped:
            yield Text(
                tr(
                    lang,
                    "{count} issue(s) dropped: their evidence is not in the skill.",
                    count=review.dropped,
                )
            )
    yield _provenance(evaluation.judge, lang)


def _provenance(answer: Answer[Any], lang: Lang) -> Text:
    if answer.status != "ok":
        state = tr(lang, "not run") if answer.status == "not_run" else labels.term("failed", lang)
        spent = f" ({labels.usd(answer.cost_usd)})" if answer.cost_usd else ""
        return Text(f"{state}: {answer.reason.render(lang) if answer.reason else ''}{spent}")
    tokens = labels.tokens((answer.input_tokens or 0) + (answer.output_tokens or 0) or None)
    said = tr(
        lang,
        "{model}, {tokens} tokens, cost {usd}",
        model=answer.model,
        tokens=tokens,
        usd=labels.usd(answer.cost_usd),
    )
    return Text(said + (tr(lang, " (paid earlier: this answer is from the cache)") if answer.cached else ""))


def _history(evaluation: Evaluation, lang: Lang) -> Iterator[Block]:
    subject = evaluation.subject
    head = [
        tr(lang, "Version"),
        tr(lang, "First ran"),
        tr(lang, "Uses"),
        tr(lang, "Success (95% interval)"),
        tr(lang, "Score"),
        "CPSR",
    ]
    rows = [
        [
            f"{v.id} {v.declared or ''}",
            labels.local_time(v.points[0].started_at),
            str(f.uses),
            labels.success(f),
            labels.score(f.overall_score),
            labels.usd(f.cpsr),
        ]
        for v in subject.versions[-10:]
        for f in [figures(v.points)]
    ]
    if rows:
        yield Table(head, rows, range(2, 6))
    # Claude Code records a skill's body alone.
    if (
        subject.file
        and not {digest(subject.text), digest(split_front(subject.text)[1].strip())} & subject.texts.keys()
    ):
        yield Text(tr(lang, "The text that is installed now has not run yet."))
    for at, score in subject.earlier[-1:]:
        yield Text(
            tr(
                lang,
                "Last evaluated on {time}, at a score of {score}.",
                time=labels.local_time(at),
                score=labels.score(score),
            )
        )
