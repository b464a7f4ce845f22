"""The team's PostgreSQL: a feed of uses, totals and forgotten sessions, and the texts of skills."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from skillgauge.errors import SkillgaugeError
from skillgauge.team.address import Address

if TYPE_CHECKING:
    from psycopg import Connection

_SCHEMA = """
CREATE SCHEMA IF NOT EXISTS skillgauge;
CREATE TABLE IF NOT EXISTS skillgauge.texts (
    name text NOT NULL, digest text NOT NULL, body text NOT NULL, PRIMARY KEY (name, digest)
);
CREATE TABLE IF NOT EXISTS skillgauge.feed (
    kind text NOT NULL, key text NOT NULL, machine text NOT NULL,
    conversation text, name text, digest text,
    body text,  -- NULL for what is gone.
    written xid8 NOT NULL DEFAULT pg_current_xact_id(),
    PRIMARY KEY (kind, key)
);
CREATE INDEX IF NOT EXISTS feed_written ON skillgauge.feed (written, kind, key);
CREATE INDEX IF NOT EXISTS feed_version ON skillgauge.feed (name, digest);
CREATE INDEX IF NOT EXISTS feed_conversation ON skillgauge.feed (conversation);
-- The first release allowed two kinds only. Its machines pass over the others.
ALTER TABLE skillgauge.feed DROP CONSTRAINT IF EXISTS feed_kind_check;
"""
_LOCK = int.from_bytes(b"skillga")  # Pushes share it; creating the schema and forgetting take it alone.
_IS_CURRENT = """SELECT to_regclass('skillgauge.feed_conversation') IS NOT NULL AND NOT EXISTS (
    SELECT FROM pg_constraint
    WHERE conrelid = to_regclass('skillgauge.feed') AND conname = 'feed_kind_check')"""
_PUT = """INSERT INTO skillgauge.feed AS old (kind, key, machine, conversation, name, digest, body)
    SELECT %(kind)s, %(key)s, %(machine)s, %(conversation)s, %(name)s, %(digest)s, %(body)s
    WHERE NOT EXISTS (
        SELECT FROM skillgauge.feed WHERE kind = 'forgotten' AND key IN (%(conversation)s, %(key)s)
    )
    ON CONFLICT (kind, key) DO UPDATE SET body = excluded.body, conversation = excluded.conversation,
        name = excluded.name, digest = excluded.digest, machine = excluded.machine, written = excluded.written
    WHERE old.body IS DISTINCT FROM excluded.body
        AND (excluded.body IS NOT NULL OR old.machine = excluded.machine)"""
_PUT_TEXT = """INSERT INTO skillgauge.texts SELECT %s, %s, %s
    WHERE EXISTS (SELECT FROM skillgauge.feed WHERE name = %s AND digest = %s) ON CONFLICT DO NOTHING"""
_NOTE_FORGOTTEN = """INSERT INTO skillgauge.feed (kind, key, machine) VALUES ('forgotten', %s, %s)
    ON CONFLICT DO NOTHING"""
_DROP_FORGOTTEN = """DELETE FROM skillgauge.feed
    WHERE kind != 'forgotten' AND (conversation = ANY(%(keys)s) OR key = ANY(%(keys)s))"""
_DROP_UNUSED_TEXTS = """DELETE FROM skillgauge.texts t
    WHERE NOT EXISTS (SELECT FROM skillgauge.feed WHERE (name, digest) = (t.name, t.digest))"""
_PAGE = 500


class Outgoing(NamedTuple):
    key: str
    conversation: str | None = None
    name: str | None = None
    digest: str | None = None
    body: str | None = None
    kind: str = "use"


class Item(NamedTuple):
    kind: str
    key: str
    machine: str
    body: str | None


@contextmanager
def connect(url: str) -> Iterator["Server"]:
    address = Address(url)
    import psycopg

    try:
        with psycopg.connect(address.conninfo, autocommit=True) as connection:
            yield Server(connection)
    except psycopg.Error as error:
        raise SkillgaugeError(
            "{fault}; local scoring goes on, and catches up later", fault=address.fault(error)
        ) from None


class Server:
    def __init__(self, connection: "Connection[Any]") -> None:
        self._connection = connection
        if not self._value(_IS_CURRENT):
            with connection.transaction():
                connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
                connection.execute(_SCHEMA)

    def _value(self, query: str) -> Any:
        return self._connection.execute(query.encode()).fetchall()[0][0]

    def identity(self) -> str:
        """Changes when the server is replaced or restored from a dump, which voids every cursor."""
        return str(
            self._value(
                "SELECT system_identifier || ':' || 'skillgauge.feed'::regclass::oid FROM pg_control_system()"
            )
        )

    def put(
        self,
        machine: str,
        items: Sequence[Outgoing],
        texts: Mapping[tuple[str, str], str],
        forgotten: Sequence[str],
    ) -> None:
        """One transaction, safe to repeat. Rows go in order, so that two machines can't deadlock."""
        lock = "pg_advisory_xact_lock" if forgotten else "pg_advisory_xact_lock_shared"
        with self._connection.transaction(), self._connection.cursor() as cursor:
            cursor.execute(f"SELECT {lock}(%s)".encode(), [_LOCK])
            cursor.executemany(_PUT, [{"machine": machine, **item._asdict()} for item in sorted(items)])
            cursor.executemany(_PUT_TEXT, [(*key, text, *key) for key, text in sorted(texts.items())])
            if forgotten:
                cursor.executemany(_NOTE_FORGOTTEN, [(key, machine) for key in forgotten])
                cursor.execute(_DROP_FORGOTTEN, {"keys": list(forgotten)})
                cursor.execute(_DROP_UNUSED_TEXTS)

    def horizon(self) -> int:
        """The oldest transaction still open. Everything before it is committed, in whatever order."""
        return int(self._value("SELECT pg_snapshot_xmin(pg_current_snapshot())::text"))

    def since(self, horizon: int) -> Iterator[list[Item]]:
        """Pages of what was written from an earlier horizon on. Some of it may have been seen before."""
        query = f"""SELECT kind, key, machine, body, written::text FROM skillgauge.feed
            WHERE (written, kind, key) > (%s::xid8, %s, %s) ORDER BY feed.written, kind, key LIMIT {_PAGE}"""
        after = (str(horizon), "", "")
        while rows := self._connection.execute(query.encode(), after).fetchall():
            yield [Item(*row[:4]) for row in rows]
            after = (rows[-1][4], *rows[-1][:2])

    def text(self, name: str, digest: str) -> str | None:
        query = "SELECT body FROM skillgauge.texts WHERE name = %s AND digest = %s"
        return next((body for (body,) in self._connection.execute(query, [name, digest])), None)
