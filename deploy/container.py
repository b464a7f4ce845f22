"""Sets skillgauge up inside the container that runs Hermes, and keeps all of it in Hermes's volume.

The hook, the plugin and the cron job run in the container, where no path of the host holds.
Options other than --package go to `skillgauge install`. See docs/setup.md.
"""

import argparse
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

LAUNCHER = """#!/bin/sh
# Files written by another user, such as root, would lock Hermes's hook out of the database.
[ -O {folder} ] || {{ echo "Run this as Hermes's user: docker exec -u {owner} ..." >&2; exit 2; }}
SKILLGAUGE_HOME={data} exec {python} -E -P -m skillgauge_cli "$@"
"""


def hermes_home() -> Path:
    home = Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser().resolve()
    if not (home / "config.yaml").is_file():
        sys.exit(
            f"{home} is not a Hermes home: it has no config.yaml. Set up Hermes first, or set HERMES_HOME."
        )
    if (owner := (home / "config.yaml").stat().st_uid) != os.getuid():
        sys.exit(f"Run this as the user who owns {home}: docker exec -u {owner} ...")
    return home


def install_package(folder: Path, package: str) -> Path:
    """Returns its Python. An environment that an earlier image made is rebuilt once it no longer runs."""
    python = folder / "bin" / "python"
    if not _runs(python, "-m", "pip", "--version"):
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
    if not _runs(
        python, "-m", "pip", "install", "--quiet", "--no-cache-dir", "--upgrade", package, shown=True
    ):
        sys.exit(f"pip could not install {package}. Results and Hermes are untouched.")
    return python


def write_launcher(folder: Path, python: Path) -> Path:
    paths = {"folder": folder, "data": folder / "data", "python": python}
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    launcher = folder / "skillgauge"
    launcher.write_text(LAUNCHER.format(owner=os.getuid(), **quoted), encoding="utf-8")
    launcher.chmod(0o755)
    return launcher


def _runs(*command: str | Path, shown: bool = False) -> bool:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    try:
        return subprocess.run(command, env=environment, capture_output=not shown).returncode == 0
    except OSError:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    clone = str(Path(__file__).resolve().parents[1])
    parser.add_argument("--package", default=clone, help="what pip installs; default: this clone")
    own, options = parser.parse_known_args()
    folder = hermes_home() / "skillgauge"
    launcher = write_launcher(folder, install_package(folder / "venv", own.package))
    code = subprocess.run([launcher, "install", "--no-service", *options]).returncode
    print(f"In this container, the command is {launcher}")
    return code


if __name__ == "__main__":
    sys.exit(main())
