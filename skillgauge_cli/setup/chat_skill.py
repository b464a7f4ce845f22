"""The skill that lets a user ask for an evaluation in chat."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from skillgauge_cli.context import App
from skillgauge_cli.setup.part import Check, Files, bundled, run_install, write_all


class ChatSkill(Struct, frozen=True):
    app: App
    home: Path
    agent: str = "hermes"
    name = "chat skill"

    @property
    def folder(self) -> Path:
        return self.home / "skills" / "skillgauge"

    def files(self) -> Files:
        """Agents run commands in bash, on Windows too, and their PATH need not hold ours."""
        python = shlex.quote(Path(sys.executable).as_posix())
        command = f"SKILLGAUGE_HOME={shlex.quote(self.app.folder.as_posix())} {python} -P -m skillgauge_cli"
        return {
            self.folder / "SKILL.md": bundled("hermes_hook", "SKILL.md").replace(
                b"@SKILLGAUGE@", command.encode()
            )
        }

    def install(self) -> Iterator[str]:
        if write_all(self.files()):
            yield self.app.tr("Wrote the chat skill to {path}", path=self.folder)

    def remove(self) -> Iterator[str]:
        if self.folder.exists():
            shutil.rmtree(self.folder)
            yield self.app.tr("Removed {path}", path=self.folder)

    def check(self) -> Iterator[Check]:
        """Agents edit their skills, so only its absence is a fault."""
        if (self.folder / "SKILL.md").is_file():
            yield Check(self.name, "ok", str(self.folder))
        else:
            yield Check(
                self.name,
                "warning",
                self.app.tr("{path} is missing", path=self.folder),
                run_install(self.app, self.home, self.agent),
            )
