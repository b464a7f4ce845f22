"""How news reaches a user who has no Hermes, and so no cron job."""

from importlib.util import find_spec

from skillgauge.errors import MissingExtraError
from skillgauge_cli.context import App
from skillgauge_cli.setup.part import Check


def check_push(app: App) -> Check:
    tr = app.tr
    if not app.settings.notify.urls:
        fix = tr(
            "For the daemon to send it through apprise, set [notify] urls in {path}",
            path=app.folder / "config.toml",
        )
        return Check("delivery", "warning", tr("With no Hermes cron job, news is sent nowhere."), fix)
    if not find_spec("apprise"):
        detail = tr("[notify] urls is set, but apprise is not installed.")
        return Check("delivery", "failed", detail, str(MissingExtraError("notify")))
    return Check("delivery", "ok", tr("The daemon sends news through apprise, to [notify] urls."))
