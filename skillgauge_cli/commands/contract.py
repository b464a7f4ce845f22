"""`skillgauge contract`."""

import sys
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from skillgauge.errors import SourceError
from skillgauge.lab.cases import Case, Suite, load_cases
from skillgauge.lab.contract import Round, assess, pursue
from skillgauge.lab.grading import Grader
from skillgauge.lab.scratch import unwinding_on_signals
from skillgauge.lab.trial import Bundle
from skillgauge.redact import excerpt
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_session import LabFlags, lab_options, open_lab, runnable, scorers_for, skill_on_disk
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
@click.option("--case", "case_id", metavar="ID", help="Which one, where FILE holds several cases.")
@judge_option
@lab_options
@report_options
def contract(
    file: Path,
    workdir: Path,
    run: bool,
    skill: str | None,
    case_id: str | None,
    use_judge: bool | None,
    lab: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Check a task's result against its contract."""
    app = App.load(lang)
    suite = runnable(app, load_cases(file, workdir=workdir))
    case = _chosen(suite, case_id)
    if not workdir.is_dir() and (workdir.exists() or not run):
        raise SourceError(workdir, "not a folder")
    if run and not case.prompt:
        raise SourceError(file, "--run needs an `objective` to give the agent")
    grader = Grader(app.lang, judge_for(app, use_judge), scorers_for(app, suite))
    with unwinding_on_signals():
        rounds = (
            _run(app, suite, case, workdir, skill or suite.skill, lab, grader)
            if run
            else [assess(grader.grade(case, None, None, workdir), grader)]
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
        print_json(contract_id=case.id, **iterations[-1], iterations=iterations if run else [])
    else:
        _show(app, case, rounds)
    sys.exit(0 if rounds[-1].passed else 1)


def _chosen(suite: Suite, wanted: str | None) -> Case:
    if len(found := [case for case in suite.cases if wanted in (None, case.id)]) != 1:
        ids = excerpt(", ".join(case.id for case in suite.cases), 300)
        raise SourceError(suite.file, "choose one of its cases with --case: {ids}", ids=ids)
    return found[0]


def _run(
    app: App, suite: Suite, case: Case, workdir: Path, skill: str, lab: LabFlags, grader: Grader
) -> list[Round]:
    key = bundle = None
    if skill:
        with Store(app.folder) as store:
            key, installed = skill_on_disk(app, store, skill)
        bundle = Bundle.of(installed)
    # The work folder is the state to resume from: a remembered run would not put its files back.
    flags = structs.replace(lab, fresh=True)
    with open_lab(app, flags, f"contract {workdir.resolve()}", suite.max_iterations, skill=key) as runner:
        return pursue(runner, grader, suite, case, bundle, workdir)


def _fields(verdict: Round, lang: Lang) -> dict[str, Any]:
    judged, run = verdict.result.opinion, verdict.result.run
    return {
        "passed": verdict.passed,
        "checks": [
            structs.asdict(check) | {"evidence": check.evidence.render(lang)}
            for check in verdict.result.by_code
        ],
        "rubric": verdict.result.marks,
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


def _show(app: App, case: Case, rounds: list[Round]) -> None:
    words = {True: app.tr("passed"), False: app.tr("did not pass"), None: app.tr("not measured")}
    for number, verdict in enumerate(rounds, 1):
        if run := verdict.result.run:
            why = f" ({run.reason.render(app.lang)})" if run.reason else ""
            say(app.tr("Round {number}: {result}", number=number, result=words[verdict.passed] + why))
    last, judged, checks = rounds[-1], rounds[-1].result.opinion, rounds[-1].result.by_code
    rows = [(check.id, words[check.passed], check.evidence.render(app.lang)) for check in checks]
    for mark in last.result.marks:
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
    elif judged and judged.reason:
        say(app.tr("Rubric: not run ({reason})", reason=judged.reason.render(app.lang)))
        if last.passed is None and checks and judged.status == "not_run":
            say(app.tr("With --no-judge, the checks alone decide."))
    if last.needs_user:
        say(app.tr("The judge says that this needs your answer."))
    result = words[last.passed]
    say(
        f"{case.id}: "
        + (app.tr("passed, on its checks alone") if last.passed and judged and not last.opinion else result)
    )
