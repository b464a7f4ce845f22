"""`skillgauge skills`."""

from collections.abc import Callable, Sequence
from typing import Any

import click
from msgspec import structs

from skillgauge.reports import labels
from skillgauge.reports.health import Health
from skillgauge.reports.screen import cut
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.trends.portfolio import Verdict
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.lookup import installed
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, print_table, say
from skillgauge_cli.selecting import ordered, selection_options
from store.alerts import examine, present_alerts
from store.database import Store
from store.portfolio import portfolio

_LONGEST_NAME = 24
_MOSTLY = 0.75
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
        found = ordered(portfolio(store, installed(app, store), within), sort, _ORDERS)
        if as_json:
            print_json(
                skills=[
                    structs.asdict(s)
                    | {
                        "last_used": s.last_used and labels.iso(s.last_used),
                        "verdict": v.verdict,
                        "reason": v.reason.render(app.lang),
                        "finding": v.finding,
                    }
                    for s, v in found
                ]
            )
        elif within != EVERYTHING and not any(skill.uses for skill, _ in found):
            say(app.tr("No use matches."))
        else:
            _print_all(app, store, found, is_sorted=bool(sort))


def _print_all(
    app: App, store: Store, verdicts: Sequence[tuple[Health, Verdict]], *, is_sorted: bool
) -> None:
    used = [row for row in verdicts if row[0].uses] if is_sorted else by_use(verdicts)
    if used:
        print_skills(app, used)
    else:
        say(app.tr("No use of a skill has been scored yet."))
    unused = [(skill, verdict) for skill, verdict in verdicts if not skill.uses]
    retired = [(skill, verdict) for skill, verdict in unused if verdict.verdict == "retire"]
    for label, names in (
        (app.tr("Loaded but not scored"), [skill.key for skill, _ in unused if skill.skipped]),
        (app.tr("Never loaded"), [s.key for s, v in unused if not s.skipped and v.verdict != "retire"]),
    ):
        if names:
            say(f"{label} ({len(names)}): {', '.join(names)}")
    label = labels.term("retire", app.lang)
    for finding in dict.fromkeys(verdict.finding for _, verdict in retired):
        names = [skill.key for skill, verdict in retired if verdict.finding == finding]
        say(f"{label} ({len(names)}): {', '.join(names)}  (skillgauge findings {finding})")
    for skill, verdict in verdicts:
        if verdict.verdict == "fix":
            reason = f"{verdict.reason.render(app.lang)}  (skillgauge findings {verdict.finding})"
            say(f"{labels.term('fix', app.lang)} {skill.key}: {reason}")
    if changes := sum(alert.state == "open" for alert in present_alerts(store)):
        say(app.tr("{count} change(s) found: skillgauge alerts", count=changes))


def by_use(verdicts: Sequence[tuple[Health, Verdict]]) -> list[tuple[Health, Verdict]]:
    """Those that have a use. Runs that were idle, or that the environment ended, don't make one much used."""
    return sorted(
        (row for row in verdicts if row[0].uses),
        key=lambda row: row[0].idle + row[0].failed_environment - row[0].uses,
    )


def print_skills(app: App, rows: Sequence[tuple[Health, Verdict]], *, brief: bool = False) -> None:
    """A table and its legend. `brief` leaves columns out and shortens names, to fit a narrow screen."""
    tr = app.tr
    columns: dict[str, Callable[[Health], str]] = {
        tr("Uses"): lambda s: str(s.uses),
        tr("OK (verified)"): lambda s: f"{s.succeeded} ({s.verified})",
        tr("Failed"): lambda s: (
            f"{s.failed} ({s.failed_environment}*)" if s.failed_environment else str(s.failed)
        ),
        tr("Idle"): lambda s: str(s.idle),
        tr("Other"): lambda s: str(s.uses - s.decided - s.idle),
        tr("Score"): lambda s: labels.score(s.overall_score),
        "CPSR": lambda s: labels.usd(s.cpsr if _is_mostly_decided(s) else None),
    }
    if not any(skill.idle for skill, _ in rows):
        del columns[tr("Idle")]
    if not brief:
        columns[tr("Tokens")] = lambda s: labels.tokens(s.mean_tokens if _is_mostly_decided(s) else None)
        columns[tr("Off path")] = lambda s: labels.percent(s.deviation_rate)
    cells = (
        [
            cut(skill.key, _LONGEST_NAME) if brief else skill.key,
            *(cell(skill) for cell in columns.values()),
            labels.term(verdict.verdict, app.lang),
        ]
        for skill, verdict in rows
    )
    print_table((tr("Skill"), *columns, ""), cells, right=range(1, len(columns) + 1))
    say(tr("Score: 1 to 5. CPSR: cost of a success. *: environment's fault. Other: interrupted or unknown."))


def _is_mostly_decided(skill: Health) -> bool:
    """Otherwise a cost or a mean over all uses says little of one that did the job."""
    return skill.decided >= _MOSTLY * skill.uses
