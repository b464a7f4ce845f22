"""Stores what was measured, grades it against its baseline, and queues the news. All in one transaction."""

from collections import Counter
from collections.abc import Sequence
from math import inf
from typing import Literal

from msgspec import structs

from daemon.forms import Form
from daemon.identity import assign_key
from daemon.spend import put_lines
from skillgauge.ledger import Line
from skillgauge.results import SUCCEEDED, Evidence, Measured, Run, Use
from skillgauge.scoring.billing import lines_of
from skillgauge.scoring.grading import BASELINE_LONGEST, Baseline, is_kept_as_it_was
from skillgauge.scoring.losses import Loss
from skillgauge.scoring.measure import Measurement
from skillgauge.session import Session
from skillgauge.skills.document import digest
from skillgauge.trends.opinions import is_doubtful
from store import outbox, results
from store.database import Store
from store.findings import put_run
from store.forms import put_form
from store.readings import note_reading
from store.registry import note_oddities
from store.spend import queue_session
from store.uses import evidence_of, put_evidence, put_use

_KEPT = (*results.GRADES, "eval_time", "inlet", "trigger")
_DISOBEYED = ("forbidden", "skipped", "late")


class Batch:
    """Call `grade` before the transaction ends."""

    def __init__(self, store: Store, now: float) -> None:
        self.store, self.now = store, now
        self.counts: Counter[str] = Counter()
        self._pruned_before: float = store.get("pruned_before") or 0
        self._news_since: float = store.get("news_since") or 0
        self._in_team = bool(store.get("team"))
        # By skill and model, the times of the first and the last use that changed.
        self._stale: dict[tuple[str, str | None], tuple[float, float]] = {}

    def save(self, form: Form, measurement: Measurement, inlet: str | None) -> None:
        if form.oddities:
            note_oddities(self.store, form.home, form.conversation, form.oddities)
        if results.is_any_forgotten(self.store, {form.conversation, *form.members}):
            return
        uses = {measured.use.id: measured.use for measured in measurement.uses}  # Saving may change an id.
        self._save_uses(form, measurement, inlet)
        lines = [self._as_stored(line, uses.get(line.skill), form) for line in measurement.spend]
        family = {form.conversation, *form.members}
        has_changed = put_lines(self.store, lines, family, has_lost=bool(form.loss))
        if run := None if form.loss else measurement.run:
            self.save_run(run, form.conversation, form.home)
        if self._in_team and (has_changed or run):
            queue_session(self.store, form.agent, form.conversation)

    def save_plain(self, sessions: Sequence[Session], home: str) -> None:
        """Those that a source gave without their turns."""
        forgotten = results.forgotten_among(self.store, [one.id for one in sessions])
        kept = {session.id: session for session in sessions if session.id not in forgotten}
        lines = [line for session in kept.values() for line in lines_of(session, {}, None)]
        put_lines(self.store, lines, kept, has_lost=False)
        for key, session in kept.items():
            if session.last_at:
                self.save_run(
                    Run(key, session.agent, session.last_at, None, "worked", 0, None, None), key, home
                )
            if self._in_team:
                queue_session(self.store, session.agent, key)

    def save_run(self, run: Run, conversation: str, home: str) -> None:
        said = run.said if run.started_at >= self._pruned_before else ""
        put_run(self.store, structs.replace(run, conversation=conversation, home=home, said=said))

    def _save_uses(self, form: Form, measurement: Measurement, inlet: str | None) -> None:
        store = self.store
        family = [form.conversation, *form.members]
        stored = {use.id: use for use in results.uses_of_family(store, form.agent, family)}
        if not (stored or measurement.uses or measurement.edits):
            return
        for measured in measurement.uses:
            measured.use.home, measured.use.inlet = form.home, inlet
            if not form.loss or _may_store(measured.use, stored, form.loss):
                self._put_found(measured, stored.pop(measured.use.id, None), form)
        for use in stored.values():
            self._close_unfound(use, form, measurement)
        if form.reading:
            note_reading(store, form.agent, form.root, form.reading)
        put_form(store, form.agent, form.members, form.conversation, form.home, form.weight)
        results.put_edits(store, measurement.edits)

    def _put_found(self, measured: Measured, old: Use | None, form: Form) -> None:
        """A fork copies uses. One stays with the session that has it, unless the copy went further."""
        old = old or results.use_by_id(self.store, measured.use.id)
        if (
            not old
            or old.conversation in (form.conversation, *form.members)
            or _goes_further(measured.use, old)
        ):
            self.put(measured, old)

    def _close_unfound(self, use: Use, form: Form, measurement: Measurement) -> None:
        """A stored use that this reading has not replaced."""
        if use.conversation != form.conversation:  # A part that was scored before its parent was known.
            self._give_way(use, [measured.use for measured in measurement.uses])
        elif use.id in measurement.running or use.skipped == "superseded":
            return
        elif use.started_at >= form.loss.taken_back_from if form.loss else form.complete:
            self._supersede(use)
        elif form.loss and not use.settled:
            self._settle(use)

    def _give_way(self, part: Use, found: Sequence[Use]) -> None:
        """Its mark goes to the use that it turned out to be part of. Where that is unclear, it stays."""
        if part.marked:
            whole = _whole_of(part, found)
            if not (heir := whole and results.use_by_id(self.store, whole.id)):
                return
            self.mark(heir, heir.marked or part.marked)
        self.delete(part)

    def mark(self, use: Use, mark: Literal["right", "wrong"] | None) -> None:
        """It is graded again, and is no longer news, since the owner has seen it."""
        self.replace(structs.replace(with_mark(use, mark), rubric=0))
        outbox.withdraw(self.store, use.id)

    def put(self, measured: Measured, old: Use | None) -> None:
        self._identify(measured, old)
        use = _with_what_is_kept(measured.use, old) if old else measured.use
        if use != old:
            if not (old and _has_only_settled(use, old)):
                use.eval_time = self.now
                self.counts["skipped" if use.skipped else "scored"] += 1
                self._touch(use, old)
            put_use(self.store, _ungraded(use) if use.skipped else use)
            self._queue(use, old, measured)
        if use.started_at >= self._pruned_before:
            put_evidence(self.store, use.id, measured.evidence)

    def _identify(self, measured: Measured, old: Use | None) -> None:
        """Gives the use its skill's key, and keeps the text of a version that is new to it."""
        use = measured.use
        use.skill = old.skill if old else use.skill or use.skill_name
        if old and old.skill_digest and not use.skill_digest and self._came_from_disk(old, measured.text):
            use.skill_digest = old.skill_digest  # The file that showed it has changed since.
        if measured.text is None or (old and old.skill_digest == use.skill_digest):
            return
        use.skill = assign_key(
            self.store, use.skill_name, use.skill_digest, measured.text, measured.folder, measured.group
        )
        results.note_version_used(self.store, use)

    def settle_gone(self, home: str, conversation: str) -> None:
        """Its transcript was deleted before its last uses had settled."""
        for use in results.unsettled_uses(self.store, home, conversation):
            self._settle(use)

    def replace(self, use: Use) -> None:
        put_use(self.store, use)
        self._touch(use)

    def delete(self, use: Use) -> None:
        results.delete_use(self.store, use.id)
        self._touch(use)

    def regrade_all(self) -> None:
        self._stale |= dict.fromkeys(results.all_series(self.store), (-1.0, inf))

    def grade(self) -> None:
        """A late arrival regrades what follows it, so that a backfill and live scoring agree."""
        for (skill, model), (since, until) in self._stale.items():
            before = results.successes_before(
                self.store, skill, model, since, Baseline.FIGURES, BASELINE_LONGEST
            )
            baseline = Baseline(reversed(before))
            unchanged = 0  # Once the baseline holds none but these, it is what it was.
            for use in results.series_from(self.store, skill, model, since):
                if unchanged == BASELINE_LONGEST:
                    break
                unchanged += use.started_at > until and use.outcome in SUCCEEDED
                was = results.grades_of(use)
                baseline.grade(use)
                if results.grades_of(use) != was:
                    results.put_grades(self.store, use)
        results.examine_later(self.store, {skill for skill, _ in self._stale})
        self._stale.clear()

    def _as_stored(self, line: Line, use: Use | None, form: Form) -> Line:
        """It names the skill of its use. A use that was not stored anew has no key of its own."""
        if use and not use.skill:
            use.skill = results.skill_of(self.store, use.id) or use.skill_name
        return line._replace(conversation=form.conversation, skill=use.skill if use else "")

    def _came_from_disk(self, old: Use, seen: str | None) -> bool:
        """Whether its version rests on more than the text that is now known to name none."""
        return not results.is_text_of(self.store, old, seen)

    def _touch(self, *uses: Use | None) -> None:
        for use in filter(None, uses):
            key = (use.skill, use.model)
            since, until = self._stale.get(key, (inf, -inf))
            self._stale[key] = min(since, use.started_at), max(until, use.started_at)

    def _settle(self, use: Use) -> None:
        """It stays as it is, so there is nothing to wait for."""
        self.put(Measured(structs.replace(use, settled=True), evidence_of(self.store, use.id)), use)

    def _supersede(self, use: Use) -> None:
        if is_kept_as_it_was(use):  # Today's rules see no such use, and nobody took it back.
            if not use.marked:
                self.delete(use)
            return
        self.replace(_ungraded(structs.replace(use, skipped="superseded", settled=True, eval_time=self.now)))
        outbox.withdraw(self.store, use.id)

    def _queue(self, use: Use, old: Use | None, measured: Measured) -> None:
        problem = _is_a_problem(use, measured.evidence)
        if use.skipped or use.origin or not use.settled:  # Another machine's use is that machine's news.
            outbox.withdraw(self.store, use.id)
        elif use.started_at >= self._news_since and _is_untold(use, old):
            outbox.queue(self.store, use.id, problem=problem)
        else:
            outbox.restate(self.store, use.id, problem=problem)


def with_mark(use: Use, mark: Literal["right", "wrong"] | None) -> Use:
    """The owner's word decides the outcome, and failing that the judge's on a doubtful use."""
    ours = use.measured_outcome or use.outcome
    judged = use.judged if is_doubtful(use) else None
    use = structs.replace(use, judged=judged)
    if not (word := mark or judged):
        return structs.replace(use, marked=None, measured_outcome=None, outcome=ours)
    return structs.replace(
        use, marked=mark, measured_outcome=ours, outcome="verified" if word == "right" else "failed"
    )


def _with_what_is_kept(use: Use, old: Use) -> Use:
    """What no new reading can know: marks, opinions, grades, and the scripts as they were."""
    if not use.origin:
        use = with_mark(structs.replace(use, judged=old.judged), old.marked)
    kept = {name: getattr(old, name) for name in _KEPT}
    return structs.replace(use, scripts_digest=old.scripts_digest or use.scripts_digest, **kept)


def _whole_of(part: Use, found: Sequence[Use]) -> Use | None:
    """The last use of its skill to start no later. None where times can't tell several apart."""
    own = [use for use in found if use.skill_name == part.skill_name and not use.skipped]
    start = max((use.started_at for use in own if use.started_at <= part.started_at), default=None)
    last = [use for use in own if use.started_at == start]
    return last[0] if len(last) == 1 else None


def _has_only_settled(use: Use, old: Use) -> bool:
    return structs.replace(use, settled=old.settled) == old


def _is_untold(use: Use, old: Use | None) -> bool:
    """News is a use that settles, or one that turns out later to have failed."""
    if not (old and old.settled) or old.skipped:
        return True
    return use.outcome == "failed" and old.outcome != "failed"


def _is_a_problem(use: Use, evidence: Evidence) -> bool:
    """It failed, or its main cause is the skill's own fault or a departure from it."""
    if use.outcome == "failed":
        return True
    main = evidence.attribution[0] if evidence.attribution else None
    return bool(main and (main.target == "skill" or main.kind in _DISOBEYED))


def _may_store(use: Use, stored: dict[str, Use], loss: Loss) -> bool:
    """Whether a use from a conversation that has lost a part is new, or as whole as the one stored.

    Its id may be changed: ids count a skill's loads, and the count is off where some are gone.
    """
    twins = [
        old for old in stored.values() if (old.skill_name, old.started_at) == (use.skill_name, use.started_at)
    ]
    old = stored.get(use.id)
    if twins and old not in twins:
        old, use.id = twins[0], twins[0].id
    elif old and not twins and old.started_at < loss.taken_back_from and _is_another(use, old, loss):
        old, use.id = None, digest(use.id, use.started_at, size=12)
    if not old:
        return not loss.reaches(use)
    return old.started_at >= loss.taken_back_from or not loss.lessens(old, use)


def _is_another(use: Use, old: Use, loss: Loss) -> bool:
    return loss.reaches(old) and not loss.reaches(use) and use.started_at > max(loss.times, default=0)


def _goes_further(use: Use, other: Use) -> bool:
    return other.origin is not None or (use.total_tokens or 0) > (other.total_tokens or 0)


def _ungraded(use: Use) -> Use:
    return structs.replace(
        use, effectiveness=None, efficiency=None, cost=None, overall_score=None, provisional=False
    )
