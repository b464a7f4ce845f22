"""The words by which a skill's author marks steps, choices, rules and warnings."""

import re

from skillgauge.skills.programs import names


def caseless(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


PROCEDURE = caseless(
    r"\b(?:steps?|workflows?|procedures?|process|instructions|playbook|runbook|pipeline|phases|recipe"
    r"|how to|how it works|in order|sequence|execution)\b|步骤|流程|工作流|操作|执行|顺序|怎么做"
)
USAGE = caseless(
    r"\b(?:usage|quick ?start|getting started|your task|what to do)\b|使用方法|用法|快速开始|任务"
)
NOT_PROCEDURE = caseless(
    r"\b(?:rules?|principles?|pitfalls?|tips?|notes?|practices|guidelines|gotchas|mistakes|examples?|inputs?"
    r"|outputs?|prerequisites?|requirements?|troubleshooting|errors?|issues|faq|references?|resources|features"
    r"|capabilities|limitations|constraints|checklist|criteria|when (?:not )?to|lessons|anti-?patterns|safety"
    r"|concepts|conventions|red flags|warnings?|setup|installation)\b"
    r"|规则|原则|注意|规范|禁止|铁律|约束|要求|示例|案例|常见|故障|异常|技巧|清单|参考|输出|输入|前置|前提|适用|何时|特性|标准"
)
ASIDE = caseless(r"\b(?:examples?|references?|appendix|troubleshooting|faq)\b|示例|附录|常见问题|故障")
ALTERNATIVE = caseless(
    r"^\W{0,4}(?:option|method|mode|workflow|approach|path|route|scenario|variant|case|pattern|recipe|track)"
    r"\s*(?:\d+|[A-Z])\b|^\W{0,4}(?:方案|方式|方法|模式|场景|选项|路径|流程|工作流)\s*[\dA-Z一二三四五六]"
    r"|\b(?:mode|workflow)\W*$|模式$"
)
OPTIONAL = caseless(
    r"^\W{0,4}(?:optional(?:ly)?|if|when|unless|only if|in case|on (?:failure|error)|should)\b"
    r"|\((?:optional|if |when |only )|\b(?:if|as|when|where) (?:needed|necessary|required|applicable|asked"
    r"|requested|any)\b"
    r"|可选|按需|必要时|如有|如需|视情况|^\W{0,4}(?:如果|若|假如|仅当|当.{1,30}时)"
)
HEDGE = caseless(
    r"\be\.g\b|\bexamples?\b|\bsuch as\b|^\W{0,4}(?:if|when|otherwise|optionally|or)\b|\byou (?:can|may)\b"
    r"|例如|比如|示例|如果|若|可以|否则"
)
CHECKING = caseless(r"\b(?:verif|validat|confirm|checks?\b|tests?\b)|验证|校验|核对|确认|检查|测试")
RUN = caseless(
    r"(?:\b(?:run|runs|execute|call|with|via|using|use|then)|运行|执行|使用|用|调用|[:：—–-])\W{0,3}$"
)
NEGATION = caseless(
    r"\b(?:never|do not|don['’]t|must not|mustn['’]t|should not|shouldn['’]t|avoid|instead of|rather than"
    r"|under no circumstances?|on no account|at no (?:point|time)|refrain from|not allowed to|not to do"
    r"|don['’]ts"
    r"|forbidden|prohibited)\b|(?:,|\band|\bbut) not\b|❌|🚫|禁止|严禁|不要|不得|不准|不可|不能|不允许|切勿"
    r"|请勿|绝不|别用|千万别|不许|避免|而不是|不用"
)
BANNED = caseless(  # Said after the thing.
    r"[\s*_,]{0,9}(?:(?:and|or) _ )?(?:(?:is|are) (?:\w+ly )?(?:forbidden|prohibited|banned|off.limits"
    r"|(?:not|never) (?:allowed|permitted))"
    r"|(?:must|should|may) (?:not|never) be (?:used|run|called)"
    r"|(?:命令|参数)?(?:一律|绝对|是|被){0,2}(?:禁止|严禁|不得|不允许|不准)(?:使用|执行|运行|的)?\W*$)"
)
RETRACTION = caseless(r"\b(?:forget|skip|omit|hesitate|worry|miss|ignore|assume)\b|忘|跳过|省略|漏")
CONDITION = caseless(
    r"\b(?:unless|without|before|after|until|if|when|while|(?:on|in|for)(?! any)|twice|again|more than)\b"
    r"|除非|之前|之后|未经|没有|如果|时|前|重复"
)
CHANGING = caseless(
    r"\b(?:modify|edit|change|overwrite|delete|remove|touch|write)\b|修改|改动|覆盖|删除|编辑|写入"
)
RULE = caseless(
    r"^\W{0,4}(?:never|always|do not|don['’]t|no|avoid|prefer|must|only|be|keep)\b"
    r"|^\W{0,4}(?:不要|禁止|必须|始终|永远|不得|避免)"
)

_VERBS = names(
    "add adjust analyse analyze announce answer apply archive ask assemble assess assign audit back "
    "benchmark "
    "bump build calculate call capture categorize check choose classify clean clear click clone close "
    "collect "
    "combine commit compare compile complete compose compress compute configure confirm connect convert copy "
    "count create debug decide define delete deliver deploy describe design detect determine diagnose "
    "discover "
    "display do document download draft draw dump edit enable ensure enter evaluate examine execute explain "
    "explore export express extract fetch fill filter finalize find finish fix follow format gather "
    "generate get "
    "give go identify implement import initialize inspect install investigate iterate launch lint list load "
    "locate log look make map mark measure merge migrate monitor move navigate note notify obtain open "
    "organize "
    "output package parse perform pick plan post prepare present preview print process produce propose "
    "provide "
    "publish pull push put query rank read rebuild record refine release reload remove rename render repeat "
    "replace reply report reproduce request research resolve restart restore retrieve return review rewrite "
    "rotate run save scan search select send set share show sort split stage start stop store submit suggest "
    "summarise summarize switch sync tag take tell test trace transform translate trigger understand update "
    "upload use validate verify view wait write"
)
_CHINESE_VERB = re.compile(
    r"^.{0,4}?(?:运行|执行|检查|读取|阅读|获取|生成|创建|写入|编写|撰写|确认|验证|核对|分析|收集|整理|汇总|安装|配置|打开|保存"
    r"|提交|发送|发布|部署|下载|上传|导出|导入|查看|查询|搜索|识别|提取|转换|清理|备份|选择|询问|加载|解析|构建|调用|准备|输出"
    r"|更新|测试|启动|列出|统计|排序|压缩|复制|推送|拉取|通知|理解|确定|判断|制定|审查|修复|总结|汇报)"
)


def is_action(title: str) -> bool:
    """Whether a title tells someone to do something, as against naming a topic."""
    words = re.findall(r"[a-z]+", title[:60].lower())
    first = next(
        (word for word in words if word not in ("first", "then", "next", "finally", "now", "auto", "re")), ""
    )
    stem = first.removesuffix("ing")
    forms = {first, stem, stem + "e", stem[:-1]} if stem != first else {first}
    return bool(forms & _VERBS or title.startswith("`") or _CHINESE_VERB.match(title.lstrip("*_ :：")))
