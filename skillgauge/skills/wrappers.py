"""Commands that run another command elsewhere, and other spellings of the same command."""

import re

REWRITTEN = frozenset(("ssh", "docker", "podman", "docker-compose", "kubectl", "git"))
_VALUED = {
    "ssh": ("-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R", "-D"),
    "exec": ("-u", "--user", "-w", "--workdir", "-e", "--env", "--env-file"),
}


def plain_form(words: list[str]) -> list[str]:
    """`docker exec app make` is `make`, and `ssh host 'a && b'` is `sh -c 'a && b'`."""
    if words[0] == "git":
        if words[1:2] == ["switch"]:
            return ["git", "checkout", *("-b" if word in ("-c", "--create") else word for word in words[2:])]
        return words
    if words[0] == "docker-compose":
        words = ["docker", "compose", *words[1:]]
    inner: list[str] = []
    if words[0] == "ssh":
        inner = _after_target(words[1:], _VALUED["ssh"])
    elif words[0] == "kubectl":
        inner = words[words.index("--") + 1 :] if "exec" in words[:6] and "--" in words else []
    elif "exec" in words[1:3] or (words[1:2] == ["compose"] and "exec" in words[:5]):
        inner = _after_target(words[words.index("exec") + 1 :], _VALUED["exec"])
    if not inner or not re.match(r"[\w./~]", inner[0]) or inner in (["bash"], ["sh"]):
        return words
    return ["sh", "-c", inner[0]] if len(inner) == 1 and " " in inner[0] else inner


def _after_target(words: list[str], valued: tuple[str, ...]) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
    return words[at + 1 :]
