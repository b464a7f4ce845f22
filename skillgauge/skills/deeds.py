"""Things that a step can ask for in words alone, and that any way of doing leaves in a transcript."""

import re
from typing import Literal

from skillgauge.shell.commands import Command
from skillgauge.shell.programs import VIEWERS, edits_in_place, is_check, only_looks, runs_tests
from skillgauge.skills.vocabulary import Wording

Deed = Literal[
    "propose", "push", "commit", "delegate", "test", "check", "repeat", "branch", "remove",
    "browse", "ask", "write", "edit", "read", "search"
]  # fmt: skip

_ORDER = r"(?:^|[,.:;&+→] |\b(?:and|then|y|e|et|und) )\W{0,4}"  # Where one can start: "get commits" is none.
_GAP = r"(?:\S+ ){0,4}?"
_FILE = r"\W?(?:files?\b|readme|changelog|archivos?\b|fichiers?\b|datei|\S*\w\.[a-z]{2,4}\b)"
_RUN = r"(?:(?:re-?)?run|execute|ejecut\w+|lance\w*|führe)"
# For each deed, how an order opens, and what says it anywhere in Chinese or a language that ends on the verb.
# Where a step names several, the first here decides: "commit and push" is done once it is pushed.
_WORDS: dict[Deed, tuple[str, str]] = {
    "propose": (
        r"(?:open|rais|submit|abr|cr[eé])\w* (?:\w+ ){0,2}(?:[PM]R|(?:pull|merge) request)(?! title| desc)",
        r"(?:创建|发起|提交?) ?(?:[PM]R|合并请求)|(?:PR|pull request) (?:erstellen|öffnen)",
    ),
    "push": (r"(?:haz )?push(?:ing|e)?", r"推送|\bpushen\b|プッシュ|푸시"),
    "commit": (
        r"(?:(?:mak|creat|haz|fa)\w* (?:\w+ ){0,2}commits?|commit(?:ting|te)?)(?! mess| hist| log| sha)",
        r"提交(?!信息|说明|记录|历史)|\bcommitten\b|コミット|커밋",
    ),
    "delegate": (
        rf"deleg\w+|(?:dispatch|spawn|launch|start|use|run|hand) {_GAP}(?:sub-?)?agents?",
        r"委派|(?:启动|派|用|交给).{0,8}子 ?(?:代理|智能体|agent)|delegieren",
    ),
    "test": (
        rf"(?:{_RUN}|verify|ensure|make sure) {_GAP}(?:tests?|pruebas)",
        r"(?:运行|执行|跑).{0,6}测试|tests (?:ausführen|laufen)|テストを?実行",
    ),
    "check": (
        rf"lint|{_RUN} {_GAP}(?:checks|verifications?)|(?:{_RUN}|ensure|make sure) {_GAP}lint\w*",
        r"(?:运行|跑).{0,6}(?:检查|lint)",
    ),
    "repeat": (rf"re-?run|run {_GAP}again", r"(?:再次|重新)(?:运行|执行|跑)|[重再]跑"),
    "branch": (r"(?:create|make|start|cut) an? (?:\w+ ){0,2}branch", r"(?:创建|新建)\w{0,6}分支"),
    "remove": (rf"(?:delete|remove) (?:the )?{_FILE}", r"删除 ?\S{0,40}\w\.[a-z]{2,4}"),
    "search": (
        rf"grep|search {_GAP}(?:grep|code\w*|repo|repository|files)",
        r"(?:搜索|查找).{0,6}(?:代码|文件)",
    ),
    "browse": (
        r"(?:web.?|re)?search|look up|busca\w*|recherch\w+"
        rf"|(?:look|fetch|brows)\w* {_GAP}(?:web|online|page|url)",
        r"联网|上网|搜索|调研|im (?:web|internet)\b|recherchieren",
    ),
    "ask": (
        r"ask|confirm with|clarify|pregunt\w+|frage?|demande\w*",
        r"询问|[向和与跟请]用户确认|\bfragen\b",
    ),
    "write": (
        rf"(?:write|save|create|append|record|update|(?:guard|escrib|speicher|schreib)\w*) {_GAP * 2}{_FILE}",
        r"(?:保存|写入|写到|存为|生成).{0,20}(?:文件|\w\.[a-z]{2,4})|\b(?:speichern|schreiben)\b",
    ),
    "edit": (
        rf"implement\w*|fix|edit|change|modify|refactor|(?:make|apply) {_GAP}(?:fix|fixes|changes?)",
        r"修复|实现|修改|\b(?:ändern|beheben)\b",
    ),
    "read": (
        rf"(?:read|open|load|lee|lies|lis) {_GAP}(?:{_FILE}|code)|explore {_GAP}(?:code|repo|proj)\w*",
        r"(?:阅读|读取).{0,20}(?:文件|代码|\w\.[a-z]{2,4})|\blesen\b",
    ),
}
_PATTERNS = {deed: Wording(rf"{_ORDER}(?:{opens})\b|{holds}") for deed, (opens, holds) in _WORDS.items()}
_ONLY_TELLS = Wording(
    r"\W{0,4}(?:(?:summari[sz]e|report|tell|explain|suggest)\b|告诉|告知|汇报|总结|向用户汇)"
)
_BY_KIND: dict[str, Deed] = {"delegate": "delegate", "web": "browse", "ask": "ask"}
_TASK = re.compile(r"(test|check|lint|typecheck)s?(?::\S+)?")  # As a task runner names it.


def deed_named(sentence: str) -> Deed | None:
    plain = sentence[:300].replace("*", "").replace("`", "").strip(" :：")
    if not plain or _ONLY_TELLS.match(plain):
        return None
    return next((deed for deed, pattern in _PATTERNS.items() if pattern.search(plain)), None)


def does(deed: Deed, command: Command, kind: str = "shell") -> bool:
    """`kind` is that of the call which ran the command."""
    match deed:
        case "propose":
            return _opens_request(command, kind)
        case "push" | "commit" | "branch" | "test" | "check":
            return _takes_effect(command, kind) and _is_command_for(deed, command)
        case "remove":
            return command.program == "rm"
        case "write":
            return bool(command.writes)
        case "edit":
            return kind == "write" or edits_in_place(command)
        case "read":
            return _shows_file(command)
        case "search":
            return command.program == "grep" and command.joint != "|"
        case _:
            return _BY_KIND.get(kind) == deed


def _opens_request(command: Command, kind: str) -> bool:
    """A pull or merge request, by a forge's own program or by a tool."""
    if "create_pull_request" in command.program:
        return True
    return command.words[:2] in (("pr", "create"), ("mr", "create")) and _takes_effect(command, kind)


def _shows_file(command: Command) -> bool:
    """A viewer at the end of a pipe only shortens another command's output."""
    return command.program in VIEWERS and command.joint != "|" and only_looks(command)


def _takes_effect(command: Command, kind: str) -> bool:
    """It ran in a shell, and neither only looked nor rehearsed."""
    return kind == "shell" and not (only_looks(command) or "--dry-run" in command.flags)


def _is_command_for(deed: Deed, command: Command) -> bool:
    """For the deeds that git, a test runner or a checker does."""
    match deed:
        case "branch":
            switches = command.verb in ("checkout", "switch", "worktree")
            return command.program == "git" and switches and bool(command.flags & {"-b", "-B", "-c"})
        case "test":
            return runs_tests(command) or _task_run(command) == "test"
        case "check":
            return is_check(command) or bool(_task_run(command))
        case _:
            return command.program == "git" and command.verb == deed


def _task_run(command: Command) -> str:
    """`lint` for `npm run lint:css`. Empty unless the task is one that checks."""
    after_run = command.text.partition("run ")[2].split()
    if not after_run or command.program == "git":
        return ""
    task = _TASK.fullmatch(after_run[0])
    return task[1] if task else ""
