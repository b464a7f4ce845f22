"""Runs one trial, and reads it with the same code that reads real history."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from math import inf
from pathlib import Path
from threading import Event

from skillgauge.errors import SourceError
from skillgauge.lab import agents
from skillgauge.lab.scratch import LONGEST_OUTPUT, Scratch
from skillgauge.lab.trial import Files, Run, Trial, read_outputs, write_files
from skillgauge.prices import Prices
from skillgauge.redact import excerpt, printable, redact
from skillgauge.results import Measured
from skillgauge.scoring.grading import Baseline
from skillgauge.scoring.measure import measure
from skillgauge.scoring.spend import usd_of
from skillgauge.session import Session, Turn
from skillgauge.settings import Settings
from skillgauge.sources import conversations, open_path
from skillgauge.wording import note


def execute(trial: Trial, settings: Settings, stop: Event | None = None) -> Run:
    lab = settings.lab
    with Scratch() as scratch:
        root = scratch.folder
        user, workdir = root / "user", Path(trial.workdir) if trial.workdir else root / "work"
        subject = trial.skills[-1].name if trial.skills else None
        home = agents.home_in(user, lab)
        launch = agents.plan(
            lab, agents.Place(home, workdir, trial.prompt, trial.model or lab.model, subject)
        )
        write_files(home, launch.files)
        write_files(workdir, trial.inputs)
        for skill in trial.skills:
            write_files(home / "skills" / re.sub(r"[^\w-]", "_", skill.name), skill.files)
        run = Run("ok", started_at=time.time())
        code, seconds = scratch.run(
            launch.arguments,
            workdir,
            launch.env,
            lab.timeout,
            stdin=launch.stdin,
            stop=stop,
            containers=launch.containers,
        )
        run.seconds = round(seconds, 3)
        run.answer, errors = scratch.printed("stdout"), scratch.printed("stderr")
        _read_transcripts(run, user, settings)
        if code is None:
            run.status, run.reason = "timeout", note("stopped after {seconds:.0f} s", seconds=run.seconds)
        elif code and run.status == "ok":
            said = excerpt(" ".join(f"{run.answer}\n{errors}".strip().splitlines()[-3:]), 300)
            run.status = "broken"
            run.reason = note("the agent exited with {code}: {error}", code=code, error=said)
        # In a fresh folder all is the run's, even a file that was unpacked with an old date.
        since = (root / "stdin").stat().st_mtime_ns if trial.workdir else None
        _keep_outputs(run, workdir, since, trial.inputs)
    return run


def _keep_outputs(run: Run, workdir: Path, since: int | None, inputs: Files) -> None:
    try:
        made = read_outputs(workdir, since)
    except SourceError as error:
        run.status, run.reason = "broken", note("its outputs can't be kept: {error}", error=error.cause)
    else:
        run.outputs = {name: content for name, content in made.items() if inputs.get(name) != content}


def _read_transcripts(run: Run, user: Path, settings: Settings) -> None:
    """Fills in what they show. With none that can be read, the run stays as the agent printed it."""
    try:
        sessions = list(_sessions_in(user))
    except SourceError:
        return
    if not sessions:
        return
    main, last = sessions[0], sessions[0].turns[-1]
    turns = [turn for session in sessions for member in session.family() for turn in member.turns]
    calls = [call for turn in turns for call in turn.calls()]
    run.model = main.model
    run.answer = redact(printable(last.answer[:LONGEST_OUTPUT]))
    run.loaded = _skills_loaded(turns)
    run.tool_calls = dict(Counter(call.tool for call in calls))
    run.tool_errors = sum(call.status == "error" for call in calls)
    run.total_tokens, run.cost_usd = _tokens_and_cost(turns, main, Prices(settings.prices))
    run.uses = _graded_uses(sessions, settings)
    if last.ending == "died":
        run.status = "broken"
        run.reason = note("the provider failed: {error}", error=excerpt(last.error or "?"))


def _sessions_in(user: Path) -> Iterator[Session]:
    for source in open_path(user):
        yield from (session for session in conversations(source, whole=True) if session.turns)


def _skills_loaded(turns: list[Turn]) -> list[str]:
    """Each once: those that came with a prompt, and then those that were called for."""
    loads = [load for turn in turns for load in turn.loads]
    for turn in turns:
        loads += [load for call in turn.calls() for load in call.loads]
    return list(dict.fromkeys(load.name for load in loads if load.text is not None))


def _tokens_and_cost(turns: list[Turn], main: Session, prices: Prices) -> tuple[int | None, float | None]:
    """One reply without a price leaves the whole cost unknown."""
    billed = [(reply, reply.tokens) for turn in turns for reply in turn.replies if reply.tokens]
    total = sum(tokens.total for _, tokens in billed) or None
    costs = [usd_of(reply, tokens, main, prices) for reply, tokens in billed]
    if not costs or None in costs:
        return total, None
    return total, round(sum(filter(None, costs)), 6)


def _graded_uses(sessions: list[Session], settings: Settings) -> list[Measured]:
    """Each is graded on its own, with no history behind it."""
    uses = [measured for session in sessions for measured in measure(session, settings, idle=inf).uses]
    for measured in uses:
        measured.use.skill, measured.use.trigger = measured.use.skill_name, "lab"
        if not measured.use.skipped:
            Baseline().grade(measured.use)
    return uses
