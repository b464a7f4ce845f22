"""Edits a skill's body from the causes found in its history, and benchmarks that against the present text."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skillgauge.evaluation.advice import Blame
from skillgauge.judge import Judge
from skillgauge.judge.prompt import write_in
from skillgauge.lab.benchmark.results import Benchmark
from skillgauge.lab.benchmark.running import run_benchmark
from skillgauge.lab.cases import Case
from skillgauge.lab.checks.quality import Scorers
from skillgauge.lab.grading import Grader
from skillgauge.lab.improve.proposing import propose, refuse_hazards
from skillgauge.lab.improve.rewriting import Edit, body_of, with_edits
from skillgauge.lab.runner import Runner
from skillgauge.lab.statistics import Paired
from skillgauge.lab.trial import Bundle
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang, Note, note

_MOST_CAUSES = 10
_NEW, _OLD = "with_skill", "old_skill"
_INSTRUCTIONS = (
    "You are shown the body of an agent's skill, and the causes of trouble found in its real uses. Propose "
    "the fewest edits that remove those causes: correct what is wrong, and make a step that models skip or "
    "misread harder to miss. Invent no file, option or fact that the material doesn't show. `old` must be "
    "copied exactly from the body and occur there once; leave it empty to add at the end. Don't touch a line "
    "with [redacted] in it. Write `new` in the skill's own language. Give no edits if none would help. "
)


class Proposed(Struct):
    edits: list[Edit]


class Revision(Struct):
    """`paired` is the edited text minus the present one, in pass rate."""

    reason: Note
    causes: list[str] = []
    edits: list[Edit] = []
    pass_rates: dict[str, float | None] = {}
    paired: Paired | None = None
    workspace: str | None = None
    measured: bool = False
    chosen: bool = False


def open_causes(blames: Sequence[Blame], lang: Lang) -> list[str]:
    """Those that the present text had, and that a change of text can remove."""
    own = [blame for blame in blames if blame.current and blame.cause.target != "environment"]
    return [
        f"[{b.cause.target}, {b.failures}/{b.uses}] {b.cause.issue.render(lang)} → {b.cause.fix.render(lang)}"
        for b in own[:_MOST_CAUSES]
    ]


def revise_body(
    runner: Runner,
    judge: Judge,
    skill: SkillFile,
    causes: list[str],
    evals: Sequence[Case],
    *,
    scorers: Scorers | None = None,
    repeats: int = 3,
    workspace: Path | None = None,
    unproven: bool = False,
) -> Revision:
    """The judge proposes without seeing the evals. `unproven` accepts a gain whose interval reaches zero."""
    lang = runner.settings.lang
    data = {
        "body": body_of(skill.text),
        "causes, as [who is to blame, uses that failed/uses that had it]": "\n".join(causes),
    }
    answer = propose(runner, judge, _INSTRUCTIONS + write_in(lang), data, Proposed)
    edits = answer.value.edits if answer.value else []
    try:
        text = with_edits(skill.text, edits)
        refuse_hazards(skill.text, text)
    except ValueError as error:
        return Revision(note("the judge's edits were refused: {error}", error=str(error)), causes, edits)
    if text == skill.text:
        return Revision(
            answer.reason or note("the judge proposed no edit"), causes, measured=bool(answer.value)
        )
    versions: dict[str, Bundle | None] = {_NEW: Bundle.of(skill, text), _OLD: Bundle.of(skill)}
    result = run_benchmark(
        runner,
        Grader(lang, judge, scorers),
        skill.name,
        evals,
        versions,
        repeats,
        workspace,
        skill_path=skill.folder,
    )
    paired = _whole_difference(result)
    return Revision(
        reason=_finding(paired) if paired else _why_unmeasured(result, lang),
        causes=causes,
        edits=edits,
        pass_rates={name: _pass_rate(result, name) for name in versions},
        paired=result.paired,
        workspace=str(result.folder) if result.folder else None,
        measured=paired is not None,
        chosen=paired is not None and (paired.mean if unproven else paired.low) > 0,
    )


def _whole_difference(result: Benchmark) -> Paired | None:
    """None unless every run ended well: an edit that makes hard cases hang is not judged on the easy ones."""
    return result.paired if all(outcome.run.status == "ok" for outcome in result.outcomes) else None


def _finding(paired: Paired) -> Note:
    if paired.low > 0:
        return note("the edits did better, and the whole interval is above zero")
    if paired.mean > 0:
        return note(
            "the edits did better, but it may be chance; add evals or repeats, or accept it with --unproven"
        )
    return note("the edits did no better")


def _why_unmeasured(result: Benchmark, lang: Lang) -> Note:
    gaps = list(filter(None, (outcome.why_unmeasured(lang) for outcome in result.outcomes)))
    return note("{count} run(s) have no result: {why}", count=len(gaps), why="; ".join(dict.fromkeys(gaps)))


def _pass_rate(result: Benchmark, configuration: str) -> float | None:
    spread = result.summary(configuration)["pass_rate"]
    return spread.mean if spread else None
