"""The Hermes plugin: one inbox row a turn, with each model call's usage and how the turn ended."""

import _thread
import atexit
import json
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from .handler import Inbox

Event = dict[str, Any]

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
MAX_TURNS = 256
MAX_CALLS = 1000
POLL_SECONDS = 0.1
PRELOADS = "skillgauge-preloads.jsonl"


class Turn:
    def __init__(self) -> None:
        self.calls: list[Event] = []
        self.error: str | None = None
        """The last provider error, unless a call has succeeded since."""
        self.last_event = time.time()
        self.watched = False


class Recorder:
    """The turns in progress, by session. Hermes calls in from many threads."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._turns: dict[str, Turn] = {}
        self._begun: deque[object] = deque(maxlen=MAX_TURNS)
        self._lock = threading.Lock()

    def turn_began(self, session: str, event: Event) -> None:
        with self._lock:
            self._begun.append(event.get("turn_id"))
        self._close_unannounced(session, self._turns.get(session))

    def call_answered(self, session: str, event: Event) -> None:
        if self._is_review(event):
            return
        turn = self._turn(session)
        turn.error = None
        usage = event.get("usage")
        tool_calls = getattr(event.get("assistant_message"), "tool_calls", None)
        if len(turn.calls) < MAX_CALLS:
            turn.calls.append(
                {
                    "at": float(event.get("ended_at") or turn.last_event),
                    "seconds": float(event.get("api_duration") or 0),
                    "model": str(event.get("model") or ""),
                    "tokens": [int(usage.get(name) or 0) for name in TOKENS] if usage else None,
                    "call_id": getattr(tool_calls[0], "id", None) if tool_calls else None,
                }
            )

    def call_failed(self, session: str, event: Event) -> None:
        """Hermes may now retry, change key or fall back to another model, and it fires no event on giving
        up. So the error counts only once its conversation loop has returned without another answer."""
        if self._is_review(event):
            return
        turn = self._turn(session)
        status, kind = event.get("status_code"), (event.get("error") or {}).get("type") or "Error"
        turn.error = (f"HTTP {status} {kind}" if status else str(kind))[:80]
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        loop = next((frame for frame in frames if frame.f_code.co_name == "run_conversation"), None)
        if loop and not turn.watched:
            turn.watched = True
            _thread.start_new_thread(self._await_return, (session, turn, _thread.get_ident(), loop))
        elif not loop and "turn_id" in event:
            # Called on a worker thread, from which the loop can't be seen. Hermes's own files will tell.
            self._inbox.post(session, turn.last_event)

    def turn_ended(self, session: str, event: Event) -> None:
        if self._is_review(event):
            return
        with self._lock:
            turn = self._turns.pop(session, None) or Turn()
        if event.get("interrupted"):
            ending = "interrupted"
        elif event.get("completed"):
            ending = "finished"
        elif str(event.get("turn_exit_reason")).startswith(("max_iterations", "budget_exhausted")):
            ending = "limit"
        else:
            ending = "died" if turn.error or event.get("failed") else "interrupted"
        self._post(session, turn, ending, time.time())

    def process_exiting(self) -> None:
        for session, turn in self._turns.copy().items():
            if turn.error:
                self._close_unannounced(session, turn)
        self._inbox.flush()

    def _is_review(self, event: Event) -> bool:
        """The background review borrows the session's id, under a turn that nothing announced."""
        with self._lock:
            return bool(event.get("turn_id")) and event["turn_id"] not in self._begun

    def _turn(self, session: str) -> Turn:
        with self._lock:
            turn = self._turns.pop(session, Turn())
            self._turns[session] = turn  # Last in the order, so the longest idle is the first to go.
            if len(self._turns) > MAX_TURNS:
                del self._turns[next(iter(self._turns))]
        turn.last_event = time.time()
        return turn

    def _await_return(self, session: str, turn: Turn, thread: int, loop: FrameType) -> None:
        while self._turns.get(session) is turn:
            frame = sys._current_frames().get(thread)
            while frame and frame is not loop:
                frame = frame.f_back
            if frame is None:
                self._close_unannounced(session, turn)
            time.sleep(POLL_SECONDS)

    def _close_unannounced(self, session: str, turn: Turn | None) -> None:
        """Dated by its last event, so that the row can't be taken for a later turn's."""
        with self._lock:
            if turn is None or self._turns.get(session) is not turn:
                return
            del self._turns[session]
        self._post(session, turn, "died" if turn.error else "interrupted", turn.last_event)

    def _post(self, session: str, turn: Turn, ending: str, at: float) -> None:
        error = turn.error if ending == "died" else None
        self._inbox.post(session, at, {"calls": turn.calls, "ending": ending, "error": error})


class Preloads:
    """Notes the skills that Hermes puts in the system prompt, as for `-s`, and stores nowhere."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._waiting: deque[tuple[str, str]] = deque(maxlen=MAX_TURNS)

    def skill_event(self, session: str, event: Event) -> None:
        if event.get("action") == "loaded" and not event.get("session_id"):  # Else it is a `skill_view`.
            self._waiting.append((session, str(event["skill_name"])))

    def turn_began(self, session: str, event: Event) -> None:
        message = str(event.get("user_message"))
        for load in [load for load in self._waiting.copy() if load[0] == session]:
            self._waiting.remove(load)
            if not ("The user has invoked the" in message and load[1] in message):
                with self._file.open("a", encoding="utf-8") as file:
                    file.write(
                        json.dumps({"session_id": session, "skill": load[1], "at": time.time()}) + "\n"
                    )


def _callback(*methods: Callable[[str, Event], None], named_by: str = "session_id") -> Callable[..., None]:
    def callback(**event: Any) -> None:
        # Older releases announce the background review like a turn, but on a thread of its own.
        if event.get(named_by) and threading.current_thread().name != "bg-review":
            for method in methods:
                with suppress(Exception):
                    method(str(event[named_by]), event)

    return callback


def register(ctx: Any) -> None:
    folder = Path(__file__).absolute().parent
    recorder, preloads = Recorder(Inbox(folder, "plugin")), Preloads(folder.parents[1] / "logs" / PRELOADS)
    atexit.register(recorder.process_exiting)
    ctx.register_hook("pre_llm_call", _callback(recorder.turn_began, preloads.turn_began))
    ctx.register_hook("post_api_request", _callback(recorder.call_answered))
    ctx.register_hook("on_session_end", _callback(recorder.turn_ended))
    # Older releases lack these events, and log a warning at every start if one is asked for.
    known = getattr(sys.modules.get(type(ctx).__module__), "VALID_HOOKS", None)
    for name, callback in (
        ("api_request_error", _callback(recorder.call_failed)),
        ("on_skill_lifecycle", _callback(preloads.skill_event, named_by="task_id")),
    ):
        if known is None or name in known:
            ctx.register_hook(name, callback)
