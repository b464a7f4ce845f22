"""Runs `skillgauge` as a user does: arguments and stdin go in; stdout, stderr and a status come out."""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from skillgauge_cli.main import main

EXECUTABLE = shutil.which("skillgauge", path=Path(sys.executable).parent)
PACKAGES = ("skillgauge", "skillgauge_cli", "daemon", "scheduler", "store")
# These set up signal handlers and logging for the life of their process.
RESIDENT = (("daemon",), ("serve",), ("team", "worker"))


class Cli:
    """A command runs in the test's process, and so sees what the test has patched.

    It gets a process of its own with `process=True`, and wherever it could not do without one.
    """

    def __call__(self, *arguments, exits=(0,), input="", cwd=None, process=False, **options):
        command = [EXECUTABLE, *map(str, arguments)]
        if process or options or _needs_a_process(command[1:]):
            done = subprocess.run(
                command, input=input, cwd=cwd, capture_output=True, encoding="utf-8", timeout=600, **options
            )
        else:
            done = _run_here(command, input, cwd)
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert done.returncode in exits, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        report = json.loads(self(*arguments, "--json", **options).stdout)
        assert report["schema"] == 1
        return report

    def start(self, *arguments, **options):
        return subprocess.Popen([EXECUTABLE, *map(str, arguments)], stdin=subprocess.DEVNULL, **options)


def _needs_a_process(arguments):
    resident = any(tuple(arguments[: len(words)]) == words for words in RESIDENT)
    return resident or threading.current_thread() is not threading.main_thread()


def _run_here(command, input, cwd):
    _forget_what_was_cached()
    with ExitStack() as files:
        stdin, stdout, stderr = (
            files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)
        )
        stdin.write(input)
        stdin.seek(0)
        with (
            _standard_stream(0, "stdin", stdin),
            _standard_stream(1, "stdout", stdout),
            _standard_stream(2, "stderr", stderr),
            chdir(cwd or "."),
            patch.dict(os.environ),
            patch.object(sys, "argv", command),
            patch.object(tempfile, "tempdir", None),  # So that TMPDIR is read again.
            patch.object(logging.root, "handlers", []),  # Or pytest would keep a library's log off stderr.
        ):
            status = _status_of_main()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())


def _status_of_main():
    try:
        main()
    except SystemExit as leaving:
        if isinstance(leaving.code, str):
            print(leaving.code, file=sys.stderr)
            return 1
        return int(leaving.code or 0)
    return 0


@contextmanager
def _standard_stream(descriptor, name, file):
    """Swaps the descriptor too, so that what a child process prints is caught."""
    saved = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with (
            open(descriptor, "w" if descriptor else "r", encoding="utf-8", closefd=False) as stream,
            patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


def _forget_what_was_cached():
    """A real command starts with nothing remembered from the one before."""
    ours = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in PACKAGES]
    for module in ours:
        for value in vars(module).values():
            if hasattr(type(value), "cache_clear"):
                value.cache_clear()
