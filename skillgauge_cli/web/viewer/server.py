"""Serves one round, on loopback only."""

from functools import partial
from pathlib import Path

from skillgauge.wording import note
from skillgauge_cli.context import App
from skillgauge_cli.web.server import need_extra, run_site


def serve_round(app: App, folder: Path, port: int) -> None:
    need_extra()
    from skillgauge_cli.web.viewer.site import build

    line = note("Viewer: {url}  (Ctrl+C stops it)")
    run_site(app, partial(build, folder, app.lang), line, ("127.0.0.1", port))
