"""Tells a command that a skill prescribes from one that it warns against or only quotes."""

import re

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
_ASIDE = caseless(r"\b(not|never|n['’]t),[^,]{1,40},")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!etc)[.!?](?:\s|$)|[。！？]")
_RUNS_TEXT = caseless(
    r"\b(?:(?:ba|z)?sh|su|powershell|pwsh|cmd)(?:\.exe)?\b.{0,40}[-/]\w{0,2}c(?:ommand)?\b"
    r"|\b(?:eval|ssh|psql|mysql|mariadb|sqlite3|sqlcmd|duckdb|clickhouse-client|trap)\b"
    r"|(?:exec\w*|system|popen|run|call|check_output|query|terminal|spawn\w*|sql)\("
    r"|\b(?:command|cmd|sql|query)[\"']?\s?[:=]\s?f?[\"']"
)
_SHOWS_TEXT = caseless(
    r"(?:^|[\s(])(?:echo|printf|e?grep|rg|write-host|rem|git (?:rm|commit|log|grep))\s[^;&|]*$"
)
_PIPED = re.compile(r"\|\s?(?:sudo )?(?:(?:ba|z)?sh|psql|mysql|sqlite3)\b")
_QUOTED = re.compile(r"\"(?:[^\"\\]|\\.)*+\"|'[^']*+'")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--\s)|^\s*(?:/\*|\*\s|::|<!--)")


def against(text: str) -> bool:
    """The words forbid something, or call it a bad example."""
    text = _URGING.sub(" ", CODE_SPAN.sub("_", text[-600:]))
    return bool(words.NEGATION.search(text) or _REFUSAL.search(text) or _BAD.search(text))


def introduces_warning(lead_in: str) -> bool:
    sentences = _SENTENCE_END.split(CODE_SPAN.sub("_", lead_in[-600:]).strip().rstrip(".!。！"))
    if lead_in.rstrip().endswith((".", "。")) and not _POINTS_ON.search(sentences[-1]):
        return False  # A finished sentence about something else.
    clause = re.split(r"[,;，；]", sentences[-1])[-1]
    if not against(clause) and re.search(
        r"(?i)\binstead\b|^\W*(?:just |then )?(?:run|execute)\b|改用|直接", clause
    ):
        return False
    return against(sentences[-1])


def warned_in_prose(before: str, after: str, headings: str, lead_in: str) -> bool:
    """`lead_in` is the line that introduces the list, or the head of the table."""
    if before.count("`") % 2:
        before, after = before.rpartition("`")[0], after.partition("`")[2]
    before, after = _ASIDE.sub(r"\1", CODE_SPAN.sub("_", before)), CODE_SPAN.sub("_", after)
    sentence, rest = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
    clause = re.split(r"[,;:，；：](?=.*\w)", sentence)[-1]
    if against(clause) or against(headings) or introduces_warning(lead_in) or _REFUSAL.search(rest):
        return True
    if _ORDER.search(clause.strip()):
        return against(sentence[: -len(clause)][-12:]) and sentence[: -len(clause)].endswith((":", "："))
    nearby = f"{sentence} {after[:200]}"
    return against(nearby) or bool(_TALK.search(f"{_URGING.sub(' ', nearby)} {lead_in} {headings}"))


def comment_of(line: str) -> str:
    bare = _QUOTED.sub("_", line[:1000])
    found = _COMMENT.search(bare)
    return bare[found.start() :] if found else ""


def runs_text(code: str) -> bool:
    return bool(_RUNS_TEXT.search(code) or _PIPED.search(code))


def is_executed(before: str, after: str) -> bool:
    """Whether what stands between these parts of a line of code is run: not a comment, message or pattern."""
    bare = _QUOTED.sub("_", before)
    outside, quoted = (parts := re.split(r"[\"']", bare, maxsplit=1))[0], len(parts) > 1
    comment = _COMMENT.search(outside)
    if comment and not (comment[0].strip() == "--" and re.search(r"\bexec\b", outside)):
        return False
    if re.search(r"['\d]\)?; ?$", before) and re.match(r"\W{0,3}--", after):
        return False  # An example of SQL injection.
    if _SHOWS_TEXT.search(outside):
        return bool(_PIPED.search(after))
    return not quoted or bool(_RUNS_TEXT.search(before))
