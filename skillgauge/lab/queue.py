"""Hands trials to the team's workers. Import it on use: it needs the `team` extra.

A procrastinate job has no arguments: its trial, and then its run, are in the row of `skillgauge_runs` that
goes with it. Deleting the job deletes the row, which stops the worker. A lost run gets a new job, so a late
answer to the old one has nowhere to go.
"""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Event, Thread
from typing import Any, Self

import msgspec
from msgspec import Struct, structs

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.lab.trial import Run, Trial, holds_secret
from skillgauge.redact import excerpt
from skillgauge.settings import Settings
from skillgauge.team.address import Address
from skillgauge.wording import Note, note

try:
    import procrastinate
    import psycopg
    from procrastinate.schema import SchemaManager
except ImportError:
    raise MissingExtraError("team") from None

Connection = psycopg.Connection[Any]
TASK = "skillgauge.run"
ATTEMPTS = 3
# In seconds.
POLL = 0.5
SILENCE = 20  # After which a worker counts as dead.
LEASE = 60  # After which the command that queued a run counts as dead.
PATIENCE = 600  # With no worker, or no server.

_SCHEMA = """
CREATE TABLE skillgauge_runs (
    job bigint PRIMARY KEY REFERENCES procrastinate_jobs ON DELETE CASCADE,
    trial bytea NOT NULL, timeout float8 NOT NULL, run bytea, wanted_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE skillgauge_workers (
    id uuid PRIMARY KEY, agent text NOT NULL, slots int NOT NULL, seen_at timestamptz NOT NULL DEFAULT now()
);
"""
_LOCK = int.from_bytes(b"sgqueue")
SWEEP = f"""WITH dead AS (DELETE FROM skillgauge_workers WHERE seen_at < now() - interval '{SILENCE} s')
    DELETE FROM procrastinate_jobs
    WHERE id IN (SELECT job FROM skillgauge_runs WHERE wanted_at < now() - interval '{LEASE} s')"""
_RENEW = f"""UPDATE skillgauge_runs SET wanted_at = now()
    FROM procrastinate_jobs j LEFT JOIN procrastinate_workers w ON w.id = j.worker_id
    WHERE j.id = job AND job = ANY(%s)
    RETURNING job, j.status::text, coalesce(w.last_heartbeat > now() - interval '{SILENCE} s', false)"""
_NO_WORKER = note("No worker is listening. Waiting for one: run `skillgauge team worker` on any machine.")


class Server(Address):
    def connect(self) -> Connection:
        return psycopg.connect(self.conninfo, autocommit=True)

    def prepare(self) -> None:
        try:
            with self.connect() as connection, connection.transaction():
                connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
                for table, schema in (
                    ("procrastinate_jobs", SchemaManager.get_schema()),
                    ("skillgauge_runs", _SCHEMA),
                ):
                    if not connection.execute("SELECT to_regclass(%s)", [table]).fetchall()[0][0]:
                        connection.execute(schema)
        except psycopg.Error as error:
            raise self.fault(error) from None


def queue_of(agent: str) -> str:
    return f"skillgauge.{agent}"


class _Order(Struct, eq=False):
    trial: bytes
    timeout: float
    answer: Future[Run]
    stop: Event
    job: int | None = None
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
        self._jobs = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
        self._orders: list[_Order] = []
        self._closed, self._fault = Event(), SkillgaugeError("the queue has stopped")
        self._thread = Thread(target=self._serve, daemon=True)
        self._trust_from = 0.0

    def __enter__(self) -> Self:
        self._server.prepare()
        self._thread.start()
        while not self.slots:
            self._pause()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._thread.join(10)  # What it can't withdraw by then, the workers drop when the lease ends.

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

    def _serve(self) -> None:
        well_at, told = time.monotonic(), None

        def trouble(news: Note, fault: SkillgaugeError) -> None:
            nonlocal told
            if time.monotonic() - well_at > PATIENCE:
                raise SkillgaugeError(f"{fault}; gave up after {PATIENCE} s, and the same command resumes")
            if news != told:
                self._tell(told := news)

        try:
            while not self._closed.is_set():
                try:
                    with self._server.connect() as connection:
                        while not self._closed.is_set():
                            self._tend(connection)
                            if self.slots:
                                well_at, told = time.monotonic(), None
                            else:
                                trouble(self._absence(), SkillgaugeError("no worker is listening"))
                            self._closed.wait(POLL)
                except (psycopg.Error, procrastinate.exceptions.ConnectorException) as error:
                    if not isinstance(error.__cause__ or error, psycopg.OperationalError):
                        raise self._server.fault(error) from None
                    trouble(note("The team's server is away. Waiting for it."), self._server.fault(error))
                    self._closed.wait(1)
                    self._trust_from = time.monotonic() + SILENCE  # No worker could be heard meanwhile.
        except SkillgaugeError as error:
            self._fault = error
        with suppress(psycopg.Error), self._server.connect() as connection:
            _delete(connection, *(order.job for order in self._orders))

    def _absence(self) -> Note:
        if not self.agent:
            return _NO_WORKER
        return note(
            "No worker is listening for {agent}. Waiting for one: run `skillgauge team worker` on a machine "
            "with that agent.",
            agent=self.agent,
        )

    def _tend(self, connection: Connection) -> None:
        orders = list(self._orders)
        rows = connection.execute(_RENEW, [[order.job for order in orders if order.job]])
        states = {job: (status, alive) for job, status, alive in rows}
        connection.execute(SWEEP)
        for order in orders:
            if run := self._advance(connection, order, *states.get(order.job, ("gone", False))):
                self._orders.remove(order)
                order.answer.set_result(run)
                _delete(connection, order.job)
        query = "SELECT agent, sum(slots) FROM skillgauge_workers GROUP BY agent ORDER BY agent"
        slots = Counter(dict(connection.execute(query).fetchall()))
        if slots and not self.agent:
            self.agent = self._preferred if self._preferred in slots else slots.most_common(1)[0][0]
        self.slots = slots[self.agent]

    def _advance(self, connection: Connection, order: _Order, status: str, alive: bool) -> Run | None:
        """Its run, once there is one."""
        if order.stop.is_set():
            return Run("broken", note("it was withdrawn from the queue"))
        if status == "todo":
            return self.refusal()
        if status == "doing" and (alive or time.monotonic() < self._trust_from):
            return None
        if order.job:
            query = "SELECT run FROM skillgauge_runs WHERE job = %s AND run IS NOT NULL"
            if found := connection.execute(query, [order.job]).fetchone():
                return _read_run(found[0])
            _delete(connection, order.job)
            order.job, order.lost = None, order.lost + 1
            if order.lost == ATTEMPTS:
                return Run("broken", note("its worker was lost {count} times", count=ATTEMPTS))
            self._tell(note("A run lost its worker, and is queued again."))
        if refused := self.refusal():
            return refused
        with connection.transaction():
            job = self._jobs.configure_task(
                TASK, queue=queue_of(str(self.agent)), connection=connection
            ).defer()
            connection.execute(
                "INSERT INTO skillgauge_runs (job, trial, timeout) VALUES (%s, %s, %s)",
                [job, order.trial, order.timeout],
            )
        order.job = job
        return None


def _refuse_secrets(trial: Trial) -> None:
    """Masking would change what is measured, so such a run is not sent at all."""
    parts = {"the prompt": trial.prompt.encode(), **trial.inputs}
    parts |= {f"{skill.name}/{name}": data for skill in trial.skills for name, data in skill.files.items()}
    if holder := next((name for name, content in parts.items() if holds_secret(content)), None):
        raise SkillgaugeError(
            f"{excerpt(holder)} holds a secret, which would cross the team's server; take it out, run "
            "without --queue, or set `queue_secrets = true` under [lab] in the settings"
        )


def _delete(connection: Connection, *jobs: int | None) -> None:
    connection.execute("DELETE FROM procrastinate_jobs WHERE id = ANY(%s)", [[job for job in jobs if job]])


def _read_run(packed: bytes) -> Run:
    try:
        return msgspec.msgpack.decode(packed, type=Run)
    except ValueError as error:
        return Run("broken", note("the worker's answer can't be read: {error}", error=excerpt(str(error))))
