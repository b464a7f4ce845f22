"""`skillgauge spend`."""

from collections.abc import Callable
from typing import Any

import click

from daemon.spend import spend_by
from skillgauge.ledger import GROUPINGS, Grouping, Row, Spend
from skillgauge.prices import Prices
from skillgauge.reports import spend as wording
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, print_table, say
from skillgauge_cli.selecting import ordered, selection_options

_ORDERS: dict[str, Callable[[Row], Any]] = {
    "cost": lambda row: row.cost_usd,
    "tokens": lambda row: row.tokens,
    "name": lambda row: row.key and row.key.casefold(),
}


@click.command()
@click.option(
    "--by",
    type=click.Choice(GROUPINGS, case_sensitive=False),
    default="agent",
    show_default=True,
    help="What a row is.",
)
@selection_options(*_ORDERS)
@machine_option
@report_options
def spend(
    by: Grouping, within: Selection, sort: str | None, machine: str | None, as_json: bool, lang: Lang | None
) -> None:
    """Show where the tokens and the money went, inside skills and outside."""
    app = App.load(lang)
    with reading(app, machine) as store:
        found = spend_by(store, by, Prices(app.settings.prices), within)
    found.rows = ordered(found.rows, sort, _ORDERS)
    if as_json:
        print_json(by=by, total=found.total, rows=found.rows)
    elif found.rows:
        _print(found, app.lang)
    elif within == EVERYTHING:
        say(app.tr("No spend is on record yet: skillgauge scan"))
    else:
        say(app.tr("No spend is on record for that time or agent."))


def _print(found: Spend, lang: Lang) -> None:
    head, *rows = wording.table(found, lang)
    print_table(head, rows, right=range(1, len(head)))
    say()
    for remark in wording.remarks(found):
        say(remark.render(lang))
