"""The files that `install` puts among the user's, and how ours are told from theirs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from skillgauge import files
from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.part import Files, backup_notice


class Ledger(Struct, frozen=True):
    """The fingerprint of each file as we wrote it. Without one, a file is treated with more care."""

    app: App

    @property
    def file(self) -> Path:
        return self.app.folder / "installed-files.json"

    def read(self) -> dict[str, str]:
        try:
            return msgspec.json.decode(self.file.read_bytes(), type=dict[str, str])
        except (FileNotFoundError, ValueError):
            return {}

    def record(self, path: Path, content: bytes | None) -> None:
        """None strikes a file out."""
        entries = self.read()
        if content is not None:
            entries[str(path)] = files.fingerprint(content)
        elif entries.pop(str(path), None) is None:
            return
        files.private_folder(self.app.folder)
        files.write(self.file, msgspec.json.encode(entries))


class Owned(Struct, frozen=True):
    """The files of one part. `sign` is text that one of them holds, whichever installation wrote it."""

    app: App
    wanted: Files
    sign: bytes

    def is_foreign(self) -> bool:
        """Whether the user has something of their own under these names."""
        present, noted = self._present(), Ledger(self.app).read()
        return bool(present) and not any(
            str(path) in noted or content == self.wanted[path] or self.sign in content
            for path, content in present.items()
        )

    def is_edited(self) -> bool:
        """Whether a file is known to have changed since we wrote it."""
        noted = Ledger(self.app).read()
        return any(str(path) in noted and not self._is_untouched(path) for path in self._present())

    def put(self, sentence: str) -> Iterator[str]:
        """Yields `sentence` if anything changed. A file that is not as we wrote it is backed up."""
        if self.is_foreign():
            message = self.app.tr(
                "{path} is not skillgauge's, so it was left as it is. Move it away to install this part.",
                path=next(iter(self._present())),
            )
            raise SkillgaugeError(message)
        changed, notices = False, []
        for path, content in self.wanted.items():
            changed |= not files.holds(path, content)
            if self._is_untouched(path):
                files.write(path, content, private=False)
            else:
                notices += backup_notice(self.app, path, files.save(path, content, private=False).backup)
            Ledger(self.app).record(path, content)
        if changed:
            yield from (sentence, *notices)

    def take(self) -> Iterator[str]:
        """Remove our files and no others. One that is not as we wrote it is backed up."""
        if self.is_foreign():
            return
        for path in reversed(list(self.wanted)):
            if path.is_file():
                backup = None if self._is_untouched(path) else files.remove(path)
                path.unlink(missing_ok=True)
                yield self.app.tr("Removed {path}", path=path)
                yield from backup_notice(self.app, path, backup)
            Ledger(self.app).record(path, None)

    def take_with(self, folder: Path) -> Iterator[str]:
        """`take`, and then their folder unless it holds anything of the user's."""
        if not (said := list(self.take())):
            return
        yield from said
        for path in self.wanted:
            for compiled in folder.glob(f"__pycache__/{path.stem}.*.pyc"):
                compiled.unlink()
        for emptied in (folder / "__pycache__", folder):
            with suppress(OSError):
                emptied.rmdir()
        if folder.exists():
            yield self.app.tr("Left {path}, which holds files of yours", path=folder)

    def _present(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.wanted if path.is_file()}

    def _is_untouched(self, path: Path) -> bool:
        if not path.is_file():
            return False
        content = path.read_bytes()
        noted = Ledger(self.app).read().get(str(path))
        return content == self.wanted[path] or files.fingerprint(content) == noted
