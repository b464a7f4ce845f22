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
_INCIDENTAL_VERBS = _LOOKING_VERBS | names("output activate is-active identify checks fetch")
_LOOKING_CMDLETS = ("Get-", "Test-", "Resolve-", "Select-")
_GIT_LISTINGS = (("branch",), ("tag",), ("remote",))  # With no further word.
_INSTALLERS = names("pip apt apt-get brew")
_API_SENDS = names("-X --method -f -F --field --raw-field --input")
_CURL_SENDS = re.compile(r" (?:-[a-zA-Z]*[XdFTO]|--(?:request|data|json|form|upload))")
_LISTS_BY = {"unzip": "-l", "tar": "-t", "gzip": "-t", "crontab": "-l"}
_TEST_RUNNERS = names("pytest unittest tox nox jest vitest mocha rspec phpunit ctest")
_CHECKING = re.compile(r"(?<![a-z])(?:tests?|check|verify|validate|lint)(?![a-z])")


@lru_cache(maxsize=2048)
def only_looks(command: Command) -> bool:
    program = command.program
    if _changes_files(command):
        return False
    if program in LOOKERS or program in SCAFFOLDING or command.flags & {"--help", "--version"}:
        return True
    if command.is_script:
        return False
    if program.startswith(_LOOKING_CMDLETS) or (program == "git" and command.words in _GIT_LISTINGS):
        return True
    verbs = command.words[:2] if program in NESTED else command.words[:1]
    return not _LOOKING_VERBS.isdisjoint(verbs)


def edits_in_place(command: Command) -> bool:
    return command.program == "sed" and "-i" in command.flags


def _changes_files(command: Command) -> bool:
    """In one of the ways that are open even to a program that otherwise only looks."""
    return bool(command.writes or command.flags & {"-delete", "-exec"}) or edits_in_place(command)


@lru_cache(maxsize=1024)
def is_incidental(command: Command) -> bool:
    """It inspects something or readies the tools, which no skill need ask for."""
    if command.writes:
        return False
    if command.verb == "api":
        return _api_only_asks(command)
    if command.program == "curl":
        return _curl_only_asks(command)
    if command.program in _INCIDENTAL or not _INCIDENTAL_VERBS.isdisjoint(command.words[:2]):
        return True
    installs = command.program in _INSTALLERS and command.verb == "install"
    return installs or _rehearses_or_lists(command)


def _api_only_asks(command: Command) -> bool:
    """A request with no method or field is a GET, and so is a query."""
    if "graphql" in command.words:
        return "mutation" not in command.text
    return command.flags.isdisjoint(_API_SENDS)


def _curl_only_asks(command: Command) -> bool:
    """A cmdlet's text has other options than curl's, so there the translated flags decide."""
    was_cmdlet = command.path != "curl" and command.path.lower() in PROGRAMS
    if was_cmdlet:
        return not command.flags & {"-X", "-d", "-F", "-T"}
    return not _CURL_SENDS.search(command.text)


def _rehearses_or_lists(command: Command) -> bool:
    harmless = {"--dry-run", "--check", "--list", _LISTS_BY.get(command.program, "")}
    return bool(command.flags & harmless) or "-check" in command.text.split()


def runs_tests(command: Command) -> bool:
    if command.program in LOOKERS or command.program in ("git", "mkdir", "cd", "rm", "cp", "mv", "touch"):
        return False
    return command.program in _TEST_RUNNERS or command.verb == "test" or command.words[:2] == ("run", "test")


@lru_cache(maxsize=1024)
def is_check(command: Command) -> bool:
    """A command that exists to pass or fail."""
    if command.program in ("sha256sum", "md5sum"):
        return bool(command.flags & {"-c", "--check"})
    if command.program in LOOKERS or command.program in SCAFFOLDING:
        return False
    if runs_tests(command):
        return True
    if command.is_script:
        return bool(_CHECKING.search(command.program))
    if command.program in ("mkdir", "rm"):  # `tests` is a folder there.
        return False
    return bool(_CHECKING.fullmatch(command.verb))
