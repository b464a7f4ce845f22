"""Takes sessions from the registry, scores them and stores the results."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from daemon.examining import examine
from skillgauge.errors import Problem, SourceBusyError, SourceError, StoreError
from skillgauge.redact import excerpt
from skillgauge.scoring.grading import RUBRIC
from skillgauge.session import Session
from skillgauge.settings import Settings
from skillgauge.skills.catalog import scripts_digest
from skillgauge.skills.document import digest
from skillgauge.sources import Source, open_home, open_path
from skillgauge.sources.base import Reported, Rewritable
from store import registry
from store.database import Store, is_database_fault
from store.opinions import uncounted
from store.registry import Claim

if TYPE_CHECKING:
    from daemon.batch import Batch
    from daemon.forms import Form, Forms
    from skillgauge.scoring.measure import Measurement

_BATCH = 500
_BATCH_SECONDS = 2  # Then the results are stored, and another process gets its turn.
_BUSY_WAIT = 30
_LONG = 2500  # Calls. A conversation is read whole for each new turn, which from here on takes a while.
_REST, _LONGEST_REST = 14, 600  # Times the CPU time of its last reading, and seconds.
_DAY = 86_400


class _Work:
    """What has become of one batch's claims."""

    def __init__(self, scored: Container[str], plain: dict[Claim, Session]) -> None:
        self.scored, self.plain = scored, plain
        self.looks: list[tuple[Claim, tuple[Form, Measurement] | str | None]] = []  # A string is a fault.
        self.untried: list[Claim] = []
        self.read: dict[str, str] = {}  # Sessions that were seen, with the home that they were read in.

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
        self.busy = {}
        registry.absorb_inbox(self.store)
        total, done = registry.count_due(self.store, time.time()), 0
        while total and not stop():
            with self.store.lock("worker"):
                registry.absorb_inbox(self.store)
                if not (claims := registry.claim(self.store, time.time(), _BATCH)):
                    break
                try:
                    done += self._work(claims, stop)
                except sqlite3.OperationalError:  # A full disk must not use up the sessions' attempts.
                    with suppress(sqlite3.Error):
                        registry.uncount(self.store, claims)
                    raise
                finally:
                    for source in self.sources.values():
                        source.close()
            if advance:
                advance(min(done, total), total)
        if not stop():
            self.follow_opinions()
            examine(self.store)

    def follow_opinions(self) -> None:
        opinions_count = self.settings.judge.opinions_count
        if uncounted(self.store, opinions_count=opinions_count):
            from daemon.marks import count_opinions

            count_opinions(self.store, opinions_count=opinions_count)

    def _work(self, claims: list[Claim], stop: Callable[[], bool]) -> int:
        from daemon.batch import Batch

        scored = registry.scored_before(self.store, [claim.session_id for claim in claims])
        work = _Work(scored, self._plain([claim for claim in claims if claim.session_id not in scored]))
        self._read(work, claims, stop)
        unread, plain = work.unread(), work.plain
        moving = {home for home in {claim.home for claim in unread} if self._has_changed(home)}
        now = time.time()
        with self.store.transaction():
            registry.leave_to_sweep(self.store, [claim for claim in unread if claim.home in moving])
            batch = Batch(self.store, now)
            for home in {claim.home for claim in plain}:
                batch.save_plain([plain[c] for c, _ in work.looks if c in plain and c.home == home], home)
            self._save(work, batch, moving)
            for claim in work.untried:
                wait = self._wait_for(claim)
                registry.release(self.store, claim, now + wait if wait else 0)
            batch.grade()
        self.counts += batch.counts
        return len(work.looks)

    def _read(self, work: _Work, claims: list[Claim], stop: Callable[[], bool]) -> None:
        """Measures as many of the claimed sessions as there is time for."""
        from daemon.forms import Forms

        forms, read = Forms(self.store), work.read
        reported = {
            home: registry.reported_turns(self.store, home) for home in {claim.home for claim in claims}
        }
        deadline = time.monotonic() + _BATCH_SECONDS
        for claim in claims:
            twin_elsewhere = read.get(claim.session_id, claim.home) != claim.home
            must_wait = claim.session_id not in read and self._wait_for(claim)
            if must_wait or twin_elsewhere or stop() or time.monotonic() > deadline:
                work.untried.append(claim)
                continue
            try:
                look = (
                    None
                    if claim.session_id in read or claim in work.plain
                    else self._look(claim, forms, reported[claim.home], claim.session_id not in work.scored)
                )
                work.looks.append((claim, look))
                if look:
                    read |= dict.fromkeys(look[0].members, claim.home)
            except SourceBusyError as error:
                self.busy[claim.home] = Problem.of(error)
                work.untried.append(claim)
            except Exception as error:
                work.looks.append((claim, _session_fault(error)))

    def _save(self, work: _Work, batch: "Batch", moving: set[str]) -> None:
        """Stores each result and closes its claim. A session missing from a `moving` home may come back."""
        for claim, found in work.looks:
            if isinstance(found, str):
                registry.fail(self.store, claim, found, batch.now)
                continue
            if found:
                try:
                    with self.store.savepoint():
                        batch.save(*found, claim.inlet)
                except Exception as error:
                    registry.fail(self.store, claim, _session_fault(error), batch.now)
                    continue
            elif work.is_gone(claim) and claim.home not in moving:
                batch.settle_gone(claim.home, claim.session_id)
            wait = found[1].wait if found else None
            registry.finish(self.store, claim, None if wait is None else batch.now + wait + 0.1)
            self.counts["sessions"] += 1

    def _wait_for(self, claim: Claim) -> float:
        """The seconds until its session may be read."""
        if claim.home in self.busy:
            return _BUSY_WAIT
        return max(self._rests.get((claim.home, claim.session_id), 0) - time.monotonic(), 0)

    def _rest_after(self, session: Session, home: str, cpu_seconds: float) -> None:
        members = list(session.family())
        calls = sum(len(reply.calls) for one in members for turn in one.turns for reply in turn.replies)
        if self._paced and calls >= _LONG:
            now = time.monotonic()
            end = now + min(_REST * cpu_seconds, _LONGEST_REST)
            self._rests = {key: until for key, until in self._rests.items() if until > now}
            self._rests |= {(home, key): end for one in members for key in (one.id, *one.parts)}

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

    def _look(
        self, claim: Claim, forms: "Forms", reported: Reported, is_new: bool
    ) -> "tuple[Form, Measurement] | None":
        from skillgauge.scoring.measure import measure

        source, began = self._source(claim.home), time.process_time()
        session = source.read(claim.session_id, reported, whole=True) if source else None
        if not session:
            return None
        if not (form := forms.choose(session, claim.home, is_new=is_new and session.id == claim.session_id)):
            return None
        # A transcript from a clock that runs ahead goes quiet all the same, counted from when we saw it.
        last_at, now = max(member.last_at for member in session.family()), time.time()
        idle = max(now - last_at, abs(now - claim.asked_at) if last_at > claim.asked_at + 60 else 0)
        measurement = measure(session, self.settings, idle=idle, conversation=form.conversation)
        self._rest_after(session, claim.home, time.process_time() - began)
        for measured in measurement.uses:
            if measured.folder and not measured.use.skipped:
                measured.use.scripts_digest = scripts_digest(measured.folder, measured.use.started_at)
        if not (measurement.uses or measurement.edits or form.scored_weight):
            return form, measurement  # It has no result that a loss could reach.
        copied_until = 0.0
        if (
            isinstance(session, Rewritable) and session.lost_origin
        ):  # Read as its origin, copies get their ids.
            origin = forms.conversation_of(session.agent, session.lost_origin)
            copies = measure(session, self.settings, idle=idle, conversation=origin).uses
            copied_until = forms.last_known([measured.use for measured in copies])
        forms.find_loss(form, session, [measured.use for measured in measurement.uses], copied_until)
        return form, measurement

    def _source(self, home: str) -> Source | None:
        """A hook, or an earlier `scan`, may have named a place that this run wasn't given."""
        if home not in self.sources and os.path.exists(path := Path(home)):
            try:
                found = [source for source in open_path(path) if source.path == path]
            except SourceError:
                found = []
            self.sources[home] = found[0] if found else open_home(path)
        return self.sources.get(home)


def _session_fault(error: Exception) -> str:
    """One bad session, or a bug that it sets off, must not hold up the rest. Our database's faults do."""
    if isinstance(error, StoreError) or is_database_fault(error):
        raise error
    return excerpt(str(error) if isinstance(error, SourceError) else repr(error), 400)
