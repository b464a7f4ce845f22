"""Checks on what the agent did, as its transcript shows it."""

from skillgauge.lab.checks.base import UNSEEN, Check, Seen, Work
from skillgauge.redact import excerpt
from skillgauge.results import Evidence, Fact
from skillgauge.scoring.errors import signature
from skillgauge.wording import Note, note
from skillgauge.written import Text

LOAD_CHECKS = {"skill_loaded": True, "skill_not_loaded": False}
_NO_USE = note("no transcript shows the skill being carried out")


def errors_in(evidence: Evidence) -> list[Fact]:
    return [fact for fact in evidence.facts if fact.kind in ("broken", "lack")]


def failure(work: Work) -> Note | None:
    """Why its outcome is `failed`. Asked of every run: an answer can read well with the job not done."""
    for last in work.uses[-1:]:
        if last.use.outcome == "failed":
            return last.evidence.outcome or note("the job was not done")
    return None


class Loads(Check):
    def look(self, work: Work) -> Seen:
        if work.loaded is None or not work.run:
            return None, UNSEEN
        skills = ", ".join(work.run.loaded or ()) or "–"
        return work.loaded == LOAD_CHECKS[self.id], note("skills loaded: {skills}", skills=skills)


class NoError(Check):
    """`key` is that of the fact that it was drafted from, which knows one error in several wordings."""

    error: Text
    key: str = ""

    def look(self, work: Work) -> Seen:
        if not work.uses:
            return None, _NO_USE
        for fact in (fact for one in work.uses for fact in errors_in(one.evidence)):
            if fact.key == self.key or signature(self.error) in signature(fact.quote):
                return False, note("`{command}` failed: {error}", command=fact.command, error=fact.quote)
        return True, note("the error did not come back: {error}", error=excerpt(self.error))


class Delivers(Check):
    def look(self, work: Work) -> Seen:
        if not work.uses:
            return None, _NO_USE
        last = work.uses[-1]
        return last.use.outcome == "verified", last.evidence.outcome or _NO_USE
