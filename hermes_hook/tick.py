"""The cron script: runs `skillgauge tick` in skillgauge's own environment and passes on what it prints.

Hermes sends stdout to chat, and rewords the output of a script that fails, so this always exits 0.
"""

import json
import locale
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

SCRIPT = Path(__file__).absolute()
LINK = SCRIPT.with_suffix(".json")
FAULT = SCRIPT.with_suffix(".fault")
GREETING = SCRIPT.with_suffix(".greeting")
DAY = 24 * 3600


def news() -> str:
    complaint = "skillgauge can't run ({cause}). Run `skillgauge doctor`."
    try:
        link = json.loads(LINK.read_bytes())
        complaint = link["complaint"]
        # HERMES_HOME would hide the other homes. This one is in skillgauge's settings.
        env = {name: value for name, value in os.environ.items() if name != "HERMES_HOME"}
        done = subprocess.run(
            link["command"],
            env=env | {"SKILLGAUGE_HOME": link["folder"]},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = f"{type(error).__name__}: {error}"
    else:
        if done.returncode == 0 or done.stdout.strip():
            with suppress(OSError):
                FAULT.unlink()
            return done.stdout
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit {done.returncode}"
    return complaint.replace("{cause}", cause[:300]) if complaint_is_due() else ""


def complaint_is_due() -> bool:
    with suppress(OSError):
        if abs(time.time() - FAULT.stat().st_mtime) < DAY:
            return False
    with suppress(OSError):
        FAULT.touch()
    return True


def greeting() -> str:
    """The test message that `skillgauge install` left, once."""
    with suppress(OSError):
        text = GREETING.read_text(encoding="utf-8")
        GREETING.unlink()
        return text
    return ""


def hermes_encoding() -> str:
    """Hermes reads a script's output in the locale's encoding, except on Windows from 0.19 on."""
    if os.name != "nt":
        return locale.getpreferredencoding(False)
    from importlib.metadata import version

    with suppress(ImportError, ValueError):
        if tuple(map(int, version("hermes-agent").split(".")[:2])) < (0, 19):
            return locale.getencoding()
    return "utf-8"


if __name__ == "__main__":
    message = "\n".join(filter(None, (news().strip(), greeting())))
    with open(1, "wb", closefd=False) as stdout:  # pythonw.exe may have no sys.stdout.
        stdout.write(message.encode(hermes_encoding(), "replace"))
