"""The one server, of the dashboard and of the viewer."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING

import click

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.wording import Note
from skillgauge_cli.context import App
from skillgauge_cli.output import warn
from skillgauge_cli.web.access import Access

if TYPE_CHECKING:
    from starlette.applications import Starlette


def need_extra() -> None:
    """Call it before importing a site."""
    try:
        import starlette  # noqa: F401
        import uvicorn  # noqa: F401
    except ImportError:
        raise MissingExtraError("dashboard") from None


def run_site(
    app: App,
    build: Callable[[Access], "Starlette"],
    line: Note,
    address: tuple[str, int],
    opener: Callable[[str], None] | None = None,
) -> None:
    """Prints `line` with the link, gives `opener` one that lets a browser in, and serves until Ctrl+C."""
    import uvicorn

    with _listen(*address) as listener, suppress(KeyboardInterrupt):
        host, port = listener.getsockname()[:2]
        name = socket.gethostname() if ip_address(host).is_unspecified else host
        url = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
        access = _announce(app, line, url)
        if not ip_address(host).is_loopback:
            warn(app.tr("This is plain HTTP: use it on a network that you trust, or through an SSH tunnel."))
        config = uvicorn.Config(
            build(access), log_level="warning", access_log=False, server_header=False, ws="none"
        )
        if opener:
            opener(f"{url}?token={access.key}")
        uvicorn.Server(config).run([listener])


def _announce(app: App, line: Note, url: str) -> Access:
    """Make this start's secrets, and print `line` with the link. A token of the user's stays out of logs."""
    chosen = os.environ.get("SKILLGAUGE_TOKEN")
    access = Access.new(chosen)
    # Not through `say`, which would take the token out.
    click.echo(app.tr(line.template, url=url if chosen else f"{url}?token={access.token}"))
    if chosen:
        click.echo(app.tr("On the first visit, add ?token= and the value of SKILLGAUGE_TOKEN."))
    return access


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        raise SkillgaugeError(
            "can't listen on {host} port {port} ({error}); choose another --port",
            host=host,
            port=port,
            error=error,
        ) from None
