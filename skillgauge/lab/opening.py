"""Opens the lab for one experiment: the cost is shown and agreed to first, and one cut short is resumed."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from skillgauge import labels
from skillgauge.errors import SkillgaugeError
from skillgauge.lab import agents
from skillgauge.lab.execution import execute
from skillgauge.lab.forecast import forecast
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.runner import Runner
from skillgauge.lab.scratch import unwinding_on_signals
from skillgauge.skills.document import digest
from skillgauge.wording import note

if TYPE_CHECKING:
    from skillgauge.lab.queue.sender import Queue


@contextmanager
def open_lab(lab: Laboratory, experiment: str, runs: int, *, skill: str | None = None) -> Iterator[Runner]:
    """`experiment` names what may be resumed, `runs` is the most that will be made, and `skill` is a key."""
    sandbox = None if lab.flags.queue else agents.check(lab.settings.lab).sandbox
    if not (lab.flags.yes or lab.confirm):
        raise SkillgaugeError(
            "Nothing was run: the agent would really carry out up to {runs} request(s), and there is no "
            "terminal to ask on. Give --yes to go ahead.",
            runs=runs,
        )
    with unwinding_on_signals(), _open_queue(lab) as queue:
        config = lab.settings.lab
        if queue:
            config = structs.replace(config, agent=queue.agent)
            experiment += " --queue"  # The workers' settings are not this machine's, so the runs don't mix.
        journal = lab.folder / "lab" / digest(experiment, config.agent, config.model, config.command)
        done = 0 if lab.flags.fresh else len(list(journal.glob("*.json")))
        each = lab.cost_of_a_use(skill) if skill else None
        for line in forecast(
            config, max(runs - done, 0), _width(lab, queue), each, lab.lang, queued=bool(queue)
        ):
            lab.tell(line)
        _get_consent(lab, sandbox, done)
        if lab.flags.fresh:
            shutil.rmtree(journal, ignore_errors=True)
        with lab.progress(note("Running")) as advance:
            finished = count(1)
            advance(0, runs)
            runner = Runner(
                structs.replace(lab.settings, lab=config),
                journal,
                advance=lambda: advance(next(finished), runs),
                executor=queue.execute if queue else execute,
                width=lambda: _width(lab, queue),
            )
            if queue:
                queue.refusal = runner.refusal
            yield runner
        _wind_up(lab, runner, journal)


def _open_queue(lab: Laboratory) -> AbstractContextManager["Queue | None"]:
    if not lab.flags.queue:
        return nullcontext()
    from skillgauge.lab.queue.sender import Queue

    url, agent = lab.settings.team.server_url(), lab.flags.overrides.get("agent")
    return Queue(url, agent, lab.configured.lab.agent, lab.tell)


def _width(lab: Laboratory, queue: "Queue | None") -> int:
    """How many runs may be under way just now. On the queue, only `--jobs` limits that, not the settings."""
    if not queue:
        return lab.settings.lab.jobs
    return min(queue.width(), lab.flags.overrides.get("jobs") or queue.width())


def _get_consent(lab: Laboratory, sandbox: str | None, done: int) -> None:
    if sandbox:
        lab.tell(note("The agent's commands run in its sandbox ({setting}).", setting=sandbox))
    elif not lab.flags.queue:
        lab.tell(note("The agent's commands run on this machine."))
    if done:
        lab.tell(note("Resuming: {count} run(s) are done. --fresh starts again.", count=done))
    if lab.confirm and not lab.flags.yes:
        lab.confirm(note("Go ahead?"))


def _wind_up(lab: Laboratory, runner: Runner, journal: Path) -> None:
    """The journal is kept while there are runs to repeat."""
    if runner.spent:
        lab.tell(note("Spent {usd}.", usd=labels.usd(runner.spent)))
    if left := runner.unmeasured:
        lab.tell(
            note("{count} run(s) were not measured. The same command again repeats only those.", count=left)
        )
    else:
        shutil.rmtree(journal, ignore_errors=True)
