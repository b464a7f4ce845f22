"""Turns real requests into cases. History doesn't say what should have happened, so each is a guess."""

import csv
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from io import StringIO
from itertools import count
from pathlib import Path
from typing import NamedTuple

from skillgauge.exchange.tables import cell
from skillgauge.files import save
from skillgauge.lab.cases import Case, Rules, Suite, load_cases, trigger_case
from skillgauge.lab.cases.table import COLUMNS
from skillgauge.lab.triggers.lexical import guess
from skillgauge.redact import excerpt
from skillgauge.results import SUCCEEDED, Use
from skillgauge.scoring.requests import mentions_skill, opts_out, studies_skill
from skillgauge.session import Session
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang, note

MOST_PER_FAMILY = 10
_SHORTEST, _LONGEST = 4, 600
_FAMILIES = {
    "used": (True, note("guess: the skill was loaded and carried out")),
    "invoked": (True, note("guess: the skill was called by hand")),
    "misfire": (False, note("guess: the skill was loaded, but not carried out")),
    "likely_miss": (True, note("guess: the wording fits, but the skill was not loaded")),
    "other_skill": (False, note("guess: another skill took it")),
    "no_skill": (False, note("guess: it was answered with no skill")),
}


class Request(NamedTuple):
    """One that the skill had no part in. `taken` where another skill was loaded."""

    text: str
    at: float
    taken: bool


class _Candidate(NamedTuple):
    family: str
    text: str


class Harvest(NamedTuple):
    """`file` holds the cases, if there are any."""

    skill: SkillFile
    cases: list[Case]
    file: Path | None


def requests_without(
    name: str, sessions: Iterable[Session], forgotten: Container[str], since: float
) -> Iterator[Request]:
    """From the conversations that never loaded this skill."""
    for session in sessions:
        is_forgotten = any(part in forgotten for part in (session.id, *session.parts))
        if session.started_at >= since and not is_forgotten and not _loads_skill(session, name):
            yield from _requests_in(session)


def _loads_skill(session: Session, name: str) -> bool:
    turns = (turn for member in session.family() for turn in member.turns)
    return any(load.name.casefold() == name.casefold() for turn in turns for load in turn.all_loads())


def _requests_in(session: Session) -> Iterator[Request]:
    """Its first request, and later ones that loaded a skill: the rest need context."""
    asked = [turn for turn in session.turns if turn.human and not (turn.continues or turn.superseded)]
    for position, turn in enumerate(asked):
        taken = bool(turn.all_loads())
        stands_alone = taken or position == 0
        if stands_alone and turn.ending == "finished" and not opts_out(turn.prompt):
            yield Request(excerpt(turn.prompt, _LONGEST + 1), turn.at or session.started_at, taken)


def harvest(
    skill: SkillFile,
    suite: Suite | None,
    uses: Iterable[tuple[Use, str]],
    others: Iterable[Request],
    lang: Lang,
) -> Harvest:
    """Saves those that are neither in `suite` nor in an earlier harvest. `uses` come newest first."""
    folder, known = skill.folder / "evals", list(suite.cases) if suite else []
    for earlier in sorted(folder.glob("harvested*.csv")):
        known += load_cases(earlier, skill, named=False).cases
    rules = suite.rules if suite else Rules()
    cases = _new_cases([*_from_uses(uses), *_from_others(others, skill, rules)], known, lang)
    return Harvest(skill, cases, _save_cases(folder, skill.name, cases) if cases else None)


def _from_uses(uses: Iterable[tuple[Use, str]]) -> Iterator[_Candidate]:
    for use, request in uses:
        if family := family_of(use, request):
            yield _Candidate(family, excerpt(request, _LONGEST + 1))


def _from_others(others: Iterable[Request], skill: SkillFile, rules: Rules) -> Iterator[_Candidate]:
    """The nearest in wording first, and of equals the newest."""
    guessed = [(guess(request.text, skill, rules), request) for request in others]
    for fit, request in sorted(guessed, key=lambda pair: (-(pair[0].coverage or 0), -pair[1].at)):
        if request.taken:
            yield _Candidate("other_skill", request.text)
        else:
            yield _Candidate("likely_miss" if fit.triggered else "no_skill", request.text)


def _new_cases(found: Iterable[_Candidate], known: Sequence[Case], lang: Lang) -> list[Case]:
    """The first few of each family. A request that is in two belongs to the one that is listed first."""
    cases, seen, taken = [], {case.wording for case in known}, Counter[str]()
    for family, text in sorted(found, key=lambda one: list(_FAMILIES).index(one.family)):
        expected, why = _FAMILIES[family]
        name = f"{family}-{taken[family] + 1}"
        case = trigger_case(name, text, expected, family=family, notes=why.render(lang), guessed=True)
        whole = _SHORTEST <= len(text) <= _LONGEST and not text.endswith("…")
        if whole and case.wording not in seen and taken[family] < MOST_PER_FAMILY:
            taken[family] += 1
            cases.append(case)
        seen.add(case.wording)
    return cases


def family_of(use: Use, request: str) -> str | None:
    if use.loaded_by in ("cron", "auto", "bundle") or use.skipped not in (None, "read_only", "creative"):
        return None
    if use.loaded_by == "slash":
        return "invoked"
    if use.skipped == "read_only":
        asked_for = mentions_skill(request, use.skill_name) or studies_skill(request, use.skill_name)
        return None if asked_for else "misfire"
    return "used" if use.skipped or use.steps_done or use.outcome in SUCCEEDED else None


def _save_cases(folder: Path, skill_name: str, cases: Sequence[Case]) -> Path:
    """Always to a new file."""
    names = (folder / f"harvested{f'-{number}' if number > 1 else ''}.csv" for number in count(1))
    writer = csv.writer(text := StringIO())
    writer.writerow(COLUMNS)
    for case in cases:
        expected = str(case.wants_load).lower()
        writer.writerow(
            map(cell, (case.id, skill_name, expected, case.prompt, "", case.notes, case.family, "true"))
        )
    return save(next(file for file in names if not file.exists()), text.getvalue().encode("utf-8-sig")).path
