"""`skillgauge doctor`."""

import click

from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, say
from skillgauge_cli.setup.diagnosis import diagnose


@click.command()
@report_options
def doctor(as_json: bool, lang: Lang | None) -> None:
    """Check each link of the set-up, and name the fix.

    Exits with 1 if a check failed. A warning is no failure.
    """
    checks = diagnose(App.load(lang))
    passed = all(check.status != "failed" for check in checks)
    if as_json:
        print_json(passed=passed, checks=checks)
    else:
        marks = {"ok": "ok", "warning": "warn", "failed": "FAIL"}
        for check in checks:
            say(f"{marks[check.status]:<5}{check.name:<11}{check.detail}")
            if check.fix:
                say(f"{'':<16}{check.fix}")
    click.get_current_context().exit(0 if passed else 1)
