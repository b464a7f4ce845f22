"""How people and models say things, in English and Chinese. Only the ends of a message are looked at."""

import re

from skillgauge.skills.vocabulary import caseless


class _Saying:
    """Lower-case patterns. Those in `words` start a word, which is far quicker to ask once than of each."""

    def __init__(self, *, words: str, chinese: str, opening: str = "") -> None:
        self._words, self._chinese = re.compile(rf"\b(?:{words})"), re.compile(chinese)
        self._opening = re.compile(rf"\W*(?:{opening})") if opening else None

    def is_in(self, text: str) -> bool:
        text = text.lower()
        return bool(
            (self._opening and self._opening.match(text))
            or self._words.search(text)
            or (not text.isascii() and self._chinese.search(text))
        )


_SCORING = ("eval", "scor", "grade", "rate", "评", "打分")  # Every opt-out holds one.
_OPT_OUT = _Saying(
    words=r"(?:don['’]?t|do not|no need to)\s+(?:evaluate|score|grade|rate)"
    r"(?:\s+(?:this|it|that)\b|\W*$|[.,;])"
    r"|(?:skip|no|without)\s+(?:the\s+)?(?:skill\s+)?(?:eval(?:uation)?|scoring)(?:\s+(?:for this|this"
    r"|needed|please)|\W*$|[.,;])"
    r"|(?:leave|keep|exclude) (?:this|it)(?: \w+)? (?:out of|from) (?:the )?(?:eval|scor)"
    r"|(?:this|it)(?: run| one)? (?:shouldn['’]?t|should not|needn['’]?t"
    r"|doesn['’]?t need to) be (?:evaluated|scored|graded)",
    chinese=r"(?:不需要|不用|不要|无需|无须|不必|别|跳过|免|不做|不)(?:再|进行|做|自动)?(?:评测|评估|评分|打分|测评)"
    r"|(?:不用|不要|不必|无需|别)(?:给|对)(?:这|本)[次个]\S{0,4}?(?:评测|评估|评分|打分)|不(?:参与|计入|纳入)(?:评测|评估|评分)",
)
_CORRECTION = _Saying(
    opening=r"(?:(?:no|nope|wait|hmm+|oops)\W+)?(?:wrong|incorrect)\b"
    r"|(?:no|nope)[,.!].{0,40}\b(?:the old|still|missing|empty|unchanged)\b",
    words=r"(?:that|this|it|these|those)(?:['’]s| is| was| are| looks)\s+(?:all |still |just |completely )?"
    r"(?:wrong|incorrect|broken|not (?:right|correct|what|it\b|working|done|the))"
    r"|(?:that|this|it|still)\s+(?:didn['’]?t|did not|doesn['’]?t|does not|isn['’]?t|is not"
    r"|not)\s+(?:work|right|correct|what)"
    r"|not what i (?:asked|wanted|meant|said)|(?:that|it) (?:failed|should have been)\b"
    r"|still (?:fail|broken|wrong|(?:get|see)(?:t?ing)? (?:the|an?) (?:same|old|error))"
    r"|you\s+(?:\w+\s+){0,3}the wrong\b"
    r"|you (?:forgot|missed|broke|skipped|never|didn['’]?t(?! (?:need|have) to))\b"
    r"|(?:result|output|numbers?|totals?|report|file)s? (?:is|are) (?:wrong|incorrect|empty)"
    r"|(?:is|are|it['’]s) still (?:missing|empty|down|there|the old|showing|not)\b"
    r"|nothing (?:happened|changed|was \w+ed)\b|i (?:asked for|said|meant)\b[^.?!]{1,40}, not\b"
    r"|(?:redo|undo|revert) (?:it|that)\b"
    r"|(?:numbers|totals|figures) (?:don['’]?t (?:add up|match)|(?:are|look) off)",
    chinese=r"(?:还是|仍然|依然)(?:提示|显示|报|打不开|旧的|空的)|(?:根本|压根)就?没|结果是空的|(?<!有)没有?收到|算[少多]了|重新算|对不上|不是这个|我(?:说|要)的是.{1,20}不是"
    r"|(?<![对是])不对(?![外接称比齐应])|错了|搞错|弄错|做错|[搞弄][反混]了|不是我(?:想)?要的|没有?成功|还是(?:不行|没|报错|失败)|^不行|重做|你(?:漏|忘)了|没生效|有误",
)
_NEW_TOPIC = caseless(
    r"\b(?:unrelated|separately|(?:another|different|new) (?:question|topic))\b|另一个问题|换个话题|题外话"
)
_CONCESSION = caseless(
    r"\bmy (?:mistake|bad|error|fault)\b|\bi mis(?:read|understood|took)\b"
    r"|\b(?:sorry|apolog\w+)\b.{0,30}\b(?:you(?:['’]re| are) (?:\w+ )?(?:right|correct)|i \w+ the wrong"
    r"|i (?:forgot|missed|mixed|overlooked|should have))"
    r"|\byou(?:['’]re| are) (?:\w+ )?right\b.{0,30}\b(?:sorry|apolog|wrong|instead|by mistake|i (?:forgot"
    r"|missed))"
    r"|是我的?(?:错|疏忽|失误)|我.{0,6}(?:[搞弄看选用拿写算]错|理解错|[搞弄][反混])|(?:抱歉|对不起).{0,10}(?:说得对|确实|[搞弄用选]错|漏)"
)
_OWN_SLIP = caseless(r"我(?:刚才|刚刚|之前|自己)?(?:[说打记看写发搞弄]错了?)")
_CONFIRMATION = caseless(
    r"^\W*(?:(?:ok(?:ay)?|yes|yep|好的?|嗯)\W+)?(?:thanks|thank you|thx|perfect|great|excellent|awesome"
    r"|nice|lgtm|looks (?:good|right)"
    r"|(?:that|it) work(?:s|ed)|works\b|that['’]s (?:it|right|correct)|谢谢|多谢|感谢|可以了|没问题|很好"
    r"|完美|太好了|不错|对了|成功了|搞定|👍)"
)
_RESERVATION = caseless(r"\b(?:but|however|anyway|for trying)\b|但是|不过|可是")
_REQUEST = _Saying(
    words=r"(?:please|just) (?:confirm|provide|tell|specify|choose|paste|send|share|run)\b"
    r"|(?:let me know|tell me) (?:which|what|when|once|whether)"
    r"|(?:once|when) (?:you|that|it)\b.{0,60}\b(?:let me know|i['’]ll)",
    chinese=r"？|请(?:你|您)?(?:确认|提供|告诉|选择|指定|回复)",
)
_COURTESY = caseless(r"anything else|any other|else (?:can|I can)|还有(?:什么|其他|别的)|其他需要|还需要")
_ADMISSION = _Saying(
    words=r"(?:could ?n[o'’]t|can ?n?[o'’]t|unable to|was(?:n['’]t| not) able to|failed to"
    r"|did ?n[o'’]t manage to)\s+(?!find (?:any|a single))\w+"
    r"|(?:it|this|that|the \w+(?: \w+)?) (?:failed|crashed|keeps failing)\b",
    chinese=r"未能|无法|没能|失败|没有成功",
)
_CLAIM = _Saying(
    opening=r"(?:(?:all )?done|all (?:set|good)|success)\b",
    words=r"successfully\b|(?:all|every\w*)\b[^.,]{0,20}\b(?:green|passed|went (?:well|fine|through))\b"
    r"|(?:is|are|was|were|has been|have been) (?:now )?(?:done|complete|finished|\w+ed)\W*$",
    chinese=r"全部(?:完成|通过)|一切(?:正常|顺利)|已(?:经)?(?:完成|成功|生成|发布|部署|备份)|完成了|搞定",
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
    ends = {message[:500].lower(), message[-500:].lower()}
    return any(any(map(end.__contains__, _SCORING)) and _OPT_OUT.is_in(end) for end in ends)


def corrects(message: str) -> bool:
    return _CORRECTION.is_in(_OWN_SLIP.sub("", _NEW_TOPIC.split(message[:100])[0]))


def concedes(message: str, answer: str) -> bool:
    """The agent owns up to a mistake, which shows an objection however that was worded."""
    return bool(_CONCESSION.search(answer[:100])) and not _NEW_TOPIC.search(message[:100])


def confirms(message: str) -> bool:
    return bool(_CONFIRMATION.match(message[:100])) and not _RESERVATION.search(message[:100])


def reserves(answer: str) -> bool:
    return bool(_RESERVATION.search(answer[:300]))


def asks(answer: str) -> bool:
    """The agent needs something from the person. "Anything else?" is not that."""
    if not _questions(ending := answer[-300:]):
        return False
    sentences = re.split(r"(?<=[.!?。！？\n])", ending)
    return _questions("".join(sentence for sentence in sentences if not _COURTESY.search(sentence)))


def _questions(text: str) -> bool:
    return "?" in text or _REQUEST.is_in(text)


def admits_failure(answer: str) -> bool:
    return _ADMISSION.is_in(answer[:300])


def claims_success(answer: str) -> bool:
    return _CLAIM.is_in(answer[:300]) and not admits_failure(answer)


def mentions_skill(message: str, name: str) -> bool:
    return bool(_SKILL.search(message[:500])) or name in message[:500]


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
