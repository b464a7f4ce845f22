"""The cases of Claude Code's `plugin eval`: a folder each, with `prompt.md`, `case.yaml` and `graders/`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from skillgauge.errors import SourceError
from skillgauge.lab.cases.model import Case, Suite
from skillgauge.lab.checks.base import Check, Prose, Unmade
from skillgauge.lab.checks.matching import first_match
from skillgauge.lab.checks.texts import Match, compiled
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import MAX_YAML_CHARS, split_front
from skillgauge.wording import note
from skillgauge.written import Document, Fault, Foreign, Text, Truth

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}


class _Target(Foreign):
    source: str = "last_message"
    path: str | None = None


class _Grader(Foreign):
    type: Text
    name: str = ""
    pattern: str = ""
    flags: str = ""
    match: str = "contains"
    target: Annotated[_Target, BeforeValidator(lambda v: {"source": v} if isinstance(v, str) else v)] = (
        _Target()
    )
    path: str = ""
    exists: Truth = True
    tool: str = ""
    input_match: str = ""
    min: int = 1
    max: int | None = None
    criteria: str = ""

    @property
    def is_about_loading(self) -> bool:
        return (self.type, self.tool) == ("tool_used", "Skill") and (self.max == 0 or self.min > 0)

    def names(self, skill: str) -> bool:
        calls = [json.dumps({"skill": name}, separators=(",", ":")) for name in (skill, f"plugin:{skill}")]
        return skill in self.input_match or bool(first_match(compiled(self.input_match), calls))

    def check(self) -> Check:
        is_on_text = self.target.source in ("last_message", "file")
        is_plain = is_on_text and self.match in ("contains", "not_contains")
        if self.type == "regex" and self.pattern and is_plain:
            pattern = compiled(self.pattern, sum(_FLAGS.get(flag, 0) for flag in set(self.flags)))
            wanted, file = self.match == "contains", self.target.path
            return Match(id=self.name, file=file, pattern=pattern, wanted=wanted, answer_only=not file)
        if self.type == "file_exists" and self.path:
            return Match(id=self.name, file=self.path.removeprefix("./"), wanted=self.exists)
        if self.type == "llm" and self.criteria:
            return Prose(id=self.criteria)
        return Unmade(id=self.name, why=note("only `claude plugin eval` can apply this grader"))


class _Execution(Foreign):
    prompt: str = ""


class _Case(Foreign):
    execution: _Execution = _Execution()
    context: dict[str, Any] | None = None
    graders: tuple[_Grader, ...] = ()


def case_folders(folder: Path) -> list[Path]:
    marks = [file for name in ("prompt.md", "case.yaml") for file in folder.rglob(name)]
    return sorted({file.parent for file in marks if "results" not in file.relative_to(folder).parts[:1]})


def from_folder(folder: Path, skill: str | None) -> Suite:
    """A case that is about loading another of the plugin's skills is left out."""
    suite = Suite(folder, [])
    for place in case_folders(folder):
        written, prompt, graders = _read(place)
        loading = [grader for grader in graders if grader.is_about_loading]
        try:
            own = [grader for grader in loading if skill is None or grader.names(skill)]
            checks = _checks_of(graders)
        except (Fault, TimeoutError) as fault:
            raise SourceError(place, "a grader's pattern can't be used: {fault}", fault=fault) from None
        if written.context:
            suite.need_setup += 1
        elif loading and not own:
            suite.for_other_skills += 1
        else:
            name = place.relative_to(folder).as_posix() if place != folder else folder.resolve().name
            wanted = own[0].max != 0 if own else None
            suite.cases.append(Case(id=name, prompt=prompt, should_load=wanted, checks=checks))
    return suite


def _checks_of(graders: list[_Grader]) -> tuple[Check, ...]:
    """Those that are not about loading. Of two with one id, the later stands."""
    checks = (grader.check() for grader in graders if not grader.is_about_loading)
    return tuple({check.id: check for check in checks}.values())


def _read(place: Path) -> tuple[_Case, str, list[_Grader]]:
    file = place / "case.yaml"
    written = Document(file, read_text(file, MAX_YAML_CHARS)).read(_Case) if file.exists() else _Case()
    prompt = _parts(place / "prompt.md")[1] if (place / "prompt.md").exists() else ""
    if not (prompt := prompt or written.execution.prompt.strip()):
        raise SourceError(place, "has no prompt in prompt.md or case.yaml")
    graders = [_named(grader, f"{grader.type}-{n}") for n, grader in enumerate(written.graders, 1)]
    for file in sorted(place.glob("graders/*.md")):
        front, body = _parts(file)
        grader = Document(file, front, first_line=2).read(_Grader)
        filled = {"pattern": grader.pattern or body, "criteria": grader.criteria or body}
        graders.append(_named(grader.model_copy(update=filled), file.stem))
    return written, prompt, graders


def _named(grader: _Grader, otherwise: str) -> _Grader:
    return grader.model_copy(update={"name": grader.name.strip() or otherwise})


def _parts(file: Path) -> tuple[str, str]:
    front, body = split_front(read_text(file, MAX_YAML_CHARS))
    return front or "", body.strip()
