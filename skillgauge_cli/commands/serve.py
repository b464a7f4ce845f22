"""`skillgauge serve`."""

import os
import sys
import threading
import webbrowser
from functools import partial
from html import escape
from pathlib import Path

import click

from daemon.examining import examine
from skillgauge import files
from skillgauge.wording import Lang, note
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.web.server import need_extra, run_site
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
    need_extra()
    from skillgauge_cli.web.dashboard.site import build

    app = App.load(lang)
    with Store(app.folder) as store:  # A database that can't be used is reported here, not on every page.
        examine(store)
    opens = open_browser or (open_browser is None and _is_at_a_desktop())
    opener = partial(_open, app.folder / "dashboard.html") if opens else None
    run_site(app, partial(build, app), note("Dashboard: {url}  (Ctrl+C stops it)"), (host, port), opener)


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
