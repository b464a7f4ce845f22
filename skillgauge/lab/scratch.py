"""A private folder and one program's run in it. Neither outlives this process, however that ends."""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread, current_thread, main_thread
from typing import NamedTuple, Self

from skillgauge.lab import warden
from skillgauge.redact import printable, redact

LONGEST_OUTPUT = 200_000
ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


class Ending(NamedTuple):
    """`code` is None where the program was stopped."""

    code: int | None
    seconds: float


class Scratch:
    """Its warden is there before anything is put in the folder."""

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="skillgauge-lab-")).resolve()
        self._warden = subprocess.Popen(
            [sys.executable, "-P", warden.__file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # Out of reach of a closing console.
        )
        return self

    def __exit__(self, *error: object) -> None:
        assert self._warden.stdin and self._warden.stdout
        with suppress(OSError):
            self._warden.stdin.close()
        self._warden.wait()
        self._warden.stdout.close()
        warden.remove(self.folder)

    def run(
        self,
        arguments: list[str],
        workdir: Path,
        env: dict[str, str],
        timeout: float,
        *,
        stdin: str = "",
        stop: Event | None = None,
        containers: tuple[str, str] | None = None,
    ) -> Ending:
        """Once only. Raises OSError if it can't be started. Nothing that it started is left running."""
        (self.folder / "stdin").write_text(stdin, encoding="utf-8")
        job = {"arguments": arguments, "workdir": str(workdir), "env": env, "timeout": timeout}
        self._tell(json.dumps(job | {"containers": containers}))
        answers, replies = list[bytes](), self._warden.stdout
        assert replies
        reader = Thread(target=lambda: answers.append(replies.readline()), daemon=True)
        reader.start()
        while reader.is_alive():
            if stop and stop.is_set():
                self._tell("stop")
                stop = None
            reader.join(0.05)
        answer = json.loads(answers[0]) if answers[0] else {"error": "the process that watched it was killed"}
        if "error" in answer:
            raise OSError(f"{arguments[0]}: {answer['error']}")
        return Ending(**answer)

    def printed(self, stream: str) -> str:
        """The end of its `stdout` or `stderr`, without secrets."""
        with (file := self.folder / stream).open("rb") as opened:
            opened.seek(max(file.stat().st_size - LONGEST_OUTPUT, 0))
            return redact(printable(opened.read().decode(errors="replace"))).strip()

    def _tell(self, line: str) -> None:
        assert self._warden.stdin
        with suppress(OSError):  # If it is gone, its silence says so.
            self._warden.stdin.write(line.encode() + b"\n")
            self._warden.stdin.flush()


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind as Ctrl-C does, so that all is cleared away before the command exits."""
    # One that is ignored, as under nohup, stays so.
    ours = [number for number in ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    ours = ours if current_thread() is main_thread() else []
    for number in ours:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
