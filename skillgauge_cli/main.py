"""The `skillgauge` command. A command's module is imported only when it runs."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from skillgauge.errors import SkillgaugeError

# Heading in --help, then each command with the module that defines it.
GROUPS = {
    "Start here": {"scan": "scan", "findings": "findings", "evaluate": "evaluate", "install": "install"},
    "Make a change": dict.fromkeys(("fix", "revert", "retire", "undo"), "fix"),
    "Look closer": {
        "skills": "skills",
        "spend": "spend",
        "alerts": "alerts",
        "history": "history",
        "serve": "serve",
        "uses": "uses",
        "show": "uses",
        "lint": "lint",
        "trace": "trace",
    },
    "Run experiments": {name: name for name in ("triggers", "contract", "benchmark", "checkup", "improve")},
    "Your data": {
        "mark": "uses",
        "dismiss": "findings",
        "mute": "alerts",
        "export": "exchange",
        "import": "exchange",
        "forget": "forget",
        "prune": "forget",
    },
    "Keep it running": {
        "tick": "tick",
        "daemon": "service",
        "status": "service",
        "doctor": "doctor",
        "team": "team",
        "rebuild": "rebuild",
        "uninstall": "install",
    },
}
MODULES = {name: module for group in GROUPS.values() for name, module in group.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"skillgauge_cli.commands.{MODULES[cmd_name]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(f"{n:<9}", c.get_short_help_str(68)) for n, c in commands.items() if c])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # On a closed pipe click ends quietly, and Python's exit would not.
        except BrokenPipeError:
            raise
        except (SkillgaugeError, OSError) as error:
            from skillgauge_cli.context import error_text
            from skillgauge_cli.output import warn

            warn(error_text(error))
            ctx.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skillgauge")
def cli() -> None:
    """Which of your agent's skills work, which waste money, and which just broke."""


def main() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # pythonw.exe, as Task Scheduler runs the daemon.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(50_000, 20, 20)  # Scoring makes many small records and few cycles.
    atexit.register(gc.freeze)  # Or Python would search all of memory for cycles on its way out.
    cli(prog_name="skillgauge")
