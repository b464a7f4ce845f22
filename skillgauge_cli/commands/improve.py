"""`skillgauge improve`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import Struct

from daemon.once import catch_up
from skillgauge import files
from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.evaluation.advice import gather_blame
from skillgauge.judge import Judge
from skillgauge.judge.prompt import safe
from skillgauge.lab.benchmark.running import comparable
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS, Suite, usual_cases
from skillgauge.lab.grading import Grader
from skillgauge.lab.improve.body import Revision, open_causes, revise_body
from skillgauge.lab.improve.description import Score, Search, search_descriptions, split_cases
from skillgauge.lab.improve.rewriting import saved_like, with_description, with_edits
from skillgauge.lab.statistics import repeats_needed, too_few
from skillgauge.labels import UNKNOWN, percent, shell_word
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile, read_skill
from skillgauge.skills.document import digest
from skillgauge.sources import find_homes
from skillgauge.trends.versions import diff
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_session import (
    CASES,
    LabFlags,
    find_suite,
    fitting,
    lab_options,
    open_lab,
    rivals,
    runnable,
    scorers_for,
    skill_on_disk,
)
from skillgauge_cli.output import print_json, print_table, progress, say, warn
from store.database import Store
from store.evaluations import JudgeCache
from store.uses import evidence_of, latest_uses

_MOST_USES_READ = 200


class Plan(Struct):
    """What was asked for."""

    cases: Path | None
    evals: Path | None
    only: str | None
    rounds: int
    candidates: int
    repeats: int | None
    unproven: bool
    use_judge: bool | None


class Proposal(Struct):
    """Kept, so that `--apply` writes what was shown. `before` and `after` are the file's bytes."""

    before: bytes
    after: bytes
    diff: str | None
    description: Search | None
    body: Revision | None


@click.command()
@click.argument("skill")
@click.option("--cases", type=CASES, help="At least 20 trigger cases. Default: those in the skill's evals/.")
@click.option("--evals", type=CASES, help="Benchmark cases. Default: those in the skill's evals/.")
@click.option("--only", type=click.Choice(["description", "body"]), help="Leave the other part alone.")
@click.option("--rounds", type=click.IntRange(1, 10), default=2, help="Rounds of descriptions. Default: 2.")
@click.option("--candidates", type=click.IntRange(1, 10), default=2, help="Descriptions a round. Default: 2.")
@click.option(
    "--repeats", type=click.IntRange(1, 20), help="Runs of a trigger case (1) and of an eval (3 or more)."
)
@click.option("--unproven", is_flag=True, help="Keep body edits whose gain may be chance.")
@click.option("--apply", is_flag=True, help="Write the change last shown, or else one found now.")
@judge_option
@lab_options
@report_options
def improve(skill: str, apply: bool, lab: LabFlags, as_json: bool, lang: Lang | None, **asked: Any) -> None:
    """Find a better description or edit, and show it as a diff.

    SKILL is a name or a folder. Only --apply changes it. Exits with 1 if a part could not be measured.
    """
    app, plan = App.load(lang), Plan(**asked)
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)
        target, kept = file.folder / "SKILL.md", app.folder / "improve" / digest(file.folder.resolve())
        proposal = _recall(kept) if apply and not lab.fresh else None
        if proposal and plan.only and (proposal.body if plan.only == "description" else proposal.description):
            raise SkillgaugeError(
                "the change last shown is not only to the {only}; --fresh looks again", only=plan.only
            )
        if proposal:
            warn(app.tr("This is the change last shown; nothing is run. --fresh looks again."))
        else:
            proposal = _experiment(app, store, lab, key, file, plan)
            (kept / "proposal.json").unlink(missing_ok=True)
            if proposal.diff:
                files.write(files.private_folder(kept) / "proposal.json", msgspec.json.encode(proposal))
    if not as_json:
        _show(app, proposal)
    backup = _apply(proposal, target, kept) if apply and proposal.diff else None
    parts = {"description": proposal.description, "body": proposal.body}
    if as_json:
        fields = {
            name: part and msgspec.to_builtins(part) | {"reason": part.reason.render(app.lang)}
            for name, part in parts.items()
        }
        print_json(skill_name=file.name, **fields, diff=proposal.diff, applied=bool(backup), backup=backup)
    elif backup:
        say(app.tr("{file} was changed. Its old text is in {backup}", file=target, backup=backup))
    elif proposal.diff:
        say(
            app.tr(
                "Nothing was changed. To write this: skillgauge improve {skill} --apply",
                skill=shell_word(skill),
            )
        )
    if any(part and not part.measured for part in parts.values()):
        raise click.exceptions.Exit(1)


def _experiment(app: App, store: Store, lab: LabFlags, key: str, file: SkillFile, plan: Plan) -> Proposal:
    """Everything that can be refused is, before the first run."""
    before, file = (file.folder / "SKILL.md").read_bytes(), read_skill(file.folder)
    triggering = None if plan.only == "body" else find_suite(app, file, plan.cases, TRIGGERS)
    split = split_cases(triggering) if triggering else None
    suite = None if plan.only == "description" else _benchmark_suite(app, file, plan)
    evals = fitting(app, suite, comparable(suite.cases)) if suite else []
    causes = _causes(app, store, key, file) if evals else []
    left_out = _left_out(app, plan, can_describe=bool(split), has_evals=bool(evals), has_causes=bool(causes))
    if not split and not causes:
        raise SkillgaugeError(" ".join(left_out))
    if split:
        _require_rewritable_description(file)
    judge = _proposing_judge(app, store, plan)
    for message in left_out:
        warn(message)
    tried = [*split.train, *split.held_out] if split else []
    if guessed := sum(case.guessed for case in tried):
        warn(app.tr("{count} case(s) rest on a guess from history.", count=guessed))
    grader = Grader(app.lang, judge, scorers_for(app, suite) if suite else None)
    tries, repeats = (
        plan.repeats or 1,
        _repeats(app, plan, sum(map(grader.can_grade, evals))) if causes else 0,
    )
    runs = len(tried) * tries * (1 + plan.rounds * plan.candidates) + 2 * len(evals) * repeats
    search, revision = None, None
    with open_lab(app, lab, f"improve {file.folder}", runs, skill=key) as runner:
        if split:
            others = rivals(app, lab, file)
            search = search_descriptions(
                runner,
                judge,
                file,
                split,
                others,
                rounds=plan.rounds,
                each_round=plan.candidates,
                repeats=tries,
            )
        if causes:
            workspace = app.folder / "improve" / digest(file.folder.resolve()) / "workspace"
            revision = revise_body(
                runner,
                judge,
                file,
                causes,
                evals,
                scorers=grader.scorers,
                repeats=repeats,
                workspace=workspace,
                unproven=plan.unproven,
            )
    return _proposal(before, file, search, revision)


def _left_out(app: App, plan: Plan, *, can_describe: bool, has_evals: bool, has_causes: bool) -> list[str]:
    """Why, for each part that was asked for and can't be tried."""
    left_out = []
    if not can_describe and plan.only != "body":
        left_out.append(app.tr("The description needs trigger cases: give --cases FILE."))
    if not has_causes and plan.only != "description":
        left_out.append(
            app.tr("History shows no fault in the present text, so there is nothing to edit the body from.")
            if has_evals
            else app.tr("The body needs benchmark cases: give --evals FILE.")
        )
    return left_out


def _require_rewritable_description(file: SkillFile) -> None:
    try:
        with_description(file.text, file.name)
    except ValueError as error:
        raise SourceError(file.folder / "SKILL.md", str(error)) from None


def _proposing_judge(app: App, store: Store, plan: Plan) -> Judge:
    if not (judge := judge_for(app, plan.use_judge, JudgeCache(store))):
        raise SkillgaugeError("the judge writes the proposals, so --no-judge leaves nothing to try")
    if judge.obstacle:
        raise SkillgaugeError("the judge writes the proposals, and {obstacle}", obstacle=judge.obstacle)
    return judge


def _proposal(before: bytes, file: SkillFile, search: Search | None, revision: Revision | None) -> Proposal:
    """The skill with the changes that were chosen, if any."""
    text = file.text
    if revision and revision.chosen:
        text = with_edits(text, revision.edits)
    if search and search.chosen:
        text = with_description(text, search.candidates[search.chosen].description)
    return Proposal(
        before, saved_like(before, text), diff(safe(file.text), safe(text), 2) or None, search, revision
    )


def _benchmark_suite(app: App, file: SkillFile, plan: Plan) -> Suite | None:
    """A draft that nobody named is no reason to stop."""
    usual = None if plan.evals else usual_cases(file, (*EVALS, *CHECKUP, *PLUGIN))
    return runnable(app, usual) if usual and usual.cases else find_suite(app, file, plan.evals, ())


def _repeats(app: App, plan: Plan, gradable: int) -> int:
    """Enough for an edit to prove itself. Nothing is spent on a test that none could pass."""
    repeats = plan.repeats or max(3, repeats_needed(gradable or 1))
    if (why := too_few(gradable, repeats)) and not (plan.unproven and gradable):
        raise SkillgaugeError(app.tr("Nothing was run. {why}", why=why.render(app.lang)))
    return repeats


def _causes(app: App, store: Store, key: str, file: SkillFile) -> list[str]:
    with progress(app.tr("Scoring")) as advance:
        for fault in catch_up(store, app.settings, find_homes(app.settings), advance=advance).faults[:10]:
            warn(fault)
    uses = latest_uses(store, _MOST_USES_READ, skill=key, scored=True)
    pairs = [(use, evidence_of(store, use.id)) for use in uses if use.skill == key]
    return open_causes(gather_blame(pairs, digest(file.canonical_text)), app.lang)


def _recall(kept: Path) -> Proposal | None:
    with suppress(FileNotFoundError):
        try:
            return msgspec.json.decode((kept / "proposal.json").read_bytes(), type=Proposal)
        except msgspec.DecodeError:
            raise SourceError(kept / "proposal.json", "damaged; --fresh looks again") from None
    return None


def _apply(proposal: Proposal, target: Path, kept: Path) -> Path | None:
    if not files.holds(target, proposal.before):
        raise SourceError(
            target, "has changed since this was measured, so it was left alone; --fresh looks again"
        )
    backup = files.save(target, proposal.after, expected=proposal.before).backup
    (kept / "proposal.json").unlink()
    return backup


def _show(app: App, proposal: Proposal) -> None:
    def shown(score: Score | None) -> str:
        return f"{score.right}/{score.cases}" if score and score.score is not None else UNKNOWN

    if search := proposal.description:
        say(app.tr("Description: {reason}", reason=search.reason.render(app.lang)))
        rows = (
            [
                str(number or app.tr("present")),
                shown(c.train),
                shown(c.held_out),
                UNKNOWN if c.p is None else f"+{c.gained} −{c.lost}, p={c.p:.2f}",
                excerpt(c.description, 100),
            ]
            for number, c in enumerate(search.candidates)
        )
        print_table(
            ("", app.tr("Training"), app.tr("Held out"), app.tr("Gained, lost"), ""), rows, right={1, 2, 3}
        )
        for refusal in search.refused:
            say(app.tr("Not tried: {why}", why=refusal))
        say()
    if body := proposal.body:
        say(app.tr("Body: {reason}", reason=body.reason.render(app.lang)))
        for line in [*body.causes, *(f"{excerpt(e.new, 100)} ({excerpt(e.why)})" for e in body.edits)]:
            say(f"  {line}")
        if paired := body.paired:
            new, old = map(percent, body.pass_rates.values())
            say(
                app.tr(
                    "Pass rate {old} → {new}. Paired difference {mean:+.2f} "
                    "(95% interval {low:+.2f} to {high:+.2f}, {pairs} pair(s)).",
                    old=old,
                    new=new,
                    mean=paired.mean,
                    low=paired.low,
                    high=paired.high,
                    pairs=paired.pairs,
                )
            )
        if body.workspace:
            say(
                app.tr(
                    "To see the runs: skillgauge benchmark {folder} --view", folder=shell_word(body.workspace)
                )
            )
        say()
    say(proposal.diff or app.tr("No change was shown to do better."))
