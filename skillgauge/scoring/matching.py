"""Whether a command that ran means the same as one that a skill wrote down."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from skillgauge.scoring.actions import FILE_WRITER
from skillgauge.shell.commands import ANY, Command, base_name
from skillgauge.shell.programs import LOOKERS, NESTED, VIEWERS, is_incidental, names, only_looks, runs_tests

SURE = 0.6  # From here up, the two are the same command.
PERHAPS = 0.3  # The same kind of command on something else: it counts only at the right moment.

_WRITERS = names(f"echo printf cat tee {FILE_WRITER}")
_CHANGE_OPERANDS = names("rm mv tee truncate")
_NESTED_IN_GIT = names("stash remote worktree")
_TAKES_FILES = names(
    "mkdir cp mv rm touch chmod chown ln tar zip unzip gzip gunzip rsync scp ssh pytest psql mysql"
)
_VERB = re.compile(r"[a-z][a-z0-9_:-]*")
_PATH = re.compile(r"(?=\S*+\Z)\S*?(?:/|\w\.[A-Za-z]|⁇\.)\S*|[A-Z]{4,}")


def operand(command: Command, place: int) -> str:
    """Counted from 0, and empty where the command has no such one."""
    return command.words[place] if place < len(command.words) else ""


def fits_any(expected: Iterable[str], actual: Sequence[str]) -> bool:
    """Whether an operand of the one kind is among the other, with placeholders filled and folders ignored."""
    return bool(actual) and any(any(map(_matcher(word), actual)) for word in expected)


@lru_cache(maxsize=4096)
def _matcher(expected: str) -> Callable[[str], bool]:
    is_path = bool(_PATH.fullmatch(expected))
    wanted = base_name(expected) if is_path else expected
    lowered = wanted.lower()
    pattern = wanted.replace("[", "[[]").replace(ANY, "*") if ANY in wanted else None

    def matches(actual: str) -> bool:
        actual = base_name(actual) if is_path else actual
        if pattern is None:
            return lowered == actual.lower().removeprefix("./").rstrip("/") or wanted == actual
        return fnmatchcase(actual[:300], pattern)

    return matches


def changed_files(command: Command) -> tuple[str, ...]:
    """Those that it redirects to, and the operands that it edits, removes, moves or copies onto."""
    if command.program in _CHANGE_OPERANDS or (command.program == "sed" and "-i" in command.flags):
        return command.writes + command.words
    if command.program == "cp":
        return command.writes + command.words[-1:]
    return command.writes


def may_match(expected: Command, program: str) -> bool:
    """False where no command of this program can be like the expected one."""
    return expected.program == program or bool(expected.writes) or _are_alike(expected.program, program)


def _are_alike(expected: str, actual: str) -> bool:
    """Two viewers, or a script in its bash and its PowerShell form."""
    if expected in VIEWERS:
        return actual in VIEWERS
    is_script = expected.endswith((".sh", ".ps1"))
    return is_script and expected.replace(".ps1", ".sh") == actual.replace(".ps1", ".sh")


def is_same(expected: Command, actual: Command) -> bool:
    return similarity(expected, actual) >= SURE


def similarity(expected: Command, actual: Command) -> float:
    """0, `PERHAPS`, or from `SURE` to 1. A command that only writes a file is met by any that changes it."""
    if expected.writes and expected.program in _WRITERS:
        return 1 if actual.program != "rm" and fits_any(expected.writes, changed_files(actual)) else 0
    if expected.program != actual.program and not _are_alike(expected.program, actual.program):
        return 0
    compare = _compare_short if len(actual.text) < 300 else _compare_long
    return compare(expected, actual)


def _compare(expected: Command, actual: Command) -> float:
    """Of two commands of one program. The score rises with the operands and flags that they share."""
    literal, given = _literal(expected), actual.words + actual.writes
    present = sum(any(map(_matcher(word), given)) for word in literal)
    shared = present + len(expected.flags & actual.flags)
    score = SURE + (1 - SURE) * ((shared + 1) / (len(literal) + len(expected.flags) + 1))
    if expected.program in LOOKERS:
        return _same_look(expected, actual, score, shares_operand=present > 0)
    if _differ_in_effect(expected, actual):
        return 0
    if _endpoint(expected) not in actual.text:
        return PERHAPS if ANY in actual.words else 0  # A variable may hold the address.
    if runs_tests(expected) and runs_tests(actual):
        return score
    if verbs := _verbs(expected):
        return _same_verbs(expected, actual, verbs, score)
    return PERHAPS if not present and _names_its_subject(expected) else score


_compare_short = lru_cache(maxsize=4096)(_compare)
_compare_long = lru_cache(maxsize=128)(_compare)  # Few, as each holds its text.


def _names_its_subject(expected: Command) -> bool:
    """An operand such as a query says what the command is about. A path, or a script's input, may vary."""
    if expected.is_script:
        return False
    return any(not (_PATH.fullmatch(word) or _VERB.fullmatch(word)) for word in _literal(expected))


def _same_look(expected: Command, actual: Command, score: float, *, shares_operand: bool) -> float:
    """For a program that looks at things: `score` if at the same thing, and less if at something alike."""
    literal = _literal(expected)
    if shares_operand:
        return score if bool(expected.writes) == bool(actual.writes) else PERHAPS
    if not literal:
        return score if expected.program == actual.program and expected.flags <= actual.flags else PERHAPS
    if expected.program in VIEWERS and _endings(literal).isdisjoint(_endings(actual.words + actual.writes)):
        return 0
    return PERHAPS


def _endings(files: Iterable[str]) -> set[str]:
    return {file.rpartition(".")[2] for file in files}


def _same_verbs(expected: Command, actual: Command, verbs: tuple[str, ...], score: float) -> float:
    """`score` if the verbs ran. Except with git, up to two other words may come before them."""
    is_git = expected.program == "git"
    opening = actual.words[: len(verbs) + (0 if is_git else 2)]
    if not all(verb in opening for verb in verbs):
        return PERHAPS if expected.is_script else 0
    if is_git or expected.flags:  # The second word is then a name, or may be a flag's value.
        return score
    second = operand(expected, 1)
    return PERHAPS if _VERB.fullmatch(second) and second not in actual.text else score


def _differ_in_effect(expected: Command, actual: Command) -> bool:
    """One of the two only looks or rehearses, as `git branch` does beside `git branch -D old`."""
    if (actual.flags - expected.flags) & {"--dry-run", "--help", "--version"}:
        return True
    if expected.writes or actual.writes:
        return only_looks(actual)
    return only_inspects(expected) != only_inspects(actual)


def only_inspects(command: Command) -> bool:
    """It looks, asks or readies the tools, and so does none of a job's work."""
    return only_looks(command) or is_incidental(command)


@lru_cache(maxsize=4096)
def _endpoint(command: Command) -> str:
    """The last fixed word in the path of a request, which says what is asked for. Otherwise empty."""
    if command.program not in ("curl", "wget") and operand(command, 0) != "api":
        return ""
    path = _address(command).partition("?")[0]
    fixed = [part for part in path.split("/")[1:] if re.fullmatch("[a-z_-]{3,}", part)]
    return fixed[-1] if fixed else ""


def _address(request: Command) -> str:
    for word in request.words:
        if "://" in word or word.startswith(f"{ANY}/"):
            return word
    return operand(request, 1) if request.program == "gh" else ""


@lru_cache(maxsize=4096)
def _literal(expected: Command) -> list[str]:
    """The operands that a skill spells out."""
    operands = expected.words + expected.writes
    return [word for word in operands if base_name(word).strip(ANY + ".") and not word.isdigit()]


@lru_cache(maxsize=4096)
def _verbs(command: Command) -> tuple[str, ...]:
    """The words straight after the program that choose what it does."""
    if command.program in _TAKES_FILES:
        return ()
    is_nested = command.program in NESTED or operand(command, 0) in _NESTED_IN_GIT
    verbs, previous = [], command.path
    for word in command.words[: 2 if is_nested else 1]:
        # After a flag it may be that flag's value. Git's own flags are known, and taken out.
        follows_directly = command.program == "git" or f"{previous} {word}" in command.text
        if not (follows_directly and _VERB.fullmatch(word)):
            break
        verbs.append(word)
        previous = word
    return tuple(verbs)
