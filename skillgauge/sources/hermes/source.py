"""A Hermes home, or loose files of Hermes, as a source."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from skillgauge.errors import Problem, SourceError
from skillgauge.session import Session
from skillgauge.skills.document import read_yaml
from skillgauge.sources.base import Reported, Revision, file_stamp, folder_stamp, just_written, unreadable
from skillgauge.sources.hermes.database import NEWEST_SCHEMA, StateDatabase
from skillgauge.sources.hermes.deaths import Dumps, dumped_session, explain_deaths
from skillgauge.sources.hermes.files import SessionFiles
from skillgauge.sources.hermes.jobs import Jobs
from skillgauge.sources.hermes.log import AgentLog, TurnLog
from skillgauge.sources.hermes.preloads import Preloads
from skillgauge.sources.hermes.records import Archive
from skillgauge.sources.hermes.shelf import Shelf
from skillgauge.sources.values import listed, mapping


class HermesSource:
    """What folds messages into turns is imported late, as most ticks find nothing new."""

    agent = "hermes"

    def __init__(
        self, path: Path, database: Path | None, list_files: Callable[[list[Problem]], list[Path]]
    ) -> None:
        self.path = path
        self.problems: list[Problem] = []
        folder = _folder_of_files(path, database)
        self._home = folder.parent if folder.name == "sessions" else folder
        self._own_skills = (str(self._home / "skills"),)
        self._database = StateDatabase(database) if database else None
        self._list_files = list_files
        self._files: SessionFiles | None = None
        self._log = AgentLog(self._home / "logs" / "agent.log")
        self._log_is_fresh = False
        self._jobs = Jobs(self._home / "cron")
        self._dumps = Dumps(folder)
        self._preloads = Preloads(self._home / "logs" / "skillgauge-preloads.jsonl")
        self._shelf = Shelf(self._home, self.skill_roots)

    def stamp(self) -> str:
        files = [Path(f"{self._database.path}{end}") for end in ("", "-wal")] if self._database else []
        if any(map(just_written, files)):
            return ""
        # Our own read leaves an empty -wal behind where Hermes is not running.
        written = [stamp for stamp in map(file_stamp, files) if stamp and not stamp.startswith("0:")]
        shut: list[Problem] = []
        loose = folder_stamp(self._list_files(shut))
        if shut or any(map(_is_shut, files)):
            return ""
        return " ".join([*written, loose, *self._jobs.stamp(), str(self._dumps.count())])

    def revisions(self) -> Iterator[Revision]:
        return self._with_deaths(self._revisions())

    def touched(self, files: Iterable[Path]) -> Iterator[Revision]:
        return self._with_deaths(self._touched({file.name for file in files}))

    def _with_deaths(self, revisions: Iterator[Revision]) -> Iterator[Revision]:
        """Why a run died is written beside its transcript, and maybe after it."""
        self._forget()
        for revision in revisions:
            dumps = self._dumps.stamp(revision.key)
            failed = self._jobs.failure(revision.key, revision.started_at) is not None
            if dumps or failed:
                yield revision._replace(value=f"{revision.value} {dumps} {failed}")
            else:
                yield revision

    def _revisions(self) -> Iterator[Revision]:
        self.problems = []
        try:
            self.path.stat()
        except OSError as error:
            self.problems = unreadable(self.path, error) or [Problem(self.path, "no such folder")]
            return
        try:
            if database := self._present_database():
                self.problems += _problems_of_schema(database)
                yield from database.revisions()
            yield from self._file_revisions()
        except SourceError as error:
            self.problems.append(Problem.of(error))
            yield from self._index_files().revisions()

    def _touched(self, names: set[str]) -> Iterator[Revision]:
        database = self._present_database()
        dumped = list(filter(None, map(dumped_session, names)))
        with suppress(SourceError):  # The sweep reports it.
            if database and dumped:
                yield from database.revisions_of(dumped)
            if database and names & {"state.db", "state.db-wal"}:
                yield from database.with_new_rows()
            if any(name.endswith((".json", ".jsonl")) for name in names):
                yield from self._file_revisions()

    def plain(self, keys: Sequence[str]) -> list[Session]:
        from skillgauge.sources.hermes.plain import is_plain, unread_session

        database = self._present_database()
        if not database:
            return []
        try:
            found = database.without_skills([key for key in keys if not self._preloads.has(key)])
            bills = database.bills_of([head.id for head, _ in found])
            return [
                unread_session(head, bills.get(head.id, []), ends)
                for head, ends in found
                if (is_plain(head, ends) if ends else not self._has_file(head.id))
            ]
        except SourceError:  # Reading them one by one finds which is at fault.
            return []

    def _has_file(self, key: str) -> bool:
        return self._indexed_files().head(key) is not None

    def watched(self) -> list[tuple[Path, bool]]:
        return [(self._home, False), (self._home / "sessions", False)]

    def root_of(self, key: str) -> str:
        from skillgauge.sources.hermes.family import root_head

        archive = self._archive_of(key)
        head = archive.head(key)
        return root_head(archive, head).id if head else key

    def read(
        self, key: str, reported: Reported | None = None, *, whole: bool = False, once: bool = False
    ) -> Session | None:
        from skillgauge.sources.hermes.family import read_family

        archive = self._archive_of(key)
        head = archive.head(key)
        if not head:
            return None
        logs = partial(self._accounts, reported or {})
        session = read_family(archive, head, logs, whole=whole, preloaded=self._preloads.has)
        session.job = self._jobs.name(session.id)
        for member in session.family():
            member.skill_roots = self._own_skills
            explain_deaths(member, self._dumps, self._jobs.failure(member.id, member.started_at))
            self._preloads.add_to(member)
            self._shelf.complete(member)
        return session

    def _accounts(self, reported: Reported, ids: Sequence[str]) -> list[list[TurnLog]]:
        """What the log says of these sessions' turns, and then what our plugin does."""
        if not self._log_is_fresh:
            self._log.refresh()
            self._log_is_fresh = True
        logged = [turn for part in ids for turn in self._log.turns(part)]
        told = [_turn_log(turn) for part in ids for turn in reported.get(part, ())]
        return [logged, list(filter(None, told))]

    def skill_roots(self) -> list[Path]:
        external = []
        with suppress(OSError, ValueError):
            config = mapping(read_yaml((self._home / "config.yaml").read_text(encoding="utf-8-sig")))
            external = listed(mapping(config.get("skills")).get("external_dirs"))
        folders = ["skills", *(os.path.expanduser(os.path.expandvars(str(folder))) for folder in external)]
        return [self._home / folder for folder in folders]

    def close(self) -> None:
        self._forget()
        if self._database:
            self._database.close()

    def _forget(self) -> None:
        """What lies beside the transcripts is read once for a batch."""
        self._log_is_fresh = False
        for records in (self._jobs, self._dumps, self._preloads, self._shelf):
            records.forget()

    def _present_database(self) -> StateDatabase | None:
        return self._database if self._database and os.path.exists(self._database.path) else None

    def _archive_of(self, key: str) -> Archive:
        database = self._present_database()
        try:
            if database and database.has_messages(key):
                return database
        except SourceError:
            if not self._has_file(key):
                raise
        return self._indexed_files()

    def _indexed_files(self) -> SessionFiles:
        return self._files or self._index_files()

    def _index_files(self) -> SessionFiles:
        self._files = self._files or SessionFiles(self._known_calls if self._database else None)
        found: list[Problem] = []
        found += self._files.index(self._list_files(found))
        self.problems += [problem for problem in found if problem not in self.problems]
        return self._files

    def _known_calls(self, ids: Sequence[str]) -> set[str]:
        database = self._present_database()
        try:
            return database.known_calls(ids) if database else set()
        except SourceError:
            return set(ids)  # It may hold them, and a use must not count twice.

    def _file_revisions(self) -> Iterator[Revision]:
        """Only the files that say more than the database does."""
        database = self._present_database()
        revisions = self._index_files().revisions()
        return (revision for revision in revisions if not (database and database.has_messages(revision.key)))


def _folder_of_files(path: Path, database: Path | None) -> Path:
    if database:
        return database.parent / "sessions"
    return path if os.path.isdir(path) else path.parent


def _is_shut(file: Path) -> bool:
    return os.path.exists(file) and not os.access(file, os.R_OK)


def _problems_of_schema(database: StateDatabase) -> list[Problem]:
    schema = database.schema() or 0
    if schema <= NEWEST_SCHEMA:
        return []
    newer = SourceError(
        database.path,
        "schema {schema} is newer than the {known} that skillgauge knows; reading on",
        schema=schema,
        known=NEWEST_SCHEMA,
    )
    return [Problem.of(newer, serious=False)]


def _turn_log(said: str) -> TurnLog | None:
    try:
        return msgspec.json.decode(said, type=TurnLog)
    except ValueError:
        return None
