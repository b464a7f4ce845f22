"""The queue's tables, and how both ends reach them."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, LiteralString

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager

from skillgauge.team.address import Address

TASK = "skillgauge.trial"
ATTEMPTS = 3
FAULTS = (psycopg.Error, ConnectorException)
# In seconds.
POLL = 0.5
SILENCE = 20  # After which a worker's jobs count as stalled.
PRUNED_AFTER = 60  # Of silence, for a worker or a sender.

_SCHEMA = """
CREATE TABLE skillgauge_trials (
    id text PRIMARY KEY, sender bigint NOT NULL REFERENCES procrastinate_workers ON DELETE CASCADE,
    trial bytea NOT NULL, timeout float8 NOT NULL, run bytea
);
CREATE TABLE skillgauge_slots (
    worker bigint PRIMARY KEY REFERENCES procrastinate_workers ON DELETE CASCADE,
    agent text NOT NULL, slots int NOT NULL
);
"""
_LOCK = int.from_bytes(b"sgqueue")
_UNWANTED = f"""SELECT id FROM procrastinate_jobs WHERE task_name = '{TASK}' AND status IN ('todo', 'doing')
    AND args->>'trial' NOT IN (SELECT id FROM skillgauge_trials)"""


class Server(Address):
    def prepare(self) -> None:
        try:
            with psycopg.connect(self.conninfo, autocommit=True) as connection, connection.transaction():
                connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
                for table, schema in (
                    ("procrastinate_jobs", SchemaManager.get_schema()),
                    ("skillgauge_trials", _SCHEMA),
                ):
                    if not connection.execute("SELECT to_regclass(%s)", [table]).fetchall()[0][0]:
                        connection.execute(schema)
        except psycopg.Error as error:
            raise self.fault(error) from None

    def app(self, patience: float) -> procrastinate.App:
        """`patience` is the seconds that a query waits for a connection."""
        for name in ("procrastinate", "psycopg", "asyncio"):  # They would print the URL's parts.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        pool: dict[str, Any] = {
            "min_size": 1,
            "max_size": 3,
            "timeout": patience,
            "reconnect_timeout": patience,
        }
        return procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=self.conninfo, **pool))


def queue_of(agent: str) -> str:
    return f"skillgauge.trials.{agent}"


def is_outage(error: Exception) -> bool:
    return isinstance(error.__cause__ or error, psycopg.OperationalError)


def is_pruned(error: Exception) -> bool:
    """A row was written for a worker or a sender that the server no longer lists."""
    return isinstance(error.__cause__ or error, psycopg.errors.ForeignKeyViolation)


def run_loop(main: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:  # psycopg needs it on Windows.
        loop.run(main)


async def rows(jobs: procrastinate.App, query: LiteralString, **values: object) -> list[dict[str, Any]]:
    return list(await jobs.connector.execute_query_all_async(query, **values))


async def cancel_unwanted(jobs: procrastinate.App) -> None:
    """A job whose trial is gone is deleted, or aborted if it is under way."""
    if not (unwanted := {row["id"] for row in await rows(jobs, _UNWANTED)}):
        return
    manager = jobs.job_manager
    stalled = {job.id for job in await manager.get_stalled_jobs(seconds_since_heartbeat=SILENCE)}
    for job in unwanted:
        await manager.cancel_job_by_id_async(job, abort=True, delete_job=True)
        if job in stalled:  # No worker is there to hear of the abort.
            with suppress(ConnectorException):  # Another was quicker.
                await manager.finish_job_by_id_async(job, Status.ABORTED, delete_job=True)
