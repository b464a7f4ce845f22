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
    settings = settings or Settings()
    found: dict[str, tuple[int, list[Measured]]] = {}
    for source in open_path(Path(path)):
        for session in conversations(source):
            if session.fidelity >= found.get(session.id, (0, []))[0]:
                idle = time.time() - max(member.last_at for member in session.family())
                found[session.id] = session.fidelity, measure(session, settings, idle=max(idle, 0)).uses
        if strict and (problem := next((p for p in source.problems if p.serious), None)):
            raise SourceError(problem.path, problem.cause)
    unique = {measured.use.id: measured for _, uses in found.values() for measured in uses}
    ordered = sorted(unique.values(), key=lambda measured: (measured.use.started_at, measured.use.id))
    baselines: dict[tuple[str, str | None], Baseline] = defaultdict(Baseline)
    for use in (measured.use for measured in ordered):
        use.skill, use.eval_time = use.skill_name, time.time()
        if not use.skipped:
            baselines[use.skill, use.model].grade(use)
    return ordered
