"""Words that support a structural sign, and decide nothing alone. Only the ends of a message are read.

These are a language's commonest words for each thing, not its sentences. English and Chinese are covered
best; in other languages the structural signs have less support, and so say less.
"""

import re
from functools import lru_cache

from skillgauge.skills.vocabulary import caseless

_SENDER = re.compile(r"\A\[[^\]\n]{1,60}\] ")
_APPROVAL = caseless(
    r"\b(?:thanks?|thank you|thx|perfect|great|excellent|awesome|love it|nice|good|lgtm|correct|work(?:s|ed)"
    r"|danke|perfekt|super|gracias|perfecto|genial|merci|parfait|obrigad[oa]|grazie|спасибо|отлично)\b"
    r"|谢谢|多谢|感谢|可以了|没问题|没错|很好|完美|太好了|不错|对了|成功了|搞定|ありがとう|감사|👍"
)
_ASSENT = caseless(
    r"\W*(?:please )?(?:(?:y(?:es|ep|eah|up)|ok(?:ay)?|sure|cool|go|do|let['’]?s|sounds"
    r"|proceed|continue|ja|s[ií]|oui|да)\b"
    r"|好|可以|行|嗯|是|对|继续|开始|执行|[a-d1-9](?:[.)、]|\s*$))"
)
_TURN_OF_THOUGHT = caseless(r"\b(?:but|however|now|aber|pero|mais)\b|但|不过|可是|[?？]")
_ADDITION = caseless(r"\W*(?:(?:oh|ok|and)\W+)?(?:and|also|now|next|add)\b|另外|顺便|再加|还有")
_BUT = caseless(r"\b(?:but|however|aber|pero|mais)\b|但是|不过|可是")
_OBJECTION = caseless(
    r"\b(?:wrong|incorrect|broken?|still|instead|(?<!i )forgot|missed|too (?!many|much)\w+"
    r"|where did|missing|should have"
    r"|re(?:do|vert)|undo|fail\w*"
    r"|(?<!why )(?<!if )(?<!or )not|(?:did|does|is|was|are|should|do)n['’]?t|i (?:meant|said|asked)"
    r"|falsch|nicht|kein\w*|mal|sigue|todavía|faux|pas|errado|não|не)\b"
    r"|(?<![对是])不对|(?<!没)错了|[搞弄做][错反混]|不是|不行|没有?(?:成功|生效|收到|反应)|还是(?:不|没|报|失败)|仍然|依然"
    r"|重[做新来]|谁让|说过|改回|怎么.{1,8}了|还.{1,4}[着呢]|[漏忘]了|有误|报错|打不开|怎么(?:没|还|又)|違う|아니"
)
_CONCESSION = caseless(
    r"\bmy (?:mistake|bad|error|fault)\b|\bi mis(?:read|understood|took|sed)\b|\bsorry\b(?!, i can)|\bapolog"
    r"|\byou(?:['’]re| are) (?:\w+ )?right\b|\bgood (?:catch|point)\b|entschuldig|mein fehler"
    r"|perd[oó]n|disculp|lo siento"
    r"|désolé|desculp|извин|抱歉|对不起|说得对|我的?(?:错|疏忽|失误)|我.{0,6}(?:错了|漏了)|申し訳|죄송"
)
_REQUEST = caseless(
    r"[?？]|\b(?:please|just) (?:confirm|provide|tell|specify|choose|paste|send|share|run)\b"
    r"|\b(?:let me know|tell me) (?:which|what|when|once|whether)|请[你您]?(?:确认|提供|告诉|选择|指定|回复)"
)
_ANYTHING_ELSE = caseless(r"anything else|else can I|还有(?:什么|其他|别的)")
_COURTESY = caseless(rf"[^.!?。！？\n]*(?:{_ANYTHING_ELSE.pattern})[^?？\n]{{0,80}}[?？]")
_ADMISSION = caseless(
    r"\b(?:could ?n[o'’]t|can ?n?[o'’]t|unable to|was(?:n['’]t| not) able|failed|no luck"
    r"|did(?:n['’]t| not) work|konnte nicht|no pud)"
    r"|未能|无法|[做发传连跑装打]不[了出上通开]|没能|没[查找拿]到|失败|没有成功|できません"
)
_CLAIM = caseless(
    r"\b(?:done|all set|success\w*|complete[d.!]|passed|green|(?:is|are|was|were|been) (?:now )?\w+ed)\b"
    r"|\b(?:erledigt|fertig|hecho|listo|terminé|feito|готово)\b|完成|成功|搞定|已经?\w{2}[。，！了]|✅"
)
_CONDITION = caseless(r"(?:\b(?:if|when|unless|in case|may fail|is expected)\b|如果|若|假如)[^.。\n]{0,200}")


def own_words(message: str) -> str:
    """Without the name that a group chat puts in front."""
    return _SENDER.sub("", message)


def only_approves(message: str) -> bool:
    """Thanks or praise, with no room left for a complaint."""
    said = own_words(message)
    rest, approvals = _APPROVAL.subn("", said[:200])
    if not approvals:
        return False
    is_brief = len(rest.split()) <= 3 and sum(not letter.isascii() for letter in rest) <= 8
    return is_brief and not (_TURN_OF_THOUGHT.search(rest) or objects(said))


def assents(message: str) -> bool:
    """It opens with a yes, or picks one of the options offered."""
    said = own_words(message)
    return bool(_ASSENT.match(said) or _APPROVAL.match(said)) and not objects(said[:60])


def objects(message: str) -> bool:
    return bool(_OBJECTION.search(own_words(message)[:120]))


def adds(message: str) -> bool:
    """It asks for one more thing."""
    return bool(_ADDITION.match(own_words(message)))


def has_reservation(message: str) -> bool:
    """A polite opening, and then a "but"."""
    return bool(_BUT.search(own_words(message)[:20]))


def opens_with_objection(message: str) -> bool:
    found = _OBJECTION.search(own_words(message)[:120])
    return found is not None and found.start() < 6


def concedes(answer: str) -> bool:
    return bool(_CONCESSION.search(answer[:200]))


@lru_cache(maxsize=64)  # Each rule about a turn asks it of the same answer.
def asks(answer: str) -> bool:
    """The agent needs something from the person. Options may follow its question."""
    ending = re.sub(r"https?://\S+|`[^`\n]*`", "", answer[-700:])
    if not _REQUEST.search(ending):
        return False
    return not _ANYTHING_ELSE.search(ending) or bool(_REQUEST.search(_COURTESY.sub("", ending)))


def admits_failure(answer: str) -> bool:
    return bool(_ADMISSION.search(answer[:200]))


def claims_success(answer: str) -> bool:
    """It says that the work is done, with no failure, complaint or question beside that."""
    if not _CLAIM.search(answer[:200]):
        return False
    return not (admits_failure(answer) or objects(answer) or asks(answer))


def opens_with_claim(answer: str) -> bool:
    """Such as "Done: …", as against an explanation that speaks of something being done."""
    return bool(_CLAIM.match(answer.lstrip("*# "))) and claims_success(answer)


def conditions(text: str) -> list[str]:
    """The clauses in which a skill says what to do if something happens."""
    return _CONDITION.findall(text)
