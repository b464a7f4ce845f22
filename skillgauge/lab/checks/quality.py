"""The quality of one answer. A scorer is a function of a case and an answer."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import EntryPoint, entry_points

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.cases.model import Case
from skillgauge.lab.checks.base import Work
from skillgauge.lab.checks.embedding import Embedder
from skillgauge.lab.results import Quality, Score
from skillgauge.redact import excerpt, printable, redact
from skillgauge.wording import note

GROUP = "skillgauge.scorers"
PASS = 0.7
WEIGHTS = {"semantic": 0.5, "structure": 0.3, "keywords": 0.2}
Scorer = Callable[[Case, str], Score]

_FIGURE = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
_MOST_IN_WORDS = 12
_SHAPES = {
    "table": r"^(?=.*\|)(?=.*-)[ \t|:-]{3,}$",
    "list": r"^[ \t]*(?:[-*+•][ \t]|\d+[.)][ \t]|\d+、)",
    "code": r"^[ \t]*(?:```|~~~)",
}


def scorer_names() -> set[str]:
    return {*WEIGHTS, *(point.name.lower() for point in entry_points(group=GROUP))}


def scored_text(case: Case, work: Work) -> str:
    return readable(work.made.get(case.output.removeprefix("./"), b"")) if case.output else work.answer


def readable(content: bytes) -> str:
    return redact(printable(content[:200_000].decode("utf-8-sig", errors="replace"))).strip()


class Scorers:
    def __init__(self, weights: Mapping[str, float], embedder: Embedder) -> None:
        self.weights = {name: weight for name, weight in (WEIGHTS | dict(weights)).items() if weight}
        self.embedder = embedder
        self._scorers: dict[str, Scorer] = {
            "semantic": self._semantic,
            "structure": structure,
            "keywords": keywords,
        }
        for point in entry_points(group=GROUP):
            if (name := point.name.lower()) in self.weights and name not in WEIGHTS:
                self._scorers[name] = partial(_plugged, _load(point))

    def grade(self, case: Case, answer: str) -> Quality:
        """A part that is unknown is left out, and the rest are re-weighted."""
        parts = {name: self._scorers[name](case, answer) for name in self.weights}
        known = {name: part.value for name, part in parts.items() if part.value is not None}
        if said := [word for word in case.forbidden if holds(answer, word)]:
            parts["forbidden"] = Score(0, note("it says {words}", words=excerpt(", ".join(said))))
            return Quality(0, False, parts)
        if case.forbidden and not known:
            parts["forbidden"] = Score(1, note("it says nothing that is forbidden"))
            return Quality(1, True, parts)
        if not known:
            return Quality(None, None, parts)
        total = sum(self.weights[name] for name in known)
        value = round(sum(self.weights[name] * value for name, value in known.items()) / total, 3)
        return Quality(value, min(value, known.get("semantic", 1)) >= PASS, parts)

    def _semantic(self, case: Case, answer: str) -> Score:
        if not case.expected:
            return Score(None, note("the case has no `{key}`", key="expected"))
        similarity = self.embedder.similarity(case.expected, answer)
        if similarity.value is not None and (missed := wrong_figures(case, answer)):
            return Score(0, note("it gives other figures than {figures}", figures=excerpt(", ".join(missed))))
        return similarity


def wrong_figures(case: Case, answer: str) -> list[str]:
    """Those expected for which the answer has others. An embedding hardly tells one number from another."""
    asked = _figures(case.prompt)
    expected = {value: text for value, text in _figures(case.expected or "").items() if value not in asked}
    given = _figures(answer).keys() - asked.keys()
    if given <= expected.keys():
        return []
    missed = [value for value in expected if value not in given]
    if given & expected.keys():
        # Beside a figure that is right, a small count may well be there in words.
        missed = [value for value in missed if value > _MOST_IN_WORDS or value % 1]
    return [expected[value] for value in missed]


def _figures(text: str) -> dict[float, str]:
    """By value, so that 1,200.00 is 1200."""
    return {float(found.replace(",", "")): found for found in _FIGURE.findall(text)}


def holds(text: str, word: str) -> bool:
    """In any letter case or width, but not inside a longer word or number. A plural counts."""
    text, word = (" ".join(unicodedata.normalize("NFKC", each).casefold().split()) for each in (text, word))
    pattern = re.escape(word)
    if re.match("[a-z]", word):
        pattern = r"(?<![a-z])" + pattern
    elif word[:1].isdigit():
        pattern = r"(?<!\d)" + pattern
    if re.search("[a-z]$", word):
        pattern += r"(?:e?s)?(?![a-z])"
    elif word[-1:].isdigit():
        pattern += r"(?!\d)"
    return bool(re.search(pattern, text))


def keywords(case: Case, answer: str) -> Score:
    return _share({word: holds(answer, word) for word in case.keywords}, "keywords")


def structure(case: Case, answer: str) -> Score:
    shape, checks = case.structure, {}
    data = _json(answer) if shape.fields or shape.format == "json" else None
    if shape.format == "json":
        checks["format: json"] = isinstance(data, dict | list)
    elif shape.format:
        checks[f"format: {shape.format}"] = bool(re.search(_SHAPES[shape.format], answer, re.MULTILINE))
    titles = "\n".join(re.findall(r"(?m)^ {0,3}(?:#{1,6}[ \t].*|\*\*.+\*\*[:：]?[ \t]*$)", answer))
    checks |= {f"# {title.lstrip('# ')}": holds(titles, title.lstrip("# ")) for title in shape.headings}
    rows = data if isinstance(data, list) and data else [data]
    checks |= {f'"{key}"': all(isinstance(row, dict) and key in row for row in rows) for key in shape.fields}
    if shape.min_chars:
        checks[f"min_chars: {shape.min_chars}"] = len(answer) >= shape.min_chars
    if shape.max_chars:
        checks[f"max_chars: {shape.max_chars}"] = 0 < len(answer) <= shape.max_chars
    return _share(checks, "structure")


def _share(checks: dict[str, bool], key: str) -> Score:
    if not checks:
        return Score(None, note("the case has no `{key}`", key=key))
    if missed := [name for name, met in checks.items() if not met]:
        said = note("not met: {checks}", checks=excerpt(", ".join(missed)))
        return Score(round(1 - len(missed) / len(checks), 3), said)
    return Score(1, note("met: {checks}", checks=excerpt(", ".join(checks))))


def _json(answer: str) -> object:
    fenced = re.search(r"```(?i:json)?\s(.*?)```", answer, re.DOTALL)
    try:
        return json.loads(fenced[1] if fenced else answer)
    except (ValueError, RecursionError):
        return None


def _load(point: EntryPoint) -> Callable[[Case, str], tuple[float | None, str]]:
    try:
        function: Callable[[Case, str], tuple[float | None, str]] = point.load()
    except Exception as error:  # Another package's code.
        raise SkillgaugeError(
            "the scorer {name} can't be loaded: {error}", name=point.name, error=excerpt(repr(error))
        ) from None
    return function


def _plugged(function: Callable[[Case, str], tuple[float | None, str]], case: Case, answer: str) -> Score:
    try:
        value, evidence = function(case, answer)
        if value is not None and not 0 <= value <= 1:
            raise ValueError(f"{value} is not between 0 and 1")
        return Score(None if value is None else float(value), note("{text}", text=excerpt(evidence)))
    except Exception as error:  # Another package's code, whose fault is no zero.
        return Score(None, note("the scorer broke: {error}", error=excerpt(repr(error))))
