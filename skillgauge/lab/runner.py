"""Runs trials side by side within a budget, and remembers each so that an experiment can resume."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from threading import Event
from typing import Any

import msgspec

from skillgauge import files
from skillgauge.judge import Answer
from skillgauge.lab.execution import execute
from skillgauge.lab.trial import Run, Trial
from skillgauge.settings import Settings
from skillgauge.wording import note

OnRun = Callable[[Trial, Run], None]
Execute = Callable[[Trial, Settings, Event], Run]


class Runner:
    """`journal` is a folder for this experiment alone. `advance` hears of every run, in any call of `run`.

    `width` says how many runs may be under way just now, where that is not `jobs`.
    """

    def __init__(
        self,
        settings: Settings,
        journal: Path,
        *,
        advance: Callable[[], None] = lambda: None,
        executor: Execute = execute,
        width: Callable[[], int] | None = None,
    ) -> None:
        self.settings = settings
        self.spent = 0.0
        self.unmeasured = 0
        self._journal, self._advance, self._execute = journal, advance, executor
        self._width = width or (lambda: settings.lab.jobs)

    def refusal(self) -> Run | None:
        """What a trial gets instead of starting, once the budget is spent."""
        if self.spent < (budget := self.settings.lab.budget):
            return None
        return Run("over_budget", note("the budget of ${usd:.2f} was spent", usd=budget))

    def pay(self, answer: Answer[Any]) -> None:
        """The judge is paid from the same budget."""
        self.spent += 0 if answer.cached else answer.cost_usd or 0

    def run(self, trials: Sequence[Trial], on_run: OnRun | None = None) -> list[Run]:
        """Trials start in order, so neighbours run together. `on_run` is called here as each ends."""
        runs: dict[int, Run] = {}
        with closing(self._as_they_end(trials)) as ended:  # Closing it stops the runs under way.
            for position, run in ended:
                runs[position] = run
                self.unmeasured += run.status != "ok"
                self._advance()
                if on_run:
                    on_run(trials[position], run)
        return [runs[position] for position in range(len(trials))]

    def _as_they_end(self, trials: Sequence[Trial]) -> Generator[tuple[int, Run], None, None]:
        stop = Event()
        running: dict[Future[Run], int] = {}
        with ThreadPoolExecutor(len(trials) or 1) as pool:  # It makes threads only as they are needed.
            try:
                for position, trial in enumerate(trials):
                    yield from self._collect(running, trials, keep=lambda: self._width() - 1)
                    if settled := self._recall(trial) or self.refusal():
                        yield position, settled
                    else:
                        running[pool.submit(self._execute, trial, self.settings, stop)] = position
                yield from self._collect(running, trials, keep=lambda: 0)
            finally:
                stop.set()

    def _collect(
        self, running: dict[Future[Run], int], trials: Sequence[Trial], keep: Callable[[], int]
    ) -> Iterator[tuple[int, Run]]:
        while len(running) > keep():
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                position, run = running.pop(future), future.result()
                self.spent += run.cost_usd or 0
                if run.status == "ok":  # Any other is tried again on resuming.
                    entry = files.private_folder(self._journal) / f"{trials[position].key}.json"
                    files.write(entry, msgspec.json.encode(run))
                yield position, run

    def _recall(self, trial: Trial) -> Run | None:
        with suppress(OSError, ValueError):
            return msgspec.json.decode((self._journal / f"{trial.key}.json").read_bytes(), type=Run)
        return None
