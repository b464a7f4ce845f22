"""`skillgauge contract`."""

import sys
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from skillgauge.errors import SourceError
from skillgauge.judge import Judge
from skillgauge.lab.contract import Contract, load_contract
from skillgauge.lab.contract.rounds import Verdict, assess, pursue
from skillgauge.lab.scratch import unwinding_on_signals
from skillgauge.lab.trial import Bundle
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_session import LabFlags, lab_options, open_lab, skill_on_disk
from skillgauge_cli.output import print_json, print_table, say, warn
from store.database import Store


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--workdir",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder that holds the work.",
)
@click.option(
    "--run", is_flag=True, help="Have the agent do the task there, and send it back until it passes."
)
@click.option("--skill", help="With --run: a name or folder, instead of the contract's skill.")
@judge_option
@lab_options
@report_options
def contract(
    file: Path,
    workdir: Path,
    run: bool,
    skill: str | None,
    use_judge: bool | None,
    lab: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Check a task's result against its contract."""
    app = App.load(lang)
    terms = load_contract(file, workdir)
    if not workdir.is_dir() and (workdir.exists() or not run):
        raise SourceError(workdir, "not a folder")
    if run and not terms.objective.strip():
        raise SourceError(file, "--run needs an `objective` to give the agent")
    judge = judge_for(app, use_judge)
    with unwinding_on_signals():
        rounds = (
            _run(app, terms, workdir, skill or terms.skill, lab, judge)
            if run
            else [assess(terms, workdir, judge, app.lang)]
        )
    for path in dict.fromkeys(path for verdict in rounds for path in verdict.restored):
        warn(
            app.tr(
                "{path} changed during the run and was put back. Any other text is in changed-* beside it.",
                path=path,
            )
        )
    if as_json:
        iterations = [_fields(verdict, app.lang) for verdict in rounds]
        print_json(contract_id=terms.id, **iterations[-1], iterations=iterations if run else [])
    else:
        _show(app, terms, rounds)
    sys.exit(0 if rounds[-1].passed else 1)


def _run(
    app: App, terms: Contract, workdir: Path, skill: str, lab: LabFlags, judge: Judge | None
) -> list[Verdict]:
    key = bundle = None
    if skill:
        with Store(app.folder) as store:
            key, installed = skill_on_disk(app, store, skill)
        bundle = Bundle.of(installed)
    # The work folder is the state to resume from: a remembered run would not put its files back.
    flags = structs.replace(lab, fresh=True)
    with open_lab(app, flags, f"contract {workdir.resolve()}", terms.max_iterations, skill=key) as runner:
        return pursue(terms, workdir, bundle, runner, judge)


def _fields(verdict: Verdict, lang: Lang) -> dict[str, Any]:
    judged, run = verdict.judged, verdict.run
    return {
        "passed": verdict.passed,
        "checks": [
            structs.asdict(check) | {"evidence": check.evidence.render(lang)} for check in verdict.checks
        ],
        "rubric": verdict.marks,
        "rubric_score": verdict.score,
        "judge": judged
        and {
            "status": judged.status,
            "reason": judged.reason and judged.reason.render(lang),
            "model": judged.model or None,
            "cost_usd": judged.cost_usd,
        },
        "summary": verdict.opinion and verdict.opinion.summary,
        "next_action": verdict.next_action,
        "needs_user": verdict.needs_user,
        "restored": verdict.restored,
        "run": run
        and {
            **{
                name: getattr(run, name)
                for name in ("status", "loaded", "seconds", "total_tokens", "cost_usd", "answer")
            },
            "reason": run.reason and run.reason.render(lang),
        },
    }


def _show(app: App, terms: Contract, rounds: list[Verdict]) -> None:
    words = {True: app.tr("passed"), False: app.tr("did not pass"), None: app.tr("not measured")}
    for number, verdict in enumerate(rounds, 1):
        if verdict.run:
            why = f" ({verdict.run.reason.render(app.lang)})" if verdict.run.reason else ""
            say(app.tr("Round {number}: {result}", number=number, result=words[verdict.passed] + why))
    last = rounds[-1]
    rows = [(check.id, words[check.passed], check.evidence.render(app.lang)) for check in last.checks]
    for mark in last.marks:
        if mark.score is not None:
            score = app.tr(
                "{score:g} of 5, at least {least:g} needed", score=mark.score, least=mark.min_score
            )
            rows.append((mark.id, words[mark.passed], f"{score}: {mark.evidence}"))
    print_table(("", "", ""), rows)
    if last.opinion:
        say(app.tr("Rubric: {score:g} of 5. {summary}", score=last.score, summary=last.opinion.summary))
        if last.opinion.next_action and not last.passed:
            say(app.tr("Next action: {action}", action=last.opinion.next_action))
    elif last.judged and last.judged.reason:
        say(app.tr("Rubric: not run ({reason})", reason=last.judged.reason.render(app.lang)))
        if last.passed is None and last.checks and last.judged.status == "not_run":
            say(app.tr("With --no-judge, the checks alone decide."))
    if last.needs_user:
        say(app.tr("The judge says that this needs your answer."))
    result = words[last.passed]
    say(
        f"{terms.id}: "
        + (
            app.tr("passed, on its checks alone")
            if last.passed and last.judged and not last.opinion
            else result
        )
    )
