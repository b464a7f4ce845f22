"""`skillgauge serve`."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from html import escape
from ipaddress import ip_address
from pathlib import Path

import click

from skillgauge import files
from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.wording import Lang, Note, note
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.dashboard.access import Access
from skillgauge_cli.output import warn
from store.database import Store


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0: any free one."
)
@click.option(
    "--open/--no-open",
    "open_browser",
    default=None,
    help="Open the browser. Default: from a desktop's terminal.",
)
@lang_option
def serve(host: str, port: int, open_browser: bool | None, lang: Lang | None) -> None:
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
        name = socket.gethostname() if ip_address(address).is_unspecified else address
        url = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
        access = announce(app, note("Dashboard: {url}  (Ctrl+C stops it)"), url)
        if not ip_address(address).is_loopback:
            warn(app.tr("This is plain HTTP: use it on a network that you trust, or through an SSH tunnel."))
        config = uvicorn.Config(
            build(app, access), log_level="warning", access_log=False, server_header=False, ws="none"
        )
        if open_browser or (open_browser is None and _is_at_a_desktop()):
            _open(app.folder / "dashboard.html", f"{url}?token={access.key}")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def announce(app: App, line: Note, url: str) -> Access:
    """Make this start's secrets, and print `line` with the link. A token of the user's stays out of logs."""
    chosen = os.environ.get("SKILLGAUGE_TOKEN")
    access = Access.new(chosen)
    # Not through `say`, which would take the token out.
    click.echo(app.tr(line.template, url=url if chosen else f"{url}?token={access.token}"))
    if chosen:
        click.echo(app.tr("On the first visit, add ?token= and the value of SKILLGAUGE_TOKEN."))
    return access


def _is_at_a_desktop() -> bool:
    """Elsewhere there is nobody to look, or a text browser would take over the terminal."""
    has_screen = sys.platform in ("win32", "darwin") or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    return has_screen and sys.stdout.isatty()


def _open(page: Path, link: str) -> None:
    """By way of an owner-only page, since every user of the machine can read a browser's command line."""
    page.unlink(missing_ok=True)  # A new file is owner-only, whatever the old one was.
    forward = f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(link)}">'
    files.write(page, forward.encode())
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()  # It may block.


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        raise SkillgaugeError(
            f"can't listen on {host} port {port} ({error}); choose another --port or --host"
        ) from None
