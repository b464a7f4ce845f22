"""`skillgauge skills`."""

import click
from msgspec import structs

from skillgauge.reports import labels
from skillgauge.reports.health import Health
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.lookup import installed
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, print_table, say
from store.alerts import list_alerts
from store.database import Store
from store.portfolio import portfolio


@click.command()
@machine_option
@report_options
def skills(machine: str | None, as_json: bool, lang: Lang | None) -> None:
    """Show the health of every skill, installed or used."""
    app = App.load(lang)
    with reading(app, machine) as store:
        if as_json:
            found = portfolio(store, installed(app, store))
            print_json(
                skills=[
                    structs.asdict(s)
                    | {
                        "last_used": s.last_used and labels.iso(s.last_used),
                        "verdict": v.verdict,
                        "reason": v.reason.render(app.lang),
                    }
                    for s, v in found
                ]
            )
        else:
            print_skills(app, store)


def print_skills(app: App, store: Store, *, brief: bool = False, hint: bool = True) -> None:
    """`brief` counts the skills that have no scored use, where otherwise they are named."""
    verdicts = portfolio(store, installed(app, store))
    found = [skill for skill, _ in verdicts]
    used = [skill for skill in found if skill.uses]
    say()
    if used:
        tr = app.tr
        head = (
            tr("Skill"),
            tr("Uses"),
            tr("OK (verified)"),
            tr("Failed"),
            tr("Score"),
            "CPSR",
            tr("Tokens"),
            tr("Off path"),
        )
        rows = (
            [*_row(skill), labels.term(verdict.verdict, app.lang)]
            for skill, verdict in verdicts
            if skill.uses
        )
        print_table((*head, ""), rows, right=range(1, 8))
        say()
        say(tr("Score is 1 to 5. CPSR is the cost of one success. * the environment's fault; – unknown."))
    else:
        say(app.tr("No use of a skill has been scored yet."))
    for label, names in (
        (app.tr("Loaded but not scored"), [skill.key for skill in found if not skill.uses and skill.skipped]),
        (app.tr("Never loaded"), [skill.key for skill in found if not skill.uses and not skill.skipped]),
    ):
        if names:
            listed = ", ".join(names[:5]) + ", …" if brief and len(names) > 6 else ", ".join(names)
            say(f"{label} ({len(names)}): {listed}")
    for skill, verdict in verdicts:
        if verdict.verdict in ("fix", "retire") and not brief:
            say(f"{labels.term(verdict.verdict, app.lang)} {skill.key}: {verdict.reason.render(app.lang)}")
    if changes := len(list_alerts(store)):
        say(app.tr("{count} change(s) found: skillgauge alerts", count=changes))
    if used and hint:
        worst = max(used, key=lambda skill: skill.failed - skill.failed_environment)
        say(app.tr("Look closer: skillgauge evaluate {skill}", skill=labels.shell_word(worst.key)))


def _row(skill: Health) -> list[str]:
    return [
        skill.key,
        str(skill.uses),
        f"{skill.succeeded} ({skill.verified})",
        f"{skill.failed} ({skill.failed_environment}*)" if skill.failed_environment else str(skill.failed),
        labels.score(skill.overall_score),
        labels.usd(skill.cpsr),
        labels.tokens(skill.mean_tokens),
        labels.percent(skill.deviation_rate),
    ]
