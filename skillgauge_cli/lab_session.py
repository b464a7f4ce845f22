"""What the lab's commands share: their flags and cases, the budget shown first, and resuming."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct, structs

from skillgauge import labels
from skillgauge.errors import SkillgaugeError
from skillgauge.judge import Judge
from skillgauge.lab import agents
from skillgauge.lab.cases import Case, Suite, load_cases, usual_cases
from skillgauge.lab.checks.base import Prose
from skillgauge.lab.checks.embedding import Embedder
from skillgauge.lab.checks.quality import Scorers
from skillgauge.lab.drafts import Draft, drafts_from
from skillgauge.lab.execution import execute
from skillgauge.lab.grading import Grader
from skillgauge.lab.proof import Proof, proof_plan, prove
from skillgauge.lab.runner import Runner
from skillgauge.lab.scratch import unwinding_on_signals
from skillgauge.lab.trial import Bundle
from skillgauge.lab.triggers.live import beside
from skillgauge.redact import excerpt
from skillgauge.results import Finding, Use
from skillgauge.settings import Lab
from skillgauge.skills.catalog import SkillFile, installed_skills
from skillgauge.skills.document import digest
from skillgauge.sources import find_homes, open_home
from skillgauge_cli.context import App
from skillgauge_cli.lookup import find_skill
from skillgauge_cli.output import progress, warn
from store.database import Store
from store.health import used_skills
from store.requests import own_history, uses_behind

if TYPE_CHECKING:
    from skillgauge.lab.queue.sender import Queue

_OPTIONS = (
    click.option(
        "--agent", type=click.Choice(["hermes", "claude-code", "codex", "command"]), help="The agent to run."
    ),
    click.option("--model", help="Instead of the agent's own."),
    click.option("--jobs", type=click.IntRange(1, 64), help="Runs at a time."),
    click.option(
        "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="For one run."
    ),
    click.option(
        "--budget", type=click.FloatRange(0), metavar="USD", help="No run starts once this is spent."
    ),
    click.option("--yes", "-y", is_flag=True, help="Run the agent unasked. Needed with no terminal."),
    click.option("--fresh", is_flag=True, help="Don't resume an experiment that was cut short."),
)
_SETTINGS = ("agent", "model", "jobs", "timeout", "budget")
FILE = click.Path(dir_okay=False, path_type=Path)
CASES = click.Path(path_type=Path)  # A file, or a folder of `claude plugin eval` cases.
queue_option = click.option("--queue", is_flag=True, help="Have the team's workers make the runs.")


class LabFlags(Struct):
    overrides: dict[str, Any] = {}
    yes: bool = False
    fresh: bool = False
    queue: bool = False

    def applied_to(self, app: App) -> Lab:
        return structs.replace(app.settings.lab, **self.overrides)


def lab_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as one argument, `lab`, with any `--queue`."""

    @wraps(command)
    def gathered(*, yes: bool, fresh: bool, queue: bool = False, **options: Any) -> None:
        overrides = {name: value for name in _SETTINGS if (value := options.pop(name)) is not None}
        command(lab=LabFlags(overrides, yes, fresh, queue), **options)

    wrapped: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        wrapped = option(wrapped)
    return wrapped


def skill_on_disk(app: App, store: Store, typed: str) -> tuple[str, SkillFile]:
    key, file = find_skill(app, store, typed)
    if not file or not file.text:
        raise SkillgaugeError(
            "{key} is not installed, or its SKILL.md can't be read; give its folder", key=key
        )
    return key, file


def find_suite(app: App, skill: SkillFile, given: Path | None, usual: Sequence[str]) -> Suite | None:
    """The cases that were named, or else the first of the `usual` files. Says what is left out."""
    suite = load_cases(given, skill) if given else usual_cases(skill, usual)
    return suite and runnable(app, suite)


def runnable(app: App, suite: Suite) -> Suite:
    for file in suite.drafts:
        advice = app.tr("{path} is a draft: read it, then delete its line `draft: true`.", path=file)
        if not suite.cases:
            raise SkillgaugeError(advice)
        warn(advice)
    if suite.for_other_skills:
        warn(app.tr("{count} row(s) name another skill, and were left out.", count=suite.for_other_skills))
    if suite.need_setup:
        warn(
            app.tr(
                "{count} case(s) need a scaffold or other context, and were left out.", count=suite.need_setup
            )
        )
    return suite


def fitting(app: App, suite: Suite, cases: list[Case]) -> list[Case]:
    """`cases` are those of the suite that this command can use. Each needs a prompt."""
    if not (cases := [case for case in cases if case.prompt]):
        raise SkillgaugeError(app.tr("{path} holds no case that this command can run.", path=suite.file))
    if left := len(suite.cases) - len(cases):
        warn(app.tr("{count} case(s) ask nothing that this command tests, and were left out.", count=left))
    return cases


def scorers_for(app: App, suite: Suite, embedder: Embedder | None = None) -> Scorers:
    return Scorers(
        suite.weights, embedder or Embedder(app.settings.lab.embedding_model, app.folder / "models")
    )


def warn_of_prose(app: App, cases: Sequence[Case], judge: Judge | None) -> None:
    prose = sum(len(case.rubric) + sum(isinstance(c, Prose) for c in case.checks) for case in cases)
    if prose and (why := Grader(judge=judge).why_no_judge):
        warn(
            app.tr(
                "{count} expectation(s) in prose won't be graded: {why}. "
                "contains:, not_contains:, regex: and file: need no judge.",
                count=prose,
                why=why.render(app.lang),
            )
        )


def rivals(app: App, lab: LabFlags, skill: SkillFile) -> tuple[Bundle, ...]:
    """The other skills of the home that has this one, or else of all the homes of the agent under test."""
    agent = lab.overrides.get("agent", app.settings.lab.agent)
    named = app.settings.lab.home
    homes = [open_home(agents.own_home(lab.applied_to(app)))] if named else find_homes(app.settings)
    found = [
        installed_skills(home.skill_roots()) for home in homes if named or agent in (home.agent, "command")
    ]
    own = [skills for skills in found if any(s.folder.resolve() == skill.folder.resolve() for s in skills)]
    return beside(skill, (other for skills in own[:1] or found for other in skills))


def own_agent(app: App, skill: SkillFile) -> str | None:
    """The one agent that has the skill installed in this folder, if there is just one."""
    found = {
        home.agent
        for home in find_homes(app.settings)
        if any(skill.folder.resolve().is_relative_to(root.resolve()) for root in home.skill_roots())
    }
    return found.pop() if len(found) == 1 else None


def drafted_from(app: App, store: Store, key: str, skill: SkillFile, origin: Use | Finding) -> list[Draft]:
    agent, finding = own_agent(app, skill), origin if isinstance(origin, Finding) else None
    return drafts_from(uses_behind(store, origin, key, agent), own_history(store, key, agent), finding)


def prove_change(app: App, flags: LabFlags, finding: Finding, skill: SkillFile, new_text: str) -> Proof:
    """Runs the finding's requests on `skill` as it is and with `new_text`, once confirmed. Writes nothing."""
    key = finding.skills[0]
    with Store(app.folder) as store:
        cases = [draft.case() for draft in drafted_from(app, store, key, skill, finding)]
    for case in cases:
        warn(
            app.tr("The agent will carry out this request again: {prompt}", prompt=excerpt(case.prompt, 300))
        )
    slots = proof_plan(cases, Bundle.of(skill), Bundle.of(skill, new_text))
    with open_lab(app, flags, f"prove {finding.id}", len(slots), skill=key) as runner:
        return prove(runner, slots)


@contextmanager
def _open_queue(app: App, flags: LabFlags) -> Iterator["Queue | None"]:
    if not flags.queue:
        yield None
        return
    from skillgauge.lab.queue.sender import Queue

    url, agent = app.settings.team.server_url(), flags.overrides.get("agent")
    with Queue(url, agent, app.settings.lab.agent, lambda news: warn(news.render(app.lang))) as queue:
        yield queue


@contextmanager
def open_lab(
    app: App, flags: LabFlags, experiment: str, runs: int, *, skill: str | None = None
) -> Iterator[Runner]:
    """`experiment` names what may be resumed, `runs` is the most that will be made, and `skill` is a key."""
    sandbox = None if flags.queue else agents.check(flags.applied_to(app)).sandbox
    if not flags.yes and not (sys.stdin and sys.stdin.isatty()):
        raise SkillgaugeError(
            app.tr(
                "Nothing was run: the agent would really carry out up to {runs} request(s), and there is no "
                "terminal to ask on. Give --yes to go ahead.",
                runs=runs,
            )
        )
    with (
        unwinding_on_signals(),
        _open_queue(app, flags) as queue,
        _session(app, flags, queue, experiment, runs, skill, sandbox) as runner,
    ):
        yield runner


@contextmanager
def _session(
    app: App,
    flags: LabFlags,
    queue: "Queue | None",
    experiment: str,
    runs: int,
    skill: str | None,
    sandbox: str | None,
) -> Iterator[Runner]:
    lab = flags.applied_to(app)
    if queue:
        lab = structs.replace(lab, agent=queue.agent)
        experiment += " --queue"  # The workers' settings are not this machine's, so the runs don't mix.

    def width() -> int:
        return min(queue.width(), flags.overrides.get("jobs") or queue.width()) if queue else lab.jobs

    journal = app.folder / "lab" / digest(experiment, lab.agent, lab.model, lab.command)
    each = _cost_of_a_use(app, skill)
    done = 0 if flags.fresh else len(list(journal.glob("*.json")))
    _warn_of_cost(app, lab, max(runs - done, 0), width(), each, queued=bool(queue))
    if sandbox:
        warn(app.tr("The agent's commands run in its sandbox ({setting}).", setting=sandbox))
    elif not queue:
        warn(app.tr("The agent's commands run on this machine."))
    if done:
        warn(app.tr("Resuming: {count} run(s) are done. --fresh starts again.", count=done))
    if not flags.yes:
        click.confirm(app.tr("Go ahead?"), abort=True, err=True)
    if flags.fresh:
        shutil.rmtree(journal, ignore_errors=True)
    with progress(app.tr("Running")) as advance:
        finished = count(1)
        advance(0, runs)
        runner = Runner(
            structs.replace(app.settings, lab=lab),
            journal,
            advance=lambda: advance(next(finished), runs),
            executor=queue.execute if queue else execute,
            width=width,
        )
        if queue:
            queue.refusal = runner.refusal
        yield runner
    _wind_up(app, runner, journal)


def _cost_of_a_use(app: App, skill: str | None) -> float | None:
    """In USD: the mean over the skill's history."""
    with Store(app.folder) as store:
        health = used_skills(store, skill).get(skill) if skill else None
    return health.cost_usd / health.uses if health and health.cost_usd else None


def _warn_of_cost(app: App, lab: Lab, runs: int, jobs: int, each: float | None, *, queued: bool) -> None:
    """`runs` are those still to be made, and `each` is the likely cost of one."""
    plan: dict[str, Any] = {
        "runs": runs,
        "agent": lab.agent,
        "jobs": jobs,
        "usd": labels.usd(each * runs) if each else app.tr("unknown"),
        "budget": lab.budget,
    }
    warn(
        app.tr(
            "Up to {runs} run(s) of {agent} on the team's workers, {jobs} at a time for now. Likely cost by "
            "this skill's history: {usd}. No run starts once ${budget:.2f} is spent; a model with no price "
            "can't be counted.",
            **plan,
        )
        if queued
        else app.tr(
            "Up to {runs} run(s) of {agent}, {jobs} at a time. Likely cost by this skill's history: {usd}. "
            "No run starts once ${budget:.2f} is spent; a model with no price can't be counted.",
            **plan,
        )
    )
    if each and each * runs > lab.budget:
        said = {"count": int(lab.budget / each), "usd": plan["usd"]}
        warn(app.tr("The budget will likely end after {count} run(s). All would take about {usd}.", **said))


def _wind_up(app: App, runner: Runner, journal: Path) -> None:
    """The journal is kept while there are runs to repeat."""
    if runner.spent:
        warn(app.tr("Spent {usd}.", usd=labels.usd(runner.spent)))
    if runner.unmeasured:
        warn(
            app.tr(
                "{count} run(s) were not measured. The same command again repeats only those.",
                count=runner.unmeasured,
            )
        )
    else:
        shutil.rmtree(journal, ignore_errors=True)
