"""`skillgauge alerts` and `skillgauge mute`."""

import click

from daemon.examining import examine
from daemon.standing import present_alerts
from skillgauge.reports.blocks import Diff
from skillgauge.trends.alert import alert_command, alert_detail, alert_json
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.documents import print_blocks
from skillgauge_cli.lookup import find_skill
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, say
from store.alerts import muted, set_muted
from store.database import Store

_MOST_DIFF_LINES = 12


@click.command()
@click.option("--skill", help="Only this skill.")
@machine_option
@report_options
def alerts(machine: str | None, skill: str | None, as_json: bool, lang: Lang | None) -> None:
    """List the real changes found in the whole history."""
    app = App.load(lang)
    with reading(app, machine) as store:
        examine(store)
        found, silent = (
            present_alerts(store, find_skill(app, store, skill)[0] if skill else None),
            muted(store),
        )
    if as_json:
        print_json(alerts=[alert_json(alert, app.lang) | {"muted": alert.skill in silent} for alert in found])
        return
    if not found:
        say(app.tr("No skill has changed by more than chance explains."))
    for alert in reversed(found):
        say(f"• {alert_detail(alert, app.lang)}" + (app.tr(" (muted)") if alert.skill in silent else ""))
        if alert.diff:
            print_blocks(app, [Diff("\n".join(alert.diff.split("\n")[:_MOST_DIFF_LINES]))])
        say(f"  → {alert_command(alert)}\n")


@click.command()
@click.argument("skill", required=False)
@click.option("--undo", is_flag=True, help="Hear of it again.")
@report_options
def mute(skill: str | None, undo: bool, as_json: bool, lang: Lang | None) -> None:
    """Send no news of a skill. It is still scored."""
    app = App.load(lang)
    with Store(app.folder) as store:
        if skill:
            set_muted(store, skill if skill in muted(store) else find_skill(app, store, skill)[0], not undo)
        silent = sorted(muted(store))
    if as_json:
        print_json(muted=silent)
    else:
        say(app.tr("Muted: {skills}", skills=", ".join(silent) or app.tr("none")))
