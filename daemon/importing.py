"""Stores the results of a folder or file that can be read, and keeps the faults of the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.exchange.parsing import Report, Result
from skillgauge.exchange.reading import read_results
from skillgauge.sources.values import mappings, word
from store.database import Store
from store.evaluations import has_evaluation, save_evaluation
from store.results import has_use, is_any_forgotten
from store.skills import add_skill, add_version
from store.uses import put_evidence, put_use

_BATCH = 200


def import_from(store: Store, path: Path) -> tuple[Counter[str], list[SourceError]]:
    """Counts what became of the results."""
    faults: list[SourceError] = []

    def readable() -> Iterator[Result | Report]:
        for found in read_results(path.expanduser()):
            if isinstance(found, SourceError):
                faults.append(found)
            else:
                yield found

    done = _add_all(store, readable())
    if not (done or faults):
        raise SourceError(path, "holds no results (<skill>/<time>_auto.json, _manual.json or lines of JSON)")
    return done, faults


def _add_all(store: Store, found: Iterable[Result | Report]) -> Counter[str]:
    """Counts `imported`, `evaluations`, `already_there` and `forgotten`. What is stored is never replaced."""
    counts: Counter[str] = Counter()
    waiting = iter(found)
    while batch := list(islice(waiting, _BATCH)):
        with store.transaction():
            counts.update(
                _use(store, one) if isinstance(one, Result) else _report(store, one) for one in batch
            )
    return counts


def _use(store: Store, result: Result) -> str:
    use = result.use
    if is_any_forgotten(store, (use.session_id, use.conversation, use.id)):
        return "forgotten"
    if has_use(store, use.id):
        return "already_there"
    put_use(store, use)
    put_evidence(store, use.id, result.evidence)
    if use.skipped != "not_found":
        add_skill(store, use.skill, use.skill_name)
    if result.text and use.skill_digest:
        add_version(store, use.skill, use.skill_digest, result.text, use.started_at)
    return "imported"


def _report(store: Store, found: Report) -> str:
    quoted = [word(use.get("id")) for use in mappings(found.report.get("uses"))]
    quoted += [word(cause.get("example")) for cause in mappings(found.report.get("attribution"))]
    if is_any_forgotten(store, quoted):
        return "forgotten"
    if has_evaluation(store, found.skill, found.at):
        return "already_there"
    save_evaluation(store, found.skill, found.at, found.report)
    return "evaluations"
