"""`skillgauge scan`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

import skillgauge
from daemon.health import used_skills
from daemon.once import Round, catch_up
from daemon.standing import coverage, list_findings, open_findings
from skillgauge.errors import SourceError
from skillgauge.reports import screen
from skillgauge.sources import Source, find_homes, open_path
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, progress, say, warn
from skillgauge_cli.portfolio import portfolio
from skillgauge_cli.skill_table import by_use, print_skills
from store.database import Store, scratch_store
from store.findings import history_end

_SAMPLE = Path(skillgauge.__file__).parent / "sample.jsonl"
_MOST_WARNINGS = 10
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
    sources: list[Source] = [] if paths else find_homes(app.settings)
    unopened = []
    for path in paths:
        try:
            sources += open_path(path)
        except SourceError as error:
            unopened.append(error.render(app.lang))
    with Store(app.folder) as store:
        done = _score(app, store, sources)
        faults = unopened + done.faults
        if as_json:
            counts = {name: done.counts[name] for name in ("sessions", "scored", "skipped")}
            print_json(
                **counts, sources=[source.path for source in sources], problems=faults, warnings=done.cautions
            )
        elif used_skills(store) or open_findings(store):
            say(
                app.tr(
                    "Read {sessions} new or changed session(s): {scored} use(s) scored, {skipped} skipped.",
                    **{n: done.counts[n] for n in ("sessions", "scored", "skipped")},
                )
            )
            _print_overview(app, store, is_kept=True)
        elif not faults:
            _show_sample(app, sources)
    for line in [*faults, *done.cautions][:_MOST_WARNINGS]:
        warn(line)
    if len(faults) > _MOST_WARNINGS:
        warn(app.tr("…and {count} more: skillgauge status", count=len(faults) - _MOST_WARNINGS))
    if faults:
        raise click.exceptions.Exit(2)


def _score(app: App, store: Store, sources: Sequence[Source]) -> Round:
    with progress(app.tr("Scoring")) as advance:
        return catch_up(store, app.settings, sources, thorough=True, advance=advance)


def _print_overview(app: App, store: Store, *, is_kept: bool) -> None:
    lines = screen.top_findings(
        list_findings(store), coverage(store), history_end(store), app.lang, ids=is_kept
    )
    say("\n".join(["", *lines]))
    if used := by_use(portfolio(store, {})):
        shown = used[: min(max(screen.LINES - _OTHER_LINES - len(lines), _FEWEST_ROWS), _MOST_ROWS)]
        say()
        print_skills(app, shown, brief=True)
        if len(used) > len(shown):
            say(
                app.tr(
                    "…and {count} more: skillgauge {command}", count=len(used) - len(shown), command="skills"
                )
            )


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
        _print_overview(app, store, is_kept=False)
    say(app.tr("For your own history, run: skillgauge scan PATH"))


def _usual_places() -> list[str]:
    hermes = "~/.hermes, ~/.hermes-*" + (r", %LOCALAPPDATA%\hermes" if os.name == "nt" else "")
    places = {"HERMES_HOME": hermes, "CLAUDE_CONFIG_DIR": "~/.claude", "CODEX_HOME": "~/.codex"}
    return [os.environ.get(variable) or usual for variable, usual in places.items()]
