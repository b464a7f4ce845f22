"""`skillgauge skills`."""

from collections.abc import Callable, Sequence
from typing import Any

import click
from msgspec import structs

from daemon.examining import examine
from daemon.standing import present_alerts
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
from store.database import Store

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
