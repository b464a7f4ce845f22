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
        if words[1:2] == ["switch"]:
            return ["git", "checkout", *("-b" if word in ("-c", "--create") else word for word in words[2:])]
        return words
    if words[0] == "docker-compose":
        words = ["docker", "compose", *words[1:]]
    inner: list[str] = []
    if words[0] == "ssh":
        inner = _after_target(words[1:], _VALUED["ssh"])
    elif words[0] == "wsl":
        manages = (
            words[1:] and words[1][:1] == "-" and words[1] not in (*_VALUED["wsl"], "-e", "--exec", "--")
        )
        inner = [] if manages else _after_options(words[1:], _VALUED["wsl"])
    elif words[0] == "kubectl":
        inner = words[words.index("--") + 1 :] if "exec" in words[:6] and "--" in words else []
    elif "exec" in words[1:3] or (words[1:2] == ["compose"] and "exec" in words[:5]):
        inner = _after_target(words[words.index("exec") + 1 :], _VALUED["exec"])
    if not inner or not re.match(r"[\w./~]", inner[0]) or inner in (["bash"], ["sh"]):
        return words
    return ["sh", "-c", inner[0]] if len(inner) == 1 and " " in inner[0] else inner


def handed_over(shell: str, arguments: list[str]) -> str:
    """The line that `cmd /c` or `powershell` is given to run, if any."""
    lowered = [word.lower() for word in arguments]
    if shell == "cmd":
        at = next((at for at, word in enumerate(lowered) if word in ("/c", "//c", "/k")), len(lowered))
        rest = arguments[at + 1 :]
        return rest[0] if len(rest) == 1 else _call(rest)
    at = len(lowered) - len(_after_options(lowered, _VALUED["powershell"]))
    option = lowered[at - 1] if at else ""
    if option in ("-e", "-ec", "-enc", "-encodedcommand"):
        return ""
    is_file = option in ("-f", "-file") or "".join(lowered[at : at + 1]).endswith(".ps1")
    return _call(arguments[at:]) if is_file and option not in ("-c", "-command") else " ".join(arguments[at:])


def _call(words: list[str]) -> str:
    quoted = (
        word if re.fullmatch(r"[\w./:=-]+", word) else "'" + word.replace("'", "''") + "'" for word in words
    )
    line = " ".join(quoted)
    return f"& {line}" if line[:1] == "'" else line


def _unfiltered(words: list[str]) -> list[str]:
    """`rtk` runs a command and shortens its output. It has its own names for a few."""
    rest = _after_options(words[1:], ())
    if not rest or rest[0] in _RTK_OWN:
        return words
    inner = [*_RTK_NAMES.get(rest[0], rest[:1]), *rest[1:]] or words
    if len(inner) == 1 and " " in inner[0]:
        return ["sh", "-c", *inner]
    return plain_form(inner) if inner[0] in REWRITTEN and inner[0] != "rtk" else inner


def _after_target(words: list[str], valued: tuple[str, ...]) -> list[str]:
    return _after_options(words, valued)[1:]


def _after_options(words: list[str], valued: tuple[str, ...]) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
    return words[at:]
