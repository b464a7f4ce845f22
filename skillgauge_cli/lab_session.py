"""What the lab's commands share: their flags, the budget shown first, the progress bar, and resuming."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from itertools import count
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct, structs

from skillgauge.errors import SkillgaugeError
from skillgauge.lab import agents
from skillgauge.lab.execution import execute
from skillgauge.lab.runner import Runner
from skillgauge.lab.scratch import unwinding_on_signals
from skillgauge.reports import labels
from skillgauge.settings import Lab
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge_cli.context import App
from skillgauge_cli.lookup import find_skill
from skillgauge_cli.output import progress, warn
from store.database import Store
from store.health import used_skills

if TYPE_CHECKING:
    from skillgauge.lab.queue import Queue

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
queue_option = click.option("--queue", is_flag=True, help="Have the team's workers make the runs.")


class LabFlags(Struct):
    overrides: dict[str, Any]
    yes: bool
    fresh: bool
    queue: bool = False

    def applied_to(self, app: App) -> Lab:
        return structs.replace(app.settings.lab, **self.overrides)


def lab_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as one argument, `lab`, with any `--queue`."""

    @wraps(command)
    def gathered(*, yes: bool, fresh: bool, queue: bool = False, **options: Any) -> None:
        overrides = {name: value for name in _SETTINGS if (value := options.pop(name)) is not None}
        command(lab=LabFlags(overrides, yes, fresh, queue), **options)

    wrapped: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        wrapped = option(wrapped)
    return wrapped


def skill_on_disk(app: App, store: Store, typed: str) -> tuple[str, SkillFile]:
    key, file = find_skill(app, store, typed)
    if not file or not file.text:
        raise SkillgaugeError(f"{key} is not installed, or its SKILL.md can't be read; give its folder")
    return key, file


@contextmanager
def _open_queue(app: App, flags: LabFlags) -> Iterator["Queue | None"]:
    if not flags.queue:
        yield None
        return
    from skillgauge.lab.queue import Queue

    url, agent = app.settings.team.server_url(), flags.overrides.get("agent")
    with Queue(url, agent, app.settings.lab.agent, lambda news: warn(news.render(app.lang))) as queue:
        yield queue


@contextmanager
def open_lab(
    app: App, flags: LabFlags, experiment: str, runs: int, *, skill: str | None = None
) -> Iterator[Runner]:
    """`experiment` names what may be resumed, `runs` is the most that will be made, and `skill` is a key."""
    sandbox = None if flags.queue else agents.check(flags.applied_to(app)).sandbox
    if not flags.yes and not (sys.stdin and sys.stdin.isatty()):
        raise SkillgaugeError(
            app.tr(
                "Nothing was run: the agent would really carry out up to {runs} request(s), and there is no "
                "terminal to ask on. Give --yes to go ahead.",
                runs=runs,
            )
        )
    with (
        unwinding_on_signals(),
        _open_queue(app, flags) as queue,
        _session(app, flags, queue, experiment, runs, skill, sandbox) as runner,
    ):
        yield runner


@contextmanager
def _session(
    app: App,
    flags: LabFlags,
    queue: "Queue | None",
    experiment: str,
    runs: int,
    skill: str | None,
    sandbox: str | None,
) -> Iterator[Runner]:
    lab = flags.applied_to(app)
    if queue:
        lab = structs.replace(lab, agent=queue.agent)
        experiment += " --queue"  # The workers' settings are not this machine's, so the runs don't mix.

    def width() -> int:
        return min(queue.width(), flags.overrides.get("jobs") or queue.width()) if queue else lab.jobs

    journal = app.folder / "lab" / digest(experiment, lab.agent, lab.model, lab.command)
    with Store(app.folder) as store:
        health = used_skills(store, skill).get(skill) if skill else None
    each = health.cost_usd / health.uses if health and health.cost_usd else None
    done = 0 if flags.fresh else len(list(journal.glob("*.json")))
    plan = {
        "runs": max(runs - done, 0),
        "agent": lab.agent,
        "jobs": width(),
        "usd": labels.usd(each * max(runs - done, 0)) if each else app.tr("unknown"),
        "budget": lab.budget,
    }
    warn(
        app.tr(
            "Up to {runs} run(s) of {agent} on the team's workers, {jobs} at a time for now. Likely cost by "
            "this skill's history: {usd}. No run starts once ${budget:.2f} is spent; a model with no price "
            "can't be counted.",
            **plan,
        )
        if queue
        else app.tr(
            "Up to {runs} run(s) of {agent}, {jobs} at a time. Likely cost by this skill's history: {usd}. "
            "No run starts once ${budget:.2f} is spent; a model with no price can't be counted.",
            **plan,
        )
    )
    if sandbox:
        warn(app.tr("The agent's commands run in its sandbox ({setting}).", setting=sandbox))
    elif not queue:
        warn(app.tr("The agent's commands run on this machine."))
    if done:
        warn(app.tr("Resuming: {count} run(s) are done. --fresh starts again.", count=done))
    if not flags.yes:
        click.confirm(app.tr("Go ahead?"), abort=True, err=True)
    if flags.fresh:
        shutil.rmtree(journal, ignore_errors=True)
    with progress(app.tr("Running")) as advance:
        finished = count(1)
        advance(0, runs)
        runner = Runner(
            structs.replace(app.settings, lab=lab),
            journal,
            advance=lambda: advance(next(finished), runs),
            executor=queue.execute if queue else execute,
            width=width,
        )
        if queue:
            queue.refusal = runner.refusal
        yield runner
    if runner.spent:
        warn(app.tr("Spent {usd}.", usd=labels.usd(runner.spent)))
    if runner.unmeasured:
        warn(
            app.tr(
                "{count} run(s) were not measured. The same command again repeats only those.",
                count=runner.unmeasured,
            )
        )
    else:
        shutil.rmtree(journal, ignore_errors=True)
