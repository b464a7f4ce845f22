"""Opens our database.

It keeps the rollback journal: SQLite up to 3.51.2 can corrupt a WAL that several processes write, and the
hook runs on whatever SQLite the agent has. So transactions are short, and reads are fetched whole.
"""

import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout

from skillgauge.errors import StoreError
from store.migrations import NEWEST, OLDEST, create, migrate

if TYPE_CHECKING:
    from sqlite_utils import Database
    from sqlite_utils.db import Table

FILE_NAME = "skillgauge.db"
_PATIENCE = 30


def is_database_fault(error: BaseException | None) -> bool:
    """The file is locked, full or damaged, as against one statement being wrong."""
    return isinstance(error, sqlite3.OperationalError) or type(error) is sqlite3.DatabaseError


def check_format(path: Path, version: int) -> None:
    """Refuses a format that this release can't read. 0 is a file with no schema yet."""
    if version > NEWEST:
        raise StoreError(
            "{path} was written by a newer skillgauge (format {version}); upgrade this one",
            path=path,
            version=version,
        )
    if 0 < version < OLDEST:
        raise StoreError(
            "{path} is from before the first release (format {version}); move it away to score afresh",
            path=path,
            version=version,
        )


def _unusable(path: Path, error: BaseException | None) -> StoreError:
    return StoreError(
        "{path} can't be used ({error}); check the folder's free space and permissions",
        path=path,
        error=error,
    )


@contextmanager
def hold_lock(folder: Path, name: str, patience: float = 120) -> Iterator[None]:
    """One process at a time. The system lets go of it when the holder dies."""
    lock = FileLock(folder / f"{name}.lock", mode=0o600)
    try:
        lock.acquire(timeout=patience, poll_interval=0.02)
    except Timeout:
        raise StoreError(
            "another skillgauge has held {lock_file} for {patience:g} s; stop it",
            lock_file=lock.lock_file,
            patience=patience,
        ) from None
    except OSError as error:
        raise _unusable(folder / FILE_NAME, error) from None
    try:
        yield
    finally:
        lock.release()


def _is_read_only(folder: Path) -> bool:
    """Only a write can tell: a sandbox may forbid what the permissions allow."""
    probe = folder / f".probe-{os.urandom(6).hex()}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        probe.touch(mode=0o600)
        probe.unlink()
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
    return False


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    return sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False)


def _copy_in_memory(path: Path) -> sqlite3.Connection:
    """Not in a temporary file, since a sandbox may allow none."""
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    if path.exists():
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=_PATIENCE, isolation_level=None)) as stored:
            stored.execute("BEGIN")
            stored.execute("SELECT count(*) FROM sqlite_master")  # `backup` would wait for a lock for ever.
            stored.backup(copy)
    return copy


class Store:
    """As a context manager it also turns SQLite's errors into a `StoreError` that names the next step.

    `or_copy` is for commands that report: where the folder is read-only, as in an agent's sandbox, they work
    on a copy in memory, and the store `is_copy`.
    """

    def __init__(self, folder: Path, *, or_copy: bool = False) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self.is_copy = or_copy and _is_read_only(folder)
        try:
            connection = _copy_in_memory(self.path) if self.is_copy else _connect(self.path)
        except (OSError, sqlite3.Error) as error:
            raise self.explain(error) from None
        self.connection = connection
        try:
            self.run("PRAGMA foreign_keys = ON")
            self.run("PRAGMA secure_delete = ON")
            self.run("PRAGMA temp_store = MEMORY")
            self.run("PRAGMA cache_size = -12000")  # Use ids are random, so a batch touches pages all over.
            if self.value("PRAGMA user_version") != NEWEST:
                self._upgrade()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    @cached_property
    def _db(self) -> "Database":
        """Imported on use: it takes as long as all the rest of a `tick` with nothing to do."""
        from sqlite_utils import Database

        return Database(self.connection, execute_plugins=False, recursive_triggers=False)

    def _upgrade(self) -> None:
        with self.lock("migrate"):
            version = self.value("PRAGMA user_version")
            check_format(self.path, version)
            if version:
                migrate(self._db, version)
            else:
                create(self.connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.connection.close()
        if is_database_fault(error):
            raise self.explain(error) from None

    def explain(self, error: BaseException | None) -> StoreError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return StoreError(
                "{path} is damaged ({error}); `skillgauge rebuild` starts afresh and keeps the old file",
                path=self.path,
                error=error,
            )
        if name.startswith("SQLITE_BUSY"):
            return StoreError(
                "{path} stays locked by another program; close that and try again", path=self.path
            )
        return _unusable(self.path, error)

    def lock(self, name: str, patience: float = 120) -> AbstractContextManager[None]:
        return nullcontext() if self.is_copy else hold_lock(self.folder, name, patience)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once: a reader that upgrades later fails without waiting."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self.connection.rollback()

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """A part of a transaction that is undone by itself on an error, or always where not `keep`."""
        with self.transaction():
            self.run("SAVEPOINT part")
            kept = False
            try:
                yield
                kept = keep
            finally:
                if self.connection.in_transaction:  # A full disk ends the whole transaction.
                    if not kept:
                        self.run("ROLLBACK TO part")
                    self.run("RELEASE part")

    def table(self, name: str) -> "Table":
        """A cold one. Its rows come lazily: take them all, since the read lock is held until then."""
        return self._db.table(name)

    @contextmanager
    def changing(self, name: str) -> Iterator["Table"]:
        """A cold table, in a transaction of ours. Left alone, sqlite-utils would begin and commit its own."""
        table = self.table(name)  # The import is over before the lock is taken.
        with self.transaction():
            yield table

    def run(self, sql: str, *values: object) -> int:
        """Returns the number of rows changed."""
        return self.connection.execute(sql, values).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(sql, rows)

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        return next((row[0] for row in self.rows(sql, *values)), None)

    def get(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def set(self, key: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def let_go_of_cache(self) -> None:
        self.run("PRAGMA shrink_memory")

    def changes_by_others(self) -> int:
        """A number that moves when another connection commits."""
        return int(self.value("PRAGMA data_version"))


@contextmanager
def scratch_store(like: Path | None = None) -> Iterator[Store]:
    """A throw-away store, empty or a copy of the one in a folder."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="skillgauge-") as folder:
        if like:
            _copy_data(like, Path(folder))
        with Store(Path(folder)) as store:
            yield store


def _copy_data(source: Path, target: Path) -> None:
    """The database and the journal of changes, on both of which it depends what is news."""
    import shutil

    path = source / FILE_NAME
    if path.exists():
        try:
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as old,
                closing(sqlite3.connect(target / FILE_NAME)) as new,
            ):
                old.backup(new)
        except sqlite3.Error as error:
            raise StoreError("{path} can't be read ({error})", path=path, error=error) from None
    if (source / "fixes").is_dir():
        shutil.copytree(source / "fixes", target / "fixes", ignore=shutil.ignore_patterns("*.edits"))
