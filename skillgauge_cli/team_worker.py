"""`skillgauge team worker`: makes the runs that others queue, with this machine's agent."""

import asyncio
import logging
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import TYPE_CHECKING, Any, LiteralString
from uuid import uuid4

import click
import msgspec
from msgspec import structs

from skillgauge.errors import SkillgaugeError
from skillgauge.lab import agents
from skillgauge.lab.execution import execute
from skillgauge.lab.scratch import ENDING_SIGNALS
from skillgauge.lab.trial import Run, Trial, holds_secret
from skillgauge.redact import excerpt, redact
from skillgauge.settings import Settings
from skillgauge.wording import Lang, note
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import warn

if TYPE_CHECKING:
    from procrastinate import JobContext

_BEAT = 2  # Seconds.
_PRESENT = """INSERT INTO skillgauge_workers (id, agent, slots) VALUES (%(id)s, %(agent)s, %(slots)s)
    ON CONFLICT (id) DO UPDATE SET seen_at = now() RETURNING id"""


@click.command()
@click.option("--jobs", type=click.IntRange(1, 64), help="Runs at a time. Default: `jobs` under [lab].")
@lang_option
def worker(jobs: int | None, lang: Lang | None) -> None:
    """Make the team's queued lab runs with this machine's agent.

    Whoever can write to the queue can run prompts on this machine, as you and with your keys.
    """
    app = App.load(lang)
    taker = _Worker(app, jobs or app.settings.lab.jobs)
    for name in ("procrastinate", "psycopg", "asyncio"):  # They would print tracebacks, and the URL's parts.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    for number in (signal.SIGINT, *ENDING_SIGNALS):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda *_: taker.leaving.set())
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:  # psycopg needs it on Windows.
        loop.run(taker.serve())


def run_queued(packed: bytes, timeout: float, settings: Settings, stop: Event) -> Run:
    """The queue chooses the prompt, the files and the model, and may shorten the time-out. Nothing else."""
    lab = structs.replace(settings.lab, timeout=min(settings.lab.timeout, timeout))
    try:
        trial = structs.replace(msgspec.msgpack.decode(packed, type=Trial), workdir=None)
        if trial.model and trial.model.startswith("-"):
            raise SkillgaugeError(f"{trial.model!r} is an option, not a model")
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


class _Worker:
    def __init__(self, app: App, slots: int) -> None:
        from skillgauge.lab import queue  # First, as it reports a missing extra.

        self._app, self._slots, self._id = app, slots, uuid4()
        self._server = queue.Server(app.settings.team.server_url())
        agents.check(app.settings.lab)
        self._server.prepare()
        self._threads = ThreadPoolExecutor(slots)
        self.leaving = Event()

    async def serve(self) -> None:
        import psycopg
        from procrastinate.exceptions import ConnectorException

        warn(
            self._app.tr(
                "Taking runs of {agent}, {jobs} at a time. Whoever can write to the queue can run prompts on "
                "this machine.",
                agent=self._app.settings.lab.agent,
                jobs=self._slots,
            )
        )
        while not self.leaving.is_set():
            try:
                await self._listen()
            except (psycopg.Error, ConnectorException) as error:
                warn(self._app.tr("{error}; trying again", error=self._server.fault(error)))
                await asyncio.sleep(_BEAT)

    async def _listen(self) -> None:
        """Until told to leave, or until the server has been away for half a minute."""
        import procrastinate

        from skillgauge.lab import queue

        self._connector = procrastinate.PsycopgConnector(
            conninfo=self._server.conninfo, min_size=1, max_size=3
        )
        jobs, agent = procrastinate.App(connector=self._connector), self._app.settings.lab.agent
        jobs.task(name=queue.TASK, pass_context=True)(self._take)
        async with jobs.open_async():
            taking = asyncio.create_task(
                jobs.run_worker_async(
                    queues=[queue.queue_of(agent)],
                    concurrency=self._slots,
                    fetch_job_polling_interval=queue.POLL,
                    update_heartbeat_interval=_BEAT,
                    listen_notify=False,  # The listener would end the worker when the server restarts.
                    install_signal_handlers=False,
                    shutdown_graceful_timeout=0,
                )
            )
            present = asyncio.create_task(self._stay_present(agent, queue.SWEEP))
            while not (self.leaving.is_set() or taking.done()):
                await asyncio.sleep(0.1)
            present.cancel()
            taking.cancel()
            with suppress(asyncio.CancelledError):
                await taking
            await self._rows("DELETE FROM skillgauge_workers WHERE id = %(id)s RETURNING id", id=self._id)

    async def _stay_present(self, agent: str, sweep: LiteralString) -> None:
        while True:
            await self._rows(_PRESENT, id=self._id, agent=agent, slots=self._slots)
            await self._rows(sweep + " RETURNING id")
            await asyncio.sleep(_BEAT)

    async def _rows(self, query: LiteralString, **values: object) -> list[dict[str, Any]] | None:
        """None while the server is away."""
        from procrastinate.exceptions import ConnectorException

        with suppress(ConnectorException):
            return list(await self._connector.execute_query_all_async(query, **values))
        return None

    async def _take(self, context: "JobContext") -> None:
        """A job that ends with no run in its row is queued again by the command that wants it."""
        from skillgauge.lab.queue import LEASE, POLL

        job, stop = context.job.id, Event()
        wanted = f"FROM skillgauge_runs WHERE job = %(job)s AND wanted_at > now() - interval '{LEASE} s'"
        if not (rows := await self._rows(f"SELECT trial, timeout {wanted}", job=job)):
            return
        running = asyncio.wrap_future(
            self._threads.submit(run_queued, rows[0]["trial"], rows[0]["timeout"], self._app.settings, stop)
        )
        try:
            while not (await asyncio.wait([running], timeout=POLL))[0]:
                if await self._rows(f"SELECT job {wanted}", job=job) == []:
                    warn(self._app.tr("Run {job} is no longer wanted.", job=job))
                    return
        finally:
            stop.set()
            await asyncio.wait([running])
        run = running.result()
        save = "UPDATE skillgauge_runs SET run = %(run)s WHERE job = %(job)s RETURNING job"
        await self._rows(save, run=msgspec.msgpack.encode(run), job=job)
        said = run.reason.render(self._app.lang) if run.reason else self._app.tr("it ended well")
        warn(self._app.tr("Run {job}: {outcome}", job=job, outcome=said))
