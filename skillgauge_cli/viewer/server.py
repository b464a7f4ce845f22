"""Serves one round, on loopback only."""

import socket
from contextlib import suppress
from pathlib import Path

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.wording import note
from skillgauge_cli.context import App
from skillgauge_cli.serve import announce

_ADDRESS = "127.0.0.1"


def serve_round(app: App, folder: Path, port: int) -> None:
    try:
        import uvicorn

        from skillgauge_cli.viewer.site import build
    except ImportError:
        raise MissingExtraError("dashboard") from None
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise SkillgaugeError(f"can't listen on port {port} ({error}); choose another --port") from None
    with listener, suppress(KeyboardInterrupt):
        url = f"http://{_ADDRESS}:{listener.getsockname()[1]}/"
        access = announce(app, note("Viewer: {url}  (Ctrl+C stops it)"), url)
        config = uvicorn.Config(
            build(folder, app.lang, access),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
        )
        uvicorn.Server(config).run([listener])
