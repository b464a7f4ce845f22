"""Runs an agent's command line in an empty folder, and leaves nothing of it running."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from skillgauge.judge.route import NoAnswer, too_slow
from skillgauge.redact import excerpt
from skillgauge.wording import note

# They tie an agent to the conversation that this command was run from, or give it that one's tools.
_NOT_INHERITED = (
    *("HERMES_SESSION", "HERMES_KANBAN", "HERMES_TUI", "_HERMES_"),
    *("CLAUDECODE", "CLAUDE_CODE_SESSION", "CLAUDE_CODE_SSE_PORT", "CODEX_THREAD"),
)


class Printed(NamedTuple):
    code: int
    out: str
    errors: str


class Program(NamedTuple):
    """A question goes in a file or on stdin: a command line is short, and others can read it."""

    agent: str
    executable: str
    folder: Path
    timeout: float

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name

    def run(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> Printed:
        inherited = {name: text for name, text in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        # Files, since a pipe stays open for as long as anything that the agent started.
        with (
            self.file("stdin", stdin).open("rb") as given,
            tempfile.TemporaryFile(dir=self.folder) as out,
            tempfile.TemporaryFile(dir=self.folder) as errors,
        ):
            process = subprocess.Popen(
                [self.executable, *arguments],
                stdin=given,
                stdout=out,
                stderr=errors,
                cwd=self.folder,
                env={**inherited, "PYTHONUTF8": "1", **(env or {})},
            )
            try:
                return Printed(process.wait(self.timeout), _text(out), _text(errors))
            except subprocess.TimeoutExpired:
                raise NoAnswer(too_slow(self.timeout)) from None
            finally:
                if process.poll() is None:
                    _kill_with_children(process)

    def failure(self, said: str) -> NoAnswer:
        last = " ".join(said.strip().splitlines()[-3:])
        return NoAnswer(note("{agent} gave no answer: {detail}", agent=self.agent, detail=excerpt(last, 300)))


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    """What is on PATH is often only a launcher."""
    import psutil

    children = []
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children(recursive=True)
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    process.kill()
    process.wait()
