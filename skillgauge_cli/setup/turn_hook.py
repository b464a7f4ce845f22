"""The turn-end hook of Claude Code and Codex."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

from msgspec import Struct

from skillgauge_cli.context import App
from skillgauge_cli.setup.agent_settings import Notify, StopHooks
from skillgauge_cli.setup.owned import Owned
from skillgauge_cli.setup.part import Check, Files, bundled, check_files, run_install


def program(python: PurePath, script: PurePath) -> list[str]:
    """-I and -S keep the project's modules and the user's Python settings out of the hook."""
    return [str(python), "-I", "-S", str(script)]


def shell_line(python: PurePath, script: PurePath, *, cmd: bool) -> str:
    """For bash; with `cmd`, for cmd.exe and PowerShell as well.

    Python exits 2 if the script is gone, which tells an agent to go on. Bash and PowerShell end at
    `; exit 0` and take the rest for a comment; cmd.exe knows neither `;` nor `#`, and obeys the rest.
    """
    if cmd:
        return f"{_for_any_shell(python)} -I -S {_for_any_shell(script)} ; exit 0 # 2>NUL || exit 0"
    return f"{shlex.join([python.as_posix(), '-I', '-S', script.as_posix()])} 2>/dev/null || exit 0"


def _for_any_shell(path: PurePath) -> str:
    """Quotes open after the root, since PowerShell takes a line that opens with one for a string."""
    text = path.as_posix()
    if re.fullmatch(r"[\w:/.-]+", text):
        return text
    root, slash, rest = text.partition("/")
    # Double quotes don't protect these from bash or PowerShell. Single ones do, at the cost of cmd.exe.
    pieces = re.split(r"([$`“”„]+)", rest)
    return root + slash + "".join(f"'{p}'" if at % 2 else f'"{p}"' for at, p in enumerate(pieces) if p)


class TurnHook(Struct, frozen=True):
    """Codex gets `notify`, which needs no trust, unless the user has a program there."""

    app: App
    home: Path
    agent: str
    name = "hook"

    @property
    def script(self) -> Path:
        return self.home / "hooks" / "skillgauge" / "turn_end.py"

    @property
    def stop(self) -> StopHooks:
        return StopHooks(self.app, self.home / ("hooks.json" if self.agent == "codex" else "settings.json"))

    @property
    def notify(self) -> Notify:
        return Notify(self.app, self.home / "config.toml")

    def files(self) -> Files:
        link = {"database": str(self.app.folder / "skillgauge.db"), "home": str(self.home)}
        return {
            self.script.with_name("link.json"): json.dumps(link).encode(),
            self.script: bundled("hermes_hook", "turn_end.py"),
        }

    def owned(self) -> Owned:
        return Owned(self.app, self.files(), b'skillgauge.db", "home"')

    def install(self) -> Iterator[str]:
        by_notify = self._by_notify()
        self.stop.load()  # A malformed file stops us before anything is written.
        yield from self.owned().put(self.app.tr("Wrote the turn-end hook to {path}", path=self.script.parent))
        if by_notify:
            yield from self.notify.set(self._program())
        yield from self.stop.set(None if by_notify else self._line())

    def remove(self) -> Iterator[str]:
        if self.owned().is_foreign():
            return
        if self.agent == "codex":
            yield from self.notify.set(None)
        yield from self.stop.set(None)
        if self.script.parent.exists():
            yield from self.owned().take_with(self.script.parent)
            with suppress(OSError):  # It holds the user's hooks too.
                self.script.parent.parent.rmdir()

    def check(self) -> Iterator[Check]:
        fix = run_install(self.app, self.home, self.agent)
        by_notify = self.agent == "codex" and self.notify.ours() == self._program()
        file = (
            self.notify.path if by_notify or (self._by_notify() and not self.stop.ours()) else self.stop.path
        )
        if fault := check_files(self.app, self.name, self.files(), fix):
            yield fault
        elif by_notify:
            yield Check(self.name, "ok", str(file))
        elif self.stop.ours() != [self._line()]:
            yield Check(self.name, "failed", self.app.tr("not enabled in {path}", path=file), fix)
        else:
            yield self.obstacle() or Check(self.name, "ok", str(file))

    def obstacle(self) -> Check | None:
        """What only the user can do to let the hook run."""
        tr = self.app.tr
        if self.agent == "codex" and not self.notify.ours():
            detail = tr(
                "Codex's notify is left to you, so the hook is in {path}, and runs only once you trust it.",
                path=self.stop.path,
            )
            return Check(
                self.name, "warning", detail, tr("If you have not yet, trust it under /hooks in Codex.")
            )
        if self.stop.load().get("disableAllHooks"):
            detail = tr("disableAllHooks in {path} keeps the hook from running.", path=self.stop.path)
            return Check(
                self.name,
                "warning",
                detail,
                tr("Remove that setting, or leave new turns to the daemon's watcher."),
            )
        return None

    def _by_notify(self) -> bool:
        return self.agent == "codex" and not self.notify.is_taken()

    def _program(self) -> list[str]:
        return program(Path(sys.executable), self.script)

    def _line(self) -> str:
        """On Windows, which shell runs a hook depends on what is installed and on the session."""
        return shell_line(Path(sys.executable), self.script, cmd=os.name == "nt")
