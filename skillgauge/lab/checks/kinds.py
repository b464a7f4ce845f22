"""From what a file says to a check: a line of text, or fields with a `type`."""

from typing import Annotated

from pydantic import PlainValidator, ValidationInfo

from skillgauge.lab.checks.base import Check, Prose
from skillgauge.lab.checks.conduct import LOAD_CHECKS, Delivers, Loads, NoError
from skillgauge.lab.checks.folder import Frontmatter, HarnessPasses, PathExists, TextContains
from skillgauge.lab.checks.texts import parse_match
from skillgauge.wording import note
from skillgauge.written import Fault, unknown

TYPES: dict[str, type[Check]] = {
    "path_exists": PathExists,
    "frontmatter": Frontmatter,
    "text_contains": TextContains,
    "harness_passes": HarnessPasses,
    "no_error": NoError,
    "delivers": Delivers,
}


def from_line(line: str) -> Check:
    if not (line := line.strip()):
        raise Fault("a text is empty")
    if line.lower() in LOAD_CHECKS:
        return Loads(id=line.lower())
    return parse_match(line) or Prose(id=line)


def _check(given: object, info: ValidationInfo) -> Check:
    if isinstance(given, Check):
        return given
    if isinstance(given, str):
        return from_line(given)
    if not isinstance(given, dict):
        raise Fault("expected a line of text, or fields such as `id: name`")
    fields = {key.strip().lower(): value for key, value in given.items()}
    if len(fields) == 1 and (match := parse_match("{}: {}".format(*next(iter(fields.items()))))):
        return match  # YAML reads `- contains: text` as a field.
    if not (kind := str(fields.pop("type", "")).strip().lower()):
        raise Fault("a check needs a `type`: {names}", names=", ".join(TYPES))
    if kind not in TYPES:
        raise Fault(unknown(note("check type"), kind, TYPES), "type")
    return TYPES[kind].model_validate(fields, context=info.context)


AnyCheck = Annotated[Check, PlainValidator(_check)]
