"""`skillgauge scan`."""

from collections.abc import Sequence
from pathlib import Path

import click

import skillgauge
from daemon.once import Round, catch_up
from skillgauge.errors import SourceError
from skillgauge.sources import Source, find_homes, open_path
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, progress, say, warn
from skillgauge_cli.skills import print_skills
from store.database import Store, scratch_store
from store.health import used_skills

_SAMPLE = Path(skillgauge.__file__).parent / "sample.jsonl"
_MOST_WARNINGS = 10


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@report_options
def scan(paths: tuple[Path, ...], as_json: bool, lang: Lang | None) -> None:
    """Score what is new in your agents' history and show the skills.

    PATHS may be homes, folders or transcript files. Without them, the usual homes are read.
    """
    app = App.load(lang)
    sources: list[Source] = [] if paths else find_homes(app.settings)
    unopened = []
    for path in paths:
        try:
            sources += open_path(path)
        except SourceError as error:
            unopened.append(str(error))
    with Store(app.folder) as store:
        if not (paths or sources or as_json or used_skills(store)):
            _show_sample(app)
            return
        done = _score(app, store, sources)
        faults = unopened + done.faults
        if as_json:
            counts = {name: done.counts[name] for name in ("sessions", "scored", "skipped")}
            print_json(
                **counts, sources=[source.path for source in sources], problems=faults, warnings=done.cautions
            )
        elif sources or not paths:
            say(
                app.tr(
                    "Read {sessions} new or changed session(s): {scored} use(s) scored, {skipped} skipped.",
                    **{n: done.counts[n] for n in ("sessions", "scored", "skipped")},
                )
            )
            print_skills(app, store, brief=True)
    for line in [*faults, *done.cautions][:_MOST_WARNINGS]:
        warn(line)
    if len(faults) > _MOST_WARNINGS:
        warn(app.tr("…and {count} more: skillgauge status", count=len(faults) - _MOST_WARNINGS))
    if faults:
        raise click.exceptions.Exit(2)


def _score(app: App, store: Store, sources: Sequence[Source]) -> Round:
    with progress(app.tr("Scoring")) as advance:
        return catch_up(store, app.settings, sources, thorough=True, advance=advance)


def _show_sample(app: App) -> None:
    say(app.tr("No agent's home was found, so this is a SAMPLE of made-up history. Nothing of it is kept."))
    with scratch_store() as store:
        _score(app, store, open_path(_SAMPLE))
        print_skills(app, store, brief=True, hint=False)
    say(app.tr("For your own history, run: skillgauge scan PATH"))
