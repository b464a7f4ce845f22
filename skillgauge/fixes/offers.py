"""Which findings `skillgauge fix` has an answer to."""

from skillgauge.results import Finding


def can_be_fixed(finding: Finding) -> bool:
    """By its kind. Only a plan, which reads the files, can say that the change is safe to make."""
    if finding.state == "fixed":
        return False
    if finding.kind in ("missing_skill", "unapplied"):
        return bool(finding.job)
    if finding.kind == "dead_weight":
        return bool(finding.skills)
    return finding.kind == "regression" or bool(finding.change)
