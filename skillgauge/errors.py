"""The errors that reach a user as one line."""

from pathlib import Path


class SkillgaugeError(Exception):
    """Bad usage or input. The message names the cause and, where there is one, the next step."""


class SourceError(SkillgaugeError):
    """An agent's file can't be read."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path = path
        self.cause = cause


class SourceBusyError(SourceError):
    """An agent's file is locked for now, which is no fault of any one session."""


class MissingExtraError(SkillgaugeError):
    def __init__(self, extra: str) -> None:
        super().__init__(
            f"this needs the `{extra}` extra: install again as `.[{extra}]` from your clone or URL"
        )


class StoreError(SkillgaugeError):
    """Our own database can't be used."""
