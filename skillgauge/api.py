"""Scoring from Python, with no database."""

import time
from collections import defaultdict
from os import PathLike
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.results import Measured
from skillgauge.scoring.grading import Baseline
from skillgauge.scoring.measure import measure
from skillgauge.settings import Settings
from skillgauge.sources import conversations, open_path


def score(
    path: str | PathLike[str], *, settings: Settings | None = None, strict: bool = True
) -> list[Measured]:
    """Every use in a home, folder or transcript, oldest first, each graded against those before it.

    Raises `SourceError` where a part can't be read. With `strict=False` that part is left out.
    """
    uses = _measure_all(Path(path), settings or Settings(), strict=strict)
    unique = {measured.use.id: measured for measured in uses}
    ordered = sorted(unique.values(), key=lambda measured: (measured.use.started_at, measured.use.id))
    _grade_in_order(ordered)
    return ordered


def _measure_all(path: Path, settings: Settings, *, strict: bool) -> list[Measured]:
    """A session that is there twice is measured from its fullest record, and of equals from the last."""
    fidelity: dict[str, int] = {}
    found: dict[str, list[Measured]] = {}
    for source in open_path(path):
        for session in conversations(source):
            if session.fidelity >= fidelity.get(session.id, 0):
                idle = time.time() - max(member.last_at for member in session.family())
                fidelity[session.id] = session.fidelity
                found[session.id] = measure(session, settings, idle=max(idle, 0)).uses
        serious = [problem for problem in source.problems if problem.serious]
        if strict and serious:
            raise SourceError(serious[0].path, serious[0].cause)
    return [measured for uses in found.values() for measured in uses]


def _grade_in_order(ordered: list[Measured]) -> None:
    """Each against the earlier uses of its skill on its model."""
    baselines: dict[tuple[str, str | None], Baseline] = defaultdict(Baseline)
    for use in (measured.use for measured in ordered):
        use.skill, use.eval_time = use.skill_name, time.time()
        if not use.skipped:
            baselines[use.skill, use.model].grade(use)
