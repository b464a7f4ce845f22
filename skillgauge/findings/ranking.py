"""Orders findings by what they cost the owner. The weights only order them, and are never shown as money."""

from collections.abc import Iterable

from skillgauge.results import Finding

_USD_A_TOKEN = 1e-6  # For tokens that have no price.
_A_CALL = 0.02  # The wait for it.
_A_FAILURE = 2.0
_AN_OCCURRENCE = {"corrected": 1.0, "unfollowed": 0.5, "broken_step": 0.5, "prerequisite": 0.3}
_A_CREDENTIAL = 20.0
_HALF_LIFE = 60 * 86_400
_STATES = ("open", "fixed", "dismissed")


def ranked(findings: Iterable[Finding], end: float) -> list[Finding]:
    """Open ones first. `end` is the history's own end, against which age is judged."""
    return sorted(findings, key=lambda found: (_STATES.index(found.state), -weight(found, end), found.id))


def weight(finding: Finding, end: float) -> float:
    if finding.kind == "secret":
        return _A_CREDENTIAL
    cost = finding.cost
    money = (cost.tokens or 0) * _USD_A_TOKEN if cost.usd is None else cost.usd
    trouble = finding.failed * _A_FAILURE + finding.uses * _AN_OCCURRENCE.get(finding.kind, _A_CALL)
    age = max(end - (finding.last_at or end), 0)
    return float((money + (cost.calls or 0) * _A_CALL + trouble) * 0.5 ** (age / _HALF_LIFE))
