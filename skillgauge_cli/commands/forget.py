"""`skillgauge forget` and `skillgauge prune`."""

import time
from pathlib import Path

import click
from msgspec import structs

from daemon.forgetting import forget_sessions, prune_evidence
from skillgauge import labels
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, say
from store.database import Store


@click.command()
@click.argument("sessions", metavar="SESSION...", nargs=-1, required=True)
@report_options
def forget(sessions: tuple[str, ...], as_json: bool, lang: Lang | None) -> None:
    """Remove all that is held of a conversation, for good.

    It is not scored or imported again. The agent's own transcript is not touched.
    """
    app = App.load(lang)
    with Store(app.folder) as store:
        done = structs.asdict(forget_sessions(store, sessions, time.time()))
    if as_json:
        print_json(**done)
        return
    done["sessions"] = len(done["sessions"])
    say(
        app.tr(
            "Forgot {sessions} session(s): {uses} use(s), {evaluations} evaluation(s), {alerts} alert(s), "
            "{skill_texts} skill text(s).",
            **done,
        )
    )
    _say_removed(app, done["removed_files"])
    say(app.tr("The agent's own transcript, and any earlier export, still hold what they held."))


@click.command()
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 10_000),
    required=True,
    metavar="DAYS",
    help="Age of the uses.",
)
@report_options
def prune(days: int, as_json: bool, lang: Lang | None) -> None:
    """Drop the evidence of old uses, and keep their scores."""
    app, before = App.load(lang), time.time() - days * 86_400
    with Store(app.folder) as store:
        done = structs.asdict(prune_evidence(store, before))
    if as_json:
        print_json(**done, before=labels.iso(before))
        return
    say(
        app.tr(
            "Pruned the evidence of {uses} use(s) and {reported_turns} reported turn(s) from before {date}. "
            "Scores are kept.",
            date=labels.local_time(before),
            **done,
        )
    )
    _say_removed(app, done["removed_files"])


def _say_removed(app: App, files: list[Path]) -> None:
    for file in files:
        say(app.tr("Deleted {path}, which `rebuild` had set aside with a copy of it.", path=file))
