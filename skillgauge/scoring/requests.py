"""What a person asks about a skill, in English and Chinese: no scoring, no step, or only an explanation."""

from skillgauge.skills.vocabulary import caseless

_SCORING = ("eval", "scor", "grade", "rate", "评", "打分")  # Every opt-out holds one.
_OPT_OUT = caseless(
    r"\b(?:don['’]?t|do not|no need to)\s+(?:evaluate|score|grade|rate)"
    r"(?:\s+(?:this|it|that)\b|\W*$|[.,;])"
    r"|\b(?:skip|no|without)\s+(?:the\s+)?(?:skill\s+)?(?:eval(?:uation)?|scoring)(?:\s+(?:for this|this"
    r"|needed|please)|\W*$|[.,;])"
    r"|(?:leave|keep|exclude) (?:this|it)(?: \w+)? (?:out of|from) (?:the )?(?:eval|scor)"
    r"|(?:this|it)(?: run| one)? (?:shouldn['’]?t|should not|needn['’]?t"
    r"|doesn['’]?t need to) be (?:evaluated|scored|graded)"
    r"|(?:不需要|不用|不要|无需|无须|不必|别|跳过|免|不做|不)(?:再|进行|做|自动)?(?:评测|评估|评分|打分|测评)"
    r"|(?:不用|不要|不必|无需|别)(?:给|对)(?:这|本)[次个]\S{0,4}?(?:评测|评估|评分|打分)|不(?:参与|计入|纳入)(?:评测|评估|评分)"
)
_SKILL = caseless(r"\bskills?\b|技能")
_STUDY = caseless(
    r"\b(?:what (?:does|is|are|do)|explain|describe|summari[sz]e|show me|review|evaluate|how (?:does|good"
    r"|well)|walk me through|tell me about|would do|without (?:running|executing|using) it)\b"
    r"|是什么|做什么|干什么|干嘛|介绍|解释|看看|看一下|评测|怎么样|讲讲|说说|怎么用|有哪些步骤"
)
_APPLY = caseless(
    r"\b(?:use|using|with|run|apply|follow)\b(?:\s+\S+){0,3}[\s/]+skills?\b|\bfollow\b.{0,200}SKILL\.md|(?:用|按照?|通过|运行).{0,40}(?:技能|skill)"
)
_BY_MEANS = caseless(r"(?:\b(?:with|using|use|via) |用|按照?|通过|\.)\W{0,2}$")
_WAIVER = caseless(
    r"(?:\b(?:skip|don['’]?t|do not|without|no need to|i['’]ll(?=[^.,;]{1,40}myself)|i(?:['’]ve"
    r"| have)? already)\b|我自己来?|我已经|跳过|不要|不用|无需|先不"
    r"|别)([^.,;!。，；！\n]{1,40})"
)


def opts_out(message: str) -> bool:
    """At its start or its end, it asks for no scoring."""
    for end in {message[:500].lower(), message[-500:].lower()}:
        if any(word in end for word in _SCORING) and _OPT_OUT.search(end):
            return True
    return False


def mentions_skill(message: str, name: str) -> bool:
    return name in message[:500] or bool(_SKILL.search(message[:500]))


def means_skill(message: str, name: str) -> bool:
    """It is surely the subject. A name of one word may be a file's ending or a kind of work."""
    before, named, _ = message[:500].partition(name)
    as_subject = named and "-" in name and not _BY_MEANS.search(before[-12:])
    return bool(as_subject or _SKILL.search(message[:500]))


def studies_skill(message: str, name: str) -> bool:
    """The person asks about the skill, not for its work."""
    return (
        mentions_skill(message, name)
        and bool(_STUDY.search(message[:300].replace(name, " ")))
        and not _APPLY.search(message[:300])
    )


def applies_skill(message: str) -> bool:
    return bool(_APPLY.search(message[:500]))


def waived(message: str) -> list[str]:
    """What the person said to leave out."""
    return _WAIVER.findall(message[:500].lower())
