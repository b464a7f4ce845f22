"""PowerShell's cmdlets and cmd's built-in commands, as the POSIX commands that do the same."""

import re

Arguments = list[tuple[str, ...]]  # An argument is several values where commas join them.
Named = dict[str, list[str]]

WRITES = ">"  # In place of a program: the operand is a file that is written.
_SPELLINGS = {
    "cd": "set-location sl chdir",
    "pushd": "push-location",
    "popd": "pop-location",
    "pwd": "get-location gl",
    "cat": "get-content gc type import-csv",
    "ls": "get-childitem gci dir",
    "stat": "get-item gi",
    "grep": "select-string sls findstr",
    "rm": "remove-item ri del erase rd rmdir",
    "cp": "copy-item cpi copy xcopy robocopy",
    "mv": "move-item mi move rename-item rni ren",
    "touch": "new-item ni",
    "mkdir": "md",
    "test": "test-path",
    "which": "get-command gcm",
    "realpath": "resolve-path rvpa convert-path",
    "dirname": "split-path",
    "curl": "invoke-webrequest iwr invoke-restmethod irm",
    "zip": "compress-archive",
    "unzip": "expand-archive",
    "sha256sum": "get-filehash",
    "diff": "compare-object compare fc",
    "sort": "sort-object",
    "uniq": "get-unique group-object group",
    "wc": "measure-object measure",
    "tee": "tee-object",
    "echo": "write-output write write-host write-warning write-error write-verbose",
    "date": "get-date",
    "ps": "get-process gps tasklist",
    "kill": "stop-process spps taskkill",
    "sleep": "start-sleep",
    "sh": "invoke-expression iex",
    "set": "chcp setlocal endlocal cls set-variable set-strictmode set-executionpolicy import-module "
    "add-type new-object join-path write-progress",
    WRITES: "set-content add-content ac out-file clear-content export-csv",
    "Select-Object": "select",
    "Where-Object": "where ?",
    "Foreach-Object": "foreach %",
    "Start-Process": "start saps",
    "Format-Table": "ft",
    "Format-List": "fl",
    "Out-String": "",
    "Out-Null": "",
    "Convertto-Json": "",
    "Convertfrom-Json": "",
}
PROGRAMS = {name: to for to, listed in _SPELLINGS.items() for name in (*listed.split(), to.lower())}
_SWITCHES = (
    "recurse force raw file directory hidden whatif confirm verbose append nonewline passthru wait unique "
    "simplematch casesensitive notmatch allmatches quiet list usebasicparsing nonewwindow descending autosize"
)
_VALUED = (
    "path literalpath filepath destination destinationpath newname pattern filter include itemtype type name "
    "value target uri outfile method body infile form totalcount head first tail last skip argumentlist "
    "encoding erroraction"
)
_KNOWN = (*_SWITCHES.split(), *_VALUED.split())
_OPERANDS = ("uri", "pattern", "path", "literalpath", "filepath", "", "filter", "include", "name")
_PARAMETER = re.compile(r"-([A-Za-z]\w*)(?::(.*))?")
_CMD_SWITCH = re.compile(r"/[A-Za-z?]{1,3}(?::.*)?")
_CMD_FLAGS = {"/s": "-r", "/e": "-r", "/mir": "-r", "/q": "-f", "/f": "-f"}
_FILE_FLAGS = {"recurse": "-r", "force": "-f", "whatif": "--dry-run"}
_CMDLET = re.compile(r"[A-Z][A-Za-z]+-[A-Z][A-Za-z0-9]+")


def is_cmdlet(name: str) -> bool:
    return "-" in name and (name.lower() in PROGRAMS or bool(_CMDLET.fullmatch(name)))


def posix_form(name: str, arguments: Arguments) -> list[str]:
    """A cmdlet with no counterpart keeps its name, in title case. Other programs are left as they are."""
    words = [",".join(values) for values in arguments]
    typed = name.lower()
    if _looks_up_program(typed, words):
        return ["which", *words]
    if typed == "cd" and len(words) > 1 and words[0].lower() == "/d":
        return ["cd", *words[1:]]
    program = PROGRAMS.get(typed, name.title() if is_cmdlet(name) else "")
    # `rm` and `curl` may be aliases or the real programs, and only the parameters tell.
    is_posix = program == typed and not any(map(_is_known_parameter, words))
    if not program or is_posix:
        return [name, *words]
    if "-" not in typed and any(map(_CMD_SWITCH.fullmatch, words)):
        return _from_cmd(program, words)
    return _translated(program, _bound(arguments))


def _looks_up_program(typed: str, words: list[str]) -> bool:
    """`where git` is cmd's `which`. Before anything but a bare name, `where` is PowerShell's filter."""
    return typed in ("where", "where.exe") and bool(words and re.fullmatch(r"[a-z][\w.-]*", words[0]))


def _is_known_parameter(word: str) -> bool:
    return word.startswith("-") and word[1:].lower() in _KNOWN


def _from_cmd(program: str, words: list[str]) -> list[str]:
    """Of cmd's switches, only those that make a removal or a copy recursive or forced are kept."""
    operands = [word for word in words if not _CMD_SWITCH.fullmatch(word)]
    if program not in ("rm", "cp"):
        return [program, *operands]
    flags = [_CMD_FLAGS[word] for word in map(str.lower, words) if word in _CMD_FLAGS]
    return [program, *flags, *operands]


def _bound(arguments: Arguments) -> Named:
    """Values by their parameter's full name; positional ones are under the empty name."""
    named: Named = {}
    waiting = ""  # The parameter that takes the next argument.
    for values in arguments:
        parameter = _PARAMETER.fullmatch(values[0])
        if not parameter:
            named.setdefault(waiting, []).extend(values)
            waiting = ""
            continue
        name, attached = _full_name(parameter[1].lower()), parameter[2]
        named[name] = [attached] if attached else []
        waiting = "" if attached or name in _SWITCHES.split() else name
    return named


def _full_name(given: str) -> str:
    """PowerShell takes any start of a parameter's name."""
    if given in _KNOWN:
        return given
    return next((name for name in _KNOWN if name.startswith(given)), given)


def _values(named: Named, *parameters: str) -> list[str]:
    return [value for parameter in parameters for value in named.get(parameter, ())]


def _translated(program: str, named: Named) -> list[str]:
    operands = _values(named, *_OPERANDS)
    target = _values(named, "destination", "destinationpath", "newname")
    match program:
        case "cat" | "Select-Object" if excerpting := _head_or_tail(named):
            return [*excerpting, *operands]
        case "ls" if "recurse" in named:
            return ["find", *operands]
        case "rm" | "cp" | "mv":
            flags = [flag for switch, flag in _FILE_FLAGS.items() if switch in named]
            return [program, *flags, *operands, *target]
        case "touch":
            return _new_item(named)
        case "zip":
            return [program, *target, *operands] if target else [program, *reversed(operands)]
        case "curl":
            return _web_request(named, operands)
        case "Start-Process" if operands:
            rest = " ".join([*operands[1:], *named.get("argumentlist", ())])
            return [operands[0], *rest.replace('"', "").split()]
        case ">":
            return [program, *operands[:1]]
        case _ if "-" in program:
            return _without_counterpart(program, named)
    return [program, *operands, *target]


def _without_counterpart(cmdlet: str, named: Named) -> list[str]:
    """Its parameters become long options, so that they are compared whole."""
    flags = [f"--{name}" for name in named if name not in _OPERANDS]
    if "whatif" in named:
        flags.append("--dry-run")
    return [cmdlet, *flags, *_values(named, *named)]


def _head_or_tail(named: Named) -> list[str]:
    """Empty unless only some of the lines are asked for."""
    if count := _values(named, "totalcount", "head", "first"):
        return ["head", "-n", *count]
    if count := _values(named, "tail", "last", "skip"):
        return ["tail", "-n", *count]
    return []


def _web_request(named: Named, operands: list[str]) -> list[str]:
    words = ["curl"]
    method = "".join(named.get("method", ())).upper()
    if method not in ("", "GET"):
        words += ["-X", method]
    words += operands
    for parameter, flag in (("outfile", "-o"), ("body", "-d"), ("infile", "-T"), ("form", "-F")):
        for value in named.get(parameter, ()):
            words += [flag, value]
    return words


def _new_item(named: Named) -> list[str]:
    kind = "".join(_values(named, "itemtype", "type")).lower()
    paths = _values(named, "path", "")
    if "name" in named:
        paths = ["/".join([*paths[:1], *named["name"]])]
    if kind.startswith("d"):
        return ["mkdir", "-p", *paths]
    if kind.startswith(("s", "j", "h")):
        return ["ln", "-s", *_values(named, "target", "value"), *paths]
    return [WRITES if "value" in named else "touch", *paths]
