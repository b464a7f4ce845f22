"""Searches for a better description on 60% of the trigger cases, and chooses on the other 40%."""

import json
from collections.abc import Sequence
from math import comb

from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.judge import Judge
from skillgauge.lab.cases import Case, Suite
from skillgauge.lab.improve.proposing import propose, refuse_hazards
from skillgauge.lab.improve.rewriting import body_of, with_description
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle
from skillgauge.lab.triggers.live import about_loading, try_cases
from skillgauge.lab.triggers.rates import CaseRate, Rates, rates
from skillgauge.redact import MASK, excerpt, redact
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.wording import Note, note

FEWEST_CASES = 20
FEWEST_OF_A_KIND = 3
HELD_OUT = 0.4
_LONGEST = 1024
_INSTRUCTIONS = (
    "An agent decides from a skill's description whether to load it for a request. You are shown the skill, "
    "the other skills, and how each description so far did on requests. Write {count} new description(s), "
    "different in approach, that are loaded for the right requests and only those. They are scored on other "
    "requests, so name kinds of intent and don't list these. Claim nothing that the skill doesn't do. Some "
    "agents show only the first 57 characters: put what decides there. Keep the languages of the present "
    f"description and the requests, stay under {_LONGEST} characters, and use no angle brackets."
)


class Split(Struct):
    train: list[Case]
    held_out: list[Case]


class Proposed(Struct):
    descriptions: list[str]


class Score(Struct):
    """`score` is the share of the cases that came out right, and None unless all were measured."""

    score: float | None
    right: int
    cases: int
    rates: Rates


class Candidate(Struct):
    """`gained` and `lost` count held-out cases against the present one; `p` is their one-sided sign test."""

    description: str
    train: Score
    held_out: Score | None = None
    gained: int | None = None
    lost: int | None = None
    p: float | None = None


class Search(Struct):
    """The first candidate is the present description. `chosen` is the position of one that beat it."""

    reason: Note
    candidates: list[Candidate]
    refused: list[str]
    measured: bool = False
    chosen: int | None = None


def split_cases(suite: Suite) -> Split:
    """Each kind of case is split on its own, by digest, so that the file's order plays no part."""
    cases = sorted(
        {case.wording: case for case in about_loading(suite.cases)}.values(),
        key=lambda case: digest(case.wording),
    )
    kinds = [[case for case in cases if case.wants_load == kind] for kind in (True, False)]
    if len(cases) < FEWEST_CASES or min(map(len, kinds)) < FEWEST_OF_A_KIND:
        raise SourceError(
            suite.file,
            "has {count} different cases that should trigger and {other_count} that should not; it "
            "takes {fewest} in all and {fewest_of_a_kind} of each. `skillgauge triggers "
            "--harvest` drafts more",
            count=len(kinds[0]),
            other_count=len(kinds[1]),
            fewest=FEWEST_CASES,
            fewest_of_a_kind=FEWEST_OF_A_KIND,
        )
    split = Split([], [])
    for kind in kinds:
        cut = round(len(kind) * HELD_OUT)
        split.held_out += kind[:cut]
        split.train += kind[cut:]
    return split


def search_descriptions(
    runner: Runner,
    judge: Judge,
    skill: SkillFile,
    split: Split,
    others: Sequence[Bundle] = (),
    *,
    rounds: int = 2,
    each_round: int = 2,
    repeats: int = 1,
) -> Search:
    """No held-out case is run until the judge has made its last proposal."""

    def attempt(text: str, cases: list[Case]) -> list[CaseRate]:
        return try_cases(runner, cases, Bundle.of(skill, text), others, repeats)

    texts, tried = {skill.description: skill.text}, {skill.description: attempt(skill.text, split.train)}
    refused: list[str] = []
    fault = _unmeasured(tried[skill.description])
    for _ in range(rounds):
        if fault or any(map(_is_all_right, tried.values())):
            break
        data = _briefing(skill, others, tried, refused)
        answer = propose(runner, judge, _INSTRUCTIONS.format(count=each_round), data, Proposed)
        if answer.value is None:
            fault = answer.reason
            continue
        for written in answer.value.descriptions[:each_round]:
            description = " ".join(written.split())
            if description in tried:
                continue
            try:
                texts[description] = _installed(skill.text, description)
            except ValueError as error:
                refused.append(f"{excerpt(description, 60)}: {error}")
            else:
                tried[description] = attempt(texts[description], split.train)
                fault = fault or _unmeasured(tried[description])
    candidates = [Candidate(redact(description), _score(verdicts)) for description, verdicts in tried.items()]
    if ended := _without_contest(candidates, refused, fault):
        return ended
    return _choose(candidates, [attempt(text, split.held_out) for text in texts.values()], refused)


def _without_contest(candidates: list[Candidate], refused: list[str], fault: Note | None) -> Search | None:
    """The result, if training leaves no reason to run the held-out cases."""
    if fault:
        return Search(fault, candidates, refused)
    if candidates[0].train.score == 1:
        return Search(
            note("the present description gets every training case right"), candidates, refused, True
        )
    if len(candidates) == 1:
        return Search(note("the judge proposed nothing that could be tried"), candidates, refused)
    return None


def _choose(candidates: list[Candidate], held_out: list[list[CaseRate]], refused: list[str]) -> Search:
    """A tie with the present description keeps it; one between others goes by training score, then length."""
    for candidate, verdicts in zip(candidates, held_out, strict=True):
        candidate.held_out = _score(verdicts)
    if fault := _unmeasured([verdict for verdicts in held_out for verdict in verdicts]):
        return Search(fault, candidates, refused)
    for candidate, verdicts in zip(candidates[1:], held_out[1:], strict=True):
        changes = [new.right - old.right for new, old in zip(verdicts, held_out[0], strict=True)]
        candidate.gained, candidate.lost = changes.count(1), changes.count(-1)
        candidate.p = _sign_test(candidate.gained, candidate.lost)
    right = [sum(verdict.right for verdict in verdicts) for verdicts in held_out]
    best = max(
        range(len(right)),
        key=lambda n: (right[n], candidates[n].train.right, -len(candidates[n].description)),
    )
    if right[best] == right[0]:
        return Search(note("no candidate did better on the held-out cases"), candidates, refused, True)
    reason = note(
        "candidate {number} gets {new} of {cases} held-out cases right, against {old}",
        number=best,
        new=right[best],
        cases=len(held_out[0]),
        old=right[0],
    )
    return Search(reason, candidates, refused, True, best)


def _sign_test(gained: int, lost: int) -> float:
    """The chance of losing so few, if a gain and a loss were equally likely."""
    changed = gained + lost
    chance: float = sum(comb(changed, n) for n in range(lost + 1)) / 2**changed
    return round(chance, 4)


def _is_all_right(verdicts: list[CaseRate]) -> bool:
    return all(verdict.right for verdict in verdicts)


def _installed(text: str, description: str) -> str:
    if not 0 < len(description) <= _LONGEST:
        raise ValueError(f"not 1 to {_LONGEST} characters")
    if any(mark in redact(description) for mark in ("<", ">", MASK)):
        raise ValueError("it has an angle bracket or a secret")
    new = with_description(text, description)
    refuse_hazards(text, new)
    return new


def _score(verdicts: list[CaseRate]) -> Score:
    right = sum(verdict.right for verdict in verdicts)
    return Score(
        None if _unmeasured(verdicts) else round(right / len(verdicts), 4),
        right,
        len(verdicts),
        rates(verdicts),
    )


def _unmeasured(verdicts: list[CaseRate]) -> Note | None:
    return next((verdict.reason for verdict in verdicts if verdict.triggered is None), None)


def _briefing(
    skill: SkillFile, others: Sequence[Bundle], tried: dict[str, list[CaseRate]], refused: list[str]
) -> dict[str, str]:
    data = {
        "name": skill.name,
        "body": body_of(skill.text),
        "other skills": ", ".join(o.name for o in others),
    }
    requests = [(verdict.case.prompt, verdict.case.wants_load) for verdict in tried[skill.description]]
    data["requests"] = "\n".join(
        f"{'load' if wanted else 'do not load'}: {text}" for text, wanted in requests
    )
    for number, (description, verdicts) in enumerate(tried.items()):
        wrong = [
            {"request": redact(v.case.prompt), "was": v.conclusion, "loaded instead": v.taken_by}
            for v in verdicts
            if not v.right
        ]
        title = f"candidate {number}" if number else "present description"
        data[title] = f"{description}\nWrong: {json.dumps(wrong, ensure_ascii=False)}"
    return data | ({"refused proposals": "\n".join(refused)} if refused else {})
