"""`skillgauge import` and `skillgauge export`."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from skillgauge import labels
from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.exchange import otlp, tables
from skillgauge.exchange.folder import ResultsFolder
from skillgauge.exchange.parsing import Report, Result
from skillgauge.exchange.reading import read_results
from skillgauge.redact import redact
from skillgauge.sources.values import Json
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App, error_text, report_options, spoken
from skillgauge_cli.exporting import exported_evaluations, exported_uses
from skillgauge_cli.output import print_json, say, warn
from store import imports
from store.database import Store

_FOLDER = "eval-results"
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_MISLEADING = (".json", ".xlsx", ".xls", ".tsv", ".txt", ".zip", ".gz")
_MOST_WARNINGS = 50


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@report_options
def import_results(path: Path, as_json: bool, lang: Lang | None) -> None:
    """Add the results in an eval_results folder or a JSONL export.

    Nothing is added twice. A file that can't be read is named, the rest are imported, and the exit is 2.
    """
    app, faults = App.load(lang), list[SourceError]()

    def readable() -> Iterator[Result | Report]:
        for found in read_results(path.expanduser()):
            if isinstance(found, SourceError):
                faults.append(found)
            else:
                yield found

    with Store(app.folder) as store:
        done = imports.add_all(store, readable())
    if not (done or faults):
        raise SourceError(path, "holds no results (<skill>/<time>_auto.json, _manual.json or lines of JSON)")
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
    type=click.Choice([_FOLDER, "jsonl", "csv"], case_sensitive=False),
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
    form = form or (_format_of(dest) if dest else "otlp")
    counts, kept = Counter(uses=0, evaluations=0), list[str]()
    with Store(app.folder) as store:
        skills = imports.exported_skills(store, skill)
        if skill and not skills:
            raise SkillgaugeError(
                "there are no results for {skill!r}; `skillgauge skills` lists the names", skill=skill
            )
        records = _records(store, skills, app.lang, counts, evaluations=form == _FOLDER)
        if dest is None:
            counts["events"] = otlp.send(url or "", records)
        elif form == _FOLDER:
            folder = ResultsFolder(dest.expanduser())
            folder.write(records, labels.iso(store.get("last_sweep") or time.time()))
            kept = folder.kept
        else:
            (tables.write_csv if form == "csv" else tables.write_jsonl)(dest.expanduser(), records)
    if as_json:
        print_json(format=form, path=dest, **counts, kept=kept)
    elif dest is None:
        say(app.tr("Sent {events} event(s) for {uses} use(s).", **counts))
    else:
        say(app.tr("Exported {uses} use(s) and {evaluations} evaluation(s) to {path}", path=dest, **counts))
        if kept:
            names = ", ".join(kept[:5]) + (", …" if kept[5:] else "")
            say(app.tr("Left {count} file(s) of yours unchanged: {names}", count=len(kept), names=names))


def _format_of(dest: Path) -> str:
    if dest.suffix.lower() in _MISLEADING:
        raise SkillgaugeError(
            "can't write {suffix} files; end the name in .jsonl or .csv, or give --format", suffix=dest.suffix
        )
    return _BY_SUFFIX.get(dest.suffix.lower(), _FOLDER)


def _records(
    store: Store, skills: list[str], lang: Lang, counts: Counter[str], *, evaluations: bool
) -> Iterator[Json]:
    for skill in skills:
        for record in exported_uses(store, skill, lang):
            counts["uses"] += 1
            yield record
        for record in exported_evaluations(store, skill) if evaluations else ():
            counts["evaluations"] += 1
            yield record
