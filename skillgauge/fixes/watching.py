"""Whether a change held, by the first uses or runs that can tell."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct

from skillgauge.fixes.journal import Record
from skillgauge.fixes.plan import Usual, Watch
from skillgauge.results import DECIDED, Evidence, Fact, Finding, Run, Use
from skillgauge.wording import Note

CLEAN_USES, FAULTY_USES = 5, 2
_PLAIN_WORD = re.compile(r"[\w~.:/\\-]+")
_SAVING = 0.9  # Of the tokens or time before, at most.


class Aftermath(Struct):
    """`clean` of `of` uses or runs were free of the fault, and `faulty` showed it."""

    change: str  # The id of its record.
    title: Note
    watch: Watch
    held: bool
    clean: int
    faulty: int
    of: int
    after: Usual


def usual(uses: Sequence[Use]) -> Usual:
    return Usual(
        *(_mean(getattr(u, name) for u in uses) for name in ("tool_calls", "total_tokens", "duration_ms"))
    )


def usual_run(runs: Sequence[Run]) -> Usual:
    return Usual(_mean(run.calls for run in runs), _mean(run.tokens for run in runs))


def _mean(figures: Iterable[int | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def judge_uses(
    change: str, title: Note, watch: Watch, later: Iterable[tuple[Use, Evidence]]
) -> Aftermath | None:
    """`later` come oldest first. One that never reached the mended command says nothing of it."""
    clean: list[Use] = []
    faulty = other = 0
    for use, evidence in later:
        if use.skill_digest in watch.stale or evidence.pruned:
            continue
        if _shows_the_fault(watch, use, evidence):
            faulty += 1
        elif use.outcome not in DECIDED or not _ran(watch.command, evidence):
            continue
        elif use.outcome == "failed":
            other += 1
        else:
            clean.append(use)
        if faulty >= FAULTY_USES or len(clean) >= CLEAN_USES:
            after = usual(clean)
            held = faulty < FAULTY_USES and (not watch.must_save or _has_saved(watch.before, after))
            return Aftermath(
                change, title, watch, held, len(clean), faulty, len(clean) + faulty + other, after
            )
    return None


def judge_runs(change: str, title: Note, watch: Watch, later: Iterable[tuple[Run, bool]]) -> Aftermath | None:
    """Each run comes with whether it still carried the skill. One that died says nothing."""
    clean: list[Run] = []
    faulty = 0
    for run, carried in later:
        if carried:
            faulty += 1
        elif run.outcome != "died":
            clean.append(run)
        if faulty >= FAULTY_USES or len(clean) >= CLEAN_USES:
            held = faulty < FAULTY_USES
            return Aftermath(
                change, title, watch, held, len(clean), faulty, len(clean) + faulty, usual_run(clean)
            )
    return None


def _shows_the_fault(watch: Watch, use: Use, evidence: Evidence) -> bool:
    broken = [fact for fact in evidence.facts if fact.kind == "broken"]
    if watch.command:
        return any(_is_of_the_command(watch, fact) for fact in broken)
    has_failed = use.outcome == "failed" and use.blame != "environment"
    return has_failed or any(fact.key in watch.faults for fact in broken)


def _is_of_the_command(watch: Watch, fact: Fact) -> bool:
    return fact.key in watch.faults or fact.given.split() == watch.command.split()


def _ran(command: str, evidence: Evidence) -> bool:
    """By its program and the word after it, which a stored command keeps."""
    words = [re.split(r"[/\\]", word.strip("\"'"))[-1] for word in command.split()[:2]]
    signs = [word for word in words if _PLAIN_WORD.fullmatch(word)]
    calls = (moment.target for moment in evidence.timeline if moment.status == "ok")
    return not command or any(all(sign in call for sign in signs) for call in calls)


def _has_saved(before: Usual, after: Usual) -> bool:
    pairs = ((before.tokens, after.tokens), (before.ms, after.ms))
    return any(old and new is not None and new <= _SAVING * old for old, new in pairs)


def is_answered(finding: Finding, change: Record) -> bool:
    """It took the cause away where the skill's text can't show that, and that has not come back."""
    is_unseen = finding.job or (finding.change and finding.change.old in finding.change.new)
    return bool(is_unseen) and change.state == "applied" and change.at > (finding.last_at or 0)


def is_own_doing(finding: Finding, change: Record) -> bool:
    """It closed because the owner changed something, or opened because they took that back."""
    if finding.state == "fixed":
        return change.state == "applied"
    return (change.undone_at or 0) > (finding.last_at or 0)
