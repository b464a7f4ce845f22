"""Finds secrets in text in four ways: by their shape, their name, their place in a command, or a sentence.

The list of shapes is our own, and `quoting` masks whatever else looks generated: detect-secrets has had no
release since 2024, and the Python binding of the gitleaks rules is a third party's 56 MB binary.
"""

import re
from collections.abc import Iterator
from functools import partial

from skillgauge.redact.clues import Search, Searches, Secret, compiled
from skillgauge.redact.names import Label, label_of

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?! [a-z]{1,15}[ .,]|[`\"'][\s.,)])"
    r"(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)"
)
_KEY_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:"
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
_LONG_WORD = re.compile(r"(?<![\w.:-])[\w.:-]{15,}", re.ASCII)

_LINE_NUMBER = r"(?<=:)\d{1,6}:"  # As `grep -n` prints one after a file's name.
# A value that only points at a secret ($TOKEN, <your key>, os.environ[...]) is kept: it explains a command.
_POINTER = (
    r"\$[{(]|\$(?-i:[A-Z_][A-Z_0-9]*+|[a-z_]++|\d|env:\w+)(?![\w$])|%\w{1,40}%|%[s(]|os\.|process\."
    rf"|[<>{{\[(`*=…]|(?<=:)[-?+][$\w]{{0,40}}\}}|your[_ -]|{_LINE_NUMBER}"
    r"|(?:true|false|none|null|nil|undefined|string|required|optional|missing|expired|invalid|unset|empty)\b"
    r"|[a-z_.]{1,60}(?:<[a-z]|\((?:[\w\"' ,.]{0,60}[(){]|[a-z.]*,?\Z))"
)
_VALUE = (
    rf"""(?P<value>(?!{_POINTER})(?:(?<=")[^"\s](?:[^"\n$<{{\\]{{0,300}}+)(?=\\?")"""
    r"""|(?<=')[^'\s][^'\n]{0,300}+(?=')"""
    r"""|(?:(?![&;,](?:[\s&"']|\Z|[\w ]{1,40}=))[^\s"'`，。；、）\\]){4,}))"""
)
_OPENING = r"""(?:\\?["'])?"""
_SCHEME = r"(?:(?:bearer|basic|token|bot)[ \t]+)?+"
_NAME = r"(?<![\w.-])(?!(?-i:PASS): )(?P<name>[\w.-]{1,80}+(?: (?:key|secret|token)\b)?)"
_ASSIGNED = r"""\\?["'*`\]]{0,3}[ \t]{0,24}(?::=|=>|[=:：])(?:\*\*)?[ \t]{0,24}"""
_NAME_CLUES = "pass pw key secret token credential auth psk"
_COMMON_WORD = r"(?:(?<=token)s|(?<=pass)(?:ed|es|ing)|(?<=auth)or)\b"
_REST_OF_NAME = rf"(?!{_COMMON_WORD})[\w.-]{{0,80}}+"
# Each form of a name, after what follows a clue in it.
_NAMED = (
    (
        rf"{_REST_OF_NAME}{_ASSIGNED}(?!{_LINE_NUMBER})",
        rf"{_NAME}{_ASSIGNED}(?:(?<=\s)`|\\?[\"'])?{_SCHEME}",
    ),
    (rf"{_REST_OF_NAME}[ \t]", rf"-(?<![\w-]-)-?(?P<name>[a-z][\w-]{{1,40}}+)[ \t]+{_OPENING}(?!-)"),
    (rf"{_REST_OF_NAME}>", r"<(?P<name>[\w.-]{1,40})>(?=[^\s<]{4,300}</)"),
    (
        rf"""{_REST_OF_NAME}\\?["'],[ \t]?\\?["']""",
        rf"""\([ \t]?\\?["'](?P<name>[\w.-]{{1,60}})\\?["'],[ \t]?\\?["']{_SCHEME}""",
    ),
)
_SETTING = (
    r"\b(?:setx?|setenv)[ \t]+(?:--?\w+[ \t]+)?"
    rf"(?P<name>(?=\S{{0,60}}[_.:-])[\w.:/-]{{1,60}})[ \t]+{_OPENING}"
)

_SAME_COMMAND = r"\s[^\n|;&]{0,200}?(?<=\s)"
_READS_A_PASSWORD = (
    r"(?:sudo(?:\s+-\S+(?:\s+\w+)?)*?\s+(?-i:-[a-zA-Z]*S)|su\s|(?:sudo\s+)?(?:\w*passwd|kinit|cryptsetup)\b"
    r"|[^\n|;&]{0,200}?--(?:(?:pass|token|secret)[a-z]{0,6}-(?:stdin|fd)|with-token)\b)"
)
_BEARER = r"\bbearer[ \t]+(?=[\w.~+/-]{16})"
# Each place in a command, after its clues and what follows them.
_PLACES = (
    (
        "echo printf",
        r"[^\n|]{1,400}+\|",
        r"""\b(?:echo|printf)(?:[ \t]+(?:-[neE]+|["']%s(?:\\n)?["']))*[ \t]+"""
        rf"(?=[^\n|]{{1,300}}\|\s*{_READS_A_PASSWORD}){_OPENING}(?:\w{{1,32}}:)?+",
    ),
    ("<<<", "", rf"(?<![\w-])(?={_READS_A_PASSWORD})[^\n|;&<]{{1,200}}<<<[ \t]*{_OPENING}"),
    ("identified", "", r"""\bidentified(?: with \w+)? (?:by|as)(?: password)?\s+(?:\\?["']|(?=\S*[\d;]))"""),
    ("password", "", r"""\bpassword(?: for \S{1,80} =)?[ (]\\?["'](?=[^\s"']{4,300}["'])"""),
    ("requirepass", "", rf"\brequirepass[ \t]+{_OPENING}"),
    ("securestring", "", rf"ConvertTo-SecureString(?: -String)?[ \t]+{_OPENING}(?!-)"),
    (
        "mysql mariadb 7z rar",
        rf"\w{{0,8}}{_SAME_COMMAND}-p",
        rf"\b(?:mysql\w{{0,8}}|mariadb|7za?|(?:un)?rar){_SAME_COMMAND}(?-i:-p){_OPENING}",
    ),
    (
        "sshpass mongo login",
        rf"\w{{0,8}}{_SAME_COMMAND}-p",
        rf"\b(?:sshpass|mongo\w{{0,8}}|login){_SAME_COMMAND}(?-i:-p)[ \t]*{_OPENING}",
    ),
    ("zip sqlcmd", "", rf"\b(?:(?:un)?zip|sqlcmd){_SAME_COMMAND}(?-i:-P)[ \t]*{_OPENING}"),
    ("redis-cli", "", rf"\bredis-cli{_SAME_COMMAND}(?:-a|auth)[ \t]+{_OPENING}"),
    ("-u", r"(?<=[\s-]-u)", r"""\s(?:-u|--user)[ \t=]?["']?(?!\d{1,6}:\d{1,6}\b)[\w.@-]{1,60}[:%](?!//)"""),
    ("hook", r"s?[./]", r"(?:hooks\.slack\.com/services|/api/webhooks|/bot/v2/hook)/(?=\S{16})"),
    ("key= sig= sign= signature=", "", r"[?&](?:key|sig|sign|(?:x-amz-|x-goog-)?signature)="),
)
_COOKIES = r"""cookie:[ \t]{0,3}(?P<value>(?![$<{\[])[^\s"'`;]{4,}(?:; ?[\w.-]+=[^\s"'`;]*)*)"""
# A password runs to the last @ of the word, whatever it holds. `host:8080/a@b` has a port and no password.
_IN_URL = (
    r"""(?<=://)(?:[^\s/:@\["']{0,100}:(?![$<{\[]|\d{1,5}(?:[/?#]|\Z))"""
    r"|(?=[a-z_-]{0,99}\d)(?=[\w-]{20,2000}@))"
    r"""(?P<value>[^\s"'`]{1,2000}(?=@)|[^\s/]{150,2000}\Z)"""
)
_IN_SENTENCE = (
    r"(?:(?<![\w/.-])(?:pass(?:word|wd|phrase|code)|pwd?|(?:api|access|secret)[ _-]?key|token|secret)"
    r"(?![a-z_/.-])"
    r"(?P<between>(?: (?:for|of|on|to) [\w@.' -]{1,40}?)?(?: (?:is|was|to)\b|[:：=]))?"
    r"|(?:密码|口令|密钥|秘钥|令牌|授权码)(?P<chinese_between>[一-鿿]{0,4}?[是为成]|[ ]?[:：=])?)"
    rf"""[:：,， \t]{{0,3}}(?P<quote>["'`“‘「])?(?P<value>(?!{_POINTER})[!#-&(-Z^_a-~]{{4,300}})"""
)
# The sentence goes on to announce a value, or one follows that is no plain word.
_REST_OF_SENTENCE = (
    r"(?:word|wd|phrase|code|d)?(?![a-z_/.-])"
    r"""(?: (?:for|of|on|to|is|was)\b|[:：=]|[:：,， \t]{0,3}["'`“‘「]?[!-~]{0,300}?[\d!@#$%^&+~?*])"""
)
_WORDS = re.compile(r"[A-Za-z_][A-Za-z_.-]*[?!,.:;)\]}]*")
_RUN = re.compile(r"[A-Za-z0-9]{10,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_COMMIT_HASH = re.compile(r"[0-9a-f]{40}")


def find_secrets(text: str) -> Iterator[Secret]:
    """In no order, and they may overlap."""
    if "PRIVATE KEY" in text:
        yield from (Secret(*found.span()) for found in _PRIVATE_KEY.finditer(text))
    for word in _LONG_WORD.finditer(text):
        if not word[0].islower() or any(map(str.isdigit, word[0])):
            yield from (Secret(*found.span()) for found in _KEY_SHAPES.finditer(text, *word.span()))
    yield from find_labelled(text)


def find_labelled(text: str) -> Iterator[Secret]:
    """Those that something beside them marks as secrets, and that would not be known standing alone."""
    return _ANYWHERE.run(text)


def find_printed(output: str) -> Iterator[Secret]:
    """The labelled ones in the output of a program, which prints settings and addresses and runs nothing."""
    return _IN_OUTPUT.run(output)


def _placed(pattern: str, line: str) -> Iterator[Secret]:
    return (Secret(*found.span("value")) for found in compiled(pattern).finditer(line))


def _named(form: str, line: str) -> Iterator[Secret]:
    """The name is read first and the value only after it, so that `a=password=b` hides no name in a value."""
    for name in compiled(form).finditer(line):
        label = label_of(name["name"])
        found = compiled(_VALUE).match(line, name.end()) if label else None
        if label and found and _fits(label, found["value"]):
            yield Secret(*found.span(), sure=label == "password" or not _WORDS.fullmatch(found["value"]))


def _set_by_command(line: str) -> Iterator[Secret]:
    if "set" in line.lower():
        yield from _named(_SETTING, line)


def _fits(label: Label, value: str) -> bool:
    """Whether this can be the secret that such a name announces, and is not just another name or a count."""
    if _WORDS.fullmatch(value) and label_of(value.rstrip("?!,.:;)]}")):
        return value.lower() == "secret"
    if label != "password" and value.startswith(("http://", "https://")):
        return False
    if label == "key":
        return is_opaque(value) and len(value) >= 8 and not _is_path(value)
    return label == "password" or not (value.isdigit() and len(value) < 12)


def _in_sentences(line: str) -> Iterator[Secret]:
    """Most words after "password" are the rest of the sentence, so the value has to stand out."""
    for found in compiled(_IN_SENTENCE).finditer(line):
        value = found["value"].rstrip(".,;:)*")
        if len(value) < 4 or _is_path(value) or label_of(value):
            continue
        is_chinese = not found[0].isascii()
        stands_out = _stands_out(value, is_password=is_chinese or found[0].lower().startswith("p"))
        if stands_out or _is_announced(found):
            start = found.start("value")
            yield Secret(start, start + len(value), sure=stands_out or is_chinese or bool(found["quote"]))


def _stands_out(value: str, *, is_password: bool) -> bool:
    """A password may be short, or a number. A key is neither."""
    if is_password:
        return value.isdigit() or (is_opaque(value) and len(value) >= 6)
    return is_opaque(value) and len(value) >= 12


def _is_announced(found: re.Match[str]) -> bool:
    """As by `密码是`, by "is" and a quote, or by a colon with nothing else after it."""
    ends_line = ":" in found[0] and not found.string[found.end() :].strip()
    return bool(found["chinese_between"] or (found["between"] and (found["quote"] or ends_line)))


def _is_path(value: str) -> bool:
    return value.startswith(("/", "./", "../", "~/", "http://", "https://"))


def is_opaque(word: str) -> bool:
    """Letters mixed with digits, or with signs that no name holds: it is neither a word nor a number."""
    has_letter = any(map(str.isalpha, word))
    return has_letter and bool(re.search(r"\d|[!@#$%^&+~?].|\w\*\w|\w!$", word))


def looks_random(word: str) -> bool:
    """Some stretch of it changes between cases and digits too often to have been spelt by a person."""
    for run in _RUN.findall(word):
        one_case = run.islower() or run.isupper()
        if run.isalpha() or run.isdigit() or (one_case and (len(run) < 24 or _COMMIT_HASH.fullmatch(run))):
            continue
        if len(run) < (4 if one_case else 2.5) * len(_SYLLABLE.findall(run)):
            return True
    return False


_SETTINGS_AND_ADDRESSES = (
    *(Search(_NAME_CLUES, then, partial(_named, form)) for then, form in _NAMED),
    Search(_NAME_CLUES, rf"(?!{_COMMON_WORD})[\w.:/-]{{0,60}}+[ \t]", _set_by_command),
    Search("pass pw key token secret", _REST_OF_SENTENCE, _in_sentences),
    Search("密 秘 令 授", "[码钥牌权]|(?<=口令)", _in_sentences),
    Search("bearer", "", partial(_placed, _BEARER + _VALUE)),
    Search("://", r"\S{1,2101}@|\S{150}", partial(_placed, _IN_URL)),
)
_IN_OUTPUT = Searches(*_SETTINGS_AND_ADDRESSES)
_ANYWHERE = Searches(
    *_SETTINGS_AND_ADDRESSES,
    *(Search(clues, then, partial(_placed, place + _VALUE)) for clues, then, place in _PLACES),
    Search("cookie", ":", partial(_placed, _COOKIES)),
)
