"""How a use ended, and why. The first sign that holds decides, and the model's own "done" is none."""

from typing import NamedTuple

from skillgauge.redact.quoting import Quoter
from skillgauge.results import Outcome
from skillgauge.scoring.facts import Facts
from skillgauge.scoring.proofs import Proof
from skillgauge.scoring.troubles import Trouble
from skillgauge.wording import Note, note


class Ruling(NamedTuple):
    outcome: Outcome
    why: Note

    @property
    def cut_short(self) -> bool:
        """The steps after the last one tried were never reached, so nobody skipped them."""
        return self.outcome not in ("verified", "unverified")


def decide(facts: Facts, quote: Quoter) -> Ruling:
    return _by_ending(facts, quote) or _by_results(facts, quote)


def _by_ending(facts: Facts, quote: Quoter) -> Ruling | None:
    if facts.ending == "died" and facts.provider_error:
        error = quote.words(facts.provider_error)
        return Ruling("failed", note("the provider failed: {error}", error=error))
    if facts.ending == "died":
        return Ruling("failed", note("the agent ended the run with no answer, and recorded no error"))
    if facts.ending == "open":
        return Ruling("unknown", note("the record stops in mid-turn, with no error"))
    if facts.ending == "limit" and not facts.proof:
        return Ruling("failed", note("the iteration limit was reached"))
    if facts.ending == "interrupted" and not facts.has_delivered:
        return Ruling("interrupted", note("the user stopped it"))
    return None


def _by_results(facts: Facts, quote: Quoter) -> Ruling:
    if facts.fatal:
        return Ruling("failed", failure(facts.fatal))
    if facts.found_nothing:
        return Ruling("idle", note("the scheduled run found nothing to do"))
    if facts.only_claimed:
        return Ruling("failed", note("the agent reported success without running the skill's commands"))
    if facts.awaits_answer and not facts.has_delivered:
        return Ruling("unknown", note("the agent asked a question, and is waiting for the answer"))
    if facts.called_off and not facts.proof:
        return Ruling("interrupted", note("the agent asked a question, and the work never went on"))
    if facts.proof:
        return Ruling("verified", _proven(facts.proof))
    if facts.approved:
        return Ruling("verified", note("the user approved the plan"))
    if facts.acceptance:
        words = quote.words(facts.acceptance, 60)
        return Ruling("verified", note("the user accepted the result: “{words}”", words=words))
    return Ruling("unverified", note("it ended normally, but no check or person confirmed the result"))


def failure(trouble: Trouble) -> Note:
    error = trouble.action.shown_error()
    if trouble.step:
        return note("step {step} failed: {error}", step=trouble.step.number, error=error)
    return note("`{command}` failed: {error}", command=trouble.action.shown(80), error=error)


def _proven(proof: Proof) -> Note:
    action, command = proof.action, proof.action.shown(80)
    if proof.kind == "delivery":
        said = action.quote.output(proof.said, action.call, 100)
        return note("`{command}` delivered: {result}", command=command, result=said)
    if proof.kind == "check":
        return note("`{command}` passed after the work", command=command)
    return note("`{command}` read the result back", command=command)
