"""Makes a planned change whole or not at all, and plans the way back."""

import secrets
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec import structs

from skillgauge import files
from skillgauge.fixes import jobs
from skillgauge.fixes.journal import Journal, Made, Record
from skillgauge.fixes.plan import Content, Edit, FileEdit, JobEdit, Plan, RefusedError, changed_meanwhile
from skillgauge.wording import note


def apply(journal: Journal, plan: Plan) -> Record:
    """Returns the change that was made, or undone. The record is written first, so a crash loses nothing."""
    if plan.refusal:
        raise RefusedError(plan.refusal)
    for edit in plan.edits:
        if _present(edit) != edit.before:
            raise RefusedError(changed_meanwhile(edit.path))
    if plan.undoes:
        return _undo(journal, plan)
    record = Record(
        id=secrets.token_hex(3),
        at=time.time(),
        state="begun",
        title=plan.title,
        skills=plan.skills,
        findings=plan.findings,
        watch=plan.watch,
    )
    lists = {edit.path: Content.of(Path(edit.path)) for edit in plan.edits if isinstance(edit, JobEdit)}
    journal.put(record, Made(plan.edits))
    try:
        _make_all(plan.edits)
    except BaseException:
        if all(_present(edit) == edit.before for edit in plan.edits):
            journal.drop(record)
        raise
    record.state, record.at = "applied", time.time()
    job_files = [FileEdit(path, before, Content.of(Path(path))) for path, before in lists.items()]
    journal.put(record, Made(plan.edits, job_files))
    return record


def plan_undo(journal: Journal, wanted: str | None = None) -> Plan:
    """Of the latest change, or the latest with this id, finding or skill."""
    standing = [one for one in journal.records() if one.state != "undone" and _is_meant(one, wanted)]
    if not standing:
        raise RefusedError(note("There is no such change to undo."))
    record = standing[-1]
    plan = Plan(action="undo", title=record.title, skills=record.skills, undoes=record.id)
    for edit in map(_reversed, reversed(journal.made(record).edits)):
        present = _present(edit)
        if present == edit.after:
            continue
        if isinstance(edit, FileEdit) and isinstance(present, Content) and _holds(present, edit.before):
            edit = structs.replace(edit, before=present)  # Only its mode may have changed.
        elif present != edit.before:
            plan.refusal = note(
                "{path} was edited after this change, and undoing it would lose that edit. "
                "What it held before is in `backups` in the data folder.",
                path=edit.path,
            )
        plan.edits.append(edit)
    return plan


def _is_meant(record: Record, wanted: str | None) -> bool:
    ids = (record.id, *record.findings)
    return wanted is None or wanted in record.skills or any(wanted and i.startswith(wanted) for i in ids)


def _holds(present: Content, meant: Content | None) -> bool:
    return meant is not None and present.data == meant.data


def _undo(journal: Journal, plan: Plan) -> Record:
    """A list of jobs that nothing has written since goes back whole, and any other a job at a time."""
    record = next((one for one in journal.records() if one.id == plan.undoes), None)
    if not record or record.state == "undone":
        raise RefusedError(note("There is no such change to undo."))
    whole = {one.path: _reversed(one) for one in journal.made(record).job_files if _is_as_left(one, plan)}
    _make_all([*whole.values(), *(edit for edit in plan.edits if edit.path not in whole)])
    record.state, record.undone_at = "undone", time.time()
    journal.put(record)
    journal.drop(record, keep_record=True)
    return record


def _is_as_left(job_file: FileEdit, plan: Plan) -> bool:
    """And it differs from the one before by our edits alone: a run may have ended while they were made."""
    ours = {edit.job_id for edit in plan.edits if isinstance(edit, JobEdit) and edit.path == job_file.path}
    if not (job_file.before and job_file.after and _present(job_file) == job_file.after):
        return False
    return jobs.differ_only_in_briefs(job_file.before.data, job_file.after.data, ours)


def _present(edit: Edit) -> object:
    return jobs.brief_now(edit) if isinstance(edit, JobEdit) else Content.of(Path(edit.path))


def _reversed(edit: Edit) -> Edit:
    return structs.replace(edit, before=edit.after, after=edit.before)


def _make_all(edits: Sequence[Edit]) -> None:
    made: list[Edit] = []
    try:
        for edit in edits:
            _make(edit)
            made.append(edit)
    except BaseException:
        for edit in reversed(made):
            _make(_reversed(edit))
        raise


def _make(edit: Edit) -> None:
    if isinstance(edit, JobEdit):
        jobs.change_job(edit)
        return
    path = Path(edit.path)
    with jobs.lock_of(path) if path.parts[-2:] == ("cron", "jobs.json") else nullcontext():
        if Content.of(path) != edit.before:
            raise RefusedError(changed_meanwhile(edit.path))
        if edit.after:
            expected = edit.before.data if edit.before else None
            files.save(path, edit.after.data, expected=expected, mode=edit.after.mode)
        else:
            files.remove(path)
