"""What every recipe is given: the settings, the judge, and the ways to reach the person who asked."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from skillgauge.judge import Judge
from skillgauge.lab.cases import Suite
from skillgauge.lab.checks.embedding import Embedder
from skillgauge.lab.checks.quality import Scorers
from skillgauge.lab.grading import Grader
from skillgauge.settings import Settings
from skillgauge.wording import Lang, Note


class LabFlags(Struct):
    """`overrides` stand in for settings under [lab]."""

    overrides: dict[str, Any] = {}
    yes: bool = False
    fresh: bool = False
    queue: bool = False


class Laboratory(Struct, frozen=True, dict=True):
    """`confirm` raises unless the person agrees, and is None where nobody can be asked.

    `progress` gives a function of the runs done and their total. `cost_of_a_use` takes a skill's key.
    """

    folder: Path
    configured: Settings
    flags: LabFlags
    judge: Judge | None
    tell: Callable[[Note], None]
    confirm: Callable[[Note], object] | None
    progress: Callable[[Note], AbstractContextManager[Callable[[int, int], None]]]
    cost_of_a_use: Callable[[str], float | None]

    @property
    def settings(self) -> Settings:
        """The user's, as the flags change them."""
        lab = structs.replace(self.configured.lab, **self.flags.overrides)
        return structs.replace(self.configured, lab=lab)

    @property
    def lang(self) -> Lang:
        return self.configured.lang

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.settings.lab.embedding_model, self.folder / "models")

    def with_flags(self, **changes: Any) -> "Laboratory":
        return structs.replace(self, flags=structs.replace(self.flags, **changes))

    def scorers(self, suite: Suite) -> Scorers:
        return Scorers(suite.weights, self.embedder)

    def grader(self, suite: Suite) -> Grader:
        return Grader(self.lang, self.judge, self.scorers(suite))
