"""`skillgauge history`."""

from pathlib import Path

import click

from daemon.copies import exact_copy
from daemon.examining import examine
from daemon.restoring import pick_seen, restore
from skillgauge.skills.copies import Copies
from skillgauge.wording import Lang
from skillgauge_cli.context import App
from skillgauge_cli.documents import chosen_form, deliver, document_options
from skillgauge_cli.lookup import find_skill
from skillgauge_cli.machines import machine_option, reading
from skillgauge_cli.output import say, warn
from skillgauge_cli.version_history import version_history
from skillgauge_cli.version_report import history_blocks, history_fields
from store.alerts import list_alerts
from store.history import texts_of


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
        version = pick_seen([entry.version for entry in entries], texts, wanted) if wanted else None
        copy = exact_copy(store, key, version) if version and output else None
    if not version:
        deliver(
            app,
            chosen_form(form, output, as_json),
            output,
            lambda: list(history_blocks(app, key, entries, alerts)),
            lambda: history_fields(key, entries, alerts, app.lang),
        )
        return
    text = texts.get(version.digest, "")
    if as_json:
        deliver(app, "json", output, list, lambda: {"skill_name": key, "version": version.id, "text": text})
    elif output:
        saved, has_other_scripts = restore(Copies(app.folder), version, copy, output)
        click.echo(saved.message.render(app.lang), err=True)
        if has_other_scripts:
            warn(
                app.tr(
                    "Only SKILL.md was put back. The scripts beside it are not those that this version had."
                )
            )
    else:
        say(text)
        warn(app.tr("This text is for reading. To get the exact file back, add -o FILE."))
