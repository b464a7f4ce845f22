"""Takes sessions from the registry, scores them and stores the results."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.errors import Problem, SourceBusyError, SourceError, StoreError
from skillgauge.redact import excerpt
from skillgauge.scoring.grading import RUBRIC
from skillgauge.session import Session
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from skillgauge.sources import Source, reopen
from store import registry
from store.database import Store, is_database_fault
from store.opinions import uncounted
from store.registry import Claim

if TYPE_CHECKING:
    from daemon.batch import Batch
    from daemon.crew import Crew
    from daemon.forms import Form
    from daemon.looking import Look, Looker

_BATCH = 500
_BATCH_SECONDS = 2  # Then the results are stored, and another process gets its turn.
_PACE_KNOWN = 2  # Seconds of work, after which the rest can be estimated.
_WORTH_SHARING = 20  # Seconds of work that are left. With less, a second core saves under a third.
_BUSY_WAIT = 30
_LONG = 2500  # Calls. A conversation is read whole for each new turn, which from here on takes a while.
_REST, _LONGEST_REST = 14, 600  # Times the CPU time of its last reading, and seconds.
_DAY = 86_400


class _Work:
    """What has become of one batch's claims."""

    def __init__(self, scored: Container[str], plain: dict[Claim, Session]) -> None:
        self.scored, self.plain = scored, plain
        self.looks: list[tuple[Claim, Look | str | None]] = []  # A string is a fault.
        self.untried: list[Claim] = []
        self.read: dict[str, str] = {}  # Sessions that were seen, with the home that they were read in.

    def add(self, claim: Claim, look: "Look | None") -> None:
        self.looks.append((claim, look))
        if look:
            self.read |= dict.fromkeys(look.form.members, claim.home)

    def has_twin_elsewhere(self, claim: Claim) -> bool:
        """The same session was read in another home, and the two are compared once that is stored."""
        return self.read.get(claim.session_id, claim.home) != claim.home

    def plain_by_home(self) -> dict[str, list[Session]]:
        homes: dict[str, list[Session]] = {}
        for claim, _ in self.looks:
            if claim in self.plain:
                homes.setdefault(claim.home, []).append(self.plain[claim])
        return homes

    def unread(self) -> list[Claim]:
        return [
            claim
            for claim, found in self.looks
            if isinstance(found, str) or not (found or claim in self.plain or claim.session_id in self.read)
        ]

    def is_gone(self, claim: Claim) -> bool:
        return claim.session_id in self.scored and claim.session_id not in self.read


class Worker:
    """Workers take turns, a batch at a time, so none stores an older reading over a newer.

    One that is `paced` rests between readings of a long conversation, to leave the machine to the agent.
    """

    def __init__(
        self, store: Store, settings: Settings, sources: Iterable[Source] = (), *, paced: bool = True
    ) -> None:
        self.store, self.settings = store, settings
        self.sources = {str(source.path): source for source in sources}
        self.counts: Counter[str] = Counter()
        self.busy: dict[str, Problem] = {}
        self._paced = paced
        self._crew: Crew | None = None
        self._rests: dict[tuple[str, str], float] = {}  # By home and session, when each ends.

    def follow_rubric(self) -> None:
        """After a change of rubric or prices, measure again what can be read, and grade the rest again."""
        current = digest(RUBRIC, self.settings.scoring, sorted(self.settings.prices.items()))
        if self.store.get("rubric") != current:
            from daemon.batch import Batch

            with self.store.lock("worker"), self.store.transaction():
                if self.store.get("rules") == RUBRIC:
                    registry.reopen_scored(self.store)
                else:  # New rules may find uses where the old found none. Those are history, and no news.
                    registry.reopen_all(self.store)
                    self.store.set("news_since", (self.store.get("last_tick") or 0) - _DAY)
                    self.store.set("rules", RUBRIC)
                batch = Batch(self.store, time.time())
                batch.regrade_all()
                batch.grade()
                self.store.set("rubric", current)

    def drain(
        self, advance: Callable[[int, int], None] | None = None, stop: Callable[[], bool] = bool
    ) -> None:
        """Scores all that is due. With `advance` a person is waiting, and a long job gets more cores."""
        self.busy = {}
        registry.absorb_inbox(self.store)
        total, done, began = registry.count_due(self.store, time.time()), 0, time.monotonic()
        try:
            while total and not stop() and (looked := self._take_turn(stop)) is not None:
                done += looked
                if advance:
                    advance(min(done, total), total)
                    self._share_if_long(time.monotonic() - began, done, total)
        finally:
            if self._crew:
                self._crew.dismiss()
            self._crew = None
        if not stop():
            self.follow_opinions()

    def _take_turn(self, stop: Callable[[], bool]) -> int | None:
        """Works off one batch, and counts the sessions that it looked at. None where nothing is due."""
        with self.store.lock("worker"):
            registry.absorb_inbox(self.store)
            if not (claims := registry.claim(self.store, time.time(), _BATCH)):
                return None
            try:
                return self._work(claims, stop)
            except sqlite3.OperationalError:  # A full disk must not use up the sessions' attempts.
                with suppress(sqlite3.Error):
                    registry.uncount(self.store, claims)
                raise
            finally:
                for source in self.sources.values():
                    source.close()

    def _share_if_long(self, seconds: float, done: int, total: int) -> None:
        is_long = seconds >= _PACE_KNOWN and seconds * (total - done) > _WORTH_SHARING * done
        if is_long and not (self._crew or self.store.is_copy):
            from daemon.crew import Crew, usable_cores

            if usable_cores() > 1:
                self._crew = Crew(self.store.folder, self.settings)

    def follow_opinions(self) -> None:
        opinions_count = self.settings.judge.opinions_count
        if uncounted(self.store, opinions_count=opinions_count):
            from daemon.marks import count_opinions

            count_opinions(self.store, opinions_count=opinions_count)

    def _work(self, claims: list[Claim], stop: Callable[[], bool]) -> int:
        scored = registry.scored_before(self.store, [claim.session_id for claim in claims])
        work = _Work(scored, self._plain([claim for claim in claims if claim.session_id not in scored]))
        self._read(work, claims, stop)
        self._store(work)
        return len(work.looks)

    def _store(self, work: _Work) -> None:
        from daemon.batch import Batch

        unread = work.unread()
        moving = set(filter(self._has_changed, {claim.home for claim in unread}))
        now = time.time()
        with self.store.transaction():
            registry.leave_to_sweep(self.store, [claim for claim in unread if claim.home in moving])
            batch = Batch(self.store, now)
            for home, sessions in work.plain_by_home().items():
                batch.save_plain(sessions, home)
            self._save(work, batch, moving)
            for claim in work.untried:
                wait = self._wait_for(claim)
                registry.release(self.store, claim, now + wait if wait else 0)
            batch.grade()
        self.counts += batch.counts

    def _read(self, work: _Work, claims: list[Claim], stop: Callable[[], bool]) -> None:
        """Measures as many of the claimed sessions as there is time for."""
        from daemon.looking import Looker

        looker, deadline = Looker(self.store, self.settings), time.monotonic() + _BATCH_SECONDS
        ahead = self._ask_crew(work, claims)
        for claim in claims:
            if stop() or work.has_twin_elsewhere(claim):
                work.untried.append(claim)
            elif claim.session_id in work.read or claim in work.plain:
                work.add(claim, None)
            elif look := ahead.get(claim):
                work.add(claim, look)
            elif self._wait_for(claim) or (time.monotonic() > deadline and claim not in ahead):
                work.untried.append(claim)
            else:
                self._try(work, claim, looker)

    def _try(self, work: _Work, claim: Claim, looker: "Looker") -> None:
        try:
            work.add(claim, self._look(claim, looker, is_new=claim.session_id not in work.scored))
        except SourceBusyError as error:
            self.busy[claim.home] = Problem.of(error)
            work.untried.append(claim)
        except Exception as error:
            work.looks.append((claim, _session_fault(error)))

    def _ask_crew(self, work: _Work, claims: list[Claim]) -> "dict[Claim, Look | None]":
        """About one claim of each conversation, since a look covers all its parts."""
        if not self._crew:
            return {}
        first: dict[tuple[str, str], Claim] = {}
        for claim in claims:
            if claim not in work.plain and claim.home in self.sources and not self._wait_for(claim):
                with suppress(SourceError):  # Looking at it says why.
                    first.setdefault((claim.home, self.sources[claim.home].root_of(claim.session_id)), claim)
        return self._crew.look([*first.values()], work.scored, _BATCH_SECONDS)

    def _save(self, work: _Work, batch: "Batch", moving: set[str]) -> None:
        """Stores each result and closes its claim. A session missing from a `moving` home may come back."""
        for claim, found in work.looks:
            if isinstance(found, str):
                registry.fail(self.store, claim, found, batch.now)
                continue
            if found:
                try:
                    with self.store.savepoint():
                        batch.save(found.form, found.measurement, claim.inlet)
                except Exception as error:
                    registry.fail(self.store, claim, _session_fault(error), batch.now)
                    continue
            elif work.is_gone(claim) and claim.home not in moving:
                batch.settle_gone(claim.home, claim.session_id)
            wait = found.measurement.wait if found else None
            registry.finish(self.store, claim, None if wait is None else batch.now + wait + 0.1)
            self.counts["sessions"] += 1

    def _wait_for(self, claim: Claim) -> float:
        """The seconds until its session may be read."""
        if claim.home in self.busy:
            return _BUSY_WAIT
        return max(self._rests.get((claim.home, claim.session_id), 0) - time.monotonic(), 0)

    def _rest_after(self, form: "Form", cpu_seconds: float) -> None:
        now = time.monotonic()
        end = now + min(_REST * cpu_seconds, _LONGEST_REST)
        self._rests = {key: until for key, until in self._rests.items() if until > now}
        self._rests |= {(form.home, key): end for key in (form.root, *form.members)}

    def _has_changed(self, home: str) -> bool:
        """Since the sweep. What could not be read may then only have been moved aside, or half copied."""
        if home not in self.sources:
            return True
        stamp = self.sources[home].stamp()
        return not stamp or stamp != registry.source_stamp(self.store, home)

    def _plain(self, claims: list[Claim]) -> dict[Claim, Session]:
        """Sessions that have no use and never had one, which most are."""
        plain: dict[Claim, Session] = {}
        for home in {claim.home for claim in claims} & self.sources.keys() - self.busy.keys():
            own = {claim.session_id: claim for claim in claims if claim.home == home}
            plain |= {own[session.id]: session for session in self.sources[home].plain(list(own))}
        return plain

    def _look(self, claim: Claim, looker: "Looker", *, is_new: bool) -> "Look | None":
        source, began = self._source(claim.home), time.process_time()
        look = looker.look(source, claim, is_new=is_new) if source else None
        if look and self._paced and look.calls >= _LONG:
            self._rest_after(look.form, time.process_time() - began)
        return look

    def _source(self, home: str) -> Source | None:
        """A hook, or an earlier `scan`, may have named a place that this run wasn't given."""
        if home not in self.sources and os.path.exists(home):
            self.sources[home] = reopen(Path(home))
        return self.sources.get(home)


def _session_fault(error: Exception) -> str:
    """One bad session, or a bug that it sets off, must not hold up the rest. Our database's faults do."""
    if isinstance(error, StoreError) or is_database_fault(error):
        raise error
    return excerpt(str(error) if isinstance(error, SourceError) else repr(error), 400)
