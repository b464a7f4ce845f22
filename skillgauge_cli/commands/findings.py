"""`skillgauge findings` and `skillgauge dismiss`."""

from collections.abc import Callable
from typing import Any

import click

from daemon.examining import examine
from daemon.occurrences import shows_within
from daemon.standing import coverage, list_findings
from skillgauge import labels
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.reports import findings as wording
from skillgauge.results import Finding
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.finding_list import print_findings
from skillgauge_cli.lookup import find_skill, get_finding
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import print_json, say
from skillgauge_cli.selecting import ordered, selection_options
from store.database import Store
from store.findings import has_any_history, set_dismissed

_ORDERS: dict[str, Callable[[Finding], Any]] = {
    "cost": lambda finding: finding.cost.usd,
    "tokens": lambda finding: finding.cost.tokens,
    "name": lambda finding: (finding.job or "".join(finding.skills[:1])).casefold() or None,
    "time": lambda finding: finding.last_at,
    "uses": lambda finding: finding.uses,
}


@click.command()
@click.argument("finding_id", metavar="[ID]", required=False)
@click.option("--skill", help="Only this skill's.")
@click.option("--all", "every", is_flag=True, help="Also those that are fixed or dismissed.")
@selection_options(*_ORDERS)
@machine_option
@report_options
def findings(
    finding_id: str | None,
    skill: str | None,
    every: bool,
    within: Selection,
    sort: str | None,
    machine: str | None,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """List the few things worth changing, or show one with its proof."""
    app = App.load(lang)
    with reading(app, machine) as store:
        examine(store)
        found = [get_finding(store, finding_id)] if finding_id else list_findings(store)
        key, found = _of_skill(app, store, skill, found) if skill else (None, found)
        found = ordered((one for one in found if shows_within(store, one, within)), sort, _ORDERS)
        covered = coverage(store, key)
        has_history = has_any_history(store)
    if as_json:
        print_json(findings=[wording.as_json(finding, app.lang) for finding in found])
    elif finding_id and found:
        _print_whole(app, found[0])
    elif not (found or has_history):
        say(app.tr("No history has been read yet: skillgauge scan"))
    elif within != EVERYTHING and not _has_any_to_list(found, every=every):
        say(app.tr("No open finding for that time or agent. All of them: skillgauge findings --all"))
    else:
        print_findings(app, found, covered, every=every)


def _of_skill(app: App, store: Store, typed: str, found: list[Finding]) -> tuple[str, list[Finding]]:
    """The skill's key and its findings. A name that a finding has is taken as it is, and not looked up."""
    is_named = any(typed in finding.skills for finding in found)
    key = typed if is_named else find_skill(app, store, typed)[0]
    return key, [finding for finding in found if key in finding.skills]


def _has_any_to_list(found: list[Finding], *, every: bool) -> bool:
    return any(every or finding.state == "open" for finding in found)


def _print_whole(app: App, finding: Finding) -> None:
    lang = app.lang
    say(wording.headline(finding, lang))
    facts = [labels.term(finding.state, lang), wording.figures(finding, lang)]
    facts.append(app.tr("fault: {target}", target=labels.term(finding.blame, lang)))
    if finding.first_at:
        facts.append(f"{labels.local_time(finding.first_at)} – {labels.local_time(finding.last_at)}")
    say(" · ".join(filter(None, facts)))
    if len(finding.skills) > 1 or (finding.skills and finding.kind == "dead_weight"):
        say(app.tr("Skills: {skills}", skills=", ".join(finding.skills)))
    if finding.evidence:
        say()
    for quote in finding.evidence:
        say(f"  {quote.text}" + (f"  (skillgauge show {quote.use})" if quote.use else ""))
    if finding.patch:
        say(f"\n{finding.patch.rstrip()}")
    say(f"\n→ {finding.action.render(lang)}")
    if can_be_fixed(finding):
        say(app.tr("Make the change: skillgauge fix {id}", id=finding.id))


@click.command()
@click.argument("finding_id", metavar="ID")
@click.option("--undo", is_flag=True, help="Hear of it again.")
@report_options
def dismiss(finding_id: str, undo: bool, as_json: bool, lang: Lang | None) -> None:
    """Silence a finding that you don't mean to act on."""
    app = App.load(lang)
    with Store(app.folder) as store:
        set_dismissed(store, get_finding(store, finding_id), not undo)
        finding = get_finding(store, finding_id)
    if as_json:
        print_json(findings=[wording.as_json(finding, app.lang)])
    else:
        say(f"{labels.term(finding.state, app.lang)}: {wording.headline(finding, app.lang)}")
