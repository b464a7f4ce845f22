"""What a use's tools returned, read again from its transcript: none of that is stored."""

from contextlib import closing
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.judge.use import MOST_CALLS
from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter, secrets_of
from skillgauge.results import Evidence, Use
from skillgauge.scoring.task import Task
from skillgauge.scoring.tasks import find_tasks
from skillgauge.session import OUTPUT_KEPT, Call, Session
from skillgauge.skills.document import digest
from skillgauge.sources import open_path

_ROOM = 60_000  # Characters for all the results of one use.
_LONGEST = 2 * OUTPUT_KEPT + 100  # A reader keeps no more of one.


def tool_results(use: Use, evidence: Evidence) -> list[str] | None:
    """One masked line for each call of the timeline. None where the transcript no longer shows them."""
    if use.origin or evidence.pruned or not (session := _conversation_of(use)):
        return None
    task = next((task for task in find_tasks(session) if _is_of(use, task, session)), None)
    calls = task.calls[: len(evidence.timeline)] if task else []
    if not task or [excerpt(call.tool, 60) for call in calls] != [one.tool for one in evidence.timeline]:
        return None
    quote = Quoter(secrets_of(session), task.text)
    return [_result(call, quote, _ROOM // min(len(calls), MOST_CALLS)) for call in calls]


def _conversation_of(use: Use) -> Session | None:
    try:
        for source in open_path(Path(use.home)) if use.home else ():
            with closing(source):
                if session := source.read(use.session_id, whole=True):
                    return session
    except SourceError:
        return None
    return None


def _is_of(use: Use, task: Task, session: Session) -> bool:
    """By the id that scoring gives a task's use."""
    load, root = task.load, use.conversation if task.session is session else task.session.id
    root = "" if load.portable else root
    return use.id == digest(session.agent, root, load.name, load.key, task.occurrence, size=12)


def _result(call: Call, quote: Quoter, room: int) -> str:
    """It is masked whole before it is cut, so that no secret is cut out of recognition."""
    if call.loads:  # The judge is given the skill apart.
        return ""
    masked = quote.output(call.output, call, _LONGEST)
    return masked if len(masked) <= room else f"{masked[: room // 2]} … {masked[-(room // 2) :]}"
