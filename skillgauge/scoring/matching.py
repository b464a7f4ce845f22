"""Whether a command that ran means the same as one that a skill wrote down."""

import re
from collections.abc import Callable
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import lru_cache

from skillgauge.scoring.actions import FILE_WRITER, Action
from skillgauge.shell.commands import ANY, Command, base_name
from skillgauge.shell.programs import LOOKERS, NESTED, VIEWERS, is_incidental, names, only_looks, runs_tests
from skillgauge.skills.procedure import Plan

SURE = 0.6  # From here up, the two are the same command.
PERHAPS = 0.3  # The same kind of command on something else: it counts only at the right moment.

_WRITERS = names(f"echo printf cat tee {FILE_WRITER}")
_TAKES_FILES = names(
    "mkdir cp mv rm touch chmod chown ln tar zip unzip gzip gunzip rsync scp ssh pytest psql mysql"
)
_VERB = re.compile(r"[a-z][a-z0-9_:-]*")
_PATH = re.compile(r"(?=\S*+\Z)\S*?(?:/|\w\.[A-Za-z]|⁇\.)\S*|[A-Z]{4,}")


def fits(expected: str, actual: str) -> bool:
    """One operand against another, with placeholders filled and folders ignored."""
    return _matcher(expected)(actual)


@lru_cache(maxsize=4096)
def _matcher(expected: str) -> Callable[[str], bool]:
    is_path = bool(_PATH.fullmatch(expected))
    wanted = base_name(expected) if is_path else expected
    lowered, pattern = wanted.lower(), wanted.replace("[", "[[]").replace(ANY, "*") if ANY in wanted else None

    def matches(actual: str) -> bool:
        actual = base_name(actual) if is_path else actual
        if pattern is None:
            return lowered == actual.lower().removeprefix("./").rstrip("/") or wanted == actual
        return fnmatchcase(actual[:300], pattern)

    return matches


def changed_files(command: Command) -> tuple[str, ...]:
    edits = command.program in ("rm", "tee", "truncate") or (
        command.program == "sed" and "-i" in command.flags
    )
    copies = (
        command.words[-1:] if command.program == "cp" else command.words if command.program == "mv" else ()
    )
    return (*command.writes, *(command.words if edits else copies))


def may_match(expected: Command, program: str) -> bool:
    """False where no command of this program can be like the expected one."""
    return expected.program == program or bool(expected.writes) or _are_alike(expected.program, program)


def _are_alike(one: str, other: str) -> bool:
    """Two viewers, or a script in its bash and its PowerShell form."""
    if one in VIEWERS:
        return other in VIEWERS
    return one.endswith((".sh", ".ps1")) and one.replace(".ps1", ".sh") == other.replace(".ps1", ".sh")


def similarity(expected: Command, actual: Command) -> float:
    if expected.program in _WRITERS and expected.writes:
        same_file = any(fits(one, other) for one in expected.writes for other in changed_files(actual))
        return 1 if same_file and actual.program != "rm" else 0
    if expected.program != actual.program and not _are_alike(expected.program, actual.program):
        return 0
    return (_same_program if len(actual.text) < 300 else _same_long_program)(expected, actual)


@lru_cache(maxsize=4096)
def _same_program(expected: Command, actual: Command) -> float:
    literal, given = _literal(expected), actual.words + actual.writes
    present = [word for word in literal if any(map(_matcher(word), given))]
    shared = (len(present) + len(expected.flags & actual.flags) + 1) / (
        len(literal) + len(expected.flags) + 1
    )
    score = SURE + (1 - SURE) * shared
    if expected.program in LOOKERS:
        return _same_look(expected, actual, literal, score, shares_operand=bool(present))
    if _differ_in_effect(expected, actual):
        return 0
    if (endpoint := _endpoint(expected)) and endpoint not in actual.text:
        return PERHAPS if ANY in actual.words else 0
    if runs_tests(expected) and runs_tests(actual):
        return score
    if verbs := _verbs(expected):
        return _same_verbs(expected, actual, verbs, score)
    says_what = [word for word in literal if not _PATH.fullmatch(word) and not _VERB.fullmatch(word)]
    return PERHAPS if says_what and not present and not expected.is_script else score


def _same_look(
    expected: Command, actual: Command, literal: list[str], score: float, *, shares_operand: bool
) -> float:
    """For a program that looks at things: `score` if at the same thing, and less if at something alike."""
    if shares_operand and bool(expected.writes) == bool(actual.writes):
        return score
    if not literal and expected.program == actual.program:
        return score if expected.flags <= actual.flags else PERHAPS
    kinds = {word.rpartition(".")[2] for word in actual.words + actual.writes}
    alike = shares_operand or not literal or any(word.rpartition(".")[2] in kinds for word in literal)
    return PERHAPS if alike or expected.program not in VIEWERS else 0


def _same_verbs(expected: Command, actual: Command, verbs: tuple[str, ...], score: float) -> float:
    """`score` if the verbs ran. Except with git, up to two other words may come before them."""
    is_git = expected.program == "git"
    opening = actual.words[: len(verbs) + (0 if is_git else 2)]
    if not all(verb in opening for verb in verbs):
        return PERHAPS if expected.is_script else 0
    second = "" if is_git else "".join(expected.words[1:2])
    lacks_second_verb = _VERB.fullmatch(second) and second not in actual.text
    return PERHAPS if lacks_second_verb and not expected.flags else score


def _differ_in_effect(expected: Command, actual: Command) -> bool:
    """One of the two only looks or rehearses, as `git branch` does beside `git branch -D old`."""
    if (actual.flags - expected.flags) & {"--dry-run", "--help", "--version"}:
        return True
    if expected.writes or actual.writes:
        return only_looks(actual)
    looks = [only_looks(command) or is_incidental(command) for command in (expected, actual)]
    return looks[0] != looks[1]


@lru_cache(maxsize=4096)
def _endpoint(command: Command) -> str:
    """The last fixed word in the path of a request, which says what is asked for."""
    if command.program not in ("curl", "wget") and command.words[:1] != ("api",):
        return ""
    address = next((word for word in command.words if "://" in word or word.startswith(f"{ANY}/")), "")
    path = (address or "".join(command.words[1:2] if command.program == "gh" else ())).partition("?")[0]
    return "".join([part for part in path.split("/")[1:] if re.fullmatch("[a-z_-]{3,}", part)][-1:])


_same_long_program = lru_cache(maxsize=128)(_same_program.__wrapped__)  # Few, as each holds its text.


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
    nested = command.program in NESTED or command.words[:1] in (("stash",), ("remote",), ("worktree",))
    verbs: list[str] = []
    for word in command.words[: 1 + nested]:
        if not _VERB.fullmatch(word) or (
            command.program != "git" and f"{(verbs or [command.path])[-1]} {word}" not in command.text
        ):
            break
        verbs.append(word)
    return tuple(verbs)


class Relevance(IntEnum):
    NONE = 0
    KINDRED = 1  # The skill's kind of work, by the names in it.
    LISTED = 2  # A command that the skill gives somewhere.
    STEP = 3


@lru_cache(maxsize=4096)
def _candidates(plan: Plan, program: str) -> list[tuple[Command, Relevance]]:
    """The skill's commands that this program may be running, the strongest first."""
    in_steps = {
        snippet.line for procedure in plan.procedures for step in procedure.steps for snippet in step.snippets
    }
    kindred = [snippet for snippet in plan.snippets if may_match(snippet.command, program)]
    generic = program in LOOKERS or program == "python"
    steps = dict.fromkeys(snippet.command for snippet in kindred if snippet.line in in_steps)
    others = dict.fromkeys(snippet.command for snippet in kindred if not generic)
    return [
        *((command, Relevance.STEP) for command in steps),
        *((command, Relevance.LISTED) for command in others if command not in steps),
    ]


@lru_cache(maxsize=256)
def _name_words(name: str) -> frozenset[str]:
    return frozenset(name.split("-")) - LOOKERS


def relevance(plan: Plan, name: str, action: Action) -> Relevance:
    command, call = action.command, action.call
    for expected, strength in _candidates(plan, command.program):
        if similarity(expected, command) >= SURE:
            return strength
    if call.kind == "shell":
        akin = not _name_words(name).isdisjoint((command.program, *command.words[:1]))
    else:
        akin = call.kind in ("web", "other") and call.tool in plan.tools
    return Relevance.KINDRED if akin or f"/{name}/" in command.text else Relevance.NONE
