"""`skillgauge uses` and `skillgauge show`."""

from typing import Any, Literal, get_args

import click
from msgspec.structs import asdict

from daemon.marks import mark_use
from skillgauge import labels
from skillgauge.results import IMPORTED, Opinion, Outcome, Use
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.wording import Lang, note
from skillgauge_cli.context import App, report_options
from skillgauge_cli.hindsight import Hindsight
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, print_json_list, print_table, say
from skillgauge_cli.selecting import selection_options
from store.database import Store
from store.opinions import opinion_of
from store.uses import ORDERS, first_uses, get_use, in_order, matching, oldest_first


@click.command()
@click.option("--skill", help="Only this skill.")
@click.option("--session", help="Only this session, with what it delegated.")
@click.option(
    "--outcome",
    "outcomes",
    type=click.Choice(get_args(Outcome), case_sensitive=False),
    multiple=True,
    help="Only uses that ended so. May be repeated.",
)
@selection_options(*ORDERS)
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True, help="Rows in the table.")
@machine_option
@report_options
def uses(
    machine: str | None,
    skill: str | None,
    session: str | None,
    outcomes: tuple[str, ...],
    within: Selection,
    sort: str | None,
    limit: int,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """List uses. With --json, all of them, skipped ones too."""
    app = App.load(lang)
    wanted = matching(skill, session, within, outcomes)
    with reading(app, machine) as store:
        if as_json:
            hindsight = Hindsight(store)
            found = in_order(store, sort, *wanted) if sort else oldest_first(store, *wanted)
            print_json_list("uses", (hindsight.record(use, app.lang) for use in found))
            return
        listed = first_uses(store, sort or "time", limit, *wanted)
    if listed:
        _print_uses(app, listed if sort else listed[::-1])
    elif outcomes or within != EVERYTHING:
        say(app.tr("No use matches."))
    else:
        say(
            app.tr(
                "No use found. `skillgauge scan` reads the history, and `skillgauge skills` lists the names."
            )
        )


def _print_uses(app: App, listed: list[Use]) -> None:
    tr = app.tr
    head = ("Id", tr("When"), tr("Skill"), tr("Outcome"), tr("Score"), tr("Time"), tr("Tokens"), "USD")
    print_table(head, (_row(use, app.lang) for use in listed), right=(0, 4, 5, 6, 7))
    say()
    say(tr("~ provisional: too few earlier uses to compare with. Look closer: skillgauge show ID"))


def _row(use: Use, lang: Lang) -> list[str]:
    outcome = f"({use.skipped})" if use.skipped else labels.term(use.outcome, lang)
    if use.outcome == "failed" and not use.skipped:
        outcome += f" ({labels.term(use.blame, lang)})"
    elif use.corrected:
        outcome += f" ({labels.term('corrected', lang)})"
    score = ("~" if use.provisional and use.overall_score else "") + labels.score(use.overall_score)
    figures = (labels.duration(use.duration_ms), labels.tokens(use.total_tokens), labels.usd(use.cost_usd))
    return [use.id, labels.local_time(use.started_at), use.skill, outcome, score, *figures]


@click.command()
@click.argument("use_id", metavar="USE")
@report_options
def show(use_id: str, as_json: bool, lang: Lang | None) -> None:
    """Show one use with its evidence. The start of its id is enough."""
    app = App.load(lang)
    with Store(app.folder, or_copy=True) as store:
        use = get_use(store, use_id)
        hindsight = Hindsight(store)
        shown, recurrence = hindsight.record(use, app.lang), hindsight.recurrence(use)
        opinion = opinion_of(store, use.id)
    if as_json:
        judged = asdict(opinion) | {"at": labels.iso(opinion.at)} if opinion else None
        print_json(**shown, opinion=judged)
        return
    _show_heading(app, use, shown)
    if use.skipped:
        say(app.tr("Not scored: {reason}", reason=shown["skipped_because"]))
        return
    say()
    _show_scores(app, use, shown)
    _show_time_and_tokens(app, use, shown)
    if opinion:
        say("\n" + _worded(opinion, app.lang))
    if shown["trace_alignment"]:
        _show_steps(app, shown["trace_alignment"])
    if shown["attribution"]:
        _show_causes(app, shown["attribution"], recurrence if use.cause else None)
    if use.origin == IMPORTED and shown["issues"]:
        _show_imported_issues(app, shown["issues"])


def _show_heading(app: App, use: Use, shown: dict[str, Any]) -> None:
    tr, when = app.tr, labels.local_time(use.started_at)
    say(" · ".join(filter(None, (use.skill, use.skill_version, when, use.agent, use.model, use.origin))))
    say(tr("Session: {session}", session=use.session_id or labels.UNKNOWN))
    if shown["transcript"]:
        say(tr("Transcript: {path}", path=shown["transcript"]))
    if shown["request"]:
        say(tr("Request: {request}", request=shown["request"]))
    if shown["answer"]:
        say(tr("Last words: {answer}", answer=shown["answer"]))


def _outcome_and_score(app: App, use: Use) -> str:
    outcome, score = labels.term(use.outcome, app.lang), labels.score(use.overall_score)
    return app.tr("{outcome}, overall {score}", outcome=outcome, score=score)


def _show_scores(app: App, use: Use, shown: dict[str, Any]) -> None:
    tr, lang = app.tr, app.lang
    provisional = tr(" (provisional: too few earlier uses)") if use.provisional and use.overall_score else ""
    say(_outcome_and_score(app, use) + provisional)
    for name, dimension in shown["dimensions"].items():
        say(f"  {labels.term(name, lang)} {labels.score(dimension['score'])}: {dimension['details']}")


def _show_time_and_tokens(app: App, use: Use, shown: dict[str, Any]) -> None:
    tr = app.tr
    if use.model_ms is not None:
        split = {name: labels.duration(ms) for name, ms in shown["time_split_ms"].items()}
        say(tr("  time: loading {loading}, model {model}, tools {tools}", **split))
    if use.total_tokens is None:
        return
    if None in shown["tokens"].values():
        say(tr("  tokens: {total:,}", total=use.total_tokens))
    else:
        say(
            tr(
                "  tokens: {input:,} in, {output:,} out, {cache_read:,} cache read, {cache_write:,} cache "
                "write",
                **shown["tokens"],
            )
        )


def _show_steps(app: App, rows: list[dict[str, Any]]) -> None:
    say("\n" + app.tr("Steps"))
    for row in rows:
        number = f"{row['number']}. " if row["number"] else ""
        say(f"  {row['status']} {number}{row['step']}: {row['detail']}")


def _show_causes(app: App, causes: list[dict[str, Any]], recurrence: tuple[int, int] | None) -> None:
    """`recurrence` is of the first cause: the uses in which it is the main one, and all scored uses."""
    tr = app.tr
    say("\n" + tr("Whose fault"))
    for cause in causes:
        line = tr(" (SKILL.md line {line})", line=cause["line"]) if cause["line"] else ""
        if cause is causes[0] and recurrence:
            alike, scored = recurrence
            line += tr(" (the main cause in {alike} of {scored} uses)", alike=alike, scored=scored)
        say(f"  {labels.term(cause['target'], app.lang)}: {cause['issue']}{line}")
        if cause["suggestedFix"]:
            say(f"    → {cause['suggestedFix']}")


def _show_imported_issues(app: App, issues: list[dict[str, Any]]) -> None:
    say("\n" + app.tr("Imported issues"))
    for issue in issues:
        fix = f" → {issue['suggestedFix']}" if issue["suggestedFix"] else ""
        say(f"  {labels.term(issue['severity'], app.lang)}: {issue['summary'] or labels.UNKNOWN}{fix}")


def _worded(opinion: Opinion, lang: Lang) -> str:
    said = {
        "yes": note("The judge's opinion ({model}): the job was done.", model=opinion.model),
        "no": note("The judge's opinion ({model}): the job was not done.", model=opinion.model),
        "unclear": note("The judge's opinion ({model}): it can't tell.", model=opinion.model),
    }
    blind = [] if opinion.saw_results else [note("It could not see the tools' results.").render(lang)]
    return " ".join([said[opinion.achieved].render(lang), opinion.reason, *blind])


@click.command()
@click.argument("use_id", metavar="USE")
@click.argument("verdict", type=click.Choice(["right", "wrong", "clear"], case_sensitive=False))
@report_options
def mark(use_id: str, verdict: Literal["right", "wrong", "clear"], as_json: bool, lang: Lang | None) -> None:
    """Say that a use's result was right or wrong. This overrides ours."""
    app = App.load(lang)
    with Store(app.folder) as store:
        use = mark_use(store, use_id, None if verdict == "clear" else verdict)
        if as_json:
            print_json(**Hindsight(store).record(use, app.lang))
        else:
            say(_outcome_and_score(app, use))
