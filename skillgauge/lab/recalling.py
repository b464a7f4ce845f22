"""What was really asked in a past use, and with which files. Stored evidence has only its opening."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import SourceError
from skillgauge.lab.trial import MAX_FILES_BYTES, Files, holds_secret
from skillgauge.redact.quoting import Quoter, mask_random, secrets_of
from skillgauge.results import Evidence, Use
from skillgauge.scoring.task import Task
from skillgauge.scoring.tasks import find_tasks
from skillgauge.session import Session
from skillgauge.sources import open_path

_LONGEST_REQUEST = 20_000
_STORED = 300  # Characters of a request that evidence keeps.
_ROOT = r"(?:~|[A-Za-z]:)?[/\\]"
_PATH = re.compile(
    rf"""["'`“]({_ROOT}[^"'`”\n]+)["'`”]|(?<![A-Za-z0-9:/.])({_ROOT}[^\s"'`;|<>()，。；]+\.[A-Za-z0-9]+)"""
)


class Recalled(NamedTuple):
    """`outputs` are the files that it wrote under a name that the request gave."""

    request: str
    inputs: Files
    outputs: list[str]


def recall(use: Use, evidence: Evidence) -> Recalled | None:
    """Secrets are masked. None where no whole request is left: a part of one may ask for something else."""
    if not evidence.request or evidence.pruned:
        return None
    with suppress(SourceError, OSError):
        for session in _sessions(use, evidence):
            if task := _task_of(use, evidence, session):
                return _from_task(task, session, use)
    return None if evidence.request.endswith("…") else Recalled(evidence.request, {}, [])


def _sessions(use: Use, evidence: Evidence) -> Iterator[Session]:
    for source in open_path(Path(evidence.transcript)) if evidence.transcript else ():
        with closing(source):
            keys = [revision.key for revision in source.revisions()]
            own = [key for key in keys if use.session_id in key or use.conversation in key]
            yield from filter(None, (source.read(key, whole=True) for key in own or keys[:1]))


def _task_of(use: Use, evidence: Evidence, session: Session) -> Task | None:
    secrets = secrets_of(session)

    def is_alike(task: Task) -> bool:
        prompt = task.turns[0].prompt
        if task.load.name != use.skill_name or len(prompt) > _LONGEST_REQUEST:
            return False
        return Quoter(secrets, task.text).words(prompt, _STORED) == evidence.request

    alike = filter(is_alike, find_tasks(session))
    return min(alike, key=lambda task: abs((task.turns[0].at or 0) - use.started_at), default=None)


def _from_task(task: Task, session: Session, use: Use) -> Recalled:
    """A path in the request is pointed at the copy, so that a run leaves the real file alone."""
    request, inputs = task.turns[0].prompt, dict[str, bytes]()
    written = [_name(call.target) for call in task.calls if call.kind == "write"]
    during = (use.started_at, session.last_at + 1)
    for path in sorted(set(_paths(task)), key=lambda path: (path not in request, -len(path), path)):
        name = _name(path)
        if name in inputs or name in written or not _names(request, name):
            continue
        if (content := _input(path, during, MAX_FILES_BYTES - sum(map(len, inputs.values())))) is not None:
            inputs[name], request = content, request.replace(path, name)
    outputs = [
        n
        for n in dict.fromkeys(written)
        if _names(request, n) and not re.search(_ROOT + re.escape(n), request)
    ]
    return Recalled(mask_random(secrets_of(session).mask(request)).strip(), inputs, outputs)


def _paths(task: Task) -> Iterator[str]:
    calls = [*task.earlier, *task.calls]
    yield from (call.target for call in calls if call.kind == "read")
    for text in (task.turns[0].prompt, *(call.target for call in calls if call.kind == "shell")):
        yield from map("".join, _PATH.findall(text[:_LONGEST_REQUEST]))


def _name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _names(request: str, name: str) -> bool:
    whole = rf"(?<![A-Za-z0-9_.-]){re.escape(name)}(?![A-Za-z0-9_-]|\.[A-Za-z0-9])"
    return "." in name and bool(re.search(whole, request))


def _input(path: str, during: tuple[float, float], room: int) -> bytes | None:
    """A transcript is untrusted: no hidden, linked, remote or secret file is taken, nor an output."""
    file = Path(os.path.expanduser(path))
    is_hidden = any(part.startswith(".") for part in file.parts)
    if is_hidden or not file.is_absolute() or re.match(r"[/\\]{2}", path):
        return None
    with suppress(OSError, ValueError):
        if file.is_file() and not file.is_symlink() and (status := file.stat()).st_size <= room:
            is_output = during[0] <= status.st_mtime <= during[1]
            return None if is_output or holds_secret(content := file.read_bytes()) else content
    return None
