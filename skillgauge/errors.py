"""The errors that reach a user as one line, in their language."""

from pathlib import Path
from typing import NamedTuple

from skillgauge.wording import Lang, Note


class SkillgaugeError(Exception):
    """Bad usage or input. The message names the cause and, where there is one, the next step.

    `said` is a template for `values`, which may be notes and errors themselves. With no values it is text.
    """

    def __init__(self, said: str | Note, /, **values: object) -> None:
        self.note = _as_note(said, values)
        super().__init__(self.render("en"))

    def render(self, lang: Lang) -> str:
        return _rendered(self.note, lang)


class BadValueError(SkillgaugeError, ValueError):
    """A value is wrong. Whoever catches it knows the file, and says which."""


class SourceError(SkillgaugeError):
    """An agent's file can't be read."""

    def __init__(self, path: Path, cause: str | Note, /, **values: object) -> None:
        self.why = why = _as_note(cause, values)
        super().__init__("{path}: {cause}", path=path, cause=why)
        self.path = path
        self.cause = _rendered(why, "en")


class SourceBusyError(SourceError):
    """An agent's file is locked for now, which is no fault of any one session."""


class MissingExtraError(SkillgaugeError):
    def __init__(self, extra: str) -> None:
        super().__init__(
            "this needs the `{extra}` extra: install again as `.[{extra}]` from your clone or URL",
            extra=extra,
        )


class StoreError(SkillgaugeError):
    """Our own database can't be used."""


class Problem(NamedTuple):
    """With an agent's file. `serious` is false where all that could be read was read."""

    path: Path
    cause: str
    serious: bool = True
    why: Note | None = None  # The cause before it was put into English, where it has values.

    @classmethod
    def of(cls, error: SourceError, *, serious: bool = True) -> "Problem":
        return cls(error.path, error.cause, serious, error.why if error.why.values else None)

    def said(self, lang: Lang) -> str:
        return SourceError(self.path, self.why or self.cause).render(lang)


def message_of(error: BaseException, lang: Lang) -> str:
    """The system's own errors keep the system's words."""
    return error.render(lang) if isinstance(error, SkillgaugeError) else str(error)


def _as_note(said: str | Note, values: dict[str, object]) -> Note:
    if isinstance(said, Note):
        return said
    return Note(said if values else said.replace("{", "{{").replace("}", "}}"), values)


def _rendered(said: Note, lang: Lang) -> str:
    def worded(value: object) -> object:
        if isinstance(value, Note):
            return _rendered(value, lang)
        return value.render(lang) if isinstance(value, SkillgaugeError) else value

    return Note(said.template, {name: worded(value) for name, value in said.values.items()}).render(lang)
