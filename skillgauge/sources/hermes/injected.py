"""Takes the skills that Hermes put into a message apart from the request that came with them."""

import re
from typing import NamedTuple

from skillgauge.session import Load, Route
from skillgauge.skills.document import front_matter, split_name

TAG = r"\[(?:IMPORTANT|SYSTEM): "
MARKER = re.compile(
    rf'^(?:{TAG}The user has invoked the "(?P<slash>[^"\n]+)" skill, indicating'
    rf'|{TAG}The "(?P<auto>[^"\n]+)" skill is auto-loaded'
    r'|\[Loaded as part of the (?:stacked skill invocation "(?P<bundle>[^"\n]+)"|"[^"\n]+" skill bundle))'
    r"[^\n]*\]\r?$",
    re.MULTILINE,
)
_MISSING = re.compile(
    r"^(?:\[.*could not be found and were skipped|Skills missing \(skipped\)): (.+?)(?:\. |$)", re.M
)
_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_AFTER_TEXT = re.compile(
    rf"\n\n(?:\[(?:Skill directory|Skill setup note|Runtime note): |\[Skill config \("
    rf"|{TAG}You are running as)"
)
_SKILL_NOTES = re.compile(
    r"\A(?:\n\n(?:\[Skill config \(.*?\n\]"
    r"|(?:\[(?:Skill directory|Skill setup note|This skill has supporting files):|Load any of these with )"
    r".*?(?=\n\n|\Z)))+",
    re.DOTALL,
)
_FOLDER = re.compile(r"^\[Skill directory: (.+)\]\r?$", re.MULTILINE)
_BUNDLED = re.compile(r"^Skills loaded: (.+)$", re.MULTILINE)


class _Block(NamedTuple):
    """One skill: the line that announces it, its text, and what Hermes wrote after it."""

    marker: re.Match[str]
    text: str
    notes: str


def split_injected(content: str, *, cron: bool) -> tuple[list[Load], str]:
    """The skills, also those that were not found, and the request."""
    content, _, request = content.partition(_INSTRUCTION)
    blocks = _blocks(content)
    header = content[: blocks[0].marker.start()] if blocks else content
    listed = _BUNDLED.search(header)
    bundled = listed[1].split(", ") if listed else []
    loads = [
        _load(block, bundled[position] if position < len(bundled) else "", cron=cron)
        for position, block in enumerate(blocks)
    ]
    request = request or _request_elsewhere(header, blocks, cron=cron)
    return loads + _missing(header, cron=cron), request.partition("\n\n[Runtime note: ")[0]


def _blocks(content: str) -> list[_Block]:
    markers = list(MARKER.finditer(content))
    ends = [*(marker.start() for marker in markers[1:]), len(content)]
    blocks = []
    for marker, end in zip(markers, ends, strict=False):
        after = _AFTER_TEXT.search(content, marker.end(), end)
        text_end = after.start() if after else end
        blocks.append(_Block(marker, content[marker.end() : text_end].strip(), content[text_end:end]))
    return blocks


def _load(block: _Block, listed_as: str, *, cron: bool) -> Load:
    """A bundle's markers name no skill, so its header does. The name in the front matter outranks both."""
    marker = block.marker
    group, name = split_name(marker[marker.lastgroup] if marker.lastgroup else listed_as)
    declared = front_matter(block.text).get("name")
    if isinstance(declared, str) and declared.strip():
        name = declared
    folder = _FOLDER.search(block.notes)
    return Load(name, "cron" if cron else _route(marker), block.text, folder[1] if folder else None, group)


def _route(marker: re.Match[str]) -> Route:
    if marker["slash"]:
        return "slash"
    return "auto" if marker["auto"] else "bundle"


def _missing(header: str, *, cron: bool) -> list[Load]:
    route: Route = "cron" if cron else "bundle"
    names = [name for listed in _MISSING.findall(header) for name in listed.split(", ")]
    return [Load(name, route, None, group=group) for group, name in map(split_name, names)]


def _request_elsewhere(header: str, blocks: list[_Block], *, cron: bool) -> str:
    """A job's prompt, or the message to an auto-loaded skill, comes last. A bundle has it in the header."""
    in_header = header.partition("User instruction: ")[2]
    if not blocks:
        return in_header or header
    last = blocks[-1]
    if cron:
        return last.notes or in_header
    if last.marker["auto"]:
        return _SKILL_NOTES.sub("", last.notes) or in_header
    return in_header
