"""Runs one trial, and reads it with the same code that reads real history."""

import re
import time
from collections import Counter
from math import inf
from pathlib import Path
from threading import Event

from skillgauge.errors import SourceError
from skillgauge.lab import agents
from skillgauge.lab.scratch import LONGEST_OUTPUT, Scratch
from skillgauge.lab.trial import Run, Trial, read_outputs, write_files
from skillgauge.prices import Prices
from skillgauge.redact import excerpt, printable, redact
from skillgauge.scoring.grading import Baseline
from skillgauge.scoring.measure import measure
from skillgauge.scoring.spend import usd_of
from skillgauge.session import Session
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
            run.status, run.reason = (
                "broken",
                note("the agent exited with {code}: {error}", code=code, error=said),
            )
        try:
            # In a fresh folder all is the run's, even a file that was unpacked with an old date.
            since = (root / "stdin").stat().st_mtime_ns if trial.workdir else None
            made = read_outputs(workdir, since)
            run.outputs = {
                name: content for name, content in made.items() if trial.inputs.get(name) != content
            }
        except SourceError as error:
            run.status, run.reason = "broken", note("its outputs can't be kept: {error}", error=error.cause)
    return run


def _read_transcripts(run: Run, user: Path, settings: Settings) -> None:
    try:
        sessions: list[Session] = [
            s for source in open_path(user) for s in conversations(source, whole=True) if s.turns
        ]
    except SourceError:
        return
    if not sessions:
        return
    members = [member for session in sessions for member in session.family()]
    turns = [turn for member in members for turn in member.turns]
    calls = [call for turn in turns for call in turn.calls()]
    loads = [
        *(load for turn in turns for load in turn.loads),
        *(load for call in calls for load in call.loads),
    ]
    run.loaded = list(dict.fromkeys(load.name for load in loads if load.text is not None))
    run.tool_calls, run.tool_errors = (
        dict(Counter(call.tool for call in calls)),
        sum(call.status == "error" for call in calls),
    )
    run.model, last, prices = sessions[0].model, sessions[0].turns[-1], Prices(settings.prices)
    run.answer = redact(printable(last.answer[:LONGEST_OUTPUT]))
    billed = [(reply, reply.tokens) for turn in turns for reply in turn.replies if reply.tokens]
    costs = [usd_of(reply, tokens, sessions[0], prices) for reply, tokens in billed]
    run.total_tokens = sum(tokens.total for _, tokens in billed) or None
    run.cost_usd = round(sum(cost or 0 for cost in costs), 6) if costs and None not in costs else None
    run.uses = [measured for session in sessions for measured in measure(session, settings, idle=inf).uses]
    for measured in run.uses:
        measured.use.skill, measured.use.trigger = measured.use.skill_name, "lab"
        if not measured.use.skipped:
            Baseline().grade(measured.use)
    if last.ending == "died":
        run.status, run.reason = (
            "broken",
            note("the provider failed: {error}", error=excerpt(last.error or "?")),
        )
