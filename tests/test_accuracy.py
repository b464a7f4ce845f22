"""The installed command against the known answers in the reference data."""

import os
import subprocess
import sys

import pytest

from tests.conftest import EXECUTABLE

CHECKS = ["uses", "real", "steps", "lint", "alerts", "transcripts", "runs", "safe", "pitfalls"]
CHECKS += ["outcomes", "current", "read", "findings", "spend"]


@pytest.mark.parametrize("check", CHECKS)
def test_the_known_answers_hold(shared, check):
    done = subprocess.run(
        [sys.executable, shared / "accuracy", check],
        env={
            **os.environ,
            "SKILLGAUGE": EXECUTABLE,
            "SEEDS": "1",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
        },
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
