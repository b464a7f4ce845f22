"""Runs each case under each configuration, and grades and writes each run as it ends."""

import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from skillgauge.judge import Judge
from skillgauge.lab.benchmark.evals import Eval
from skillgauge.lab.benchmark.grading import grade
from skillgauge.lab.benchmark.results import Benchmark, Outcome
from skillgauge.lab.benchmark.workspace import new_round, write_grades, write_run, write_summary
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run, Trial, asking_for
from skillgauge.wording import tr


def run_benchmark(
    runner: Runner,
    judge: Judge | None,
    skill_name: str,
    evals: Sequence[Eval],
    configurations: dict[str, Bundle | None],
    repeats: int,
    workspace: Path | None,
    *,
    skill_path: Path | None = None,
) -> Benchmark:
    """Writes a new `iteration-N` in `workspace`, if any. The judge is paid from the same budget."""
    lang, folder = runner.settings.lang, new_round(workspace) if workspace else None
    benchmark = Benchmark(skill_name, list(evals), list(configurations), repeats, time.time(), folder=folder)
    benchmark.skill_path = str(skill_path) if skill_path else None
    # The runs of a pair start together, and every case is tried once before any is repeated.
    plan = {
        f"eval-{case.id}-{name}-run-{number}": (case, name, number)
        for number, case, name in product(range(1, repeats + 1), evals, configurations)
    }
    ended: dict[str, Outcome] = {}

    def on_run(trial: Trial, run: Run) -> None:
        case, name, number = plan[trial.name]
        outcome = ended[trial.name] = Outcome(case.id, name, number, run)
        if folder:
            write_run(folder, case, outcome)
        if run.status == "ok":
            if trial.skills and run.loaded is not None and trial.skills[0].name not in run.loaded:
                outcome.notes.append(tr(lang, "the agent did not load the skill"))
            if answer := grade(outcome, case, judge, lang):
                runner.spent += 0 if answer.cached else answer.cost_usd or 0
                runner.unmeasured += answer.status == "failed"  # So the run is kept, to be graded again.
                benchmark.judge_model = answer.model if answer.value else benchmark.judge_model
        if folder:
            write_grades(folder, outcome, lang)

    runner.run([_trial(key, case, configurations[name]) for key, (case, name, _) in plan.items()], on_run)
    benchmark.outcomes = [ended[key] for key in plan]
    if folder:
        write_summary(folder, benchmark, lang)
    return benchmark


def _trial(name: str, case: Eval, skill: Bundle | None) -> Trial:
    prompt = case.prompt
    if case.inputs:
        prompt += "\n\nInput files, in the working folder: " + ", ".join(case.inputs)
    if skill is None:
        return Trial(name, prompt, (), case.inputs)
    return Trial(name, asking_for(skill.name, prompt), (skill,), case.inputs)
