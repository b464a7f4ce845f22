"""Commands that run another command elsewhere, and other spellings of the same command."""

import re

REWRITTEN = frozenset(("ssh", "docker", "podman", "docker-compose", "kubectl", "git", "rtk", "wsl"))
WINDOWS_SHELLS = frozenset(("powershell", "pwsh", "cmd"))
_VALUED = {
    "ssh": ("-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R", "-D"),
    "exec": ("-u", "--user", "-w", "--workdir", "-e", "--env", "--env-file"),
    "wsl": ("-d", "--distribution", "-u", "--user", "--cd"),
    "powershell": ("-executionpolicy", "-ep", "-ex", "-windowstyle", "-workingdirectory", "-outputformat"),
}
_RTK_OWN = ("gain", "init", "discover", "config", "session")
_RTK_NAMES = {"read": ["cat"], "lint": ["eslint"], "proxy": [], "err": [], "test": [], "summary": []}


def plain_form(words: list[str]) -> list[str]:
    """`docker exec app make` is `make`, and `ssh host 'a && b'` is `sh -c 'a && b'`."""
    if words[0] == "rtk":
        return _unfiltered(words)
    if words[0] == "git":
        return _switch_as_checkout(words)
    if words[0] == "docker-compose":
        words = ["docker", "compose", *words[1:]]
    inner = _run_elsewhere(words[0], words[1:])
    if not inner or not re.match(r"[\w./~]", inner[0]) or inner in (["bash"], ["sh"]):
        return words
    return ["sh", "-c", *inner] if _is_whole_line(inner) else inner


def _switch_as_checkout(words: list[str]) -> list[str]:
    if words[1:2] != ["switch"]:
        return words
    return ["git", "checkout", *("-b" if word in ("-c", "--create") else word for word in words[2:])]


def _run_elsewhere(program: str, arguments: list[str]) -> list[str]:
    """The words that another machine or a container is given to run, if any."""
    if program == "ssh":
        return _after_target(arguments, _VALUED["ssh"])
    if program == "wsl":
        return [] if _manages_wsl(arguments) else _after_options(arguments, _VALUED["wsl"])
    if program == "kubectl":
        executes = "exec" in arguments[:5] and "--" in arguments
        return arguments[arguments.index("--") + 1 :] if executes else []
    reach = 4 if arguments[:1] == ["compose"] else 2  # Compose's own options come before its verb.
    if "exec" in arguments[:reach]:
        return _after_target(arguments[arguments.index("exec") + 1 :], _VALUED["exec"])
    return []


def _manages_wsl(arguments: list[str]) -> bool:
    """As `wsl --install` does, which runs nothing inside."""
    if not arguments or arguments[0] in (*_VALUED["wsl"], "-e", "--exec", "--"):
        return False
    return arguments[0].startswith("-")


def _is_whole_line(words: list[str]) -> bool:
    """It was quoted as one word, for a shell to take apart."""
    return len(words) == 1 and " " in words[0]


def handed_over(shell: str, arguments: list[str]) -> str:
    """The line that `cmd /c` or `powershell` is given to run, if any."""
    return _handed_to_cmd(arguments) if shell == "cmd" else _handed_to_powershell(arguments)


def _handed_to_cmd(arguments: list[str]) -> str:
    for position, word in enumerate(arguments):
        if word.lower() in ("/c", "//c", "/k"):
            rest = arguments[position + 1 :]
            return rest[0] if len(rest) == 1 else _as_line(rest)
    return ""


def _handed_to_powershell(arguments: list[str]) -> str:
    """The last option before the line says what it is: code, a file with its arguments, or encoded."""
    lowered = [word.lower() for word in arguments]
    start = len(lowered) - len(_after_options(lowered, _VALUED["powershell"]))
    option = lowered[start - 1] if start else ""
    rest = arguments[start:]
    if not rest or option in ("-e", "-ec", "-enc", "-encodedcommand"):
        return ""
    is_file = option in ("-f", "-file") or lowered[start].endswith(".ps1")
    if is_file and option not in ("-c", "-command"):
        return _as_line(rest)
    return " ".join(rest)


def _as_line(words: list[str]) -> str:
    """In PowerShell's spelling, where a quoted program needs `&` in front."""
    line = " ".join(map(_quoted, words))
    return f"& {line}" if line.startswith("'") else line


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:=-]+", word):
        return word
    return "'" + word.replace("'", "''") + "'"


def _unfiltered(words: list[str]) -> list[str]:
    """`rtk` runs a command and shortens its output. It has its own names for a few."""
    rest = _after_options(words[1:], ())
    if not rest or rest[0] in _RTK_OWN:
        return words
    inner = [*_RTK_NAMES.get(rest[0], rest[:1]), *rest[1:]] or words
    if _is_whole_line(inner):
        return ["sh", "-c", *inner]
    return plain_form(inner) if inner[0] in REWRITTEN and inner[0] != "rtk" else inner


def _after_target(words: list[str], valued: tuple[str, ...]) -> list[str]:
    return _after_options(words, valued)[1:]


def _after_options(words: list[str], valued: tuple[str, ...]) -> list[str]:
    """`valued` are the options that take the next word."""
    start = 0
    while start < len(words) and words[start].startswith("-"):
        start += 2 if words[start] in valued else 1
    return words[start:]
