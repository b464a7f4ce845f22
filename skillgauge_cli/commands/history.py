"""`skillgauge history`."""

import math
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from daemon.copies import exact_copy
from daemon.examining import examine
from skillgauge import files, labels
from skillgauge.errors import SkillgaugeError
from skillgauge.reports.blocks import Block, Bullets, Diff, Heading, Table, Text
from skillgauge.results import Alert
from skillgauge.skills.catalog import scripts_digest
from skillgauge.skills.copies import Copies
from skillgauge.skills.snapshot import Copy
from skillgauge.trends.alert import alert_detail, alert_json
from skillgauge.trends.versions import Version, pick_version, scripts_of
from skillgauge.wording import Lang, note
from skillgauge_cli.context import App
from skillgauge_cli.documents import chosen_form, deliver, document_options
from skillgauge_cli.lookup import find_skill
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import say, warn
from skillgauge_cli.version_history import Entry, version_history
from store.alerts import list_alerts
from store.history import texts_of

_MOST_DIFFS = 10
_NEVER_SEEN = note("no sweep saw it installed, or its copy has since been dropped")


@click.command()
@click.argument("skill")
@click.option(
    "--show",
    "wanted",
    metavar="VERSION",
    help="A version's id, declared version or #N. Prints its text, or with -o writes its exact SKILL.md.",
)
@machine_option
@document_options
def history(
    machine: str | None,
    skill: str,
    wanted: str | None,
    form: str | None,
    output: Path | None,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Show each version of a skill as it ran, with its diff and figures."""
    app = App.load(lang)
    with reading(app, machine) as store:
        key, _ = find_skill(app, store, skill)
        examine(store)
        entries, texts, alerts = version_history(store, key), texts_of(store, key), list_alerts(store, key)
        version = _pick(entries, texts, wanted) if wanted else None
        copy = exact_copy(store, key, version) if version and output else None
    if not version:
        deliver(
            app,
            chosen_form(form, output, as_json),
            output,
            lambda: list(_blocks(app, key, entries, alerts)),
            lambda: {
                "skill_name": key,
                "versions": [_fields(e, app.lang) for e in entries],
                "alerts": [alert_json(a, app.lang) for a in alerts],
            },
        )
        return
    text = texts.get(version.digest, "")
    if as_json:
        deliver(app, "json", output, list, lambda: {"skill_name": key, "version": version.id, "text": text})
    elif output:
        _restore(app, version, copy, output)
    else:
        say(text)
        warn(app.tr("This text is for reading. To get the exact file back, add -o FILE."))


def _pick(entries: list[Entry], texts: dict[str, str], wanted: str) -> Version:
    known = [entry.version for entry in entries]
    only_read = [
        Version(digest[:8], digest, None, []) for digest in texts if all(v.digest != digest for v in known)
    ]
    return pick_version(known + only_read, wanted)


def _restore(app: App, version: Version, copy: Copy | None, output: Path) -> None:
    """The stored text won't do: it is masked, and lacks paths, line ends and maybe front matter."""
    tr = app.tr
    if copy is None or "SKILL.md" not in copy.files:
        why = copy.left_out["SKILL.md"] if copy else _NEVER_SEEN
        raise SkillgaugeError(
            tr(
                "Nothing was written: there is no exact copy of version {version}, since {why}. Without -o, "
                "--show prints its text for reading.",
                version=version.id,
                why=why.render(app.lang),
            )
        )
    private = not copy.files["SKILL.md"].mode & stat.S_IROTH
    saved = files.save(output, Copies(app.folder).read(copy, "SKILL.md"), private=private)
    click.echo(saved.message.render(app.lang), err=True)
    ran_with = scripts_of(version) or copy.scripts
    if output.name == "SKILL.md" and ran_with not in (None, scripts_digest(str(output.parent), math.inf)):
        warn(tr("Only SKILL.md was put back. The scripts beside it are not those that this version had."))


def _fields(entry: Entry, lang: Lang) -> dict[str, Any]:
    version = entry.version
    return {
        "version": version.id,
        "skill_digest": version.digest,
        "skill_version": version.declared,
        "first_used": labels.iso(version.points[0].started_at),
        "last_used": labels.iso(version.points[-1].started_at),
        "changed_by": entry.changed_by.render(lang) if entry.changed_by else None,
        "diff": entry.diff,
        **structs.asdict(entry.figures),
        "improvement_rate": entry.improvement,
    }


def _blocks(app: App, key: str, entries: list[Entry], alerts: list[Alert]) -> Iterator[Block]:
    tr = app.tr
    yield Heading(key, 1)
    if not entries:
        yield Text(tr("No version of this skill has a scored use yet."))
        return
    head = [
        tr("Version"),
        tr("First ran"),
        tr("Uses"),
        tr("Success (95% interval)"),
        tr("Score"),
        "±",
        "CPSR",
        tr("Off path"),
    ]
    rows = [
        [
            f"#{number} {e.version.id} {e.version.declared or ''}",
            labels.local_time(e.version.points[0].started_at),
            str(e.figures.uses),
            labels.success(e.figures),
            labels.score(e.figures.overall_score),
            labels.UNKNOWN if e.improvement is None else f"{e.improvement:+.1f}",
            labels.usd(e.figures.cpsr),
            labels.percent(e.figures.deviation_rate),
        ]
        for number, e in enumerate(entries, start=1)
    ]
    yield Table(head, rows, range(2, 8))
    if alerts:
        yield Bullets([alert_detail(alert, app.lang) for alert in reversed(alerts)])
    for number, entry in list(enumerate(entries, start=1))[-_MOST_DIFFS:]:
        if entry.changed_by:
            yield Heading(f"#{number} {entry.version.id}", 3)
            yield Text(tr("Changed by: {who}", who=entry.changed_by.render(app.lang)))
            yield (
                Diff(entry.diff) if entry.diff else Text(tr("Only its scripts, or a masked secret, changed."))
            )
    if len(entries) > 1:
        yield Text(
            tr(
                "To get the file before back: skillgauge history {skill} --show {version} -o FILE",
                skill=labels.shell_word(key),
                version=entries[-2].version.id,
            )
        )
