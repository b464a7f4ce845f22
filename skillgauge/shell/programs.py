"""What is generally known about programs: which only look, which check, which say "no" with exit 1."""

import re
from functools import lru_cache

from skillgauge.shell.cmdlets import PROGRAMS
from skillgauge.shell.commands import Command


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


VIEWERS = names("cat head tail less more bat nl sed type Get-Content")
_DISPLAYS = names("Out-String Out-Null Out-Host Out-Default Format-Table Format-List Format-Wide")
# Cmdlets that only reshape what is piped into them. `parse` gives cmdlets in title case.
PLUMBING = _DISPLAYS | names(
    "Select-Object Where-Object Foreach-Object Format-Hex Convertto-Json Convertfrom-Json Convertto-Csv "
    "Convertfrom-Csv"
)
SCAFFOLDING = _DISPLAYS | names(
    "cd pushd popd set export unset true false : sleep exit source . read wait clear"
)
LOOKERS = (VIEWERS | PLUMBING) | names(
    "ls ll dir tree find fd grep wc stat file du df pwd which whereis command whoami id hostname uname date "
    "echo printf printenv env ps pgrep lsof top free uptime test [ diff cmp sort uniq cut tr awk jq yq "
    "column zcat zgrep "
    "basename dirname realpath readlink xxd od md5sum sha256sum ss netstat journalctl man Get-ChildItem"
)
ANSWERS_BY_EXIT = names("grep ag ack diff cmp test [ which command type pgrep lsof")
# Their second word, too, says what is done: `gh pr view` is not `gh pr create`.
NESTED = names(
    "gh glab docker podman kubectl aws gcloud az hermes npm pnpm yarn uv pip brew apt apt-get helm"
)
COMMON = (
    LOOKERS
    | NESTED
    | names(
        "git make cmake cargo go node python bash sh curl wget ssh scp rsync tar zip unzip gzip gunzip cp "
        "mv rm mkdir "
        "touch chmod chown ln tee kill pytest tox ruff mypy tsc eslint mvn gradle dotnet terraform "
        "systemctl crontab "
        "psql mysql sqlite3 pg_dump redis-cli ffmpeg pandoc convert openssl open"
    )
)
_LOOKING_VERBS = names(
    "status log diff show list ls view get describe info inspect logs ps help version rev-parse ls-files "
    "ls-remote blame shortlog merge-base search whoami images top history outdated current-context "
    "get-contexts"
)
_INCIDENTAL = names("identify ffprobe pdfinfo zipinfo dig nslookup ping pg_isready nvidia-smi nproc venv nvm")
_LISTS_BY = {"unzip": "-l", "tar": "-t", "gzip": "-t", "crontab": "-l"}
_TEST_RUNNERS = names("pytest unittest tox nox jest vitest mocha rspec phpunit ctest")
_CHECKING = re.compile(r"(?<![a-z])(?:tests?|check|verify|validate|lint)(?![a-z])")


@lru_cache(maxsize=2048)
def only_looks(command: Command) -> bool:
    if (
        command.writes
        or command.flags & {"-delete", "-exec"}
        or (command.program == "sed" and "-i" in command.flags)
    ):
        return False
    if (
        command.program in LOOKERS
        or command.program in SCAFFOLDING
        or (command.program.startswith(("Get-", "Test-", "Resolve-", "Select-")) and not command.is_script)
        or command.flags & {"--help", "--version"}
    ):
        return True
    if command.program == "git" and command.words in (("branch",), ("tag",), ("remote",)):
        return True
    return not command.is_script and bool(
        _LOOKING_VERBS.intersection(command.words[: 1 + (command.program in NESTED)])
    )


@lru_cache(maxsize=1024)
def is_incidental(command: Command) -> bool:
    """It inspects something or readies the tools, which no skill need ask for."""
    if command.writes:
        return False
    if command.words[:1] == ("api",):  # A request with no method or field is a GET, and so is a query.
        sends = command.flags & {"-X", "--method", "-f", "-F", "--field", "--raw-field", "--input"}
        return "mutation" not in command.text if "graphql" in command.words else not sends
    if command.program == "curl":
        if command.path != "curl" and command.path.lower() in PROGRAMS:
            return not command.flags & {"-X", "-d", "-F", "-T"}
        return not re.search(r" (?:-[a-zA-Z]*[XdFTO]|--(?:request|data|json|form|upload))", command.text)
    return bool(
        command.program in _INCIDENTAL
        or command.flags & {"--dry-run", "--check", "--list", _LISTS_BY.get(command.program, "")}
        or (command.program in ("pip", "apt", "apt-get", "brew") and command.words[:1] == ("install",))
        or "-check" in command.text.split()
        or (_LOOKING_VERBS | {"output", "activate", "is-active", "identify", "checks", "fetch"}).intersection(
            command.words[:2]
        )
    )


def runs_tests(command: Command) -> bool:
    if command.program in LOOKERS or command.program in ("git", "mkdir", "cd", "rm", "cp", "mv", "touch"):
        return False
    return (
        command.program in _TEST_RUNNERS
        or command.words[:1] == ("test",)
        or command.words[:2] == ("run", "test")
    )


@lru_cache(maxsize=1024)
def is_check(command: Command) -> bool:
    """A command that exists to pass or fail."""
    if command.program in ("sha256sum", "md5sum"):
        return bool(command.flags & {"-c", "--check"})
    if command.program in LOOKERS or command.program in SCAFFOLDING:
        return False
    named = (
        command.program
        if command.is_script
        else ""
        if command.program in ("mkdir", "rm")
        else "".join(command.words[:1])
    )
    return runs_tests(command) or bool(
        _CHECKING.fullmatch(named) or (command.is_script and _CHECKING.search(named))
    )
