"""The skill that lets a user ask for an evaluation in chat."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from skillgauge.files import holds
from skillgauge_cli.context import App
from skillgauge_cli.setup.owned import Owned
from skillgauge_cli.setup.part import Check, bundled, run_install


class ChatSkill(Struct, frozen=True):
    app: App
    home: Path
    agent: str = "hermes"
    name = "chat skill"

    @property
    def folder(self) -> Path:
        return self.home / "skills" / "skillgauge"

    def owned(self) -> Owned:
        text = bundled("hermes_hook", "SKILL.md").replace(b"@SKILLGAUGE@", self._command())
        return Owned(self.app, {self.folder / "SKILL.md": text}, b" -P -m skillgauge_cli ")

    def install(self) -> Iterator[str]:
        if not self._is_the_users():
            yield from self.owned().put(self.app.tr("Wrote the chat skill to {path}", path=self.folder))

    def remove(self) -> Iterator[str]:
        if not self._is_the_users():
            yield from self.owned().take_with(self.folder)
        elif self.owned().is_edited():
            yield self.app.tr("Left {path}, which holds files of yours", path=self.folder)

    def check(self) -> Iterator[Check]:
        """Agents edit their skills, so an edit that still runs this installation is no fault."""
        tr, file = self.app.tr, self.folder / "SKILL.md"
        fix = run_install(self.app, self.home, self.agent)
        if not file.is_file():
            yield Check(self.name, "warning", tr("{path} is missing", path=self.folder), fix)
        elif self._command() not in file.read_bytes() or self._is_outdated():
            yield self.obstacle() or Check(
                self.name,
                "warning",
                tr("{path} was edited, or is from another version or installation", path=file),
                fix,
            )
        else:
            yield Check(self.name, "ok", str(self.folder))

    def obstacle(self) -> Check | None:
        if not self._is_the_users():
            return None
        tr = self.app.tr
        detail = tr("{path} is yours, or was edited, so it stays as it is.", path=self.folder / "SKILL.md")
        return Check(self.name, "warning", detail, tr("For our chat skill, move it away and install again."))

    def _is_outdated(self) -> bool:
        """`install` would write another text, as after an upgrade."""
        return not self._is_the_users() and not all(holds(*file) for file in self.owned().wanted.items())

    def _is_the_users(self) -> bool:
        return self.owned().is_foreign() or self.owned().is_edited()

    def _command(self) -> bytes:
        """Agents run commands in bash, on Windows too, and their PATH need not hold ours."""
        python, folder = (shlex.quote(Path(path).as_posix()) for path in (sys.executable, self.app.folder))
        return f"SKILLGAUGE_HOME={folder} {python} -P -m skillgauge_cli".encode()
