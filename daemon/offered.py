"""Which finding a `fix` that names none is for."""

from daemon.notices import was_offered
from daemon.standing import open_findings
from skillgauge.errors import SkillgaugeError
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.reports.findings import headline
from skillgauge.results import Finding
from skillgauge.wording import Lang, tr
from store.database import Store


def the_one_on_offer(store: Store, lang: Lang) -> Finding:
    """The only one that the last notice offered, or else the only one that can be fixed."""
    fixable = list(filter(can_be_fixed, open_findings(store)))
    offered = [finding for finding in fixable if was_offered(store, finding)]
    if len(found := offered or fixable) == 1:
        return found[0]
    if not found:
        raise SkillgaugeError("No open finding has a change that skillgauge can make.")
    lines = (f"  skillgauge fix {one.id}  {headline(one, lang)}" for one in found)
    raise SkillgaugeError("\n".join([tr(lang, "Several findings can be fixed. Name one:"), *lines]))
