"""Reads errors out of a program's output: the line that states one, its kind, and what makes two the same."""

import re
from functools import lru_cache
from typing import Literal

from skillgauge.redact import printable
from skillgauge.skills.vocabulary import for_lower_case

Kind = Literal[
    "sandbox",
    "misuse",
    "missing_program",
    "missing_module",
    "bug",
    "unset",
    "credentials",
    "permission",
    "service",
    "network",
    "resources",
    "missing_file",
]

# The first that fits decides, so a flag named --timeout is misused and is no network's fault.
_KINDS: dict[Kind, str] = {
    "sandbox": r"windows sandbox(?: failed)?:|setup refresh (?:failed|had errors)|^bwrap: |^sandbox-exec: "
    r"|CreateProcess(?:AsUser|WithLogon)W failed",
    "misuse": r"(?:unrecogni[sz]ed|unknown|invalid|illegal|unexpected|no such) "
    r"(?:option|argument|flag|command|choice|value|subcommand|json field)|flag provided but not defined"
    r"|arguments are required|no rule to make target|missing script|is not a \w+ command"
    r"|parameter cannot be found|not a valid statement separator"
    r"|(?:无法识别|未知|无效)的?(?:选项|参数|命令)|不是此版本中的有效语句分隔符",
    "missing_program": r"command not found|\d: [\w.+-]+: not found|^make: \S+: no such file"
    r"|is not recognized as"
    r"|CommandNotFound|未找到命令|不是内部或外部命令|识别为 cmdlet",
    "missing_module": r"no module named|cannot find (?:module|package) '[^/.]",
    "bug": r"^(?:Key|Index|Name|Type|Attribute|Reference|Syntax|Indentation|ZeroDivision|UnboundLocal)"
    r"Error: (?!fetch)|: line \d+: .*(?:unbound variable|syntax error)",
    "unset": r"(?:environment variable|env var).{0,60}(?:not set|missing|required|unset)"
    r"|(?:missing|set)(?: the| required)? env|环境变量",
    "credentials": r"^401$|(?:http|status|error|code)\W{0,8}401\b|\bE401\b|unauthori[sz]ed\b"
    r"|not logged in|ExpiredToken"
    r"|authentication ?(?:failed|required)|cannot authenticate"
    r"|(?:invalid|bad|missing|expired|locate) (?:api.?key|token|credentials)"
    r"|(?:key|token|secret|certificate)\W{0,3}(?:is |has )?(?:not set|missing|required|expired|invalid)"
    r"|password is required|read the password|(?:auth|please) log ?in|could not read username"
    r"|未登录|认证失败|鉴权失败|登录已?(?:过期|失效)|密钥无效",
    "permission": r"permission (?:to \S+ )?denied|not permitted|access (?:is )?denied|AccessDenied"
    r"|PermissionDenied|\bE(?:ACCES|PERM|403)\b"
    r"|read-?only (?:file ?system|database)|\bforbidden\b|(?:http|status|error|code)\W{0,8}403\b|^403$"
    r"|not authori[sz]ed|insufficient (?:priv|perm)|(?:must be|are you) (?:run as )?root|not in the sudoers"
    r"|protected branch|^denied:|running scripts is disabled|UnauthorizedAccess|PSSecurityException"
    r"|权限不[够足]|[没无]有?权限|拒绝访问|访问被拒绝|禁止运行脚本",
    "service": r"(?:http|status|error|code)\W{0,8}(?:5\d\d|429)\b|service unavailable|bad gateway|rate.?limit"
    r"|quota|overloaded|too many (?:requests|connections)|internal server error|限流|配额|服务不可用",
    "network": r"connection.?(?:refused|reset|closed|error)|could not resolve|unreachable|name resolution"
    r"|name or service not known|\bE(?:CONN|NOTFOUND|AI_AGAIN|TIMEDOUT)|timed.?out|timeout|certificate verif"
    r"|(?:can['’]?t|cannot|could ?n[o']t|unable to|failed to|error) (?:connect|reach"
    r"|resolve)|no route to host"
    r"|no such host|getaddrinfo|was refused|max retries exceeded|proxy ?error"
    r"|(?:daemon|server|service) (?:is )?(?:not running|down)|超时|无法连接|连接失败|连接被|拒绝连接|网络",
    "resources": r"no space left|disk.?(?:is )?full|out of memory|cannot allocate|address already in use"
    r"|locked by|is locked|\bENOSPC|EADDRINUSE|already allocated"
    r"|(?:could not get|acquir\w+)(?: \w+){0,2} lock"
    r"|used by another process|没有空间|空间不足|内存不足|被占用|另一个?(?:进程|程序)(?:正在)?使用",
    "missing_file": r"no such file|(?:file|path|directory) not found|cannot find|does not exist|\bENOENT\b"
    r"|(?:failed to|unable to|cannot|can't|could ?n[o']t) (?:open|stat|find)|没有那个文件|找不到|不存在",
}
_PATTERNS = {kind: for_lower_case(pattern) for kind, pattern in _KINDS.items()}
_UNSET_VARIABLE = re.compile(
    r"\b[A-Z]{2,20}_[A-Z_]{2,40}\W{1,3}(?i:(?:is )?(?:not set|required|must be set|missing|未设置))"
)
_TELLING = re.compile(
    r"error|fatal|fail|denied|reject|not found|cannot|can't|unable|refused"
    r"|exception|invalid|错误|失败|无法|拒绝"
)
_NO_ERRORS = re.compile(r"(?<![\w.])0 error(?:s\b|\(s\))")  # Not "worker 0 error: …".
_HINT = re.compile(
    r"(?i)\W*(?:usage|try|see|run|use|hint|note|help|did you mean|for more|warning|at|用法|提示)\b"
)
# Forms that only a failure has, whatever the exit code.
_STATEMENT = re.compile(
    r"(?:[\w./-]{1,60}: ){0,2}(?i:error|fatal|denied|错误)(?: from [\w ]{1,30})?(?:[:：]|\("
    r"|\[)(?!\s*(?:0|none|null)\b|\s*\d+$)"
    r"|[\w.]{0,60}(?:Error|Exception): |npm (?:ERR!|error)|make: \*\*\* |curl: \(\d+\)|FAIL(?:ED)?\b"
    r"|[\w ]{1,30} failed: |.{0,40}\b[1-9]\d* failed\b"
    r"|(?i:exit|rc)(?i:[ _]?(?:code|status))?[=: ]{1,3}[1-9]\d*$"
)
_SHELL_SAYS = re.compile(
    r"command not found|No such file|Permission denied|CommandNotFound|\(HTTP [45]\d\d\)"
)
# A service's refusal, which a client prints with exit code 0.
_REFUSAL = re.compile(
    r"""^\s*\{[^\[]{0,300}?(?:"(?:status|status_?code|code)": ?"?[45]\d\d\b|"(?:ok|success"""
    r"""|succeeded|accepted)": ?false"""
    r"""|"(?:error|errors)": ?(?!null|false|""|0|\[\]|\{\})\S|"err_?code": ?-?[1-9]"""
    r"""|"status": ?"(?:error|fail))"""
    r"""|^\s*\{(?!.*(?:success|"ok"|成功))[^\[]{0,100}?"code": ?-?(?!200\b)[1-9]\d*, ?"(?:msg|message)":"""
    r"|^HTTP/[\d.]+ [45]\d\d",
    re.IGNORECASE,
)
_ERROR_PAGE = re.compile(r"<title>[45]\d\d ")
_VARYING = re.compile(
    r"\S*[/\\](?:tmp|temp|folders)[/\\]\S*|\b(?=[\w-]*\d)(?![45]\d\d\b)[\w-]+", re.IGNORECASE
)
_DATA = re.compile(r"""^["{}\[\]]|": ?["\d{\[]""")
_UNMISTAKABLE: tuple[Kind, ...] = ("misuse", "credentials", "resources")
_BARE = re.compile(r"(?i)error:?")  # Its reason follows on the next line.
_LAST_LINES = 3
_LONGEST_LINE = 600


@lru_cache(maxsize=4096)
def kind_of(line: str) -> Kind | None:
    lowered = line.lower()
    for kind, pattern in _PATTERNS.items():
        if pattern.search(lowered):
            return kind
        if kind == "unset" and "_" in line and _UNSET_VARIABLE.search(line):  # Only capitals show a variable.
            return kind
    return None


def _lines(output: str) -> list[str]:
    return [printable(line[:_LONGEST_LINE]).strip() for line in output.splitlines() if line.strip()]


@lru_cache(maxsize=64)  # It is asked for whenever the error is judged or quoted.
def error_line(output: str) -> str:
    """Of a call that failed, the line that states why: not the usage before it, nor the hint after it."""
    if is_refusal(output):
        return " ".join(output[:_LONGEST_LINE].split())
    lines = _lines(output)
    if not lines:
        return ""
    if "Traceback (most recent" in output:  # The lines of code above its last may hold any word.
        return next(filter(_STATEMENT.match, reversed(lines)), lines[-1])
    statements = [line for line in lines if not (_HINT.match(line) or _BARE.fullmatch(line))]
    return _most_telling(statements or lines)


def _most_telling(lines: list[str]) -> str:
    """Of the first few lines that speak of an error, one that gives its kind. With none, the last line."""
    telling = []
    for line in lines:
        if kind_of(line):
            return line
        if is_telling(line):
            telling.append(line)
            if len(telling) == _LAST_LINES:
                break
    return telling[0] if telling else lines[-1]


def is_telling(line: str) -> bool:
    """It has a word for an error, other than in a count of none."""
    lowered = line.lower()
    if "0 error" in lowered:
        lowered = _NO_ERRORS.sub("", lowered)
    return bool(_TELLING.search(lowered))


def is_refusal(output: str) -> bool:
    return bool(_REFUSAL.match(output) or ("<title>" in output and _ERROR_PAGE.search(output)))


@lru_cache(maxsize=256)  # Each command of a line asks it of the same output.
def states_failure(output: str) -> bool:
    """Whether the output of a call that exited with 0 ends as only a failure does."""
    if is_refusal(output):
        return True
    ending = _last_lines(output)
    if output.lstrip().startswith(("{", "[")):  # Data may quote any error.
        ending = [line for line in ending if not _DATA.search(line)]
    return bool(ending) and (any(map(_is_failure, ending)) or _is_unmistakable(ending[-1]))


def _last_lines(output: str) -> list[str]:
    """The last few that are not blank, without reading the rest."""
    most = 2 * _LAST_LINES
    tail = output.rstrip().rsplit("\n", most)[-most:]
    return _lines("\n".join(tail))[-_LAST_LINES:]


def _is_failure(line: str) -> bool:
    """It has a form that only errors have, or speaks of an error and gives its reason."""
    if _STATEMENT.match(line) or _SHELL_SAYS.search(line):
        return True
    return is_telling(line) and not _HINT.match(line) and kind_of(line) is not None


def _is_unmistakable(line: str) -> bool:
    """It gives a reason that needs no word such as "error" beside it."""
    lowered = line.lower()
    return any(_PATTERNS[kind].search(lowered) for kind in _UNMISTAKABLE)


def signature(line: str) -> str:
    """The same for two errors that differ only in ids, times, counts and temporary paths."""
    return " ".join(_VARYING.sub("#", line).lower().split())[:200]
