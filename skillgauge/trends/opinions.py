"""When the judge's word on a use is kept."""

from skillgauge.results import DOUBTFUL, Opinion, Use


def is_doubtful(use: Use) -> bool:
    """It was scored here, and nothing shows whether the job was done."""
    ours = use.measured_outcome or use.outcome
    return ours in DOUBTFUL and not (use.skipped or use.origin)


def may_replace(new: Opinion, earlier: Opinion | None) -> bool:
    """One that was formed without the tools' results never replaces one that was formed with them."""
    return new.saw_results or not (earlier and earlier.saw_results)
