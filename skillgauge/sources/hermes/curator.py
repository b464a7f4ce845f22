"""What Hermes's curator notes about skills, beside any transcript."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import SourceError
from skillgauge.skills.catalog import read_text
from skillgauge.sources.base import MAX_RECORD_BYTES, lines
from skillgauge.sources.values import count, epoch, mapping, mappings, text, word

_SHA256 = re.compile(r"[0-9a-f]{64}")


class Change(NamedTuple):
    """`before` and `after` are hashes of SKILL.md. `actor` is `agent`, `curator` or `user`."""

    at: float
    skill: str
    actor: str
    session_id: str
    before: str | None
    after: str | None


def vouched_for(home: Path) -> set[str]:
    """The skills that the person pinned or that Hermes counted as used, also in sessions that are pruned."""
    try:
        counters = mapping(read_text(home / "skills" / ".usage.json", MAX_RECORD_BYTES))
    except SourceError:
        return set()
    noted = {name: mapping(entry) for name, entry in counters.items()}
    return {
        name for name, entry in noted.items() if count(entry.get("use_count")) or entry.get("pinned") is True
    }


def read_ledger(home: Path) -> list[Change]:
    """Oldest first. It also has the edits of background reviews, which leave no transcript."""
    changes = []
    with suppress(SourceError):
        for _, _, line in lines(home / "skills" / ".curator_ledger.jsonl"):
            entry = mapping(line.decode(errors="replace"))
            at, skill = epoch(entry.get("ts")), word(entry.get("skill"))
            if at and skill:
                session_id = word(mapping(entry.get("evidence")).get("session_id"))
                hashes = _hash(entry.get("before")), _hash(entry.get("after"))
                changes.append(Change(at, skill, word(entry.get("actor")), session_id, *hashes))
    return sorted(changes, key=lambda change: change.at)


def _hash(files: object) -> str | None:
    """That of the SKILL.md among them. It names a file that is opened, so it must be a hash and no path."""
    for file in mappings(files):
        given = text(file.get("sha256"))
        if text(file.get("path")).endswith("SKILL.md") and _SHA256.fullmatch(given):
            return given
    return None
