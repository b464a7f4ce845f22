"""Shows what a run made. It is untrusted: markup stays text, and nothing in it is fetched or run."""

import csv
import io
from base64 import b64encode
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from markdown_it import MarkdownIt
from markupsafe import Markup
from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.judge.prompt import safe
from skillgauge.lab.checks.texts import as_text
from skillgauge.lab.trial import read_files

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_MOST_CHARACTERS = 50_000
_MOST_ROWS = 200
_PAGE_BYTES = 40 * 2**20
_MARKDOWN = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])


class Shown(Struct):
    """At most one of the five ways to show it is set. `cut` says that the disk holds more."""

    name: str
    size: int
    image: str | None = None
    download: str | None = None
    markdown: Markup | None = None
    rows: list[list[str]] | None = None
    text: str | None = None
    cut: bool = False


class Gallery:
    """Files of one page, which together have a limit."""

    def __init__(self) -> None:
        self._room = _PAGE_BYTES

    def of(self, run: Path) -> list[Shown]:
        try:
            files = {} if (run / "outputs").is_symlink() else read_files(run / "outputs")
        except SourceError:
            return [Shown("outputs/", 0, cut=True)]
        return [self._show(name, files[name]) for name in sorted(files, key=lambda name: name != "answer.md")]

    def _show(self, name: str, content: bytes) -> Shown:
        shown, suffix = Shown(name, len(content)), PurePosixPath(name).suffix.lower()
        text = None if content.startswith(b"%PDF") else as_text(content)
        embedded = text is None or suffix in _IMAGES
        if (size := len(content) if embedded else min(len(content), _MOST_CHARACTERS)) > self._room:
            shown.cut = True
            return shown
        self._room -= size
        if suffix in _IMAGES:  # In an <img>, an SVG runs no script and loads nothing.
            content = safe(text).encode() if text and suffix == ".svg" else content
            shown.image = f"data:image/{_IMAGES[suffix]};base64,{b64encode(content).decode()}"
        elif text is None:
            shown.download = f"data:application/octet-stream;base64,{b64encode(content).decode()}"
        else:
            _fill(shown, text, suffix)
        return shown


def _fill(shown: Shown, text: str, suffix: str) -> None:
    shown.cut, text = len(text) > _MOST_CHARACTERS, safe(text[: _MOST_CHARACTERS + 600])[:_MOST_CHARACTERS]
    if suffix in (".md", ".markdown"):
        shown.markdown = Markup(_MARKDOWN.render(text))
        return
    if suffix in (".csv", ".tsv"):
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count))
            shown.rows = list(islice(reader, _MOST_ROWS))
            shown.cut |= next(reader, None) is not None
            return
    shown.text = text
