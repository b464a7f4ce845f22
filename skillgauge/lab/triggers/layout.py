"""A report on triggers, and harvested cases, as blocks to read."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from skillgauge.lab.triggers.harvest import Harvest
from skillgauge.labels import percent, shell_word
from skillgauge.redact import excerpt
from skillgauge.reports.blocks import Block, Table, Text
from skillgauge.wording import Lang, note, tr

_RATES = {
    "recall": note("Recall"),
    "precision": note("Precision"),
    "false_trigger_rate": note("False triggers"),
    "protocol_adherence": note("Protocol adherence"),
}
_WRONG = {
    "false_negative": note("missed"),
    "false_positive": note("false trigger"),
    "not_measured": note("not measured"),
}


def report_blocks(report: dict[str, Any], lang: Lang) -> Iterator[Block]:
    kind = tr(lang, "live test") if report["live"] else tr(lang, "smoke test, by wording alone")
    yield Text(f"{report['skill_name']} · {kind}\n")
    head = [tr(lang, "Family"), tr(lang, "Cases"), *(title.render(lang) for title in _RATES.values())]
    groups = [(tr(lang, "all cases"), report), *report["families"].items()]
    yield Table(head, [_row(*group) for group in groups], range(1, 6))
    yield Text("")
    for case in report["cases"]:
        yield from map(Text, _if_wrong(case, lang))
    if report["guessed"]:
        yield Text(tr(lang, "{count} case(s) rest on a guess from history.", count=report["guessed"]))
    yield Text(report["evidence"])


def _row(name: str, figures: dict[str, Any]) -> list[str]:
    size = sum(count for kind, count in figures["counts"].items() if not kind.startswith("checks"))
    return [name, str(size), *(percent(figures[rate]) for rate in _RATES)]


def _if_wrong(case: dict[str, Any], lang: Lang) -> Iterator[str]:
    failed = [check for check in case["checks"] if check["passed"] is False]
    if case["conclusion"] in _WRONG or failed:
        fault = _WRONG.get(case["conclusion"], note("check failed")).render(lang)
        yield f"{fault} [{case['id']}] {excerpt(case['prompt'], 100)}"
        yield f"  {case['reason']}"
        if case["taken_by"]:
            yield "  " + tr(lang, "loaded instead: {skills}", skills=", ".join(case["taken_by"]))
        yield from (f"  {check['id']}: {check['evidence']}" for check in failed)


def harvest_fields(found: Harvest) -> dict[str, Any]:
    shown = {"id", "prompt", "family", "notes", "guessed"}
    cases = [case.model_dump(include=shown) | {"should_trigger": case.wants_load} for case in found.cases]
    return {"skill_name": found.skill.name, "file": found.file, "cases": cases}


def harvest_blocks(found: Harvest, lang: Lang) -> Iterator[Block]:
    if not found.file:
        yield Text(tr(lang, "History holds no request that is not a case already."))
        return
    families = Counter(case.family for case in found.cases)
    yield Table(["", ""], [[family or "", str(count)] for family, count in families.items()], {1})
    yield Text(
        tr(
            lang,
            "{count} case(s), all guesses from your own requests. Correct should_trigger, clear "
            "guessed, then:",
            count=len(found.cases),
        )
    )
    folder, file = shell_word(str(found.skill.folder)), shell_word(str(found.file))
    yield Text(f"  skillgauge triggers {folder} --cases {file}")
