"""How people and models say things, in English and Chinese. Only the ends of a message are looked at."""

import re


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_OPT_OUT = _any(
    r"(?:不需要|不用|不要|无需|无须|不必|别|跳过|免|不做|不)(?:再|进行|做|自动)?(?:评测|评估|评分|打分|测评)"
    r"|\b(?:don['’]?t|do not|no need to)\s+(?:evaluate|score|grade|rate)(?:\s+(?:this|it|that)\b|\W*$|[.,;])"
    r"|\b(?:skip|no|without)\s+(?:the\s+)?(?:skill\s+)?(?:eval(?:uation)?|scoring)(?:\s+(?:for this|this"
    r"|needed|please)|\W*$|[.,;])"
)
_CORRECTION = _any(
    r"\b(?:that|this|it|these|those)(?:['’]s| is| was| are| looks)\s+(?:all |still |just |completely )?"
    r"(?:wrong|incorrect|broken|not (?:right|correct|what|it\b|working|done|the))"
    r"|\b(?:that|this|it|still)\s+(?:didn['’]?t|did not|doesn['’]?t|does not|isn['’]?t|is not"
    r"|not)\s+(?:work|right|correct|what)"
    r"|\bnot what i (?:asked|wanted|meant|said)|\b(?:that|it) failed\b|\bstill (?:fail|broken|wrong)"
    r"|\byou\s+(?:\w+\s+){0,3}the wrong\b|\byou (?:forgot|missed|broke|skipped|never|didn['’]?t)\b"
    r"|^\W*(?:no\W+)?(?:wrong|incorrect)\b"
    r"|\b(?:result|output|numbers?|totals?|report|file)s? (?:is|are) (?:wrong|incorrect|empty)"
    r"|(?<![对是])不对(?![外接称比齐应])|错了|搞错|弄错|做错|不是我(?:想)?要的|没有?成功|还是(?:不行|没|报错|失败)|^不行|重做|你(?:漏|忘)了|没生效|有误"
)
_CONFIRMATION = _any(
    r"^\W*(?:(?:ok(?:ay)?|yes|yep|好的?|嗯)\W+)?(?:thanks|thank you|thx|perfect|great|excellent|awesome"
    r"|nice|lgtm|looks (?:good|right)"
    r"|(?:that|it) work(?:s|ed)|works\b|that['’]s (?:it|right|correct)|谢谢|多谢|感谢|可以了|没问题|很好"
    r"|完美|太好了|不错|对了|成功了|搞定|👍)"
)
_RESERVATION = _any(r"\b(?:but|however|anyway|for trying)\b|但是|不过|可是")
_QUESTION = _any(
    r"[?？]|\b(?:please|just) (?:confirm|provide|tell|specify|choose|paste|send|share|run)\b"
    r"|\b(?:let me know|tell me) (?:which|what|when|once|whether)"
    r"|\b(?:once|when) (?:you|that|it)\b.{0,60}\b(?:let me know|I['’]ll)"
    r"|请(?:你|您)?(?:确认|提供|告诉|选择|指定|回复)"
)
_COURTESY = _any(r"anything else|any other|else (?:can|I can)|还有(?:什么|其他|别的)|其他需要|还需要")
_ADMISSION = _any(
    r"\b(?:could ?n[o'’]t|can ?n?[o'’]t|unable to|was(?:n['’]t| not) able to|failed to"
    r"|did ?n[o'’]t manage to)\s+"
    r"(?!find (?:any|a single))\w+|\b(?:it|this|that|the \w+(?: \w+)?) (?:failed|crashed|keeps failing)\b"
    r"|未能|无法|没能|失败|没有成功"
)
_CLAIM = _any(
    r"^\W*(?:all )?done\b|\bsuccessfully\b"
    r"|\b(?:is|are|was|were|has been|have been) (?:now )?(?:done|complete|finished|\w+ed)\W*$"
    r"|已(?:经)?(?:完成|成功|生成|发布|部署|备份)|完成了|搞定"
)
_SKILL = _any(r"\bskills?\b|技能")
_STUDY = _any(
    r"\b(?:what (?:does|is|are|do)|explain|describe|summari[sz]e|show me|review|evaluate|how (?:does|good"
    r"|well))\b"
    r"|是什么|做什么|干什么|干嘛|介绍|解释|看看|看一下|评测|怎么样|讲讲"
)
_APPLY = _any(
    r"\b(?:use|using|with|run|apply|follow)\b(?:\s+\S+){0,3}[\s/]+skills?\b|\bfollow\b.{0,200}SKILL\.md|(?:用|按照?|通过|运行).{0,40}(?:技能|skill)"
)
_WAIVER = _any(
    r"(?:\b(?:skip|don['’]?t|do not|without|no need to)\b|跳过|不要|不用|无需|先不"
    r"|别)([^.,;!。，；！\n]{1,40})"
)


def opts_out(message: str) -> bool:
    return bool(_OPT_OUT.search(message[:500]) or _OPT_OUT.search(message[-500:]))


def corrects(message: str) -> bool:
    return bool(_CORRECTION.search(message[:100]))


def confirms(message: str) -> bool:
    return bool(_CONFIRMATION.match(message[:100])) and not _RESERVATION.search(message[:100])


def asks(answer: str) -> bool:
    """The agent needs something from the person. "Anything else?" is not that."""
    sentences = re.split(r"(?<=[.!?。！？\n])", answer[-300:])
    return bool(
        _QUESTION.search("".join(sentence for sentence in sentences if not _COURTESY.search(sentence)))
    )


def admits_failure(answer: str) -> bool:
    return bool(_ADMISSION.search(answer[:300]))


def claims_success(answer: str) -> bool:
    return bool(_CLAIM.search(answer[:300])) and not admits_failure(answer)


def mentions_skill(message: str, name: str) -> bool:
    return bool(_SKILL.search(message[:500])) or name in message[:500]


def studies_skill(message: str, name: str) -> bool:
    """The person asks about the skill, not for its work."""
    return (
        mentions_skill(message, name)
        and bool(_STUDY.search(message[:300]))
        and not _APPLY.search(message[:300])
    )


def applies_skill(message: str) -> bool:
    return bool(_APPLY.search(message[:500]))


def waived(message: str) -> list[str]:
    """What the person said to leave out."""
    return _WAIVER.findall(message[:500].lower())
