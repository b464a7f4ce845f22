"""Runs one trial, and reads it with the same code that reads real history."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from math import inf
from pathlib import Path
from threading import Event

from skillgauge.errors import SourceError
from skillgauge.lab import agents
from skillgauge.lab.trial import Run, Trial, read_files, write_files
from skillgauge.prices import Prices
from skillgauge.redact import excerpt, printable, redact
from skillgauge.scoring.grading import Baseline
from skillgauge.scoring.measure import measure
from skillgauge.scoring.spend import usd_of
from skillgauge.session import Session
from skillgauge.settings import Settings
from skillgauge.sources import conversations, open_path
from skillgauge.wording import note

_LONGEST_ANSWER = 200_000
_LITTER = frozenset((".git", "__pycache__", "node_modules", ".venv"))


def execute(trial: Trial, settings: Settings, stop: Event | None = None) -> Run:
    lab = settings.lab
    with tempfile.TemporaryDirectory(prefix="skillgauge-lab-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        user, workdir = root / "user", Path(trial.workdir) if trial.workdir else root / "work"
        place = agents.Place(agents.home_in(user, lab), workdir, trial.prompt, trial.model or lab.model)
        launch = agents.prepare(lab, place)
        write_files(workdir, trial.inputs)
        for skill in trial.skills:
            write_files(place.home / "skills" / re.sub(r"[^\w-]", "_", skill.name), skill.files)
        (root / "stdin").write_text(launch.stdin, encoding="utf-8")
        run = Run("ok", started_at=time.time())
        began = time.monotonic()
        code = run_process(
            launch.arguments, root, workdir, _environment(user, settings), lab.timeout, stop or Event()
        )
        run.seconds = round(time.monotonic() - began, 3)
        run.answer, errors = (tail(root / name) for name in ("stdout", "stderr"))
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
            made = read_files(workdir, leave_out=_LITTER, newer_than=(root / "stdin").stat().st_mtime_ns - 1)
            run.outputs = {
                name: content for name, content in made.items() if trial.inputs.get(name) != content
            }
        except SourceError as error:
            run.status, run.reason = "broken", note("its outputs can't be kept: {error}", error=error.cause)
    return run


def _environment(user: Path, settings: Settings) -> dict[str, str]:
    """Keys stay. Whatever points at the user's folders is pointed at the throw-away one."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("XDG_", "SKILLGAUGE_", "HERMES_SESSION"))
    }
    for agent, variable in agents.HOME_VARIABLES.items():
        env[variable] = str(
            agents.home_in(user, settings.lab) if agent == settings.lab.agent else user / f".{agent}"
        )
    own = {
        "HOME": user,
        "USERPROFILE": user,
        "HERMES_BUNDLED_SKILLS": user / "none",
        "SKILLGAUGE_HOME": user / "data",
    }
    return env | {name: str(path) for name, path in own.items()} | {"PYTHONUTF8": "1"}


def run_process(
    arguments: list[str], root: Path, workdir: Path, env: dict[str, str], timeout: float, stop: Event
) -> int | None:
    """The exit code, or None if stopped. Its streams are files in `root`. Nothing it started outlives it."""
    deadline = time.monotonic() + timeout
    with (
        (root / "stdin").open("rb") as stdin,
        (root / "stdout").open("wb") as out,
        (root / "stderr").open("wb") as err,
    ):
        process = subprocess.Popen(
            arguments, stdin=stdin, stdout=out, stderr=err, cwd=workdir, env=env, start_new_session=True
        )
    while (code := process.poll()) is None and time.monotonic() < deadline and not stop.wait(0.05):
        pass
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        # First a chance to end the commands that it runs in groups of their own.
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(5)
    return code


def tail(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _LONGEST_ANSWER, 0))
        return redact(printable(stream.read().decode(errors="replace"))).strip()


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
    run.answer = redact(printable(last.answer[:_LONGEST_ANSWER]))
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
