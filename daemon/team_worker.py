"""Makes the team's queued lab runs with this machine's agent. Import it on use: it needs the `team` extra."""

import asyncio
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import msgspec
from msgspec import structs

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.lab import agents
from skillgauge.lab.execution import execute
from skillgauge.lab.queue.server import (
    FAULTS,
    POLL,
    PRUNED_AFTER,
    TASK,
    Server,
    cancel_unwanted,
    is_outage,
    queue_of,
    rows,
    run_loop,
)
from skillgauge.lab.scratch import ENDING_SIGNALS
from skillgauge.lab.trial import Run, Trial, holds_secret
from skillgauge.redact import excerpt, redact
from skillgauge.settings import Settings
from skillgauge.wording import Note, note

try:
    import procrastinate
    from procrastinate.worker import Worker
except ImportError:
    raise MissingExtraError("team") from None

_BEAT = 2  # Seconds.
_OFFER = """INSERT INTO skillgauge_slots VALUES (%(worker)s, %(agent)s, %(slots)s)
    ON CONFLICT DO NOTHING RETURNING worker"""
# Of two answers to one trial, the first counts.
_SAVE = "UPDATE skillgauge_trials SET run = %(run)s WHERE id = %(id)s AND run IS NULL RETURNING id"


def work(settings: Settings, slots: int, tell: Callable[[Note], None]) -> None:
    """Until a signal ends it."""
    taker = Taker(settings, slots, tell)
    for number in (signal.SIGINT, *ENDING_SIGNALS):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda *_: taker.leaving.set())
    tell(
        note(
            "Taking runs of {agent}, {jobs} at a time. Whoever can write to the queue can run prompts on "
            "this machine.",
            agent=settings.lab.agent,
            jobs=slots,
        )
    )
    run_loop(taker.serve())


def run_queued(packed: bytes, timeout: float, settings: Settings, stop: Event) -> Run:
    """The queue chooses the prompt, the files and the model, and may shorten the time-out. Nothing else."""
    lab = structs.replace(settings.lab, timeout=min(settings.lab.timeout, timeout))
    try:
        trial = structs.replace(msgspec.msgpack.decode(packed, type=Trial), workdir=None)
        if trial.model and trial.model.startswith("-"):
            raise SkillgaugeError("{model!r} is an option, not a model", model=trial.model)
        run = execute(trial, structs.replace(settings, lab=lab), stop)
        if not lab.queue_secrets:
            run.outputs = {name: _masked(content) for name, content in run.outputs.items()}
        return run
    except (SkillgaugeError, OSError, ValueError) as error:
        machine, said = settings.team.machine_name(), excerpt(str(error), 300)
        return Run(
            "broken", note("the worker on {machine} could not run it: {error}", machine=machine, error=said)
        )


def _masked(content: bytes) -> bytes:
    """A run can write this machine's keys into a file, and its files go to the server."""
    return redact(content.decode(errors="replace")).encode() if holds_secret(content) else content


class Taker:
    """Serves until `leaving` is set. Making one raises what any run would."""

    def __init__(self, settings: Settings, slots: int, tell: Callable[[Note], None]) -> None:
        self._settings, self._slots, self._tell = settings, slots, tell
        self._server = Server(settings.team.server_url())
        agents.check(settings.lab)
        self._server.prepare()
        self._threads = ThreadPoolExecutor(slots)
        self.leaving = Event()

    async def serve(self) -> None:
        while not self.leaving.is_set():
            try:
                await self._listen()
            except FAULTS as error:
                self._tell(note("{error}; trying again", error=str(self._server.fault(error))))
                await asyncio.sleep(_BEAT)

    async def _listen(self) -> None:
        """Until told to leave, or until the server has been away for half a minute."""
        jobs = self._server.app(patience=30)
        jobs.task(name=TASK, pass_context=True)(self._take)
        worker = Worker(
            jobs,
            queues=[queue_of(self._settings.lab.agent)],
            concurrency=self._slots,
            fetch_job_polling_interval=POLL,
            abort_job_polling_interval=POLL,
            update_heartbeat_interval=_BEAT,
            stalled_worker_timeout=PRUNED_AFTER,
            delete_jobs="always",
            listen_notify=False,  # The listener would end the worker when the server restarts.
            install_signal_handlers=False,
            shutdown_graceful_timeout=0,
        )
        async with jobs.open_async():
            taking = asyncio.create_task(worker.run())  # type: ignore[no-untyped-call]
            tasks = [taking, asyncio.create_task(self._keep_house(jobs, worker))]
            while not (self.leaving.is_set() or any(task.done() for task in tasks)):
                await asyncio.sleep(0.1)
            for task in tasks:
                task.cancel()
            for ending in await asyncio.gather(*tasks, return_exceptions=True):
                if isinstance(ending, Exception):
                    raise ending

    async def _keep_house(self, jobs: procrastinate.App, worker: Worker) -> None:
        """Says what this worker offers, which fails once it has been pruned, and clears up after the dead."""
        while worker.worker_id is None:
            await asyncio.sleep(0.05)
        offer = {"worker": worker.worker_id, "agent": self._settings.lab.agent, "slots": self._slots}
        while True:
            try:
                await rows(jobs, _OFFER, **offer)
                await jobs.job_manager.prune_stalled_workers(PRUNED_AFTER)
                await cancel_unwanted(jobs)
            except FAULTS as error:
                if not is_outage(error):
                    raise
            await asyncio.sleep(_BEAT)

    async def _take(self, context: procrastinate.JobContext, trial: str) -> None:
        """An abort or a shutdown cancels it, and a sender that still wants the run queues it again."""
        jobs, job, stop = context.app, context.job.id or 0, Event()
        query = "SELECT trial, timeout FROM skillgauge_trials WHERE id = %(id)s AND run IS NULL"
        if not (found := await rows(jobs, query, id=trial)):
            return
        running = asyncio.wrap_future(
            self._threads.submit(run_queued, found[0]["trial"], found[0]["timeout"], self._settings, stop)
        )
        try:
            run = await asyncio.shield(running)
        except asyncio.CancelledError:
            if not self.leaving.is_set():
                self._tell(note("Run {job} is no longer wanted.", job=job))
            stop.set()
            await asyncio.wait([running])
            raise
        await rows(jobs, _SAVE, run=msgspec.msgpack.encode(run), id=trial)
        said = (run.reason or note("it ended well")).render(self._settings.lang)
        self._tell(note("Run {job}: {outcome}", job=job, outcome=said))
