"""`skillgauge import` and `skillgauge export`."""

from functools import partial
from pathlib import Path

import click

from daemon.exporting import FOLDER, Export, format_of
from daemon.importing import import_from
from skillgauge.redact import redact
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App, error_text, report_options, spoken
from skillgauge_cli.hindsight import Hindsight
from skillgauge_cli.output import print_json, say, warn
from store.database import Store

_MOST_WARNINGS = 50


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@report_options
def import_results(path: Path, as_json: bool, lang: Lang | None) -> None:
    """Add the results in an eval_results folder or a JSONL export.

    Nothing is added twice. A file that can't be read is named, the rest are imported, and the exit is 2.
    """
    app = App.load(lang)
    with Store(app.folder) as store:
        done, faults = import_from(store, path)
    counts = {name: done[name] for name in ("imported", "evaluations", "already_there", "forgotten")}
    for fault in faults[:_MOST_WARNINGS]:
        warn(error_text(fault))
    if as_json:
        print_json(
            **counts, problems=[{"path": fault.path, "cause": redact(fault.cause)} for fault in faults]
        )
    else:
        say(
            app.tr(
                "Imported {imported} result(s) and {evaluations} evaluation(s); {already_there} already "
                "there.",
                **counts,
            )
        )
        if done["forgotten"]:
            say(app.tr("Left out {count} from forgotten sessions.", count=done["forgotten"]))
        if faults:
            say(app.tr("{count} could not be read; --json lists them all.", count=len(faults)))
    if faults:
        raise click.exceptions.Exit(2)


@click.command()
@click.argument("dest", type=click.Path(path_type=Path), required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice([FOLDER, "jsonl", "csv"], case_sensitive=False),
    help="Default: by DEST's name.",
)
@click.option("--skill", help="Only this skill.")
@click.option("--otlp", "url", metavar="URL", help="Send the scores to this OpenTelemetry collector instead.")
@report_options
def export(
    dest: Path | None, form: str | None, skill: str | None, url: str | None, as_json: bool, lang: Lang | None
) -> None:
    """Write results as eval_results, JSONL or CSV, or send them by OTLP.

    DEST is a folder, or a new file whose name ends in .jsonl or .csv. No file of yours is replaced.
    """
    if (dest is None) == (url is None) or (url and form):
        raise click.UsageError(tr(spoken(), "give either DEST, with --format if you like, or --otlp URL"))
    app = App.load(lang)
    form = form or (format_of(dest) if dest else "otlp")
    with Store(app.folder) as store:
        job = Export(store, skill, partial(Hindsight(store).record, lang=app.lang))
        if dest is None:
            job.send(url or "")
        else:
            job.write(dest.expanduser(), form)
    counts, kept = job.counts, job.kept
    if as_json:
        print_json(format=form, path=dest, **counts, kept=kept)
    elif dest is None:
        say(app.tr("Sent {events} event(s) for {uses} use(s).", **counts))
    else:
        say(app.tr("Exported {uses} use(s) and {evaluations} evaluation(s) to {path}", path=dest, **counts))
        if kept:
            names = ", ".join(kept[:5]) + (", …" if kept[5:] else "")
            say(app.tr("Left {count} file(s) of yours unchanged: {names}", count=len(kept), names=names))
