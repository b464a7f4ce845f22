"""Checks each link from the agent to the chat, and names the fix."""

import time
from collections import deque
from collections.abc import Container, Iterator
from pathlib import Path

from skillgauge.errors import SkillgaugeError, message_of
from skillgauge.redact import excerpt, redact
from skillgauge.sources import find_homes
from skillgauge_cli.context import App
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.hermes import in_container, older_hook
from skillgauge_cli.setup.homes import installed_for, installed_homes
from skillgauge_cli.setup.part import Check, Part, run_install
from skillgauge_cli.setup.plan import NAMES, agent_homes, cron_home, hermes_homes, home_parts
from skillgauge_cli.setup.push import check_push
from skillgauge_cli.setup.service import Service
from store.database import Store
from store.registry import QueueHealth, oddities, queue_health

MAX_LAG_SECONDS = 20 * 60
PROBLEMS_SHOWN = 5


def diagnose(app: App) -> list[Check]:
    return [
        *_histories(app),
        *_guarded(app, "set-up", _set_up(app)),
        *_guarded(app, "database", _database(app)),
    ]


def _guarded(app: App, name: str, checks: Iterator[Check]) -> Iterator[Check]:
    try:
        yield from checks
    except (SkillgaugeError, OSError) as error:
        yield Check(
            name, "failed", redact(message_of(error, app.lang)), app.tr("Repair that file, then check again.")
        )


def _histories(app: App) -> Iterator[Check]:
    installed = installed_homes(app)
    for source in find_homes(app.settings):
        relied_on = source.agent == "hermes" or source.path in installed
        deque(source.revisions(), maxlen=0)
        if not source.problems:
            yield Check("history", "ok", str(source.path))
        for problem in sorted(source.problems, key=lambda problem: not problem.serious)[:PROBLEMS_SHOWN]:
            detail = redact(problem.said(app.lang))
            repair = app.tr("Repair that file, then check again.")
            fix = repair if problem.serious else app.tr("Nothing needs repair: all that can be read is read.")
            yield Check("history", "failed" if problem.serious and relied_on else "warning", detail, fix)


def _set_up(app: App) -> Iterator[Check]:
    installed, with_cron = installed_homes(app), installed_for(app, "hermes")
    contained = {home: check for home in hermes_homes(app) if (check := in_container(app, home))}
    yield from contained.values()
    agents = {home: entry.agent for home, entry in installed.items() if home not in contained}
    if agents:
        yield from _installed_parts(app, agents, [home for home in with_cron if home not in contained])
        yield from _hermes_gaps(app, agents, contained)
    elif _main_agent(app) == "hermes" and not contained:
        yield Check("set-up", "failed", app.tr("skillgauge is not set up in any home."), run_install(app))
    yield from _missing_turn_hooks(app, agents)


def _installed_parts(app: App, agents: dict[Path, str], with_cron: list[Path]) -> Iterator[Check]:
    """Each home's parts, the service, and what carries the news: Hermes's cron job, or else a push."""
    parts: list[Part] = [part for home, agent in agents.items() for part in home_parts(app, home, agent)]
    if with_cron:
        parts += [CronJob(app, cron_home(app, with_cron) or with_cron[0]), Service(app)]
    else:
        parts.append(Service(app, _main_agent(app)))
    for part in parts:
        yield from _guarded(app, part.name, part.check())
    if not with_cron:
        yield check_push(app)
    yield from filter(None, (_job_cannot_start(app, home) for home in with_cron))


def _hermes_gaps(app: App, installed: Container[Path], contained: Container[Path]) -> Iterator[Check]:
    """The Hermes homes outside containers that have an older hook, or none."""
    for home in hermes_homes(app):
        if home in contained:
            continue
        if older := older_hook(app, home):
            yield older
        if home not in installed:
            detail = app.tr("{home} has no hook or plugin.", home=home)
            yield Check("set-up", "warning", detail, run_install(app, home))


def _missing_turn_hooks(app: App, installed: Container[Path]) -> Iterator[Check]:
    for agent in NAMES:
        for home in agent_homes(app, agent):
            if agent != "hermes" and home not in installed:
                detail = app.tr("{home} has no turn-end hook.", home=home)
                yield Check("set-up", "warning", detail, run_install(app, agent=agent))


def _main_agent(app: App) -> str:
    """The agent to name in a fix: one that is set up or else present, Hermes first."""
    agents = (name for homes in (installed_for, agent_homes) for name in NAMES if homes(app, name))
    return next(agents, "hermes")


def _job_cannot_start(app: App, home: Path) -> Check | None:
    """The cron script always exits 0, so Hermes calls such a run a success."""
    if not CronJob(app, home).script.with_suffix(".fault").exists():
        return None
    fix = app.tr(
        "Run `skillgauge install`, and check again after the job's next run. If Hermes runs in a container, "
        "install there: see docs/setup.md."
    )
    return Check("cron", "failed", app.tr("At its last run the job could not start skillgauge."), fix)


def _database(app: App) -> Iterator[Check]:
    file = app.folder / "skillgauge.db"
    if not file.exists():
        yield from _no_database(app, file)
        return
    with Store(app.folder) as store:
        health = queue_health(store, time.time())
        passed_over = {source.path: oddities(store, str(source.path)) for source in find_homes(app.settings)}
    yield Check("database", "ok", str(file))
    yield from (_passed_over(app, home, counts) for home, counts in passed_over.items() if counts)
    yield from _queue(app, health)


def _no_database(app: App, file: Path) -> Iterator[Check]:
    """Nothing is said where the only set-up is inside a container, which has its own."""
    agent = _main_agent(app)
    elsewhere = any(in_container(app, home) for home in hermes_homes(app))
    if elsewhere and not installed_homes(app):
        return
    needed = agent == "hermes" or installed_homes(app)
    detail = app.tr("{path} is missing", path=file)
    yield Check("database", "failed" if needed else "warning", detail, run_install(app, agent=agent))


def _passed_over(app: App, home: Path, counts: dict[str, int]) -> Check:
    kinds = excerpt(", ".join(f"{kind}: {count}" for kind, count in counts.items()), 400)
    detail = app.tr(
        "Records passed over in {home}: {n} ({kinds})", home=home, n=sum(counts.values()), kinds=kinds
    )
    fix = app.tr("The rest was read. A newer skillgauge may know these kinds.")
    return Check("records", "warning", detail, fix)


def _queue(app: App, health: QueueHealth) -> Iterator[Check]:
    """Sessions that wait too long or can't be scored, and inlets that have never reported."""
    tr = app.tr
    if health.lag_seconds and health.lag_seconds > MAX_LAG_SECONDS:
        detail = tr("Sessions have waited {n} minutes to be scored.", n=round(health.lag_seconds / 60))
        yield Check("queue", "failed", detail, tr("Run: {command}", command="skillgauge scan"))
    if health.parked:
        cause = excerpt(health.parked[0].error)
        detail = tr(
            "Sessions that can't be scored: {n}. The first: {cause}", n=len(health.parked), cause=cause
        )
        yield Check("queue", "warning", detail, tr("Run: {command}", command="skillgauge status"))
    if installed_for(app, "hermes"):
        for inlet in ("hook", "plugin"):
            if inlet not in health.last_heard:
                fix = tr("If Hermes has had a turn since install, run: hermes gateway restart")
                yield Check(inlet, "warning", tr("It has reported no turn yet."), fix)
