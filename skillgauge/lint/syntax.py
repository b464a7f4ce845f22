"""Rules about bundled scripts, which are parsed and never run."""

import re
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator

from skillgauge.lint.finding import Problem
from skillgauge.lint.subject import Subject
from skillgauge.shell.commands import bash_parser
from skillgauge.wording import note

Fault = tuple[int, str]


def script_syntax(skill: Subject) -> Iterator[Problem]:
    """Shell and Python scripts must parse."""
    for source in skill.bundled:
        check = {"python": _python_fault, "shell": _shell_fault}.get(source.language)
        template = source.name.startswith(("templates/", "assets/")) and re.search(
            r"\{\{|\{%|<\w+>", source.text
        )
        if check and not template and (fault := check(source.text)):
            lines = source.text.removesuffix("\n").split("\n")
            line = min(max(fault[0], 1), len(lines))
            yield Problem(
                note("Syntax error in {file}", file=source.name),
                f"{fault[1]}: {lines[line - 1].strip()}",
                note("Correct the script: it fails when it is run."),
                line,
                source.name,
            )


def unreadable_file(skill: Subject) -> Iterator[Problem]:
    """Bundled scripts and documents must be readable, or they go unchecked."""
    for source in skill.bundled:
        if source.unreadable:
            fix = note("Save it as readable UTF-8 text of at most 500 kB.")
            yield Problem(
                note("{file} was not checked", file=source.name), source.unreadable, fix, None, source.name
            )


def _python_fault(text: str) -> Fault | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<script>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error.lineno or 1, f"{error.msg} (Python {sys.version_info.major}.{sys.version_info.minor})"
    except (ValueError, RecursionError, MemoryError) as error:
        return 1, str(error) or type(error).__name__
    return None


def _shell_fault(text: str) -> Fault | None:
    """bash is the authority, except on Windows, where the name may only start WSL."""
    bash = shutil.which("bash") if sys.platform != "win32" else None
    if not bash:
        return _grammar_fault(text)
    done = subprocess.run([bash, "-O", "extglob", "-n"], input=text.encode(), capture_output=True, env={})
    if not done.returncode or (sys.platform == "darwin" and not _grammar_fault(text)):  # macOS has bash 3.
        return None
    found = re.search(r"line (\d+): (?!warning)(.*)", done.stderr.decode(errors="replace"))
    return (int(found[1]), found[2]) if found else (1, "syntax error")


def _grammar_fault(text: str) -> Fault | None:
    node = bash_parser().parse(text.encode()).root_node
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_point[0] + 1, f"missing {node.type}" if node.is_missing else "syntax error"
