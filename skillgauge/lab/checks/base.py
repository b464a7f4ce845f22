"""A check, and the work that it looks at."""

import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from skillgauge.lab.results import Checked
from skillgauge.lab.trial import Files, Run, read_outputs, write_files
from skillgauge.results import Measured
from skillgauge.skills.document import split_name
from skillgauge.wording import Note, note
from skillgauge.written import Text, Written

Seen = tuple[bool | None, Note]
UNSEEN = note("this agent leaves no transcript that shows skill loads")


class Work(ExitStack):
    """What a run left, or with no run what lies in `workdir`. `skill` names the one on trial."""

    def __init__(
        self,
        run: Run | None,
        skill: str | None = None,
        inputs: Files | None = None,
        workdir: Path | None = None,
    ) -> None:
        super().__init__()
        self.run, self.inputs, self._workdir = run, inputs or {}, workdir
        self.is_the_users = workdir is not None
        self._skill = split_name(skill or "")[1].casefold()

    @property
    def answer(self) -> str:
        return self.run.answer if self.run else ""

    @cached_property
    def made(self) -> Files:
        return self.run.outputs if self.run else read_outputs(self.folder, None)

    @cached_property
    def folder(self) -> Path:
        """A run's own folder is gone, so its files are laid out again."""
        if self._workdir:
            return self._workdir
        scratch = tempfile.TemporaryDirectory(prefix="skillgauge-lab-", ignore_cleanup_errors=True)
        write_files(folder := Path(self.enter_context(scratch)), self.inputs | self.made)
        return folder

    @property
    def loaded(self) -> bool | None:
        if not self.run or self.run.status != "ok" or self.run.loaded is None:
            return None
        return any(map(self._is_on_trial, self.run.loaded))

    @property
    def uses(self) -> list[Measured]:
        """Those of the skill on trial, scored as real ones are."""
        every = self.run.uses if self.run else []
        return [one for one in every if self._is_on_trial(one.use.skill_name) and not one.use.skipped]

    def _is_on_trial(self, name: str) -> bool:
        return split_name(name)[1].casefold() == self._skill


class Unmet(Exception):
    """Fails a check from within its helpers."""

    def __init__(self, evidence: Note) -> None:
        self.evidence = evidence


class Check(Written):
    id: Text
    description: str = ""

    def apply(self, work: Work) -> Checked:
        try:
            return Checked(self.id, *self.look(work))
        except Unmet as unmet:
            return Checked(self.id, False, unmet.evidence)

    def look(self, work: Work) -> Seen:
        """Whether it holds, or None where that can't be told, and what was seen."""
        raise NotImplementedError


class Prose(Check):
    """A sentence for the judge."""

    def look(self, work: Work) -> Seen:
        return None, note("an expectation in prose needs the judge, which is off")


class Unmade(Check):
    """One that is asked for and can't be made here."""

    why: Note

    def look(self, work: Work) -> Seen:
        return None, self.why
