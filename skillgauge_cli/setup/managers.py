"""The service managers: where each keeps a definition, how it quotes, and the commands that drive it."""

import getpass
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

from msgspec import Struct

from skillgauge_cli.setup.part import bundled

Command = tuple[str, ...]


class Manager(Struct, frozen=True):
    name: str
    file: Path
    definition: bytes
    probe: Command
    """Succeeds only if the manager is there for this user: containers have a `systemctl` with no systemd."""
    start: tuple[Command, ...]
    unregister: Command
    logs: str
    sign: bytes = b"`skillgauge install` fills it in"
    """Text that only a definition of ours holds."""

    def answers(self) -> bool:
        return bool(shutil.which(self.probe[0])) and run(self.probe) is None


def run(command: Command) -> str | None:
    """Returns the cause of a failure, or None."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.strip() or f"exit {done.returncode}") if done.returncode else None


def systemd(folder: Path) -> Manager:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    unit, control = "skillgauge.service", ("systemctl", "--user")
    return Manager(
        name="systemd",
        file=config / "systemd" / "user" / unit,
        definition=_fill(unit, _escape_for_systemd, python=sys.executable, folder=folder).encode(),
        probe=(*control, "show-environment"),
        start=((*control, "daemon-reload"), (*control, "enable", unit), (*control, "restart", unit)),
        unregister=(*control, "disable", "--now", unit),
        logs="journalctl --user -u skillgauge",
    )


def launchd(folder: Path) -> Manager:
    file, log = Path.home() / "Library" / "LaunchAgents" / "skillgauge.plist", folder / "daemon.log"
    domain = f"gui/{0 if sys.platform == 'win32' else os.getuid()}"
    return Manager(
        name="launchd",
        file=file,
        definition=_fill(file.name, escape, python=sys.executable, folder=folder, log=log).encode(),
        probe=("launchctl", "print", domain),
        start=(("launchctl", "bootstrap", domain, str(file)),),
        unregister=("launchctl", "bootout", f"{domain}/skillgauge"),
        logs=str(log),
    )


def task_scheduler(folder: Path) -> Manager:
    file, task = folder / "skillgauge-task.xml", ("/TN", "skillgauge")
    windowless = Path(sys.executable).with_name("pythonw.exe")
    definition = _fill(
        file.name,
        escape,
        python=windowless if windowless.exists() else sys.executable,
        arguments=subprocess.list2cmdline(["-E", "-P", "-m", "skillgauge_cli.setup.launch", str(folder)]),
        user="\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser()))),
    )
    return Manager(
        name="Task Scheduler",
        file=file,
        definition=definition.encode("utf-16"),
        probe=("schtasks", "/Query"),
        start=(("schtasks", "/Create", *task, "/XML", str(file), "/F"), ("schtasks", "/Run", *task)),
        unregister=("schtasks", "/Delete", *task, "/F"),
        logs=str(folder / "daemon.log"),
        sign="skillgauge_cli.setup.launch".encode("utf-16-le"),
    )


def managers(folder: Path) -> list[Manager]:
    return [task_scheduler(folder)] if os.name == "nt" else [systemd(folder), launchd(folder)]


def _fill(template: str, quote: Callable[[str], str], **values: object) -> str:
    text = bundled("deploy", template).decode()
    return Template(text).substitute({name: quote(str(value)) for name, value in values.items()})


def _escape_for_systemd(text: str) -> str:
    """For use between double quotes."""
    controls = {code: f"\\x{code:02x}" for code in range(32)}
    return text.translate(controls | {ord("\\"): "\\\\", ord('"'): '\\"', ord("%"): "%%"})
