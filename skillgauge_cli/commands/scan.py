"""`skillgauge scan`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

import skillgauge
from daemon.health import used_skills
from daemon.once import Round, catch_up
from daemon.standing import Standing, coverage, standing_today
from skillgauge.errors import SourceError
from skillgauge.reports import screen
from skillgauge.sources import Source, find_homes, open_path
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import MOST_WARNINGS, print_json, progress, say, warn
from skillgauge_cli.portfolio import portfolio
from skillgauge_cli.skill_table import by_use, print_skills
from store.database import Store, scratch_store
from store.findings import history_end

_SAMPLE = Path(skillgauge.__file__).parent / "sample.jsonl"
_MOST_PLACES = 5
_FEWEST_ROWS, _MOST_ROWS = 3, 8
_OTHER_LINES = 7  # The first, two blank ones, and the head and foot of the table.


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@report_options
def scan(paths: tuple[Path, ...], as_json: bool, lang: Lang | None) -> None:
    """Score your agents' history and show what is worth changing.

    PATHS may be homes, folders or transcript files. Without them, the usual homes are read.
    """
    app = App.load(lang)
    sources, unopened = _open_all(paths, app.lang) if paths else (find_homes(app.settings), [])
    with Store(app.folder) as store:
        done = _score(app, store, sources)
        faults = unopened + done.faults
        counts = {name: done.counts[name] for name in ("sessions", "scored", "skipped")}
        if as_json:
            print_json(
                **counts, sources=[source.path for source in sources], problems=faults, warnings=done.cautions
            )
        else:
            _print_result(app, store, sources, counts, has_faults=bool(faults))
    for line in [*faults, *done.cautions][:MOST_WARNINGS]:
        warn(line)
    if len(faults) > MOST_WARNINGS:
        warn(app.tr("…and {count} more: skillgauge status", count=len(faults) - MOST_WARNINGS))
    if faults:
        raise click.exceptions.Exit(2)


def _open_all(paths: Sequence[Path], lang: Lang) -> tuple[list[Source], list[str]]:
    """What they hold, and a line for each that could not be opened."""
    sources: list[Source] = []
    unopened = []
    for path in paths:
        try:
            sources += open_path(path)
        except SourceError as error:
            unopened.append(error.render(lang))
    return sources, unopened


def _score(app: App, store: Store, sources: Sequence[Source]) -> Round:
    with progress(app.tr("Scoring")) as advance:
        return catch_up(store, app.settings, sources, thorough=True, advance=advance)


def _print_result(
    app: App, store: Store, sources: Sequence[Source], counts: dict[str, int], *, has_faults: bool
) -> None:
    """With nothing to show, a sample stands in, unless a fault may be the reason."""
    today = standing_today(store)
    if today.open_findings or used_skills(store):
        say(
            app.tr(
                "Read {sessions} new or changed session(s): {scored} use(s) scored, {skipped} skipped.",
                **counts,
            )
        )
        _print_overview(app, store, today, is_kept=True)
    elif not has_faults:
        _show_sample(app, sources)


def _print_overview(app: App, store: Store, today: Standing, *, is_kept: bool) -> None:
    """The top findings, then as many of the most used skills as fill the screen."""
    covered = coverage(store, alerts=today.alerts)
    lines = screen.top_findings(today.findings, covered, history_end(store), app.lang, ids=is_kept)
    say("\n".join(["", *lines]))
    used = by_use(portfolio(store, today, {}))
    if not used:
        return
    room = screen.LINES - _OTHER_LINES - len(lines)
    rows = min(max(room, _FEWEST_ROWS), _MOST_ROWS)
    say()
    print_skills(app, used[:rows], brief=True)
    if len(used) > rows:
        say(app.tr("…and {count} more: skillgauge {command}", count=len(used) - rows, command="skills"))


def _show_sample(app: App, sources: Sequence[Source]) -> None:
    places = [str(source.path) for source in sources]
    if places:
        more = ", …" if len(places) > _MOST_PLACES else ""
        say(
            app.tr("No use of a skill was found in: {places}", places=", ".join(places[:_MOST_PLACES]) + more)
        )
    else:
        say(app.tr("No agent's home was found in: {places}", places=", ".join(_usual_places())))
    say(app.tr("So this is a SAMPLE of made-up history. Nothing of it is kept."))
    with scratch_store() as store:
        _score(app, store, open_path(_SAMPLE))
        _print_overview(app, store, standing_today(store), is_kept=False)
    say(app.tr("For your own history, run: skillgauge scan PATH"))


def _usual_places() -> list[str]:
    hermes = "~/.hermes, ~/.hermes-*" + (r", %LOCALAPPDATA%\hermes" if os.name == "nt" else "")
    places = {"HERMES_HOME": hermes, "CLAUDE_CONFIG_DIR": "~/.claude", "CODEX_HOME": "~/.codex"}
    return [os.environ.get(variable) or usual for variable, usual in places.items()]
