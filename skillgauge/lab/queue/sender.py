"""The end of the queue that an experiment holds."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Event, Thread
from typing import Any, Self
from uuid import uuid4

import msgspec
from msgspec import Struct, field, structs
from procrastinate.exceptions import ConnectorException

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.queue.server import (
    ATTEMPTS,
    FAULTS,
    POLL,
    SILENCE,
    TASK,
    Server,
    cancel_unwanted,
    is_outage,
    is_pruned,
    queue_of,
    rows,
    run_loop,
)
from skillgauge.lab.trial import Run, Trial, holds_secret
from skillgauge.redact import excerpt
from skillgauge.settings import Settings
from skillgauge.wording import Note, note

PATIENCE = 600  # Seconds with no worker, or no server.
_NO_WORKER = note("No worker is listening. Waiting for one: run `skillgauge team worker` on any machine.")
_STATES = """SELECT t.id, t.run, j.id AS job, j.status::text, j.attempts FROM skillgauge_trials t
    LEFT JOIN procrastinate_jobs j ON j.args->>'trial' = t.id WHERE t.sender = %(sender)s"""
_SLOTS = f"""SELECT agent, sum(slots) AS slots FROM skillgauge_slots JOIN procrastinate_workers ON id = worker
    WHERE last_heartbeat > now() - interval '{SILENCE} s' GROUP BY agent ORDER BY agent"""
_PUT = """INSERT INTO skillgauge_trials VALUES (%(id)s, %(sender)s, %(trial)s, %(timeout)s)
    ON CONFLICT DO NOTHING RETURNING id"""


class _Order(Struct, eq=False):
    """`attempts` is its job's count when last seen, or None before it has a job."""

    trial: bytes
    timeout: float
    answer: Future[Run]
    stop: Event
    id: str = field(default_factory=lambda: uuid4().hex)
    attempts: int | None = None
    lost: int = 0


class Queue:
    """`execute` is a Runner's executor and `width` its width. One thread does all talking to the server.

    An experiment runs on one kind of agent, so that its runs can be compared: `agent` if that is given, else
    `preferred` if a worker has it, else the one with the most slots. Entering waits for such a worker.
    """

    def __init__(self, url: str, agent: str | None, preferred: str, tell: Callable[[Note], None]) -> None:
        self.agent, self._preferred, self._tell = agent, preferred, tell
        self.slots = 0
        self.refusal: Callable[[], Run | None] = lambda: None  # What a run gets instead of starting.
        self._server = Server(url)
        self._jobs = self._server.app(patience=3)
        self._sender: int | None = None
        self._orders: list[_Order] = []
        self._closed, self._fault = Event(), SkillgaugeError("the queue has stopped")
        self._thread = Thread(target=lambda: run_loop(self._serve()), daemon=True)
        self._trust_from = 0.0

    def __enter__(self) -> Self:
        self._server.prepare()
        self._thread.start()
        while not self.slots:
            self._pause()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._thread.join(10)  # What it can't withdraw by then, goes when it is pruned.

    def width(self) -> int:
        return max(self.slots, 1)

    def execute(self, trial: Trial, settings: Settings, stop: Event) -> Run:
        if not settings.lab.queue_secrets:
            _refuse_secrets(trial)
        sent = structs.replace(trial, model=trial.model or settings.lab.model)
        order = _Order(msgspec.msgpack.encode(sent), settings.lab.timeout, Future(), stop)
        self._orders.append(order)
        while not order.answer.done():
            if stop.is_set():
                return Run("broken", note("it was withdrawn from the queue"))
            self._pause()
        return order.answer.result()

    def _pause(self) -> None:
        self._thread.join(0.05)
        if not self._thread.is_alive():
            raise self._fault

    async def _serve(self) -> None:
        try:
            async with self._jobs.open_async():
                try:
                    await self._tend_until_closed()
                finally:
                    with suppress(*FAULTS):
                        await self._leave()
        except FAULTS as error:
            self._fault = self._server.fault(error)
        except SkillgaugeError as error:
            self._fault = error

    async def _tend_until_closed(self) -> None:
        well_at, told = time.monotonic(), None
        while not self._closed.is_set():
            if not (trouble := await self._trouble_in_tending()):
                well_at, told = time.monotonic(), None
            elif time.monotonic() - well_at > PATIENCE:
                raise SkillgaugeError(
                    "{trouble}; gave up after {patience} s, and the same command resumes",
                    trouble=trouble[1],
                    patience=PATIENCE,
                )
            elif trouble[0] != told:
                self._tell(told := trouble[0])
            await asyncio.sleep(POLL)

    async def _trouble_in_tending(self) -> tuple[Note, Note | SkillgaugeError] | None:
        """What to say meanwhile, and what on giving up."""
        try:
            await self._tend()
        except FAULTS as error:
            if is_pruned(error):  # Since its heartbeat. With the next it starts again.
                return None
            if not is_outage(error):
                raise
            self._trust_from = time.monotonic() + SILENCE  # No worker could be heard meanwhile.
            return note("The team's server is away. Waiting for it."), self._server.fault(error)
        return None if self.slots else (self._absence(), note("no worker is listening"))

    async def _leave(self) -> None:
        if self._sender:
            await self._jobs.job_manager.unregister_worker(self._sender)
            await cancel_unwanted(self._jobs)

    def _absence(self) -> Note:
        if not self.agent:
            return _NO_WORKER
        return note(
            "No worker is listening for {agent}. Waiting for one: run `skillgauge team worker` on a machine "
            "with that agent.",
            agent=self.agent,
        )

    async def _beat(self) -> None:
        """After a long silence it has been pruned, and starts again."""
        query = "SELECT id FROM procrastinate_workers WHERE id = %(sender)s"
        if self._sender and await rows(self._jobs, query, sender=self._sender):
            await self._jobs.job_manager.update_heartbeat(self._sender)
        else:
            self._sender = await self._jobs.job_manager.register_worker()

    async def _tend(self) -> None:
        await self._beat()
        await self._retry_stalled()
        states = {row["id"]: row for row in await rows(self._jobs, _STATES, sender=self._sender)}
        for order in list(self._orders):
            if run := await self._advance(order, states.get(order.id, {})):
                await rows(
                    self._jobs, "DELETE FROM skillgauge_trials WHERE id = %(id)s RETURNING id", id=order.id
                )
                await cancel_unwanted(self._jobs)
                self._orders.remove(order)
                order.answer.set_result(run)
        slots = Counter({row["agent"]: row["slots"] for row in await rows(self._jobs, _SLOTS)})
        if slots and not self.agent:
            self.agent = self._preferred if self._preferred in slots else slots.most_common(1)[0][0]
        self.slots = slots[self.agent]

    async def _retry_stalled(self) -> None:
        """Each sender retries its own jobs, so no two do it at once."""
        manager, own = self._jobs.job_manager, {order.id for order in list(self._orders)}
        if time.monotonic() >= self._trust_from:
            for job in await manager.get_stalled_jobs(task_name=TASK, seconds_since_heartbeat=SILENCE):
                if job.task_kwargs["trial"] in own:
                    with suppress(ConnectorException):  # It ended meanwhile.
                        await manager.retry_job(job)

    async def _advance(self, order: _Order, state: dict[str, Any]) -> Run | None:
        """Its run, once there is one."""
        if order.stop.is_set():
            return Run("broken", note("it was withdrawn from the queue"))
        if state.get("run"):
            return _read_run(state["run"])
        if order.attempts is not None and state.get("attempts") != order.attempts:  # Retried, or gone.
            order.attempts, order.lost = state.get("attempts"), order.lost + 1
            if order.lost < ATTEMPTS:
                self._tell(note("A run lost its worker, and is queued again."))
        if order.lost >= ATTEMPTS:
            return Run("broken", note("its worker was lost {count} times", count=ATTEMPTS))
        if state.get("status") != "doing" and (refused := self.refusal()):
            return refused
        if not state.get("job"):
            await rows(
                self._jobs, _PUT, id=order.id, sender=self._sender, trial=order.trial, timeout=order.timeout
            )
            await self._jobs.configure_task(TASK, queue=queue_of(str(self.agent))).defer_async(trial=order.id)
            order.attempts = 0
        return None


def _refuse_secrets(trial: Trial) -> None:
    """Masking would change what is measured, so such a run is not sent at all."""
    parts = {"the prompt": trial.prompt.encode(), **trial.inputs}
    parts |= {f"{skill.name}/{name}": data for skill in trial.skills for name, data in skill.files.items()}
    if holder := next((name for name, content in parts.items() if holds_secret(content)), None):
        raise SkillgaugeError(
            "{holder} holds a secret, which would cross the team's server; take it out, run without "
            "--queue, or set `queue_secrets = true` under [lab] in the settings",
            holder=excerpt(holder),
        )


def _read_run(packed: bytes) -> Run:
    try:
        return msgspec.msgpack.decode(packed, type=Run)
    except ValueError as error:
        return Run("broken", note("the worker's answer can't be read: {error}", error=excerpt(str(error))))
