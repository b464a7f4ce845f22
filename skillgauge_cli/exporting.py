"""A skill's uses and evaluations as portable records."""

from collections.abc import Iterator

from skillgauge.exchange.portable import portable_evaluation, portable_use
from skillgauge.sources.values import Json
from skillgauge.wording import Lang
from skillgauge_cli.hindsight import Hindsight
from store.database import Store
from store.findings import version_text
from store.imports import all_evaluations, all_uses
from store.uses import evidence_of


def exported_uses(store: Store, skill: str, lang: Lang) -> Iterator[Json]:
    hindsight, told = Hindsight(store), set()
    for use in all_uses(store, skill):
        text = None
        if use.skill_digest not in told:
            told.add(use.skill_digest)
            text = version_text(store, skill, use.skill_digest)
        yield portable_use(hindsight.record(use, lang), use, evidence_of(store, use.id), text)


def exported_evaluations(store: Store, skill: str) -> Iterator[Json]:
    return (portable_evaluation(report, at) for at, report in all_evaluations(store, skill))
