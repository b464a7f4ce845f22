"""The flags that the lab's commands share, and the lab as it speaks to a terminal."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from daemon.lab_history import cost_of_a_use
from skillgauge.judge import Judge
from skillgauge.lab.laboratory import LabFlags, Laboratory
from skillgauge.wording import Note
from skillgauge_cli.context import App
from skillgauge_cli.output import has_terminal, progress, warn

_OPTIONS = (
    click.option(
        "--agent", type=click.Choice(["hermes", "claude-code", "codex", "command"]), help="The agent to run."
    ),
    click.option("--model", help="Instead of the agent's own."),
    click.option("--jobs", type=click.IntRange(1, 64), help="Runs at a time."),
    click.option(
        "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="For one run."
    ),
    click.option(
        "--budget", type=click.FloatRange(0), metavar="USD", help="No run starts once this is spent."
    ),
    click.option("--yes", "-y", is_flag=True, help="Run the agent unasked. Needed with no terminal."),
    click.option("--fresh", is_flag=True, help="Don't resume an experiment that was cut short."),
)
_SETTINGS = ("agent", "model", "jobs", "timeout", "budget")
FILE = click.Path(dir_okay=False, path_type=Path)
CASES = click.Path(path_type=Path)  # A file, or a folder of `claude plugin eval` cases.
queue_option = click.option("--queue", is_flag=True, help="Have the team's workers make the runs.")


def lab_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as one argument, `flags`, with any `--queue`."""

    @wraps(command)
    def gathered(*, yes: bool, fresh: bool, queue: bool = False, **options: Any) -> None:
        overrides = {name: value for name in _SETTINGS if (value := options.pop(name)) is not None}
        command(flags=LabFlags(overrides, yes, fresh, queue), **options)

    wrapped: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        wrapped = option(wrapped)
    return wrapped


def laboratory(app: App, flags: LabFlags, judge: Judge | None = None) -> Laboratory:
    def confirm(question: Note) -> None:
        click.confirm(question.render(app.lang), abort=True, err=True)

    return Laboratory(
        app.folder,
        app.settings,
        flags,
        judge,
        tell=lambda news: warn(news.render(app.lang)),
        confirm=confirm if has_terminal() else None,
        progress=lambda label: progress(label.render(app.lang)),
        cost_of_a_use=partial(cost_of_a_use, app.folder),
    )
