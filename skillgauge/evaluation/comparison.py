"""Tables that set skills, versions or agents side by side."""

from collections.abc import Callable, Sequence
from functools import partial

from skillgauge import labels
from skillgauge.evaluation.report import Evaluation
from skillgauge.reports.blocks import Block, Heading, Table, Text
from skillgauge.skills.document import digest
from skillgauge.trends.figures import Figures
from skillgauge.wording import Lang, tr


def figures_table(columns: dict[str, Figures], lang: Lang) -> Table:
    """One column for each set of uses."""
    rows: dict[str, Callable[[Figures], str]] = {
        tr(lang, "Uses"): lambda f: str(f.uses),
        tr(lang, "Verified / unverified / failed"): lambda f: f"{f.verified} / {f.unverified} / {f.failed}",
        tr(lang, "Success (95% interval)"): labels.success,
        tr(lang, "Score"): lambda f: labels.score(f.overall_score),
        **{
            f"· {labels.term(name, lang)}": partial(_dimension, name)
            for name in ("effectiveness", "efficiency", "cost")
        },
        "CPSR": lambda f: labels.usd(f.cpsr),
        tr(lang, "Tokens"): lambda f: labels.tokens(f.mean_tokens),
        tr(lang, "Time"): lambda f: labels.duration(f.mean_duration_ms),
        tr(lang, "Off path"): lambda f: labels.percent(f.deviation_rate),
        tr(lang, "Protocol adherence"): lambda f: labels.percent(f.protocol_adherence),
    }
    return Table(
        ["", *columns],
        [[name, *map(cell, columns.values())] for name, cell in rows.items()],
        range(1, len(columns) + 1),
    )


def _dimension(name: str, totals: Figures) -> str:
    return labels.score(getattr(totals, name))


def lay_out_comparison(pair: dict[str, Evaluation], lang: Lang) -> list[Block]:
    table = figures_table({name: evaluation.figures for name, evaluation in pair.items()}, lang)
    table.rows.append([tr(lang, "Lint"), *(str(len(evaluation.lint)) for evaluation in pair.values())])
    table.rows.append(
        [
            tr(lang, "Judge"),
            *(
                labels.score(e.judge.value.overall) if e.judge.value else tr(lang, "not run")
                for e in pair.values()
            ),
        ]
    )
    first, second = (evaluation.figures.success_interval for evaluation in pair.values())
    apart = first and second and (first[1] < second[0] or second[1] < first[0])
    verdict = (
        tr(lang, "The success rates differ by more than chance explains.")
        if apart
        else tr(lang, "These uses don't show that either succeeds more often.")
    )
    return [Heading(" · ".join(pair), 1), table, Text(verdict), legend(lang)]


def lay_out_overview(evaluations: Sequence[Evaluation], lang: Lang) -> list[Block]:
    head = [
        tr(lang, "Skill"),
        tr(lang, "Uses"),
        tr(lang, "Score"),
        "CPSR",
        tr(lang, "Judge"),
        "P0",
        "P1",
        "P2",
    ]
    rows = [
        [
            e.subject.key,
            str(e.figures.uses),
            labels.score(e.figures.overall_score),
            labels.usd(e.figures.cpsr),
            labels.score(e.judge.value.overall) if e.judge.value else tr(lang, "not run"),
            *(str(sum(advice.priority == priority for advice in e.advice)) for priority in head[-3:]),
        ]
        for e in evaluations
    ]
    links = {e.subject.key: anchor_of(e) for e in evaluations}
    return [Heading(tr(lang, "All skills"), 1), Table(head, rows, range(1, 8), links), legend(lang)]


def anchor_of(evaluation: Evaluation) -> str:
    return f"skill-{digest(evaluation.subject.key, size=8)}"


def legend(lang: Lang) -> Text:
    return Text(
        tr(
            lang,
            "CPSR: the cost of a success, with what the failures cost. Off path: the share of uses that "
            "skipped or changed a step, or broke a rule.",
        )
    )
