"""Whose fault a failed action was: the skill's, the model's or the environment's."""

import re

from skillgauge.redact import excerpt, redact
from skillgauge.results import Cause, Target
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.scoring.matching import fits
from skillgauge.skills.shell import Command, base_name
from skillgauge.wording import Note, note

_MISSING_PROGRAM = re.compile(
    r"([\w.+-]{1,60}): (?:command )?not found|command not found: ([\w.+-]+)"
    r"|'([\w.+-]{1,60})' (?:is not recognized|不是内部或外部命令)"
    r"|([\w.+-]{1,60})[:：] ?未找到命令"
    r"|无法将 ?[“\"']?([\w.+-]{1,60})[”\"']? ?项识别为"
    r"|术语 ?[“\"']([\w.+-]{1,60})[”\"'] ?(?:不会被|未被|无法)识别"
    # The one part of PowerShell's message that is the same in every language and code page.
    r"|\(([\w.+-]{1,60}):String\) \[\], CommandNotFound"
)
_MISSING_MODULE = re.compile(r"No module named '?([\w.]+)|Cannot find (?:module|package) '([^'/.][^']*)'")
_MISSING_FILE = re.compile(
    r"no such file|not found|cannot find|can't open|does not exist|没有那个文件|找不到|不存在"
    r"|(?:failed to|unable to|cannot|could ?n[o']t) (?:open|stat|find)",
    re.I,
)
_MISUSE = re.compile(
    r"(?:unrecogni[sz]ed|unknown|invalid|illegal|no such) (?:option|argument|flag|command|choice|subcommand)"
    r"|^usage:|syntax ?error|no rule to make target|missing script|is not a \w+ command"
    r"|parameter cannot be found|not a valid statement separator|不是此版本中的有效语句分隔符",
    re.I | re.M,
)
_BUG = re.compile(
    r"(?:Key|Index|Name|Type|Attribute|Reference|Syntax|ZeroDivision|UnboundLocal)Error: (?!fetch)"
)
_UNSET = re.compile(
    r"(?i:environment variable|env var).{0,60}(?:not set|missing|required|unset)"
    r"|(?i:missing|set)(?: the| required)? (?i:env)"
    r"|\b[A-Z]{2,20}_[A-Z_]{2,40}\W{1,3}(?:is )?(?:not set|required|must be set)"
    r"|(?:未设置|未配置|缺少|请设置).{0,30}环境变量"
    r"|环境变量.{0,40}(?:未|没有)(?:设置|配置)"
)
_OUTSIDE = {
    "sandbox": r"windows sandbox(?: failed)?:|setup refresh (?:failed|had errors)|^bwrap: |^sandbox-exec: "
    r"|CreateProcess(?:AsUser|WithLogon)W failed",
    "permission": r"permission denied|not permitted|access (?:is )?denied"
    r"|read-?only (?:file ?system|database)|EACCES"
    r"|\bforbidden\b|AccessDenied|not authori[sz]ed|insufficient (?:priv|perm)|must be (?:run as )?root"
    r"|are you root|not in the sudoers|protected branch|^denied:|权限不[够足]|[没无]有?权限|拒绝访问"
    r"|running scripts is disabled|禁止运行脚本|UnauthorizedAccess|PSSecurityException|访问被拒绝",
    "network": r"connection (?:refused|reset|timed out|closed|error)|could not resolve|failed to connect"
    r"|unreachable"
    r"|name resolution|name or service not known|\bECONN|\bENOTFOUND|timed out|timeout|certificate verif"
    r"|(?:can['’]?t|cannot|could ?n[o']t|unable to) (?:connect|reach|resolve)|no route to host|no such host"
    r"|\bEAI_AGAIN|\bETIMEDOUT|getaddrinfo|was refused|ConnectionError|max retries exceeded|proxy ?error"
    r"|(?:daemon|server|service) (?:is )?(?:not running|down)|超时|无法连接|连接失败|连接被|拒绝连接"
    r"|网络(?:错误|异常|不可)",
    "service": r"(?:http|status|error|code)\W{0,8}(?:5\d\d|429)\b|service unavailable|bad gateway"
    r"|rate.?limit|quota|overloaded|too many (?:requests|connections)|internal server error|限流|配额"
    r"|服务不可用",
    "credentials": r"(?:http|status|error|code)\W{0,8}40[13]\b|unauthori[sz]ed"
    r"|authentication (?:failed|required)"
    r"|not logged in|invalid (?:api.?key|token|credentials)|token (?:has )?expired"
    r"|password is required|read the password|(?:bad|locate|no valid|missing) credentials|ExpiredToken"
    r"|\bE40[13]\b"
    r"|(?:auth|please) log ?in|could not read username"
    r"|(?:key|token|secret)\W{0,3}(?:is )?(?:not set|missing|required)"
    r"|未登录|认证失败|鉴权失败|登录已?(?:过期|失效)|密钥无效",
    "resources": r"no space left|disk (?:is )?full|out of memory|cannot allocate|address already in use"
    r"|locked by|is locked|\bENOSPC|EADDRINUSE|already allocated"
    r"|(?:could not get|acquir\w+)(?: \w+){0,2} lock|没有空间|空间不足|内存不足|被占用"
    r"|used by another process|另一个?(?:进程|程序)(?:正在)?使用",
}
_OUTSIDE_PATTERNS = {kind: re.compile(pattern, re.I) for kind, pattern in _OUTSIDE.items()}
_OUTSIDE_FIXES = {
    "sandbox": note("Repair the agent's sandbox, which could not start the command."),
    "permission": note(
        "Give the agent's user access to that path, or name one in the skill that it may write."
    ),
    "network": note("Check the connection or proxy; if it recurs, let the skill retry once."),
    "service": note("Check the service and its limits, then run it again."),
    "credentials": note("Renew the login or key that this command uses."),
    "resources": note("Free the disk, memory, port or lock that the error names."),
}
_TELLING = re.compile(
    r"error|fatal|fail|denied|not found|no such|cannot|can't|refused|exception|not recognized"
    r"|错误|失败|无法将|无法加载",
    re.I,
)


def error_line(action: Action) -> str:
    """The line of the output that says most about a failure."""
    lines = [line for line in action.call.output.splitlines() if line.strip()]
    if "Traceback (most recent" in action.call.output:
        lines.reverse()
    telling = next(
        (line for line in lines if _TELLING.search(line)),
        "".join(lines[:1] if action.call.status == "denied" else lines[-1:]),
    )
    return action.quote.output(telling, action.call, 140) or f"exit {action.call.exit_code}"


def lacks_program(action: Action) -> bool:
    return bool(_MISSING_PROGRAM.search(error_line(action)))


def blame_failure(action: Action, trace: Trace | None, alignment: Alignment, skill: str, text: str) -> Cause:
    snippet = trace.shown_by.snippet if trace and trace.shown_by else None
    target, kind, confidence, fix = _judge(
        action, snippet.command if snippet else None, alignment, skill, text
    )
    error, command = error_line(action), action.shown(80)
    if not trace:
        return Cause(
            target, kind, confidence, note("`{command}` failed: {error}", command=command, error=error), fix
        )
    issue = note("step {step} failed: {error}", step=trace.step.number, error=error)
    return Cause(
        target, kind, confidence, issue, fix, trace.step.number, snippet.line if snippet else trace.step.line
    )


def _judge(
    action: Action, expected: Command | None, alignment: Alignment, skill: str, text: str
) -> tuple[Target, str, float, Note]:
    actual = action.command
    output = action.call.output
    own_script = actual.is_script and (
        f"/{skill}/" in actual.path or (bool(expected) and "scripts/" in actual.path)
    )
    invented = [
        w
        for w in actual.words
        if len(w) > 2 and w not in text and re.search(rf"(?<![\w/]){re.escape(w)}(?![\w/])", output)
    ]
    script = excerpt(actual.program, 60)
    if _OUTSIDE_PATTERNS["sandbox"].search(output[:500]):  # Before all else, since nothing ran.
        return "environment", "sandbox", 0.9, _OUTSIDE_FIXES["sandbox"]
    if action.call.status == "denied":
        return (
            "environment",
            "refused",
            0.7,
            note("Allow this command for the agent, or take it out of the skill."),
        )
    if found := _MISSING_PROGRAM.search(output):
        program = action.quote.output(next(filter(None, found.groups())), action.call, 60)
        if expected is None and program == actual.program and program not in text:
            return (
                "model",
                "wrong_command",
                0.6,
                note("Name the command to use in the skill, so that the model need not guess."),
            )
        if (
            own_script
            and program not in text
            and re.search(rf"{re.escape(actual.program)}: (?:line )?\d", output)
        ):
            fix = note(
                "Correct `{program}` in {script}, or say in the skill that it is needed.",
                program=program,
                script=script,
            )
            return "skill", "prerequisite", 0.6, fix
        return (
            "environment",
            "missing_program",
            0.85,
            note("Install {program}, or put it on the agent's PATH.", program=program),
        )
    if found := _MISSING_MODULE.search(output):
        module = action.quote.output(next(filter(None, found.groups())), action.call, 60)
        if own_script and module.partition(".")[0].lower() not in text.lower():
            return (
                "skill",
                "prerequisite",
                0.75,
                note("Say in the skill that it needs {module}, and how to install it.", module=module),
            )
        return (
            "environment",
            "missing_program",
            0.75,
            note("Install {program}, or put it on the agent's PATH.", program=module),
        )
    if own_script and action.call.exit_code == 126:
        return (
            "skill",
            "broken_script",
            0.7,
            note("Make {script} executable, or call it through its interpreter.", script=script),
        )
    if _UNSET.search(error_line(action)):
        fix = note("Set the environment variable that the error names.")
        return "environment", "missing_input", 0.7, fix
    # A bug's message may hold any word, and other errors often give their reason on a later line.
    is_bug = _BUG.match(error_line(action))
    for kind, pattern in () if is_bug else _OUTSIDE_PATTERNS.items():
        if pattern.search(error_line(action)) or (kind == "network" and action.call.exit_code == 124):
            return "environment", kind, 0.8, _OUTSIDE_FIXES[kind]
    if _MISSING_FILE.search(line := error_line(action)):
        if (
            expected
            and actual.is_script
            and re.search(rf"{re.escape(actual.program)}'?:", output)
            and "Traceback" not in output
        ):
            if "/" in expected.path and not actual.path.endswith(
                expected.path.rpartition("⁇")[2].removeprefix(".")
            ):
                return "model", "wrong_argument", 0.7, note("Give the script's full path in the skill.")
            return (
                "skill",
                "missing_file",
                0.85,
                note("Add {script} to the skill, or correct its path.", script=script),
            )
        if _made_by_skipped_step(line, alignment):
            return (
                "model",
                "skipped",
                0.8,
                note("Say in the skill that this step needs the file from the one before."),
            )
        if invented := invented or _own_paths(actual, line, text):
            return (
                "model",
                "wrong_argument",
                0.8,
                note(
                    "Have the skill check that `{word}` exists before it is used.",
                    word=action.quote.output(invented[0], action.call, 60),
                ),
            )
        if expected and any(base_name(word) in line for word in expected.words if len(base_name(word)) > 2):
            return (
                "skill",
                "missing_file",
                0.65,
                note("Correct the path in this step, or say what must create the file first."),
            )
        return (
            "environment",
            "missing_input",
            0.5,
            note("Put the missing file in place, or let the skill check for it first."),
        )
    added = sorted(actual.flags - expected.flags) if expected and _MISUSE.search(line) else []
    if any(re.search(rf"(?<![\w-]){re.escape(flag)}\b", line) and flag not in text for flag in added):
        fix = note("Name the command to use in the skill, so that the model need not guess.")
        return "model", "changed_command", 0.8, fix
    if expected and (changed := _changed(expected, actual)):
        return (
            "model",
            "changed_command",
            0.8,
            note(
                "The skill says `{word}`; stress that the command is to be run as written.",
                word=excerpt(changed, 60),
            ),
        )
    if own_script and not _MISUSE.search(line):
        crashed = bool(re.search(r"Traceback|Error:|: line \d+:", output))
        return (
            "skill",
            "broken_script",
            0.9 if crashed else 0.55,
            note("Fix {script}, which fails when run as the skill says.", script=script),
        )
    if expected is None:
        return (
            "model",
            "wrong_command",
            0.5,
            note("Name the command to use in the skill, so that the model need not guess."),
        )
    if re.search(r"(?im)^FAIL(?:ED)?\b|\d failed|tests? failed|AssertionError", output):
        return (
            "environment",
            "check_failed",
            0.6,
            note("Fix what the check reports; the skill was right to run it."),
        )
    for kind, pattern in () if _MISUSE.search(output) else _OUTSIDE_PATTERNS.items():
        if pattern.search(output[-1000:]):
            return "environment", kind, 0.6, _OUTSIDE_FIXES[kind]
    if invented:
        return (
            "model",
            "wrong_argument",
            0.6,
            note("Say in the skill what to put in place of each placeholder."),
        )
    sure = _MISUSE.search(output) or any(flag in output for flag in expected.flags if flag.startswith("--"))
    return (
        "skill",
        "wrong_command",
        0.85 if sure else 0.55,
        note("Correct this step's command: it fails as written."),
    )


def _changed(expected: Command, actual: Command) -> str | None:
    """Something that the skill spelled out and the model left out or replaced. Other paths are no change."""
    spelled = (word for word in expected.words if re.fullmatch(r"[A-Za-z][\w-]*", word))
    missing = [word for word in spelled if not any(fits(word, other) for other in actual.words)]
    missing = [word for word in missing if word in redact(expected.text)]
    return next(iter([*missing, *sorted(expected.flags - actual.flags)]), None)


def _own_paths(actual: Command, line: str, text: str) -> list[str]:
    """Paths in both the command and its error that the skill does not spell so, redirections included."""
    typed, reported, given = (
        {path.removeprefix("./").rstrip("/.") for path in re.findall(r"[\w./-]+", source, re.ASCII)}
        for source in (actual.text.partition(actual.path)[2], line, text)
    )
    return sorted(path for path in typed & reported - given if len(path) > 2 and path[0] != "-")


def _made_by_skipped_step(line: str, alignment: Alignment) -> bool:
    skipped = (trace.step for trace in alignment.traces if trace.state == "skipped")
    files = [file for step in skipped for snippet in step.snippets for file in snippet.command.writes]
    return any(fits(file, word) for file in files for word in re.findall(r"[\w./-]+", line))
