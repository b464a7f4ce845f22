"""Makes transcript text fit to keep and to show. Secrets go before anything is cut or stored."""

import re
from functools import lru_cache

MASK = "[redacted]"
_LONGEST_SECRET = 200  # Of its start, this much is enough to recognise any.

_KEY_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?! [a-z]{1,15}[ .,]|[`\"'][\s.,)])"
    r"(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)"
    r"|(?<![A-Za-z0-9])(?:"
    r"(?:sk|pk|rk|xai|gsk|pplx|tvly)[-_](?=[\w-]{0,60}[0-9A-Z])[\w-]{16,}"
    r"|(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|hf_|npm_|pypi-|whsec_|dop_v1_|shpat_|r8_|ntn_|lin_api_"
    r"|hvs\.|dckr_pat_|GOCSPX-|AGE-SECRET-KEY-|sbp_|nvapi-|ATATT)(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}"
    r"|x(?:ox[abeprs]|app)-[\w-]{10,}"
    r"|(?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,}"
    r"|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|(?<![_-])eyJ(?:[\w-]{8,}+\.(?:[\w-]{8,}+\.[\w-]{8,}|eyJ[\w-]+)|[\w-]{150,}+\Z)"
    r"|(?:bot)?\d{8,12}:[\w-]{30,}"
    r")",
    re.ASCII,
)
# A value that only points at a secret ($TOKEN, <your key>, os.environ[...]) is kept: it explains a command.
_POINTER = (
    r"\$[{(]|\$(?-i:[A-Z_][A-Z_0-9]*+|[a-z_]++|\d)(?![\w$])|[<{\[(`*=]|%\w{1,40}%|%[s(]|os\.|process\."
    r"|(?:your|<your)[_ -]|(?:true|false|none|null|string|required|optional)\b"
    r"|(?-i:[a-z_.]{1,40}\([\w\"' ,.]{0,60}\))"
)
_VALUE = (
    rf"""(?P<value>(?!{_POINTER})(?:(?<=")[^"\s](?:[^"\n$<{{]{{0,300}}+)(?=")"""
    r"""|(?<=')[^'\s][^'\n]{0,300}+(?=')|[^\s"'`&;,，。；\\]{4,}))"""
)
_NAMES = (
    r"(?=[ackpst])(?:pass(?:word|wd|phrase)|(?<=[a-z_;])pwd|(?<=[_-])(?:pass|key)|secret|token|credentials?"
    r"""|(?:api ?|access|account|private|app)key|(?<=["_])auth)"""
    r"(?:[_-]?(?:key|id|value|base)){0,2}"
)
_ASSIGNED = r"""\\?["'*]{0,2}[ \t]{0,24}(?::=|=>|[=:：])(?:\*\*)?[ \t]{0,24}(?:(?<=\s)`|\\?["'])?"""
# Each label follows the words of which a text must hold one, since searching for those is far quicker.
_LABELS = (
    ("pass pwd key secret token credential auth", _NAMES + r"(?!:[-?+][$\w]{0,40}\})" + _ASSIGNED),
    (
        "pass token secret key",
        r"""--[a-z-]{0,20}(?:password|passwd|token|secret|(?:api|access|secret)-?key)[ \t]+["']?(?!-)""",
    ),
    (
        "-password -token -apikey securestring",
        r"""(?:\s-(?:password|token|apikey)|ConvertTo-SecureString(?: -String)?)[ \t]+["']?(?!-)""",
    ),
    ("password key token", r"""\b(?:password|api key|token) is:?[ \t]+["'`]?(?=\S{0,40}\d)"""),
    ("password secret", r"""(?:\blogin \S{1,60} password|_secret_access_key)[ \t]+["']?(?=\S{0,40}\d)"""),
    ("</", r"<(?:password|secret|token|apikey)>(?=[^\s<]{4,300}</)"),
    (
        "密 秘 口令 令牌",
        r"""(?:密码|口令|密钥|秘钥|令牌)[ \t]?(?:[:：=]|是|为)[:： \t]{0,3}["'`]?(?=[!-~])""",
    ),
    ("auth", r"""authorization["']?:[ \t]{0,3}["']?(?:(?:bearer|basic|token|bot)[ \t]+)?+"""),
    ("bearer", r"""\bbearer[ \t]+(?=[\w.~+/-]{16})"""),
    ("mysql mariadb", r"""\b(?:mysql|mariadb)\w{0,8}\s[^\n|;&]{0,200}?(?<=\s)(?-i:-p)["']?"""),
    (
        "sshpass redis-cli login",
        r"\b(?:sshpass[ \t]+-p|redis-cli\s[^\n|;&]{0,100}?(?<=\s)-a"
        r"""|(?:docker|podman|az|registry) login\s[^\n|;&]{0,100}?(?<=\s)-p)[ \t]+["']?""",
    ),
    ("-u", r"""\s(?:-u|--user)[ \t=]["']?(?!\d{1,6}:\d{1,6}\b)[\w.@-]{1,60}:"""),
    ("hook", r"""(?:hooks\.slack\.com/services|/api/webhooks|/bot/v2/hook)/"""),
    ("key= sig", r"""[?&](?:key|sig|sign|(?:x-amz-|x-goog-)?signature)="""),
)
_COOKIES = r"""cookie:[ \t]{0,3}(?P<value>(?![$<{\[])[^\s"'`;]{4,}(?:; ?[\w.-]+=[^\s"'`;]*)*)"""
_RULES = (*((clues.split(), label + _VALUE) for clues, label in _LABELS), (["cookie"], _COOKIES))
_CLUES = {clue for clues, _ in _RULES for clue in clues}
_KEY_LIKE = re.compile(r"[A-Za-z0-9_-]{16}|-----BEGIN|eyJ|xox|xapp")
_IN_URL = re.compile(
    r"(?<=://)(?:([^\s/:@\[]{0,100}:)(?![$<{])[^\s/]{1,2000}|(?=[a-zA-Z_-]{0,99}\d)[\w-]{20,2000})"
    r"(?:(?=@)|(?<=[^\s/]{150})\Z)"
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")


def redact(text: str) -> str:
    """Mask keys of known shapes, and values that stand after a label such as `password=`."""
    if _KEY_LIKE.search(text):
        text = _KEY_SHAPES.sub(MASK, text)
    if "://" in text:
        text = _IN_URL.sub(rf"\1{MASK}", text)
    lowered = text.lower()
    present = {clue for clue in _CLUES if clue in lowered}
    for clues, pattern in _RULES if present else ():
        if not present.isdisjoint(clues):
            text = re.sub(pattern, _mask_value, text, flags=re.IGNORECASE)
    return text


def _mask_value(found: re.Match[str]) -> str:
    return found[0][: found.start("value") - found.start()] + MASK


def redact_echoes(text: str, command: str) -> str:
    """Mask what is a secret in a command, where its output repeats it with no label."""
    masked = redact(command := command[:2000])
    for word in re.findall(r"""[^\s"'=:@]{6,}""", command) if masked != command else ():
        if word not in masked:
            text = text.replace(word.removeprefix("-p"), MASK)
    return text


def printable(text: str) -> str:
    """Drop terminal escapes, control characters and direction overrides."""
    return _CONTROLS.sub("", _COLOURS.sub("", text))


def excerpt(text: str, limit: int = 160) -> str:
    """One safe line of at most `limit` characters."""
    return _excerpt(text[: limit + _LONGEST_SECRET], limit)


@lru_cache(maxsize=4096)  # A skill's steps and commands come up in every use.
def _excerpt(start: str, limit: int) -> str:
    words = redact(start if start.isprintable() else printable(start)).split()
    # A last word that was cut may be a secret that no longer looks like one.
    line = " ".join(words[:-1] if len(start) == limit + _LONGEST_SECRET and len(words) > 1 else words)
    return line if len(line) <= limit else line[: limit - 1] + "…"
