"""The list of findings, as `findings` and `evaluate` print it."""

from collections.abc import Sequence

from skillgauge import labels
from skillgauge.reports import findings as wording
from skillgauge.results import Finding
from skillgauge_cli.context import App
from skillgauge_cli.output import say


def print_findings(
    app: App, found: Sequence[Finding], covered: wording.Coverage, *, every: bool = False
) -> None:
    listed = [finding for finding in found if every or finding.state == "open"]
    if not listed:
        say(wording.all_clear(covered, app.lang))
    for number, finding in enumerate(listed, start=1):
        first, *rest = wording.brief(finding, app.lang)
        state = "" if finding.state == "open" else f" [{labels.term(finding.state, app.lang)}]"
        say(f"{number}. {first}{state}")
        for line in rest[:-1]:
            say(f"   {line}")
        say(f"   {rest[-1]}  ({wording.command(finding)})")
    if listed and (caveat := wording.caveats(covered, app.lang)):
        say(caveat)
    if closed := len(found) - len(listed):
        say(app.tr("{count} more are over, mended or dismissed: skillgauge findings --all", count=closed))
