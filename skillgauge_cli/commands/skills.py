"""`skillgauge skills`."""

from collections.abc import Callable, Sequence
from typing import Any

import click
from msgspec import structs

from daemon.examining import examine
from daemon.standing import standing_today
from skillgauge import labels
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.trends.health import Health
from skillgauge.trends.portfolio import Verdict
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.lookup import installed
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, say
from skillgauge_cli.portfolio import portfolio
from skillgauge_cli.selecting import ordered, selection_options
from skillgauge_cli.skill_table import by_use, print_skills

_ORDERS: dict[str, Callable[[tuple[Health, Verdict]], Any]] = {
    "cost": lambda row: row[0].cost_usd,
    "tokens": lambda row: row[0].mean_tokens,
    "name": lambda row: row[0].key.casefold(),
    "time": lambda row: row[0].last_used,
    "uses": lambda row: row[0].uses,
    "score": lambda row: row[0].overall_score,
}


@click.command()
@selection_options(*_ORDERS)
@machine_option
@report_options
def skills(
    within: Selection, sort: str | None, machine: str | None, as_json: bool, lang: Lang | None
) -> None:
    """Show the health of every skill, installed or used."""
    app = App.load(lang)
    with reading(app, machine) as store:
        examine(store)
        today = standing_today(store)
        rows = ordered(portfolio(store, today, installed(app, store), within), sort, _ORDERS)
    if as_json:
        print_json(skills=[_as_json(skill, verdict, app.lang) for skill, verdict in rows])
        return
    used = [(skill, verdict) for skill, verdict in rows if skill.uses]
    if used:
        print_skills(app, used if sort else by_use(used))
    elif within == EVERYTHING:
        say(app.tr("No use of a skill has been scored yet."))
    else:
        say(app.tr("No use matches."))
        return
    _print_unused(app, rows)
    _print_to_fix(app, rows)
    if today.open_alerts:
        say(app.tr("{count} change(s) found: skillgauge alerts", count=len(today.open_alerts)))


def _as_json(skill: Health, verdict: Verdict, lang: Lang) -> dict[str, Any]:
    return structs.asdict(skill) | {
        "last_used": skill.last_used and labels.iso(skill.last_used),
        "verdict": verdict.verdict,
        "reason": verdict.reason.render(lang),
        "finding": verdict.finding,
    }


def _print_unused(app: App, rows: Sequence[tuple[Health, Verdict]]) -> None:
    """Names the skills that the table lacks, in a line for each reason."""
    unscored, never_loaded = [], []
    to_retire: dict[str | None, list[str]] = {}  # By the finding that says so.
    for skill, verdict in rows:
        if skill.uses:
            continue
        if skill.skipped:
            unscored.append(skill.key)
        elif verdict.verdict == "retire":
            to_retire.setdefault(verdict.finding, []).append(skill.key)
        else:
            never_loaded.append(skill.key)
    if unscored:
        say(_listed(app.tr("Loaded but not scored"), unscored))
    if never_loaded:
        say(_listed(app.tr("Never loaded"), never_loaded))
    for finding, names in to_retire.items():
        say(f"{_listed(labels.term('retire', app.lang), names)}  (skillgauge findings {finding})")


def _listed(label: str, names: list[str]) -> str:
    return f"{label} ({len(names)}): {', '.join(names)}"


def _print_to_fix(app: App, rows: Sequence[tuple[Health, Verdict]]) -> None:
    for skill, verdict in rows:
        if verdict.verdict == "fix":
            reason = f"{verdict.reason.render(app.lang)}  (skillgauge findings {verdict.finding})"
            say(f"{labels.term('fix', app.lang)} {skill.key}: {reason}")
