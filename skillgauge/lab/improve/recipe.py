"""The recipe for improving: whichever of the description and the body can be tried, in one experiment."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.evaluation.advice import gather_blame
from skillgauge.judge import Judge
from skillgauge.lab.benchmark.running import comparable
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS, Case, Suite, usual_cases
from skillgauge.lab.choosing import find_suite, fitting, runnable
from skillgauge.lab.drafts import History
from skillgauge.lab.grading import Grader
from skillgauge.lab.homes import rivals
from skillgauge.lab.improve.body import open_causes, revise_body
from skillgauge.lab.improve.description import Split, search_descriptions, split_cases
from skillgauge.lab.improve.proposal import Proposal, Shelf
from skillgauge.lab.improve.rewriting import with_description
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.opening import open_lab
from skillgauge.lab.statistics import repeats_needed, too_few
from skillgauge.skills.catalog import SkillFile, read_skill
from skillgauge.skills.document import digest
from skillgauge.wording import Note, note


class Request(Struct):
    """What was asked for. With `apply`, the change last shown will do."""

    cases: Path | None
    evals: Path | None
    only: str | None
    rounds: int
    candidates: int
    repeats: int | None
    unproven: bool
    apply: bool


class _Material(Struct):
    """The description can be tried where there is a `split`, and the body where there are `causes`."""

    split: Split | None
    suite: Suite | None
    evals: list[Case]
    causes: list[str]
    left_out: list[Note]


def find_change(
    lab: Laboratory, key: str, skill: SkillFile, asked: Request, scored_uses: Callable[[], History]
) -> Proposal:
    """The skill is left as it is. `scored_uses` is called only where the body can be tried."""
    shelf = Shelf(lab.folder, skill)
    proposal = shelf.recall() if asked.apply and not lab.flags.fresh else None
    if not proposal:
        proposal = _experiment(lab, key, shelf, asked, scored_uses)
        shelf.keep(proposal)
        return proposal
    other_part = proposal.body if asked.only == "description" else proposal.description
    if asked.only and other_part:
        raise SkillgaugeError(
            "the change last shown is not only to the {only}; --fresh looks again", only=asked.only
        )
    lab.tell(note("This is the change last shown; nothing is run. --fresh looks again."))
    return proposal


def _experiment(
    lab: Laboratory, key: str, shelf: Shelf, asked: Request, scored_uses: Callable[[], History]
) -> Proposal:
    """Everything that can be refused is, before the first run."""
    before, skill = shelf.target.read_bytes(), read_skill(shelf.target.parent)
    material = _gather(lab, skill, asked, scored_uses)
    split, evals, causes = material.split, material.evals, material.causes
    judge = _proposing_judge(lab)
    for why in material.left_out:
        lab.tell(why)
    tried = [*split.train, *split.held_out] if split else []
    if guessed := sum(case.guessed for case in tried):
        lab.tell(note("{count} case(s) rest on a guess from history.", count=guessed))
    grader = lab.grader(material.suite) if material.suite else Grader()
    tries = asked.repeats or 1
    repeats = _repeats(asked, sum(map(grader.can_grade, evals))) if causes else 0
    runs = len(tried) * tries * (1 + asked.rounds * asked.candidates) + 2 * len(evals) * repeats
    search, revision = None, None
    with open_lab(lab, f"improve {skill.folder}", runs, skill=key) as runner:
        if split:
            search = search_descriptions(
                runner,
                judge,
                skill,
                split,
                rivals(lab.settings, skill),
                rounds=asked.rounds,
                each_round=asked.candidates,
                repeats=tries,
            )
        if causes:
            revision = revise_body(
                runner,
                judge,
                skill,
                causes,
                evals,
                scorers=grader.scorers,
                repeats=repeats,
                workspace=shelf.workspace,
                unproven=asked.unproven,
            )
    return Proposal.of(before, skill.text, search, revision)


def _gather(
    lab: Laboratory, skill: SkillFile, asked: Request, scored_uses: Callable[[], History]
) -> _Material:
    """Raises where neither part can be tried."""
    triggering = None if asked.only == "body" else find_suite(lab, skill, asked.cases, TRIGGERS)
    split = split_cases(triggering) if triggering else None
    suite = None if asked.only == "description" else _benchmark_suite(lab, skill, asked)
    evals = fitting(lab, suite, comparable(suite.cases)) if suite else []
    causes = open_causes(gather_blame(scored_uses(), digest(skill.canonical_text)), lab.lang) if evals else []
    left_out = _left_out(asked, can_describe=bool(split), has_evals=bool(evals), has_causes=bool(causes))
    if not split and not causes:
        raise SkillgaugeError(" ".join(why.render(lab.lang) for why in left_out))
    if split:
        _require_rewritable_description(skill)
    return _Material(split, suite, evals, causes, left_out)


def _benchmark_suite(lab: Laboratory, skill: SkillFile, asked: Request) -> Suite | None:
    """A draft that nobody named is no reason to stop."""
    usual = None if asked.evals else usual_cases(skill, (*EVALS, *CHECKUP, *PLUGIN))
    return runnable(lab, usual) if usual and usual.cases else find_suite(lab, skill, asked.evals, ())


def _left_out(asked: Request, *, can_describe: bool, has_evals: bool, has_causes: bool) -> list[Note]:
    """Why, for each part that was asked for and can't be tried."""
    left_out = []
    if not can_describe and asked.only != "body":
        left_out.append(note("The description needs trigger cases: give --cases FILE."))
    if not has_causes and asked.only != "description":
        left_out.append(
            note("History shows no fault in the present text, so there is nothing to edit the body from.")
            if has_evals
            else note("The body needs benchmark cases: give --evals FILE.")
        )
    return left_out


def _require_rewritable_description(skill: SkillFile) -> None:
    try:
        with_description(skill.text, skill.name)
    except ValueError as error:
        raise SourceError(skill.folder / "SKILL.md", str(error)) from None


def _proposing_judge(lab: Laboratory) -> Judge:
    if not lab.judge:
        raise SkillgaugeError("the judge writes the proposals, so --no-judge leaves nothing to try")
    if lab.judge.obstacle:
        raise SkillgaugeError("the judge writes the proposals, and {obstacle}", obstacle=lab.judge.obstacle)
    return lab.judge


def _repeats(asked: Request, gradable: int) -> int:
    """Enough for an edit to prove itself. Nothing is spent on a test that none could pass."""
    repeats = asked.repeats or max(3, repeats_needed(gradable or 1))
    if (why := too_few(gradable, repeats)) and not (asked.unproven and gradable):
        raise SkillgaugeError("Nothing was run. {why}", why=why)
    return repeats
