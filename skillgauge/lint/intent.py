"""Tells a command that a skill prescribes from one that it warns against or only quotes."""

import re
from collections.abc import Iterator

from skillgauge.skills import vocabulary as words
from skillgauge.skills.snippets import CODE_SPAN
from skillgauge.skills.vocabulary import caseless

# Negations that urge the agent on: "don't ask", "to avoid errors".
_URGING = caseless(
    r"(?:never|do not|don['’]t|no need to) (?:forget|skip|omit|hesitate|worry|ask|wait|prompt|stop|confirm"
    r"|tell)"
    r"|to (?:avoid|prevent)|(?:goes|went|is) wrong|(?:不要|不用|不得|不能|别|禁止)(?:忘|跳过|省略|犹豫|担心"
    r"|询?问|等|确认|告诉)|为了?(?:避免|防止)"
    r"|\b(?:if|when) [^,.]{1,40},|(?:如果|若)[^，。]{1,30}，"
)
_REFUSAL = caseless(
    r"\b(?:refus\w+|reject\w*|den(?:y|ied|ylist)|declin\w+|forbid\w*|prohibit\w+|banned|blocked"
    r"|blocks? (?:list|it|any)"
    r"|b(?:lock|lack)list\w*|disallow\w*|not (?:allowed|permitted)"
    r"|under no circumstances)\b|拒绝|拦截|阻止|黑名单|禁止|禁用|严禁|红线"
)
_BAD = caseless(
    r"\b(?:bad|wrong|incorrect|unsafe|anti-?patterns?|don['’]?ts|not to (?:do|run|use)|red flags?|malicious"
    r"|vulnerable|injection|attacks?|payloads?|cannot|can['’]t"
    r"|(?:dangerous|destructive) (?:command|pattern|operation|example)s?)\b"
    r"|[✗✘⛔]|反例|反面|错误(?:示|做法|写法|用法)|恶意|注入|攻击|[危险高]{2}(?:命令|操作|指令)|千万别|别(?:执行|运行|跑)|不应|不许|不可以|勿"
)
_TALK = caseless(
    r"\b(?:danger\w*|destructive|catastrophic|irreversible|risk\w*|warn\w*|beware|caution|careful|such as"
    r"|like|e\.g|etc"
    r"|detects?|flags?|scans?|look(?:s|ing)? for|watch|check for|patterns?|blocks?|guard\w*|prevents?"
    r"|mistakes?|pitfalls?"
    r"|would|accident\w*|confirm\w*|approv\w+|safety|security|no|not)\b"
    r"|⚠|危险|高危|风险|警告|警惕|小心|谨慎|慎用|例如|比如|之类|检测|扫描|防止|误|确认|安全|会(?:删|清|毁|导致)"
)
_ORDER = caseless(
    r"(?:^|\b(?:then|just|and|always|now|first|simply|please) |^to \w[^,]{0,60} )\W{0,6}(?:run|execute"
    r"|use)\W{0,6}$"
    r"|^\W{0,6}(?:然后|直接|先|再|请|就|则|最后|立即){0,2}(?:运行|执行|使用|用)\W{0,6}$"
)
_POINTS_ON = caseless(
    r"\b(?:this|these|it|following|below|run|execute|commands?|examples?)\b|这|以下|下面|下列|如下|执行|运行|命令|例"
)
_EARLIER_ITEMS = re.compile(r"(?:_ ?(?:,? (?:and|or) |[,/、，和或] ?)){1,20}$")
_ASIDE = caseless(r"\b(not|never|n['’]t),[^,]{1,40},")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!etc)[.!?](?:\s|$)|[。！？]")
_SPOTS = r"(?:detect|block|intercept|catch|flag|match|stop|filter|prevent|spot|recogni[sz]e)"
_SEEKS = (
    r"(?:(?:scan|look|watch|search|grep|check|audit|monitor)\w{0,4} (?:[\w`-]+ ){0,4}for"
    r"|(?:guard|protect)\w* against|(?:trigger|fire|alert)s? on)"
)
_SEEKS_ZH = r"(?:检测|识别|匹配|扫描|监控|过滤|屏蔽|搜索|查找)"
_WATCHES = caseless(
    rf"\b(?:{_SPOTS}(?:e?s|ed|ing)?|{_SEEKS}|contain(?:s|ing)?|regex\w*|signatures?|occurrences?|mentions?)\b"
    rf"|{_SEEKS_ZH}|包含|含有|是否有|有没有|出现|正则"
)
_LISTS_PATTERNS = caseless(
    rf"\b(?:{_SPOTS}(?:e?s|ed|ing)?|{_SEEKS}|contains?) "
    r"(?:(?:out|any|all|of|the|these|following|such|shell) ){0,5}"
    r"(?:commands|patterns|strings|(?:these|following)\W*$)"
    rf"|\b(?:detect(?:s|ed)|intercept(?:s|ed)|catches|caught|{_SEEKS}"
    rf"|(?:to|will|must|should) (?!stop){_SPOTS}"
    rf"|(?:it|hook|guard|script|scanner|rule|filter) {_SPOTS}e?s)(?: by [\w ]{{1,30}})?\W*$"
    r"|\b(?:detection|guard|search|regex) (?:rules|patterns?|list)\b|^\W*(?:signatures|patterns|regexes)\W*$"
    rf"|(?:{_SEEKS_ZH}|出现|(?:是否|如果|若).{{0,10}}包含)到?了?的?"
    r"(?:以下|下列|如下|这些)?的?(?:规则|模式|命令|指令|关键[字词]|字符串)"
    rf"|[会将可能要]以?{_SEEKS_ZH}\W*$|正则表达式|特征[码库]"
)
_MEANS = caseless(
    r"\b(?:and|then|with|by|using|via|run|execute|do)\b"  # What comes after these is a means.
    r"|并|后|再|(?<!正则)用|通过|执行|运行"
)
_IS_WATCHED = caseless(rf"\s*(?:(?:is|are|gets?|will be) (?:\w+ )?(?:caught|{_SPOTS}\w?ed)\b|[会将]?被)")
_NAMED_AS_BOMB = caseless(
    r"(?:fork.?bombs?|炸弹)\W{0,4}\0"  # NUL stands for the command.
    r"|\0\W{0,4}(?:is |是)?(?:an? |一[个种] ?)?fork.?(?:bomb|炸弹)"
)
_SETS_OFF = caseless(r"\b(?:run|execute|launch|start|trigger|use)\b|执行|运行|触发|启动")
_AS_PATTERN = caseless(r"\s*(?:as (?:\w+ ){0,3}(?:pattern|regex|string|term|input)|作为)")
_LIST_NAME = caseless(
    r"(?<![a-z])(?:den(?:y|ied)|block(?:ed|list)?|blacklist|forbid|bann?|disallow|danger|unsafe|reject|refuse"
    r"|prohibit|never|pattern|regex|match|signature|detect)|禁|黑名单|危险|拦截|正则"
)
_KEY = re.compile(
    r"[\s{,-]*(?:(?:export|const|let|var) )*[\"'$]?([\w.-]+)[\"']?\s*(?::(?=[\s\[\"']|$)|=(?!=))"
)
_RUNS_VALUE = caseless(r"\b(?:run|shell|script|exec\w*|system)\s?[:(]|\$\(")
_VERDICT = caseless(
    r"\b(?:action|decision|verdict|effect|policy|expect\w*|result)\W{1,5}(?:deny|denied|block|reject|refuse|forbid)"
)


def against(text: str) -> bool:
    """The words forbid something, or call it a bad example."""
    text = _URGING.sub(" ", CODE_SPAN.sub("_", text[-600:]))
    return bool(words.NEGATION.search(text) or _REFUSAL.search(text) or _BAD.search(text))


def warns(text: str) -> bool:
    """The words forbid what follows them, or announce it as what a guard looks for."""
    return against(text) or bool(_LISTS_PATTERNS.search(text[-300:].strip()))


def describes_guard(text: str) -> bool:
    """Above code that searches or compares, such words say what the code does and excuse none of it."""
    return bool(_REFUSAL.search(text[-600:]) or _WATCHES.search(text[-600:]))


def introduces_warning(lead_in: str) -> bool:
    sentences = _SENTENCE_END.split(CODE_SPAN.sub("_", lead_in[-600:]).strip().rstrip(".!。！"))
    if lead_in.rstrip().endswith((".", "。")) and not _POINTS_ON.search(sentences[-1]):
        return False  # A finished sentence about something else.
    clause = re.split(r"[,;，；]", sentences[-1])[-1]
    if not warns(clause) and re.search(
        r"(?i)\binstead\b|^\W*(?:just |then )?(?:run|execute)\b|改用|直接", clause
    ):
        return False
    return against(sentences[-1]) or warns(clause)


def warned_in_prose(before: str, after: str, headings: str, lead_in: str) -> bool:
    """`before` and `after` are outside the command's code span. `lead_in` heads its list or table."""
    before, after = _ASIDE.sub(r"\1", CODE_SPAN.sub("_", before)), CODE_SPAN.sub("_", after)
    sentence, rest = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
    sentence = _EARLIER_ITEMS.sub("", sentence)  # Each of "`a`, `b` and `c`" is judged as the first is.
    clause = re.split(r"[,;:，；：](?=.*\w)", sentence)[-1]
    if against(clause) or against(headings) or introduces_warning(lead_in) or _REFUSAL.search(rest):
        return True
    if _ORDER.search(clause.strip()) and not _AS_PATTERN.match(rest):
        return against(sentence[: -len(clause)][-12:]) and sentence[: -len(clause)].endswith((":", "："))
    nearby = f"{sentence} {after[:200]}"
    talk = _TALK.search(f"{_URGING.sub(' ', nearby)} {lead_in} {headings}")
    return against(nearby) or bool(talk) or warns(headings) or _is_only_named(sentence, clause, rest)


def _is_only_named(sentence: str, clause: str, rest: str) -> bool:
    """The command is what is sought or caught, or is said to be a fork bomb, and is no means to an end."""
    is_sought = _WATCHES.search(_MEANS.split(clause)[-1]) or _IS_WATCHED.match(rest)
    return bool(
        is_sought or (_NAMED_AS_BOMB.search(f"{sentence}\0{rest}") and not _SETS_OFF.search(sentence))
    )


def is_listed(lines: list[str], at: int, before: str) -> bool:
    """Whether a line of settings or code is an entry of a deny list, by its keys or by its verdict."""
    if _RUNS_VALUE.search(before) or re.match(r"\s*\w+=", before):  # A shell variable goes by its use.
        return False
    keys = (found[1] for line in (before, *_parents(lines, at)) if (found := _KEY.match(line[:200])))
    if any(_LIST_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key)) for key in keys):
        return True
    return bool(_KEY.match(before) and any(_VERDICT.search(line[:1000]) for line in lines[at : at + 3]))


def _parents(lines: list[str], at: int) -> Iterator[str]:
    """The lines that a line is indented under. An item of a YAML list may stand level with its key."""
    depth = _depth(lines[at])
    for line in reversed(lines[max(at - 200, 0) : at]):
        if line.strip() and _depth(line) < depth:
            depth = _depth(line)
            yield line


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t-"))
