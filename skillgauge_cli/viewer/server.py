"""Serves one round, on loopback only."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import click

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.serve import token_for

_ADDRESS = "127.0.0.1"


def serve_round(app: App, folder: Path, port: int) -> None:
    try:
        import uvicorn

        from skillgauge_cli.viewer.site import build
    except ImportError:
        raise MissingExtraError("dashboard") from None
    token = token_for(_ADDRESS, os.environ.get("SKILLGAUGE_TOKEN"))
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise SkillgaugeError(f"can't listen on port {port} ({error}); choose another --port") from None
    with listener, suppress(KeyboardInterrupt):
        url = f"http://{_ADDRESS}:{listener.getsockname()[1]}/"
        click.echo(app.tr("Viewer: {url}  (Ctrl+C stops it)", url=url))
        if token:
            click.echo(app.tr("On the first visit, add ?token= and the value of SKILLGAUGE_TOKEN."))
        config = uvicorn.Config(
            build(folder, app.lang, token),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
        )
        uvicorn.Server(config).run([listener])
