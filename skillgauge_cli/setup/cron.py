"""The Hermes cron job that runs `tick` and carries its news to chat.

The job is written to `cron/jobs.json` as Hermes's own command line does it: under Hermes's lock, in one
rename. That needs no `hermes` on the PATH, and is the same on every release.
"""

import json
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock
from msgspec import Struct

from skillgauge.errors import SkillgaugeError
from skillgauge.files import write
from skillgauge.redact import excerpt
from skillgauge_cli.context import App
from skillgauge_cli.setup.owned import Owned
from skillgauge_cli.setup.part import (
    Check,
    Files,
    bundled,
    check_files,
    read_text,
    run_install,
    save_text,
)

Job = dict[str, Any]

SCRIPT = "skillgauge_tick.py"
MINUTES = 10
HOME_CHANNEL = "origin"
"""Hermes sends the output of a job that no chat created to the first home channel that it knows."""
HOME_CHANNEL_SETTING = re.compile(r"^[^#\n]*(_HOME_(CHANNEL|ROOM|ADDRESS)|home_channel)\b", re.MULTILINE)


class CronJob(Struct, frozen=True):
    """A `deliver` or `notify` of None keeps what an earlier install chose."""

    app: App
    home: Path
    deliver: str | None = None
    notify: str | None = None
    name = "cron"
    script_name: ClassVar[str] = SCRIPT
    title: ClassVar[str] = "skillgauge"
    minutes: ClassVar[int] = MINUTES

    @property
    def script(self) -> Path:
        return self.home / "scripts" / self.script_name

    @property
    def jobs_file(self) -> Path:
        return self.home / "cron" / "jobs.json"

    def job(self) -> Job | None:
        return self._ours(self._load()["jobs"])

    def install(self) -> Iterator[str]:
        tr = self.app.tr
        with self._editing() as (jobs, notices):
            wrote = list(self._owned().put(tr("Wrote the cron script to {path}", path=self.script)))
            job = self._ours(jobs)
            before = dict(job or {})
            if job is None:
                jobs.append(job := _new_job(self.title, self.script_name, self.minutes))
            if not job.get("enabled", True):
                job.update(enabled=True, state="scheduled", paused_at=None, next_run_at=_now().isoformat())
            job["deliver"] = self.deliver or job.get("deliver") or HOME_CHANNEL
        yield from wrote
        if job != before:
            yield tr("Scheduled a job for every {n} minutes in {path}", n=self.minutes, path=self.jobs_file)
            yield from notices

    def remove(self) -> Iterator[str]:
        if self._owned().is_foreign():
            return
        if self.job():
            with self._editing() as (jobs, notices):
                jobs[:] = [job for job in jobs if job.get("script") != self.script_name]
            yield self.app.tr("Took the job out of {path}", path=self.jobs_file)
            yield from notices
        yield from self._owned().take()
        for suffix in (".fault", ".greeting"):
            if (path := self.script.with_suffix(suffix)).exists():
                path.unlink()
                yield self.app.tr("Removed {path}", path=path)

    def send_test_message(self) -> None:
        """By the very route that news takes: the script prints it, and the job is due now."""
        text = self.app.tr("skillgauge is set up. News about your skills will arrive here.")
        write(self.script.with_suffix(".greeting"), text.encode(), private=False)
        with self._editing() as (jobs, _):
            if job := self._ours(jobs):
                job["next_run_at"] = _now().isoformat()

    def check(self) -> Iterator[Check]:
        tr, fix = self.app.tr, run_install(self.app, self.home)
        job = self.job()
        if job is None:
            yield Check(self.name, "failed", tr("no job in {path}", path=self.jobs_file), fix)
            return
        files = self._files(self._link().get("complaint", ""))
        yield check_files(self.app, self.name, files, fix) or self._check_runs(job, fix)
        yield self.check_delivery()

    def check_delivery(self) -> Check:
        tr, job = self.app.tr, self.job() or {}
        target = job.get("deliver") or "local"
        fix = tr(
            "Send /sethome in the chat that should get news, or run: skillgauge install --deliver TARGET"
        )
        if target == "local":
            detail = tr("News is only saved in {path}.", path=self.home / "cron" / "output")
            return Check("delivery", "warning", detail, tr("Run: skillgauge install --deliver TARGET"))
        if error := job.get("last_delivery_error"):
            detail = tr("The last message was not delivered: {cause}", cause=excerpt(str(error)))
            return Check("delivery", "failed", detail, fix)
        if target == HOME_CHANNEL:
            if not self._has_home_channel():
                return Check("delivery", "warning", tr("Hermes has no home channel to send news to."), fix)
            target = tr("Hermes's home channel")
        if self.chosen_notify() == "all":
            return Check("delivery", "ok", tr("All news goes to {target}.", target=target))
        return Check("delivery", "ok", tr("Problems are reported to {target}.", target=target))

    def chosen_notify(self) -> str:
        return self.notify or ("all" if self._link().get("notify") == "all" else "problems")

    def command(self) -> list[str]:
        # -E and -P keep Hermes's packages and the user's scripts off our import path.
        command = [sys.executable, "-E", "-P", "-m", "skillgauge_cli", "tick"]
        return command if self.chosen_notify() == "all" else [*command, "--quiet"]

    def _ours(self, jobs: list[Job]) -> Job | None:
        return next((job for job in jobs if job.get("script") == self.script_name), None)

    def _check_runs(self, job: Job, fix: str) -> Check:
        tr = self.app.tr
        if not job.get("enabled", True):
            return Check(self.name, "failed", tr("the job is paused"), fix)
        if job.get("last_status") == "error":
            detail = tr("the last run failed: {cause}", cause=excerpt(str(job.get("last_error"))))
            return Check(
                self.name, "failed", detail, tr("Run: {command}", command="skillgauge tick --dry-run")
            )
        try:
            late = _now() - datetime.fromisoformat(str(job.get("next_run_at"))).astimezone()
        except ValueError:  # Hermes works out a missing time at its next pass.
            late = timedelta()
        if late > timedelta(minutes=self.minutes):
            detail = tr("the job is {n} minutes overdue", n=late // timedelta(minutes=1))
            return Check(self.name, "failed", detail, tr("The gateway runs it. Run: hermes gateway start"))
        return Check(self.name, "ok", tr("every {n} minutes, in {path}", n=self.minutes, path=self.jobs_file))

    def _has_home_channel(self) -> bool:
        settings = (read_text(self.app, self.home / name) for name in (".env", "config.yaml"))
        return any(map(HOME_CHANNEL_SETTING.search, (*os.environ, *settings)))

    def _complaint(self) -> str:
        return self.app.tr("skillgauge can't run ({cause}). Run `skillgauge doctor`.", cause="{cause}")

    def _owned(self) -> Owned:
        return Owned(self.app, self._files(self._complaint()), b'"skillgauge_cli')

    def _files(self, complaint: str) -> Files:
        notify = self.chosen_notify()
        link = {
            "command": self.command(),
            "folder": str(self.app.folder),
            "notify": notify,
            "complaint": complaint,
        }
        return {
            self.script.with_suffix(".json"): json.dumps(link, indent=1).encode(),
            self.script: bundled("hermes_hook", "tick.py"),
        }

    def _link(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.script.with_suffix(".json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):  # Ours, and written anew by install.
            return {}

    def _load(self) -> dict[str, Any]:
        try:
            stored = json.loads(read_text(self.app, self.jobs_file) or "{}", strict=False)
        except ValueError as error:
            message = self.app.tr("{path} is not valid JSON: {cause}", path=self.jobs_file, cause=error)
            raise SkillgaugeError(message) from None
        stored = {"jobs": []} | stored if isinstance(stored, dict) else {"jobs": stored}
        if not isinstance(stored["jobs"], list) or not all(isinstance(job, dict) for job in stored["jobs"]):
            raise SkillgaugeError(self.app.tr("{path} holds no list of jobs", path=self.jobs_file))
        return dict(stored)

    @contextmanager
    def _editing(self) -> Iterator[tuple[list[Job], list[str]]]:
        """The jobs, and a list that afterwards holds what to say of the backup."""
        notices: list[str] = []
        self.jobs_file.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self.jobs_file.with_name(".jobs.lock"), timeout=30):
            stored = self._load()
            before = json.dumps(stored)
            yield stored["jobs"], notices
            if json.dumps(stored) != before:
                text = json.dumps(stored | {"updated_at": _now().isoformat()}, indent=2)
                notices += save_text(self.app, self.jobs_file, text)


def _now() -> datetime:
    return datetime.now(UTC)


def _new_job(title: str, script: str, minutes: int) -> Job:
    display = f"every {minutes}m"
    return {
        "id": secrets.token_hex(6),
        "name": title,
        "prompt": "",
        "skills": [],
        "script": script,
        "no_agent": True,
        "schedule": {"kind": "interval", "minutes": minutes, "display": display},
        "schedule_display": display,
        "repeat": {"times": None, "completed": 0},
        "enabled": True,
        "state": "scheduled",
        "created_at": _now().isoformat(),
        "next_run_at": (_now() + timedelta(minutes=minutes)).isoformat(),
        "last_run_at": None,
        "origin": None,
    }
