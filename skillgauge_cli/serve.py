"""`skillgauge serve`."""

import os
import re
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address

import click

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.wording import Lang
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import warn
from store.database import Store


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Off loopback, a token is needed.")
@click.option(
    "--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0: any free one."
)
@click.option("--open", "open_browser", is_flag=True, help="Open it in the browser.")
@lang_option
def serve(host: str, port: int, open_browser: bool, lang: Lang | None) -> None:
    """Show the dashboard in a browser."""
    try:
        import starlette  # noqa: F401
        import uvicorn
    except ImportError:
        raise MissingExtraError("dashboard") from None
    from skillgauge_cli.dashboard.site import build

    app = App.load(lang)
    with Store(app.folder):  # A database that can't be used is reported here, not on every page.
        pass
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        chosen = os.environ.get("SKILLGAUGE_TOKEN")
        token = token_for(address, chosen)
        name = socket.gethostname() if ip_address(address).is_unspecified else address
        url = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
        entrance = f"{url}?token={token}" if token else url
        # Not through `say`, which would take the token out. One that the user chose stays out of logs.
        click.echo(app.tr("Dashboard: {url}  (Ctrl+C stops it)", url=url if chosen else entrance))
        if chosen:
            click.echo(app.tr("On the first visit, add ?token= and the value of SKILLGAUGE_TOKEN."))
        if not ip_address(address).is_loopback:
            warn(app.tr("This is plain HTTP: use it on a network that you trust, or through an SSH tunnel."))
        if open_browser:
            click.launch(entrance)
        config = uvicorn.Config(
            build(app, token), log_level="warning", access_log=False, server_header=False, ws="none"
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def token_for(address: str, chosen: str | None) -> str | None:
    """The user's own, or else a new one for any address but loopback."""
    if chosen and not re.fullmatch(r"[A-Za-z0-9_.~-]{16,}", chosen):
        raise SkillgaugeError("SKILLGAUGE_TOKEN must be 16 or more letters, digits, or any of _ . ~ -")
    return chosen or (None if ip_address(address).is_loopback else secrets.token_urlsafe(24))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        raise SkillgaugeError(
            f"can't listen on {host} port {port} ({error}); choose another --port or --host"
        ) from None
