"""Traces a run that failed to its layer. Each rule looks for evidence, and the first to find some decides."""

import re

from msgspec import Struct

from skillgauge.lab.cases import Case
from skillgauge.lab.checks.base import Work
from skillgauge.lab.checks.quality import PASS, Scorers, holds, readable, scored_text
from skillgauge.lab.checkup.results import Layer, Probe, Trace
from skillgauge.lab.grading import OWN_COMMANDS, Result
from skillgauge.lab.results import Checked, Quality
from skillgauge.lab.trial import Run
from skillgauge.redact import excerpt
from skillgauge.results import Fact, Target
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note

_FILE = re.compile(r"(?<![\w/.~:@-])[\w-][\w/-]{0,100}\.[A-Za-z]\w{0,4}\b", re.ASCII)
_ABSENT = re.compile(
    r"no such file|not found|(?:n't|n’t|not|unable to) (?:find|exist|see|locate)|missing|找不到|不存在"
    r"|没有找到",
    re.IGNORECASE,
)


class Scene(Struct):
    """`others` are the case's other runs. `loads_by_name` is of its named one; `lasting` is in all."""

    skill: SkillFile
    case: Case
    run: Run
    loaded: bool | None
    quality: Quality
    unmet: list[Checked]
    lasting: Fact | None
    others: list[Result]
    loads_by_name: bool | None
    probes: list[Probe]
    scorers: Scorers

    @property
    def answer(self) -> str:
        return scored_text(self.case, Work(self.run))

    @property
    def failed_probes(self) -> list[Probe]:
        return [probe for probe in self.probes if probe.ok is False]


def terms(text: str) -> set[str]:
    """Stems of words, and pairs of Chinese characters."""
    return {*re.findall(r"\b([a-z]{4})", text.lower()), *re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)}


def trace(scene: Scene) -> Trace:
    on_the_answer = () if scene.unmet else (_misread, _stale_reference)
    rules = (_loading, _unfair_rule, _missing_input, _lasting, _dependency, _own_fault, *on_the_answer)
    for rule in rules:
        if found := rule(scene):
            return found
    return _model(scene)


def _loading(scene: Scene) -> Trace | None:
    wanted, skill = scene.case.wants_load, scene.skill
    if wanted is None or scene.loaded in (None, wanted):
        return None
    if not wanted:
        return Trace(
            "loading", note("it was loaded for a request that is not its own; narrow its description")
        )
    if scene.loads_by_name is False:
        return Trace("loading", note("it is not loaded even by name; check its front matter and platforms"))
    if missing := _missing_input(scene):
        return missing
    if _shares_no_word(scene.case.prompt, skill):
        said = note("it was not loaded, and the prompt shares no word with the skill; is this case its own?")
        return Trace("case", said, certain=False)
    said = note("the agent did not choose it by its description: {text}", text=excerpt(skill.description))
    return Trace("loading", said)


def _shares_no_word(prompt: str, skill: SkillFile) -> bool:
    """Said only where both are ASCII: they may otherwise be in two languages."""
    own = terms(prompt)
    return bool(own) and prompt.isascii() and skill.description.isascii() and not own & terms(skill.text)


def _unfair_rule(scene: Scene) -> Trace | None:
    if scene.case.expected and not scene.unmet:
        for name, part in scene.scorers.grade(scene.case, scene.case.expected).parts.items():
            here = scene.quality.parts.get(name)
            if here and here.evidence == part.evidence and part.value is not None and part.value < 1:
                said = note("the case's own expected answer fails `{name}` in the same way", name=name)
                return Trace("rule", said)
    return None


def _missing_input(scene: Scene) -> Trace | None:
    given = {*scene.case.inputs, *scene.run.outputs, scene.case.output}
    errors = [cause.issue.render() for use in scene.run.uses for cause in use.evidence.attribution]
    complaints = [line for line in (*scene.run.answer.splitlines(), *errors) if _ABSENT.search(line)]
    for name in _FILE.findall(scene.case.prompt):
        if name not in given and any(name in line for line in complaints):
            return Trace("case", note("the prompt names {name}, which is not among its `files`", name=name))
    return None


def _blamed(scene: Scene, target: Target, layer: Layer) -> Trace | None:
    """By the same blame that real uses get."""
    for use in scene.run.uses:
        for cause in use.evidence.attribution[:1]:
            if cause.target == target:
                return Trace(layer, cause.issue)
    return None


def _lasting(scene: Scene) -> Trace | None:
    for checked in scene.unmet:
        if scene.lasting and checked.id == OWN_COMMANDS:
            return Trace("skill" if scene.lasting.kind == "broken" else "dependency", checked.evidence)
    return None


def _dependency(scene: Scene) -> Trace | None:
    for probe in scene.failed_probes:
        if holds(scene.run.answer, probe.name):
            return Trace("dependency", probe.evidence)
    return _blamed(scene, "environment", "dependency")


def _own_fault(scene: Scene) -> Trace | None:
    return _blamed(scene, "skill", "skill")


def _misread(scene: Scene) -> Trace | None:
    """The answer is there, and the rule looks past it."""
    case = scene.case
    if "forbidden" in scene.quality.parts:
        return None
    places = {name: readable(content) for name, content in list(scene.run.outputs.items())[:20]}
    for name, text in places.items():
        if scene.scorers.grade(case, text).passed:
            return Trace("rule", note("the file {name} would pass; set `output` to it", name=name))
    missed = [word for word in case.keywords if not holds(scene.answer, word)]
    all_respelt = missed and all(_holds_respelt(scene.answer, word) for word in missed)
    if all_respelt and scene.scorers.grade(case, f"{scene.answer}\n{' '.join(missed)}").passed:
        said = note(
            "the answer has {words} with other spacing or punctuation", words=excerpt(", ".join(missed))
        )
        return Trace("rule", said)
    return None


def _holds_respelt(text: str, word: str) -> bool:
    """With any spacing or punctuation between its characters."""
    spelt = r"[\s,_*`-]{0,2}".join(map(re.escape, re.sub(r"[\s,_-]", "", word)))
    return bool(re.search(rf"(?ai)(?<![a-z\d]){spelt}(?![a-z\d])", text))


def _stale_reference(scene: Scene) -> Trace | None:
    rest = [part.value for name, part in scene.quality.parts.items() if name != "semantic"]
    if {value for value in rest if value is not None} != {1} or not scene.others:
        return None
    for other in scene.others:
        theirs = scored_text(scene.case, Work(other.run))
        alike = scene.scorers.embedder.similarity(scene.answer, theirs).value
        if other.passes() or (alike or 0) < PASS:
            return None
    said = note("the runs agree and meet every other rule, but differ from `expected`, which may be stale")
    return Trace("case", said, certain=False)


def _model(scene: Scene) -> Trace:
    if (forbidden := scene.quality.parts.get("forbidden")) and not forbidden.value:
        return Trace("model", forbidden.evidence)
    passed = sum(bool(other.passes()) for other in scene.others)
    if scene.unmet:  # The skill is suspected only of what no run of it manages.
        return Trace("model" if passed else "skill", scene.unmet[0].evidence, certain=False)
    if passed:
        return Trace("model", note("{count} other run(s) of the same case passed", count=passed))
    if blamed := _blamed(scene, "model", "model"):
        return blamed
    if scene.failed_probes and scene.run.tool_errors != 0:
        return Trace("dependency", scene.failed_probes[0].evidence, certain=False)
    if scene.case.output and not scene.answer:
        return Trace("model", note("it did not write {name}", name=scene.case.output), certain=False)
    said = note("the answer falls short, and no other layer shows a fault; the skill's text may be unclear")
    return Trace("model", said, certain=False)
