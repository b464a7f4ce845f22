"""The words by which a skill's author marks steps, choices, rules and warnings.

English and Chinese come first in each pattern. Other languages have the commonest words only.
"""

import re
from functools import cached_property


def caseless(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def for_lower_case(pattern: str) -> re.Pattern[str]:
    """To search `text.lower()` with, which for many alternatives is several times quicker than `caseless`."""
    return re.compile(re.sub(r"(?<!\\)[A-Z]", lambda capital: capital[0].lower(), pattern))


class Wording:
    """A pattern that ignores case, and is compiled on first use. What it finds is in lower case."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return for_lower_case(self.pattern)

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._compiled.search(text.lower(), start)

    def match(self, text: str) -> re.Match[str] | None:
        return self._compiled.match(text.lower())

    def split(self, text: str) -> list[str]:
        return self._compiled.split(text.lower())

    def last_end(self, text: str) -> int:
        """Where its last occurrence ends, or 0."""
        return max((found.end() for found in self._compiled.finditer(text.lower())), default=0)


STEP = (
    "step|phase|stage|步[骤驟]|[阶階]段|schritt|paso|passo|[ée]tap[ae]|fase|stap|krok"
    "|шаг|этап|ステップ|手順|단계"
)
STEPS = r"steps|procedure|(?:操作|执行)?步[骤驟]|schritte|pas+os|[ée]tap[ae]s|passaggi|stappen|шаги|手順|절차"
PROCEDURE = Wording(
    r"\b(?:steps?|workflows?|procedures?|process|instructions|playbook|runbook|pipeline|phases"
    r"|recipe|protocol"
    r"|how to|how it works|in order|sequence|execution|(?:your|main) tasks?)\b|流程|工作流|操作"
    r"|执行|顺序|做法|怎么做"
    rf"|\b(?:\w*ablauf|vorgehen\w*|anleitung|proc[eé]d\w+|proces+o|flujo|fluxo|instru\w+|порядок)\b|{STEPS}"
)
USAGE = Wording(r"\b(?:usage|quick ?start|getting started|what to do)\b|使用方法|用法|快速开始|任务")
SETUP = Wording(r"\b(?:prerequisites?|set-?up|installation|voraussetzungen|requisitos|prérequis)\b|前置|前提")
ASIDE = Wording(
    r"\b(?:examples?|references?|appendix|troubleshooting|faq|beispiele?|ejemplos?|exempl[eo]s?|примеры?)\b"
    r"|示例|案例|附录|常见问题|故障"
)
TOPIC = Wording(
    r"\b(?:rules?|principles?|pitfalls?|tips?|notes?|practices|guidelines|guardrails|gotchas|mistakes|inputs?"
    r"|outputs?|requirements?|errors?|issues|resources|features|capabilities|limitations"
    r"|constraints"
    r"|criteria|when (?:not )?to|lessons|(?:anti-?)?patterns|safety|concepts|conventions|red flags|warnings?"
    r"|options|operations|priorit\w+|philosophy|style|tone|structure|why|about"
    r"|\w*regeln|hinweise|grundsätze|prinzipien|richtlinien|tipps|re?g[lr]as|règles|regole"
    r"|normas|notas|consejos"
    r"|conseils|remarques|princ[ií]p\w+|errores|правила|принципы|советы)\b"
    r"|[规規原][则則]|注意|规范|禁止|铁律|约束|要求|要点|常见|异常|技巧|清单|参考|输出|输入"
    r"|适用|何时|特性|标准|风格|结构"
    r"|\b(?:remember|triggers?|topics|(?:useful|common) commands|themen|wann|cuándo|temas)\b"
    r"|常用|能力|功能|条件"
    rf"|ルール|규칙|원칙|주의|{SETUP.pattern}|{ASIDE.pattern}"
)
ALTERNATIVE = Wording(
    r"^\W{0,4}(?:op[tcz]i[oó]ne?|m[eé]th?od[eo]?|mod[eo]|workflow|approach|path|route|scenario|variante?|case"
    r"|pattern|recipe|track)\s*(?:\d+|[A-Z])\b"
    r"|^\W{0,4}(?:方案|方式|方法|模式|场景|选项|路径|流程|工作流)\s*[\dA-Z一二三四五六]"
    r"|\b(?:mode|workflow)\W*$|模式$"
)
_IF = (
    r"(?:if|when|unless|only|in case|otherwise|optional(?:ly)?|on (?:failure|error)|should"
    r"|wenn|falls|sonst|bei|si|se|cuando|quand|caso|если)\b|如果|若|假如|仅当|否则|当.{1,30}时|もし"
)
OPTIONAL = Wording(
    rf"(?:^\W{{0,4}}|[(（])(?:{_IF})|\b(?:if|as|when|where) (?:needed|necessary|required"
    r"|applicable|asked|requested"
    r"|any)\b|\b(?:op[tc]ional|fallback|ggf|bei bedarf|facultatif)\b|可选|按需|必要[时に]|如有|如需|视情况"
)
BRANCH = Wording(  # What follows may hold in some cases only.
    rf"(?:^|[.;:] |[。；：])[\W\d]{{0,12}}(?:{_IF}|(?:for|or|either|option)\b|对于|每个|或者|方[案式])"
)
SKIPPABLE = Wording(r"(?<!not )(?<!n't )(?<!never )\bskip\b|\bno-op\b|(?<![要得可能止])跳过")
HEDGE = Wording(
    rf"^\W{{0,4}}(?:{_IF}|or\b)|\b(?:e\.g|examples?|such as|you (?:can|may)|suggest|offer"
    r"|user to|z\. ?B|ejemplo)\b"
    r"|例如|比如|示例|如果|若|可以|否则|建议"
)
CHECKING = Wording(r"\b(?:verif|validat|confirm|checks?\b|tests?\b)|验证|校验|核对|确认|检查|测试")
GATHERING = Wording(
    r"(?:^|[—–:-] )\W{0,4}(?:get|gather|find|fetch|determine|resolve|identify|detect|locate"
    r"|understand|ermittle"
    r"|obt[eé]n\w*)\b|获取|确定|查找|识别|了解|ermitteln"
)
INQUIRY = Wording(
    rf"{CHECKING.pattern}|{GATHERING.pattern}|\b(?:inspect|investigat|review|monitor|analy[sz]"
    r"|explor|research"
    r"|discover|scan|revis|compr[ou]e?b)|prüf|查看|查询|分析|审查"
)
_USE = (
    r"\b(?:run(?:s|ning)?|execute|call(?:ing)?|invoke|pass|add|with|via|us(?:e|es|ar|ing)|mit|con|avec|com"
    r"|verwende\w*|(?:be)?nutze\w*|ejecut\w+|utili[sz]\w+)|运行|执行|用|加|使"
)
RUN = Wording(rf"(?:{_USE}|\bthen|[:：—–-])\W{{0,3}}$")
USING = Wording(  # All that may stand between "never" and what is forbidden.
    rf"(?:^|{_USE})(?:[\W_]|\b(?:the|an?|and|or|ever|tools?|commands?|flag|el|la|das)\b|[或和]|工具|命令)*$"
)
NEGATION = Wording(
    r"\b(?:never|do not|don['’]t|must not|mustn['’]t|should not|shouldn['’]t|avoid|instead of|rather than"
    r"|under no circumstances?|on no account|at no (?:point|time)|refrain from|not allowed to|not to do"
    r"|don['’]ts|forbidden|prohibited|nie|niemals|nunca|jamás|jamais|no (?=us[ea]|ejecut|utili)|никогда не)\b"
    r"|(?:,|\band|\bbut) not\b|❌|🚫|(?<![一-鿿])别(?![的人名处])|禁止|严禁"
    r"|不要|不得|不准|不可|不能|不允许|切勿"
    r"|请勿|绝不|别用|千万别|不许|避免|而不是|不用"
)
BANNED = Wording(  # Said after the thing.
    r"[\s*_,]{0,9}(?:(?:and|or) _ |tool )?(?:(?:is|are) (?:\w+ly )?(?:forbidden|prohibited|banned|off.limits"
    r"|(?:not|never) (?:allowed|permitted))|(?:must|should|may) (?:not|never) be (?:used|run|called)"
    r"|ist verboten|(?:nicht|nie|niemals) (?:verwenden|benutzen|ausführen)|está prohibido|est interdit"
    r"|(?:命令|参数|工具)?(?:一律|绝对|是|被){0,2}(?:禁止|严禁|不得|不允许|不准)(?:使用|执行|运行|的)?\W*$)"
)
RETRACTION = Wording(r"\b(?:forget|skip|omit|hesitate|worry|miss|ignore|assume)\b|忘|跳过|省略|漏")
CONDITION = Wording(
    r"\b(?:unless|without|before|after|until|if|when|while|(?:on|in|for)(?! any| this (?:skill|task|job)))"
    r"\b|\b(?:twice|again|more than|ohne|bevor|vor|wenn|sin|antes|si|sans|avant|sem|без)\b|除非"
    r"|之前|之后|未经|没有|如果|时|前|重复"
)
CHANGING = Wording(
    r"\b(?:modify|edit|change|overwrite|delete|remove|touch|write)\b|修改|改动|覆盖|删除|编辑|写入"
)
RULE = Wording(
    r"^\W{0,4}(?:(?:never|always|do not|don['’]t|no|avoid|prefer|must|only|be|keep|keine?|ne|не)\b"
    r"|不要|禁止|必须|始终|永远|不得|避免|保持)|\b(?:nie|niemals|immer|stets|nunca|siempre"
    r"|sempre|jamais|toujours|всегда)\b"
)
STATEMENT = Wording(
    r"^\W{0,4}(?:the|an?|this|it|we|our|what|why|how)\s|^(?:\S+ ){1,3}"
    r"(?:is|are|has|must|should|ist|sind|son|est|sont)\s|[?？]\W*$"
)
# An instruction shows in its grammar: a first word that takes an object, or a German infinitive at the end.
_TAKES_OBJECT = (
    r"(?:\S+ing|\w{3,}[ai]r \w+|make sure|(?!(?:and|or|of|for|in|to|on|with)\b)\S+ "
    r"(?:the|an?|all|any|each|every|your|it|them|up|out"
    r"|d(?:ie|en|as)|eine?n?|alle|sie|el|l[aeo]s?|un[ae]?|os?|as|il))\b"
)
_INSTRUCTION = caseless(
    rf"^\W{{0,4}}(?:{_TAKES_OBJECT}|[把将先再向从]|(?-i:\w.* [a-zäöü]{{4,}}(?:en|ern|eln))\W*$)"
    r"|^`|(?:する|します)\W*$"
)
# A heading of a word or two has no grammar to go by.
_COMMON_VERB = Wording(
    r"^\W{0,4}(?:add|apply|ask|build|choose|clean|collect|commit|convert|create|deploy|extract"
    r"|fix|generate|install"
    r"|load|merge|open|parse|plan|prepare|present|publish|push|read|report|run|save|send"
    r"|summari[sz]e|update|upload"
    r"|write)\b|^.{0,4}?(?:运行|执行|读取|生成|创建|写入|撰写|收集|整理|汇总|安装|打开|保存"
    r"|发送|发布|部署|下载|上传|导出"
    r"|导入|搜索|提取|转换|清理|备份|选择|询问|解析|构建|准备|更新|启动|推送|通知|修复|总结|汇报)"
)


def is_instruction(title: str) -> bool:
    """Whether a title plainly tells someone to do something. False proves nothing."""
    title = title.replace("*", "").strip(" :：")[:200]
    return bool(_INSTRUCTION.search(title) or _COMMON_VERB.match(title) or INQUIRY.match(title))
