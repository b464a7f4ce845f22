"""Takes a skill off one of Hermes's scheduled jobs, through Hermes's own command where that can be found."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock

from skillgauge import files
from skillgauge.errors import SourceError
from skillgauge.fixes.plan import Brief, JobEdit, Plan, RefusedError, changed_meanwhile
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import split_name
from skillgauge.sources.base import MAX_RECORD_BYTES
from skillgauge.wording import note

Job = dict[str, Any]

_PATIENCE = 120
_BRIEF = ("skills", "skill", "prompt")
_ON_DEMAND = 'If there is work to do, first load the skill "{name}" with skill_view.'


def plan_detach(key: str, name: str, job_name: str, homes: Iterable[Path], *, on_demand: bool) -> Plan:
    """`on_demand` has the prompt name the skill instead, since a run that finds work may need it."""
    title = note("Take {skill} off the job “{job}”", skill=key, job=job_name)
    plan = Plan(action="fix", title=title, skills=[key])
    for path in (home / "cron" / "jobs.json" for home in homes):
        for job in carrying(path, name):
            if job_name not in (job.get("name"), job.get("id")):
                continue
            before = _brief(job)
            after = _without(before, name, on_demand=on_demand)
            plan.edits.append(JobEdit(str(path), str(job.get("id")), job_name, before, after))
            if not before.prompt.strip() and not after.skills:
                plan.refusal = note("The job has no prompt of its own, so it would have nothing left to do.")
            elif on_demand and not _can_load_skills(job):
                plan.refusal = note("The job lacks the `skills` toolset, so it could not load the skill.")
    if not plan.edits:
        raise RefusedError(
            note("{skill} is not attached to a job “{job}” on this machine.", skill=key, job=job_name)
        )
    return plan


def _without(brief: Brief, name: str, *, on_demand: bool) -> Brief:
    """The brief with this skill no longer attached. With `on_demand` its prompt names the skill, once."""
    own = [one for one in brief.skills if split_name(one)[1] == name]
    others = [one for one in brief.skills if one not in own]
    if on_demand and (line := _ON_DEMAND.format(name=own[0])) not in brief.prompt:
        return Brief(others, f"{brief.prompt.rstrip()}\n\n{line}".lstrip())
    return Brief(others, brief.prompt)


def _can_load_skills(job: Job) -> bool:
    """A job that lists no toolsets has them all."""
    toolsets = job.get("enabled_toolsets")
    return not toolsets or "skills" in toolsets


def carrying(path: Path, name: str) -> list[Job]:
    """The jobs that a skill is attached to."""
    return [job for job in _jobs(_load(path)) if any(split_name(s)[1] == name for s in _brief(job).skills)]


def needing(path: Path, name: str) -> list[Job]:
    """The jobs that carry a skill, or whose prompt loads it on demand."""
    before, _, after = _ON_DEMAND.partition("{name}")
    loads = re.compile(rf'{re.escape(before)}(?:[^"\n]*[/:])?{re.escape(name + after)}')
    return [*carrying(path, name), *(job for job in _jobs(_load(path)) if loads.search(_brief(job).prompt))]


def brief_now(edit: JobEdit) -> Brief | None:
    """None if the job is gone."""
    return next((_brief(job) for job in _jobs(_load(Path(edit.path))) if job.get("id") == edit.job_id), None)


def change_job(edit: JobEdit) -> None:
    hermes = shutil.which("hermes")
    if hermes and not hermes.lower().endswith((".bat", ".cmd")):  # These would read a prompt as commands.
        _have_hermes_change(hermes, edit)
        return
    path = Path(edit.path)
    with lock_of(path):
        stored = _load(path)
        if brief_now(edit) != edit.before:
            raise RefusedError(changed_meanwhile(edit.path))
        for job in (job for job in _jobs(stored) if job.get("id") == edit.job_id):
            skills = edit.after.skills
            job.update(skills=skills, skill=next(iter(skills), None), prompt=edit.after.prompt)
        files.save(path, json.dumps(stored, indent=2).encode())


def differ_only_in_briefs(before: bytes, after: bytes, job_ids: Collection[str]) -> bool:
    """Whether two lists of jobs are the same apart from what these jobs hand to the agent."""
    old, new = (
        [
            {k: v for k, v in job.items() if job.get("id") not in job_ids or k not in _BRIEF}
            for job in _jobs(json.loads(content, strict=False))
        ]
        for content in (before, after)
    )
    return old == new


def lock_of(path: Path) -> FileLock:
    """The one that Hermes takes to write its jobs."""
    return FileLock(path.with_name(".jobs.lock"), timeout=30)


def _have_hermes_change(hermes: str, edit: JobEdit) -> None:
    path = Path(edit.path)
    home = path.parent.parent
    # Unless told, Hermes goes from its main home on to the profile that is active.
    command = [hermes, *(["--profile", "default"] if (home / "active_profile").exists() else [])]
    command += ["cron", "edit", *([f"--skill={one}" for one in edit.after.skills] or ["--clear-skills"])]
    command += [f"--prompt={edit.after.prompt}"] * (edit.after.prompt != edit.before.prompt)
    files.back_up(path)
    try:
        done = subprocess.run(
            [*command, edit.job_id],
            env=os.environ | {"HERMES_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE,
        )
        said = (done.stderr + done.stdout).strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        said = f"no answer in {_PATIENCE} s"
    if brief_now(edit) != edit.after:
        raise RefusedError(note("`hermes cron edit` did not change the job: {cause}", cause=excerpt(said)))


def _load(path: Path) -> Any:
    try:
        return json.loads(read_text(path, MAX_RECORD_BYTES), strict=False) if path.exists() else {}
    except (ValueError, RecursionError) as error:
        raise SourceError(path, "not valid JSON: {error}", error=error) from None


def _jobs(stored: Any) -> list[Job]:
    jobs = stored.get("jobs") if isinstance(stored, dict) else stored
    return [job for job in jobs if isinstance(job, dict)] if isinstance(jobs, list) else []


def _brief(job: Job) -> Brief:
    """Older jobs have one `skill`."""
    skills = job.get("skills") or job.get("skill") or []
    return Brief([*map(str, skills if isinstance(skills, list) else [skills])], str(job.get("prompt") or ""))
