"""The formats that are one JSON or YAML document. Each has a model, and turns itself into a suite."""

from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from skillgauge.lab.cases.model import (
    Case,
    Needs,
    Rules,
    Suite,
    Terms,
    WrittenCase,
    refuse_repeated,
    trigger_case,
)
from skillgauge.lab.checks.kinds import from_line
from skillgauge.lab.checks.quality import scorer_names
from skillgauge.lab.trial import MAX_FILES_BYTES, Files, read_for_run
from skillgauge.wording import note
from skillgauge.written import Document, Fault, Foreign, Inside, Several, Text, Truth, Written, unknown

_MOST_CASES = 1000
EXAMPLE = '{"evals": [{"id": 1, "prompt": "…", "expectations": ["contains: …"]}]}'
_GROUPS = {"should_trigger": True, "should_not_trigger": False, "near_neighbor": False}


class Origin(NamedTuple):
    """`root` is the skill's folder."""

    file: Path
    root: Path


class _Checkup(Written):
    cases: Annotated[tuple[WrittenCase, ...], Field(min_length=1, max_length=_MOST_CASES)]
    needs: Needs = Needs()
    weights: dict[str, Annotated[float, Field(ge=0, le=100)]] = Field(default_factory=dict)
    draft: Truth = False

    def suite(self, origin: Origin) -> Suite:
        weights, scorers = {name.lower(): weight for name, weight in self.weights.items()}, scorer_names()
        for name in weights.keys() - scorers:
            raise Fault(unknown(note("scorer"), name, sorted(scorers)), "weights", name)
        refuse_repeated([case.id for case in self.cases], "cases")
        cases = []
        for at, case in enumerate(self.cases):
            checks_the_work = case.scores_answer or case.checks or case.rubric or weights
            if case.wants_load is None and not checks_the_work:
                raise Fault("checks nothing; give type, should_load, checks or keywords", "cases", at)
            sources = {name: f"{case.files_in}/{name}" for name in case.files}
            cases.append(Case(**dict(case), inputs=_inputs(origin.file.parent, sources, "cases", at)))
        if self.draft:
            return Suite(origin.file, [], drafts=[origin.file])
        return Suite(origin.file, cases, self.needs, weights)


class _Contract(Terms):
    version: Literal["1", "1.0"] = "1"
    skill: str = ""
    objective: str = ""
    description: str = ""
    files: Several[Inside] = ()
    max_iterations: Annotated[int, Field(ge=1, le=20)] = 3

    def suite(self, origin: Origin) -> Suite:
        if not self.checks and not self.rubric:
            raise Fault("there are no `checks` and no `rubric`", "checks")
        case = Case(
            id=self.id,
            prompt=self.objective.strip(),
            type="positive",
            checks=self.checks,
            rubric=self.rubric,
            shown=self.files,
        )
        return Suite(origin.file, [case], skill=self.skill, max_iterations=self.max_iterations)


_Expectation = Annotated[str, BeforeValidator(lambda v: v.get("text") if isinstance(v, dict) else v)]


class _Eval(Foreign):
    prompt: Text
    id: int | None = None
    name: str = ""
    eval_name: str = ""
    expected_output: str = ""
    files: Several[Inside] = ()
    expectations: Several[_Expectation] = ()
    assertions: Several[_Expectation] = ()

    def case(self, position: int, root: Path) -> Case:
        lines = [line.strip() for line in (*self.expectations, *self.assertions) if line.strip()]
        lines = lines or list(filter(None, [self.expected_output.strip()]))
        try:
            checks = {(check := from_line(line)).id: check for line in lines}
        except Fault as fault:
            raise Fault(fault.note, "evals", position, "expectations") from None
        sources = {_landing(name): name for name in self.files}
        if len(sources) < len(set(self.files)):
            raise Fault("two of its files would have one name", "evals", position, "files")
        return Case(
            id=str(position + 1 if self.id is None else self.id),
            prompt=self.prompt,
            type="positive",
            name=self.name or self.eval_name,
            expected_output=self.expected_output.strip(),
            checks=tuple(checks.values()),
            inputs=_inputs(root, sources, "evals", position),
        )


def _landing(name: str) -> str:
    """What lies in `evals/files/` goes to the top of the work folder; anything else keeps its path."""
    parts = PurePosixPath(name).parts
    return str(PurePosixPath(*(parts[2:] if parts[:2] == ("evals", "files") else parts)))


class _Evals(Foreign):
    evals: Annotated[tuple[_Eval, ...], Field(min_length=1, max_length=_MOST_CASES)]

    def suite(self, origin: Origin) -> Suite:
        cases = [entry.case(position, origin.root) for position, entry in enumerate(self.evals)]
        refuse_repeated([case.id for case in cases], "evals")
        return Suite(origin.file, cases)


class _Query(Foreign):
    query: Text
    should_trigger: Truth
    family: str | None = None


class _Listed(Foreign):
    text: Text
    family: str | None = None


_Group = Several[Annotated[_Listed, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)]]


class _Grouped(Rules):
    should_trigger: _Group = ()
    should_not_trigger: _Group = ()
    near_neighbor: _Group = ()

    def suite(self, origin: Origin) -> Suite:
        declared = self.positive_concepts
        for family in self.required_families:
            if not declared.get(family):
                raise Fault("{family!r} is not in positive_concepts", "required_families", family=family)
        if declared and (self.families_required or 0) > len(declared):
            raise Fault("only {count} families are declared", "families_required", count=len(declared))
        cases = [
            trigger_case(f"{group}-{number}", item.text, wanted, family=item.family or group)
            for group, wanted in _GROUPS.items()
            for number, item in enumerate(getattr(self, group), 1)
        ]
        return Suite(origin.file, cases, rules=self)


_Format = type[_Checkup | _Contract | _Evals | _Grouped]
_SIGNS: dict[str, _Format] = {
    "cases": _Checkup,
    "evals": _Evals,
    **dict.fromkeys(_GROUPS, _Grouped),
    **dict.fromkeys(("checks", "rubric", "objective"), _Contract),
}


def suite_of(document: Document, root: Path, script_folders: list[Path]) -> Suite:
    """The format is known by its keys, whatever the file is called."""
    origin, data = Origin(document.file, root), document.data
    try:
        if isinstance(data, list):
            return _from_list(document, origin)
        return document.read(_format_of(data), script_folders=script_folders).suite(origin)
    except Fault as fault:
        document.refuse(Fault(fault.note, *fault.where[isinstance(data, list) :]))


def _format_of(data: object) -> _Format:
    keys = [key.strip().lower() for key in data] if isinstance(data, dict) else []
    misspelt = [close for key in keys for close in get_close_matches(key, _SIGNS, 1, 0.8)]
    for sign in (*(sign for sign in _SIGNS if sign in keys), *misspelt):
        return _SIGNS[sign]
    raise Fault(
        "no cases; expected a list under `cases`, a contract's `checks`, or {example}", example=EXAMPLE
    )


def _from_list(document: Document, origin: Origin) -> Suite:
    """skill-creator's eval set, or its evals with nothing around them."""
    keys = {key.lower() for entry in document.data if isinstance(entry, dict) for key in entry}
    if keys & {"query", "should_trigger"}:
        queries = enumerate(document.read(list[_Query]), 1)
        cases = [trigger_case(str(n), q.query, q.should_trigger, family=q.family) for n, q in queries]
        return Suite(origin.file, cases)
    if not 0 < len(document.data) <= _MOST_CASES:
        raise Fault(
            "expected 1 to {most_cases} cases, as in {example}", most_cases=_MOST_CASES, example=EXAMPLE
        )
    return _Evals(evals=tuple(document.read(list[_Eval]))).suite(origin)


def _inputs(root: Path, sources: dict[str, str], *where: Any) -> Files:
    """`sources` has, for each name in the work folder, a file or folder under `root`."""
    inputs: Files = {}
    for position, (target, name) in enumerate(sources.items()):
        source, place = root / name, (*where, "files", position)
        if not source.resolve().is_relative_to(root.resolve()):
            raise Fault("`{target}` is a link that leads out of {root}", *place, target=target, root=root)
        if source.is_dir():
            found = read_for_run(source, root)
        elif not source.is_file():
            raise Fault(
                "the file `{name}` is not in {root}",
                *place,
                name=PurePosixPath(name),
                root=root,
            )
        elif source.stat().st_size + sum(map(len, inputs.values())) > MAX_FILES_BYTES:
            raise Fault("over the limit of {size} MB", *place, size=MAX_FILES_BYTES >> 20)
        else:
            found = {"": source.read_bytes()}
        for inner, content in found.items():
            if inputs.setdefault(path := str(PurePosixPath(target, inner)), content) != content:
                raise Fault("two of its files would both be {path!r}", *place, path=path)
    return inputs
