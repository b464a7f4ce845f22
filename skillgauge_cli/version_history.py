"""A skill's versions, each with its figures, its diff and who made it."""

from pathlib import Path

from msgspec import Struct

from daemon.history import points_of
from skillgauge.sources.hermes.curator import Change, read_ledger
from skillgauge.trends.figures import Figures, figures
from skillgauge.trends.versions import Version, diff, versions
from skillgauge.wording import Note, note
from store.database import Store
from store.history import edits_of, hermes_homes_of, texts_of


class Entry(Struct):
    """`improvement` is the change in score from the version before."""

    version: Version
    figures: Figures
    diff: str | None = None
    changed_by: Note | None = None
    improvement: float | None = None


def version_history(store: Store, skill: str) -> list[Entry]:
    """Oldest first. Each version is compared with the last that the same agent ran before it."""
    texts, edits, ledger = texts_of(store, skill), edits_of(store, skill), _ledger_of(store, skill)
    entries: list[Entry] = []
    last_by_agent: dict[str, Entry] = {}
    for version in versions(points_of(store, skill)):
        entry = Entry(version, figures(version.points))
        agent = version.points[0].agent
        if previous := last_by_agent.get(agent):
            entry.diff = diff(texts.get(previous.version.digest, ""), texts.get(version.digest, "")) or None
            entry.changed_by = _editor(edits, ledger, *_time_between(previous.version, version))
            entry.improvement = _improvement(previous.figures, entry.figures)
        entries.append(entry)
        last_by_agent[agent] = entry
    return entries


def _ledger_of(store: Store, skill: str) -> list[Change]:
    """What Hermes itself recorded of changes to the skill, in every home. Oldest first."""
    changes: list[Change] = []
    for home, name in hermes_homes_of(store, skill):
        if home:
            changes += [change for change in read_ledger(Path(home)) if change.skill == name]
    return sorted(changes, key=lambda change: change.at)


def _time_between(old: Version, new: Version) -> tuple[float, float]:
    """When the edit was made: from the old version's last use before the new one's first, to that."""
    until = new.points[0].started_at
    return max((point.started_at for point in old.points if point.started_at < until), default=0), until


def _improvement(old: Figures, new: Figures) -> float | None:
    if old.overall_score is None or new.overall_score is None:
        return None
    return round(new.overall_score - old.overall_score, 2)


def _editor(edits: list[tuple[float, str, int]], ledger: list[Change], since: float, until: float) -> Note:
    """Who made the last change in that time. Hermes's ledger outranks the transcripts."""
    actor = next((change.actor for change in reversed(ledger) if since <= change.at <= until), None)
    if actor == "curator":
        return note("Hermes's curator or background review")
    if actor == "user":
        return note("a person, through Hermes")
    seen = [(session, asked) for at, session, asked in edits if since <= at <= until]
    if not seen:
        return note("not in the transcripts: a person, or a background review")
    session, asked = seen[-1]
    if asked:
        return note("the agent, as the user asked, in session {session}", session=session)
    return note("the agent, on its own, in session {session}", session=session)
